//! Keeps a view of a log, the number of events in each stream, and counts each event exactly once
//! however often it is killed.
//!
//! `cargo run --bin consumer -- data/log view.json` catches up and exits. It takes no lock, so it
//! runs beside a server.
//!
//! The view and the cursor are saved in one step. Saved apart, a crash between the two would
//! count a page twice or not at all. In a database, that step is one transaction.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail};
use groundhog_store::{Event, EventId, Options, Position, Reader, Scan, Snapshot};
use serde::{Deserialize, Serialize};

const PAGE_EVENTS: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
struct View {
    /// The last event that was counted. Unlike a position, an ID shows when the log is another.
    cursor: Option<EventId>,
    counts: BTreeMap<String, u64>,
}

impl View {
    fn load(path: &Path) -> Result<Self> {
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    /// A crash or a power cut at any point leaves either the old file or the new one.
    fn save(&self, path: &Path) -> Result<()> {
        let draft = path.with_added_extension("draft");
        let mut file = File::create(&draft)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.sync_all()?;
        Ok(fs::rename(&draft, path)?)
    }

    fn apply(&mut self, event: &Event<'_>) {
        *self.counts.entry(format!("{}/{}", event.source, event.stream)).or_default() += 1;
        self.cursor = Some(event.event_id);
    }

    fn position_in(&self, log: &Snapshot) -> Result<Position> {
        let Some(id) = self.cursor else { return Ok(Position(0)) };
        log.position_of(id)?
            .with_context(|| format!("the view is of another log: this one has no event {id}"))
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [dir, path] = &arguments[..] else { bail!("usage: consumer LOG_DIR VIEW_FILE") };
    let path = Path::new(path);
    let log = Reader::open(dir, Options::default())?.snapshot();
    let mut view = View::load(path).with_context(|| format!("cannot read {}", path.display()))?;

    let mut after = view.position_in(&log)?;
    while after < log.head().position() {
        log.scan(&Scan { after, limit: Some(PAGE_EVENTS), ..Scan::default() }, |event| {
            view.apply(event);
            after = event.position;
            ControlFlow::Continue(())
        })?;
        view.save(path).with_context(|| format!("cannot write {}", path.display()))?;
        println!("counted {after} of {} events", log.head().count);
    }
    Ok(())
}
