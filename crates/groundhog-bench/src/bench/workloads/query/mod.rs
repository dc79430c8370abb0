//! Queries through `/api/v1`, over one collection of orders and one of their customers.

mod copies;
mod dataset;
mod lookups;
mod scans;

use std::time::Instant;

use anyhow::{Result, ensure};

use self::dataset::Dataset;
pub(in crate::bench) use self::scans::engines;
use self::scans::{FILTER, SCANS};
use crate::bench::context::Bench;
use crate::bench::measure::median;
use crate::bench::report::{Row, Table, Unit, count};
use crate::sample::{PAYLOAD_BYTES, Payloads, Sample};
use crate::server::Server;

const MEASURED: &str = "measured";
const BASELINE: &str = "baseline";

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let flags = bench.flags;
    if !flags.is_any_selected("query") {
        return Ok(());
    }
    // The queries name fields, so a file of other payloads is of no use to them.
    let payloads = Payloads::seeded(PAYLOAD_BYTES, flags.seed);
    let sample = Sample::one_collection(&payloads);
    let dataset = Dataset::new(&sample, flags.events)?;
    let server = match flags.is_selected("query-first") {
        true => first_queries(bench, rows, &dataset)?,
        false => dataset.load(bench)?.0,
    };
    server.compact()?;
    if SCANS.iter().any(|scan| flags.is_selected(scan.name)) {
        scans::run(bench, rows, &dataset, &server)?;
    }
    if flags.is_any_selected("query-lookup") {
        lookups::run(bench, rows, &dataset, &server)?;
    }
    if copies::OPS.iter().any(|(name, _)| flags.is_selected(name)) {
        copies::run(bench, rows, &sample, &server)?;
    }
    Ok(())
}

/// Each round loads a new server and queries it immediately, while it may still be sealing. Returns
/// the last.
fn first_queries<'a>(
    bench: &Bench,
    rows: &mut Vec<Row>,
    dataset: &Dataset<'a>,
) -> Result<Server<'a>> {
    let events = count(bench.flags.events as f64);
    let title = format!("first query after loading {events} rows, against twice the load's time");
    eprintln!("{title}");
    let mut rounds = Vec::new();
    let server = loop {
        let (server, load) = dataset.load(bench)?;
        let mut client = server.connect(1)?;
        let began = Instant::now();
        let first = client.query(dataset::TENANT, FILTER.query)?;
        let time = began.elapsed();
        eprintln!("  responded in {time:.1?}");
        rounds.push((time, 2 * load));
        server.wait_until_idle()?;
        ensure!(
            first == client.query(dataset::TENANT, FILTER.query)?,
            "the first result was stale"
        );
        if rounds.len() == usize::from(bench.flags.rounds) {
            break server;
        }
    };
    let (time, limit) = median(rounds, |(time, limit)| time.div_duration_f64(*limit))?;
    let figures = vec![(MEASURED, time.into()), (BASELINE, limit.into())];
    rows.push(Row {
        figures,
        ..Row::new("query-first", Table::Views, title, Unit::Seconds, Some(1.0))
    });
    Ok(server)
}
