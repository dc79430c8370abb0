//! Queries that read every order, against SQLite and beside DuckDB.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::dataset::{Dataset, TENANT};
use crate::bench::context::Bench;
use crate::bench::flags::Flags;
use crate::bench::flags::Peer;
use crate::bench::measure::{for_span, median};
use crate::bench::report::{Row, Table, Unit, count};
use crate::embedded::{Database, Engine};
use crate::server::Server;

/// One query in three languages. Each SQL text is the fastest form found for its engine.
pub(super) struct Scan {
    pub(super) name: &'static str,
    title: &'static str,
    pub(super) query: &'static str,
    sqlite: &'static str,
    duckdb: &'static str,
}

pub(super) const FILTER: Scan = Scan {
    name: "query-filter",
    title: "filter",
    query: r#"shop_orders |> filter data.amount > 99000 and data.status == "paid"
        |> select { id, amount: data.amount }"#,
    sqlite: "SELECT id, doc ->> '$.data.amount' FROM orders \
        WHERE doc ->> '$.data.amount' > 99000 AND doc ->> '$.data.status' = 'paid' ORDER BY +id",
    duckdb: "SELECT id, (doc ->> '$.data.amount')::INT AS amount FROM orders \
        WHERE amount > 99000 AND (doc ->> '$.data.status') = 'paid' ORDER BY id",
};

pub(super) const SCANS: [Scan; 5] = [
    FILTER,
    Scan {
        name: "query-group",
        title: "group",
        query: "shop_orders |> group data.customer.city { n: count(), total: sum(data.amount) }",
        // The `LIMIT` keeps the subquery, so that two values a row are sorted, not documents.
        sqlite: "SELECT city, count(*), sum(amount) FROM (\
            SELECT doc ->> '$.data.customer.city' AS city, doc ->> '$.data.amount' AS amount \
            FROM orders LIMIT -1) GROUP BY 1 ORDER BY 1",
        // A list of paths takes one parse.
        duckdb: "SELECT v[1], count(*), sum(v[2]::INT) FROM (\
            SELECT doc ->> ['$.data.customer.city', '$.data.amount'] AS v FROM orders) \
            GROUP BY 1 ORDER BY 1",
    },
    Scan {
        name: "query-top",
        title: "top 10",
        query: "shop_orders |> sort data.amount desc |> take 10
            |> select { id, amount: data.amount }",
        sqlite: "SELECT id, doc ->> '$.data.amount' FROM orders ORDER BY 2 DESC, 1 LIMIT 10",
        duckdb: "SELECT id, (doc ->> '$.data.amount')::INT FROM orders ORDER BY 2 DESC, 1 LIMIT 10",
    },
    Scan {
        name: "query-substring",
        title: "substring",
        query: r#"shop_orders |> filter data.note contains "copper kettle" |> count"#,
        sqlite: "SELECT count(*) FROM orders WHERE doc ->> '$.data.note' GLOB '*copper kettle*'",
        duckdb: "SELECT count(*) FROM orders \
            WHERE contains(doc ->> '$.data.note', 'copper kettle')",
    },
    Scan {
        name: "query-join",
        title: "join and group",
        query: "shop_orders |> join customers as buyer on data.customer.id == buyer.id
            |> group buyer.country { n: count(), total: sum(data.amount) }",
        sqlite: "WITH buyers AS MATERIALIZED (\
            SELECT id, doc ->> '$.country' AS country FROM customers) \
            SELECT country, count(*), sum(amount) FROM (\
            SELECT country, doc ->> '$.data.amount' AS amount \
            FROM orders CROSS JOIN buyers ON buyers.id = doc ->> '$.data.customer.id' LIMIT -1) \
            GROUP BY 1 ORDER BY 1",
        duckdb: "SELECT country, count(*), sum(v[2]::INT) \
            FROM (SELECT doc ->> ['$.data.customer.id', '$.data.amount'] AS v FROM orders) \
            JOIN (SELECT id, doc ->> '$.country' AS country FROM customers) ON id = v[1] \
            GROUP BY 1 ORDER BY 1",
    },
];

enum QueryEngine<'a> {
    Groundhog(&'a Server<'a>),
    Peer(Database),
}

/// The engines that this run compares with.
pub(in crate::bench) fn engines(flags: &Flags) -> impl Iterator<Item = Engine> {
    let scans = SCANS.iter().any(|scan| flags.is_selected(scan.name));
    let peers = [(Peer::Sqlite, Engine::Sqlite), (Peer::Duckdb, Engine::Duckdb)].into_iter();
    peers.filter(move |(peer, _)| scans && flags.peers.contains(peer)).map(|(_, engine)| engine)
}

/// Every result, timed or not, must equal Groundhog's first.
pub(super) fn run(
    bench: &Bench,
    rows: &mut Vec<Row>,
    dataset: &Dataset,
    server: &Server,
) -> Result<()> {
    let mut contenders = vec![(server.system.name(), QueryEngine::Groundhog(server))];
    for engine in engines(bench.flags) {
        let database = Database::open(engine, &dataset.export(&bench.launcher.temp_dir)?)?;
        contenders.push((engine.name(), QueryEngine::Peer(database)));
    }
    for scan in SCANS.iter().filter(|scan| bench.flags.is_selected(scan.name)) {
        let (expected, _) = contenders[0].1.run_query(scan)?;
        server.wait_until_idle()?;
        let title = format!("{} over {} rows", scan.title, count(server.events as f64));
        let row = Row::new(scan.name, Table::Queries, title, Unit::Seconds, Some(2.0));
        let row = Row { unranked: Some(Engine::Duckdb.name()), ..row };
        rows.push(bench.compare(row, &mut contenders, |engine| {
            let times = for_span(bench.flags.seconds, 0..).map(|_| {
                let (response, time) = engine.run_query(scan)?;
                ensure!(
                    response == expected,
                    "it returned {response:?}, and Groundhog {expected:?}"
                );
                Ok(time)
            });
            Ok(median(times.collect::<Result<_>>()?, Duration::as_secs_f64)?.into())
        })?);
    }
    Ok(())
}

impl QueryEngine<'_> {
    fn run_query(&mut self, scan: &Scan) -> Result<(Vec<Vec<Value>>, Duration)> {
        match self {
            Self::Groundhog(server) => {
                let mut client = server.connect(1)?;
                let began = Instant::now();
                let response = client.query(TENANT, scan.query)?;
                Ok((response, began.elapsed()))
            }
            Self::Peer(database) => database.run_query(match database.engine {
                Engine::Sqlite => scan.sqlite,
                Engine::Duckdb => scan.duckdb,
            }),
        }
    }
}
