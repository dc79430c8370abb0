//! A fixed set of rows that are updated, looked up and scanned. Each result is checked.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::context::Soak;
use crate::client::Clients;
use crate::sample::KIND;
use crate::server::Server;

pub(super) const TENANT: &str = "stock";
pub(super) const SCHEMA: &str = "schema items { partition: Int indexed, tick: Int }";
const ROWS: usize = 10_000;
const PARTITION_COUNT: usize = 100;
const TICKS_PER_SECOND: u32 = 10;
/// The number of ticks between updates of a whole partition, each followed by a scan for changed rows.
const PARTITION_UPDATE_TICKS: u64 = 5;

/// The expected state of the rows. Row `n` has the ID `n`, and is in the partition `n % PARTITION_COUNT`.
pub(super) struct ExpectedRows {
    /// The tick in which each row was last written.
    last_write_ticks: Vec<u64>,
    changes: u64,
}

impl ExpectedRows {
    pub(super) fn load(server: &Server) -> Result<Self> {
        let event = |row: usize| {
            let payload = json!({"partition": row % PARTITION_COUNT, "tick": 0});
            json!({"stream": "items", "record_key": row.to_string(), "kind": KIND, "payload": payload})
        };
        let events: Vec<_> = (0..ROWS).map(event).collect();
        let batch = json!({"source": TENANT, "batch_id": "items", "events": events});
        server.connect(1)?.post("/v1/events", &batch)?;
        Ok(Self { last_write_ticks: vec![0; ROWS], changes: ROWS as u64 })
    }

    /// How many times a row has been written.
    pub(super) fn changes(&self) -> u64 {
        self.changes
    }

    pub(super) fn run(&mut self, soak: &Soak) -> Result<()> {
        let client = &mut soak.server.connect(1)?;
        let mut rng = fastrand::Rng::with_seed(soak.flags.seed);
        for (tick, _) in (1..).zip(soak.stop_writes.ticks(soak.flags.period(TICKS_PER_SECOND))) {
            let (row, partition) = (rng.usize(..ROWS), rng.usize(..PARTITION_COUNT));
            let partition_rows = || (partition..ROWS).step_by(PARTITION_COUNT);
            let (by_id, by_partition) =
                (format!("id == \"{row}\""), format!("partition == {partition}"));
            self.update(client, &by_id, [row], tick)?;
            self.read(client, &by_id, [row])?;
            if tick % PARTITION_UPDATE_TICKS == 0 {
                self.update(client, &by_partition, partition_rows(), tick)?;
                let since = tick - PARTITION_UPDATE_TICKS;
                let recent = (0..ROWS).filter(|&row| self.last_write_ticks[row] > since);
                self.read(client, &format!("tick > {since}"), recent)?;
            }
            self.read(client, &by_partition, partition_rows())?;
        }
        Ok(())
    }

    fn update(
        &mut self,
        client: &mut Clients,
        filter: &str,
        rows: impl IntoIterator<Item = usize>,
        tick: u64,
    ) -> Result<()> {
        let response =
            run_query(client, &format!("items |> filter {filter} |> update {{ tick: {tick} }}"))?;
        let mut written = 0;
        for row in rows {
            self.last_write_ticks[row] = tick;
            written += 1;
        }
        self.changes += written;
        ensure!(response["affected"] == written, "an update where {filter} returned {response}");
        Ok(())
    }

    /// `rows` must rise.
    fn read(
        &self,
        client: &mut Clients,
        filter: &str,
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<()> {
        let response = run_query(client, &format!("items |> filter {filter}"))?;
        let parse = |row: &Value| Some((row["id"].as_str()?.parse().ok()?, row["tick"].as_u64()?));
        let found = response["rows"].as_array().and_then(|rows| rows.iter().map(parse).collect());
        let mut found: Vec<(usize, u64)> = found.context("a response lacks its rows' fields")?;
        found.sort_unstable();
        let expected = rows.into_iter().map(|row| (row, self.last_write_ticks[row]));
        ensure!(expected.eq(found), "a query where {filter} returned {response}");
        Ok(())
    }
}

fn run_query(client: &mut Clients, query: &str) -> Result<Value> {
    client.post(&format!("/api/v1/t/{TENANT}/query"), &json!({"query": query}))
}
