//! Reads during writes. Both rows come from the same rounds, so neither can gain at the other's
//! cost unseen.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::append::{self, BATCHED};
use super::replay;
use crate::audit::pages;
use crate::bench::context::{Bench, start};
use crate::bench::measure::{for_span, median};
use crate::bench::report::{Figure, Row, Table, Unit};
use crate::client::{Clients, Layout, Request};
use crate::server::System;

const ID: &str = "mixed";

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    if !bench.flags.is_selected(ID) {
        return Ok(());
    }
    let events = bench.flags.short_log_events();
    let mut contenders = Vec::new();
    for system in bench.systems(Layout::Log).into_iter().filter(|&s| s != System::Postgres) {
        let (name, mut server) = start(&bench.launcher, system, bench.sample)?;
        replay::fill(&mut server, BATCHED, events)?;
        contenders.push((name, (server, Vec::new())));
    }

    let row = |title| Row::new(ID, Table::Inputs, title, Unit::Events, None);
    let writes = row(format!("append, {BATCHED}, during a replay"));
    rows.push(bench.compare(writes, &mut contenders, |(server, replays)| {
        let (mut writers, mut reader) = (server.connect(BATCHED.clients)?, server.connect(1)?);
        let mut both = |span| {
            thread::scope(|scope| {
                let pages = pages(bench.sample, events).cycle();
                let reads = scope.spawn(|| rate(&mut reader, span, pages));
                let writes = rate(&mut writers, span, server.batches(BATCHED.batch, u64::MAX))?;
                anyhow::Ok((writes, reads.join().expect("the reader does not panic")?))
            })
        };
        both(bench.warm_up())?;
        let (writes, reads) = both(bench.flags.seconds)?;
        replays.push(reads);
        server.wait_until_idle().map(|()| writes)
    })?);

    let mut reads = row(format!("{}, during those appends", replay::title(bench.sample, events)));
    for (name, (server, replays)) in contenders {
        append::audit(name, &server)?;
        reads.figures.push((name, median(replays, |figure| figure.value)?));
    }
    rows.push(reads);
    Ok(())
}

fn rate<'r>(
    clients: &mut Clients,
    span: Duration,
    requests: impl Iterator<Item = Request<'r>>,
) -> Result<Figure> {
    let began = Instant::now();
    let counts = clients.run(for_span(span, requests))?;
    Ok(Figure { rejections: counts.rejections, ..Figure::rate(counts.events, began.elapsed()) })
}
