//! One order at a time, by its ID or by an indexed field, against PostgreSQL.

use std::iter::repeat_with;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use serde_json::Value;

use super::dataset::Dataset;
use crate::bench::context::{Bench, start};
use crate::bench::report::{Row, Table, Unit, count};
use crate::client::{By, Request};
use crate::server::{Server, System};

const AUDITED_LOOKUPS: usize = 1_000;

pub(super) fn run(
    bench: &Bench,
    rows: &mut Vec<Row>,
    dataset: &Dataset,
    server: &Server,
) -> Result<()> {
    let flags = bench.flags;
    let postgres = bench.includes(System::Postgres);
    let postgres = postgres.then(|| load_postgres(bench, dataset, server)).transpose()?;
    let servers = [server].into_iter().chain(&postgres);
    // Each server gets the same orders, from all of them, and new ones in every round.
    let rng = fastrand::Rng::with_seed(flags.seed);
    let mut contenders: Vec<_> = servers.map(|s| (s.system.name(), (s, rng.clone()))).collect();

    for (name, by, what) in
        [("query-lookup-id", By::Id, "`id`"), ("query-lookup-field", By::Seq, "an indexed field")]
    {
        if !flags.is_selected(name) {
            continue;
        }
        for (name, (server, rng)) in &mut contenders {
            let numbers = repeat_with(|| rng.u64(..flags.events)).take(AUDITED_LOOKUPS);
            audit(server, by, numbers).with_context(|| format!("{name} failed the audit"))?;
        }
        let (orders, readers) = (count(flags.events as f64), flags.readers);
        let title = format!("lookup by {what} in {orders} rows, {readers} at once");
        let row = Row::new(name, Table::Peers, title, Unit::Requests, Some(1.0));
        rows.push(bench.compare(row, &mut contenders, |(server, rng)| {
            let mut rng = rng.fork();
            let requests = repeat_with(|| Request::Row(by, rng.u64(..flags.events)));
            bench.time_reads(server, server.connect(readers.into())?, requests, Unit::Requests)
        })?);
    }
    Ok(())
}

/// The indexed field is a column of its own, and the payload is text that a lookup need not parse.
fn load_postgres<'a>(bench: &Bench, dataset: &Dataset, like: &Server<'a>) -> Result<Server<'a>> {
    let (_, server) = start(&bench.launcher, System::Postgres, like.sample)?;
    let [orders, _] = dataset.export(&bench.launcher.temp_dir)?;
    let sql = format!(
        "CREATE TABLE orders (id text NOT NULL, payload text NOT NULL,
            seq bigint GENERATED ALWAYS AS ((payload::json ->> 'seq')::bigint) STORED);
        COPY orders (id, payload) FROM '{}';
        CREATE UNIQUE INDEX ON orders (id);
        CREATE INDEX ON orders (seq);",
        orders.display().to_string().replace('\'', "''"),
    );
    server.connect(1)?.call(Request::Native(&sql, None))?;
    server.compact()?;
    Ok(server)
}

/// Checks that each reply is the whole of the right order. It also builds Groundhog's index.
fn audit(server: &Server, by: By, numbers: impl Iterator<Item = u64>) -> Result<()> {
    let (mut client, sample) = (server.connect(1)?, server.sample);
    for number in numbers {
        let request = Request::Row(by, number);
        let is_right = if server.system == System::Postgres {
            let mut payload = Vec::new();
            sample.payloads.write(number, &mut payload);
            memmem::find(client.call(request)?, &payload).is_some()
        } else {
            let mut row = sample.payloads.value(number)?;
            row["id"] = Value::from(str::from_utf8(&sample.event_key(number).key)?);
            let response = client.json(request)?;
            ensure!(response["plan"]["access"] == "index", "the lookup used no index");
            response["rows"][0] == row
        };
        ensure!(is_right, "the lookup of order {number} returned something else");
    }
    server.wait_until_idle()
}
