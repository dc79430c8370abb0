//! Whether a snapshot or a fork of many rows takes longer than one of few.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::dataset::{Dataset, TENANT};
use super::{BASELINE, MEASURED};
use crate::bench::context::Bench;
use crate::bench::measure::median;
use crate::bench::report::{Row, Table, Unit, count};
use crate::sample::Sample;
use crate::server::Server;

pub(super) const OPS: [(&str, &str); 2] = [("query-snapshot", "snapshot"), ("query-fork", "fork")];
const FEW_ROWS: u64 = 1_000;
/// A number and not a span, so that both servers always have as many snapshots and tenants.
const OPS_PER_ROUND: usize = 200;
/// "The same time", with a margin for the noise in a fraction of a millisecond.
const FLOOR: Option<f64> = Some(1.0 / 1.5);
const COUNT: &str = "shop_orders |> count";

pub(super) fn run(
    bench: &Bench,
    rows: &mut Vec<Row>,
    sample: &Sample,
    many: &Server,
) -> Result<()> {
    let (few, _) = Dataset::new(sample, FEW_ROWS)?.load(bench)?;
    few.compact()?;
    let mut contenders = [(MEASURED, (many, 0..)), (BASELINE, (&few, 0..))];
    let sizes =
        format!("at {} rows, against {}", count(many.events as f64), count(FEW_ROWS as f64));
    let path = format!("/api/v1/t/{TENANT}/ops");

    for (name, op) in OPS.into_iter().filter(|(name, _)| bench.flags.is_selected(name)) {
        let row = Row::new(name, Table::Views, format!("{op} {sizes}"), Unit::Seconds, FLOOR);
        rows.push(bench.compare(row, &mut contenders, |(server, numbers)| {
            let mut client = server.connect(1)?;
            let times = numbers.take(OPS_PER_ROUND).map(|number| {
                let body = json!({"op": op, "target": format!("{op}-{number}")});
                let began = Instant::now();
                client.post(&path, &body).map(|_| began.elapsed())
            });
            Ok(median(times.collect::<Result<_>>()?, Duration::as_secs_f64)?.into())
        })?);

        for (_, (server, numbers)) in &contenders {
            let last = format!("{op}-{}", numbers.start - 1);
            let path = match op {
                "fork" => format!("/api/v1/t/{last}/query"),
                _ => format!("/api/v1/t/{TENANT}/query?snapshot={last}"),
            };
            let response = server.connect(1)?.post(&path, &json!({"query": COUNT}))?;
            let found = &response["rows"][0]["count"];
            ensure!(*found == server.events, "{last} has {found} rows, not {}", server.events);
            server.wait_until_idle()?;
        }
    }
    Ok(())
}
