//! The data set of the query rows, and how each system loads it.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::bench::context::{Bench, start};
use crate::bench::report::count;
pub(super) use crate::sample::SOURCE as TENANT;
use crate::sample::{KIND, Sample};
use crate::server::{Launcher, Server, System};

const SCHEMA: &str = "schema shop_orders { data: Json, seq: Int indexed }";
const COUNTRIES: [&str; 9] = ["AU", "BR", "CH", "DE", "JP", "KE", "PE", "PT", "US"];
const BATCH_EVENTS: usize = 1_000;
/// The fastest of the append rows, which makes the strictest limit for the first query.
const LOADERS: usize = 4;

pub(super) struct Dataset<'a> {
    sample: &'a Sample<'a>,
    orders: u64,
    /// Everyone who placed one of the orders, by ID.
    customers: BTreeMap<String, Value>,
}

impl<'a> Dataset<'a> {
    pub(super) fn new(sample: &'a Sample<'a>, orders: u64) -> Result<Self> {
        let mut customers = BTreeMap::new();
        for (number, country) in
            (0..orders.min(sample.payloads.bodies())).zip(COUNTRIES.iter().cycle())
        {
            let order = sample.payloads.value(number)?;
            let customer = &order["data"]["customer"];
            let id = customer["id"].as_str().context("an order has no customer")?;
            customers.insert(id.into(), json!({"country": country, "email": customer["email"]}));
        }
        Ok(Self { sample, orders, customers })
    }

    /// A new Groundhog that has just acknowledged the last order, and how long the orders took.
    pub(super) fn load(&self, bench: &Bench) -> Result<(Server<'a>, Duration)> {
        let schema = bench.launcher.temp_dir.join("shop.eel");
        fs::write(&schema, SCHEMA)?;
        let launcher = Launcher { schema: Some(schema), ..bench.launcher.clone() };
        let (_, mut server) = start(&launcher, System::GROUNDHOG, self.sample)?;
        let mut clients = server.connect(LOADERS)?;

        let event = |(id, row)| {
            json!({
                "stream": "customers", "record_key": id, "kind": KIND, "payload": row,
            })
        };
        let events: Vec<_> = self.customers.iter().map(event).collect();
        for (index, events) in events.chunks(BATCH_EVENTS).enumerate() {
            let batch_id = format!("customers-{index}");
            let batch = json!({"source": TENANT, "batch_id": batch_id, "events": events});
            clients.post("/v1/events", &batch)?;
        }

        let began = Instant::now();
        clients.run(server.batches(BATCH_EVENTS as u64, self.orders))?;
        let time = began.elapsed();
        eprintln!("  loaded {} orders in {time:.1?}", count(self.orders as f64));
        Ok((server, time))
    }

    /// The orders and the customers for the peers, as lines of an ID, a tab and the payload.
    pub(super) fn export(&self, dir: &Path) -> Result<[PathBuf; 2]> {
        let orders = write_once(dir.join("orders.tsv"), |file| {
            let mut payload = Vec::new();
            (0..self.orders).try_for_each(|number| {
                payload.clear();
                self.sample.payloads.write(number, &mut payload);
                let parts: [&[u8]; 4] =
                    [&self.sample.event_key(number).key, b"\t", &payload, b"\n"];
                parts.into_iter().try_for_each(|part| file.write_all(part))
            })
        })?;
        let customers = write_once(dir.join("customers.tsv"), |file| {
            self.customers.iter().try_for_each(|(id, payload)| writeln!(file, "{id}\t{payload}"))
        })?;
        Ok([orders, customers])
    }
}

fn write_once(
    path: PathBuf,
    write: impl FnOnce(&mut BufWriter<File>) -> std::io::Result<()>,
) -> Result<PathBuf> {
    if !path.exists() {
        let mut file = BufWriter::new(File::create(&path)?);
        write(&mut file)?;
        file.flush()?;
        // PostgreSQL may run as another user.
        fs::set_permissions(&path, Permissions::from_mode(0o644))?;
    }
    Ok(path)
}
