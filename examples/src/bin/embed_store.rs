//! Opens a log, appends to it, replays it, follows it and verifies it, with no server or runtime.
//!
//! `cargo run --bin embed_store -- data/log`, and then `groundhog serve` serves the same log.

use std::ops::ControlFlow::{Break, Continue};

use anyhow::{Context, Result};
use groundhog_store::{Batch, Checks, Events, Filter, NewEvent, Options, Scan, Store, verify};

fn order(number: u64) -> Result<Batch> {
    let (mut events, key) = (Events::new(), format!("ord_{number}"));
    events.push(NewEvent::new("orders", &key, "placed", &r#"{"total": 19.90}"#.parse()?))?;
    Ok(Batch::new("shop".parse()?, key.parse()?, events)?)
}

fn main() -> Result<()> {
    let dir = std::env::args_os().nth(1).context("usage: embed_store LOG_DIR")?;
    let store = Store::open_or_create(&dir, Options::default())?;
    let reader = store.reader().clone();
    let last = store.append(order(reader.snapshot().head().count + 1)?)?.last();

    reader.snapshot().scan(&Scan::default(), |event| {
        println!("replayed {} {}", event.record_key, String::from_utf8_lossy(event.payload));
        Continue(())
    })?;

    let follower = std::thread::spawn(move || {
        reader.follow(Filter::default(), last, |event| {
            println!("followed {}", event.record_key);
            Break(())
        })
    });
    store.append(order(last.0 + 1)?)?;
    follower.join().expect("the follower does not panic")?;

    let report = verify(&dir, Options::default(), Checks { chain: true, against: None }, &mut ())?;
    report.failure.map_or(Ok(()), Err)?;
    println!("verified {} events", report.events_checked);
    Ok(store.close()?)
}
