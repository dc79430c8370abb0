//! A log in MinIO, with a delay added to each request as if it were S3.

mod latency_proxy;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use self::latency_proxy::LatencyProxy;
use super::append::AppendShape;
use super::{loaded, replay};
use crate::audit::Audit;
use crate::bench::context::Bench;
use crate::bench::measure::{Stopwatch, for_span, median};
use crate::bench::report::{Figure, Row, Table, Unit, count};
use crate::client::{Clients, Layout, Request};
use crate::minio::{self, Minio};
use crate::server::{Launcher, Server, System};

const GROUNDHOG_COLUMN: &str = "in a bucket";
const BASELINE_COLUMN: &str = "against";
const CONCURRENT_SHAPE: AppendShape = AppendShape { clients: 64, batch: 100 };
const CONCURRENT_TARGET: f64 = 80_000.0;
const COLD_START_LIMIT: Duration = Duration::from_secs(5);
const LAG_LIMIT: Duration = Duration::from_millis(500);
/// A round holds only a few dozen requests to the store a second, so it is this many times as long.
const ROUND_LENGTH_FACTOR: u32 = 5;

struct BucketFixture<'a> {
    bench: &'a Bench<'a>,
    minio: Minio,
    proxy: LatencyProxy,
}

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    if !bench.flags.is_any_selected("bucket") {
        return Ok(());
    }
    let minio = Minio::start(&Shell::new()?, &bench.launcher.temp_dir)?;
    let site = BucketFixture { bench, proxy: LatencyProxy::start(minio.address)?, minio };
    let is_selected = |row| bench.flags.is_selected(row);
    if is_selected("bucket-append-1x1") {
        rows.push(site.single_append()?);
    }
    if is_selected("bucket-append-64x100") {
        rows.extend(site.concurrent_appends()?);
    }
    if is_selected("bucket-replica") {
        rows.push(site.lag("a lone client", AppendShape { clients: 1, batch: 1 })?);
        rows.push(site.lag(&CONCURRENT_SHAPE.to_string(), CONCURRENT_SHAPE)?);
    }
    if is_selected("bucket-replay") {
        rows.push(site.warm_replay()?);
    }
    if is_selected("bucket-start") {
        rows.push(site.cold_start()?);
    }
    Ok(())
}

fn against(mut row: Row, figure: Figure) -> Row {
    row.figures.push((BASELINE_COLUMN, figure));
    row
}

impl<'a> BucketFixture<'a> {
    /// A server with an empty directory. Only one that loads a log is spared the delay.
    fn serve(&self, prefix: &str, is_far: bool, flags: &[&str]) -> Result<Server<'a>> {
        let store = format!("s3://{}", minio::BUCKET);
        let arguments = [&["--store", &store, "--prefix", prefix], flags].concat();
        let address = if is_far { self.proxy.address } else { self.minio.address };
        let launcher = Launcher {
            arguments: arguments.into_iter().map(String::from).collect(),
            variables: minio::variables(address).into(),
            ..self.bench.launcher.clone()
        };
        Server::start(&launcher, System::GROUNDHOG, self.bench.sample)
    }

    fn span(&self) -> Duration {
        self.bench.flags.seconds * ROUND_LENGTH_FACTOR
    }

    /// Checks what a new machine finds, once `server` has been killed.
    fn audit(&self, prefix: &str, server: Server) -> Result<()> {
        let events = server.events;
        drop(server);
        let next = self.serve(prefix, false, &[])?;
        Audit::new(self.bench.sample, events).verify_log(&mut next.connect(1)?, |_, _| Ok(()))
    }

    fn single_append(&self) -> Result<Row> {
        let title = "append, 1 × 1, against a bare PUT";
        let row =
            Row::new("bucket-append-1x1", Table::Bucket, title, Unit::Seconds, Some(1.0 / 1.2));
        let requests = self.span().div_duration_f64(2 * latency_proxy::DELAY).ceil() as u64;
        let mut sides =
            [(GROUNDHOG_COLUMN, Some(self.serve("lone", true, &[])?)), (BASELINE_COLUMN, None)];
        let mut rounds = 0;
        let row = self.bench.compare(row, &mut sides, |side| {
            rounds += 1;
            let times = match side {
                Some(server) => {
                    let mut client = server.connect(1)?;
                    let appends = server.batches(1, server.events + requests);
                    let timed = |append| {
                        let began = Instant::now();
                        client.call(append).map(|_| began.elapsed().as_secs_f64())
                    };
                    appends.map(timed).collect::<Result<_>>()?
                }
                None => self.time_baseline_puts(&format!("bare/{rounds}-[1-{requests}]"))?,
            };
            Ok(Duration::from_secs_f64(median(times, |time| *time)?).into())
        })?;
        let [(_, server), _] = sides;
        self.audit("lone", server.context("it has a server")?).map(|()| row)
    }

    /// Conditional, of about one event's size, and on one connection.
    fn time_baseline_puts(&self, keys: &str) -> Result<Vec<f64>> {
        let body = "x".repeat(self.bench.sample.payloads.mean_bytes() + 256);
        let mut curl = minio::put(self.proxy.address, keys);
        curl.args(["--header", "If-None-Match: *", "--data", &body]);
        let output = curl.args(["--fail-early", "--write-out", "%{time_total}\n"]).output()?;
        ensure!(output.status.success(), "a bare PUT failed with {}", output.status);
        Ok(str::from_utf8(&output.stdout)?.lines().map(str::parse).collect::<Result<_, _>>()?)
    }

    fn concurrent_appends(&self) -> Result<[Row; 2]> {
        let title = format!("append, {CONCURRENT_SHAPE}, against the target");
        let mut sides = [(GROUNDHOG_COLUMN, self.serve("crowd", true, &[])?)];
        let puts = self.proxy.put_count();
        let row = Row::new("bucket-append-64x100", Table::Bucket, title, Unit::Events, Some(1.0));
        let row = self.bench.compare(row, &mut sides, |server| {
            let mut clients = server.connect(CONCURRENT_SHAPE.clients)?;
            clients.run(for_span(
                self.bench.warm_up(),
                server.batches(CONCURRENT_SHAPE.batch, u64::MAX),
            ))?;
            let stopwatch = Stopwatch::start(server)?;
            let counts = clients
                .run(for_span(self.span(), server.batches(CONCURRENT_SHAPE.batch, u64::MAX)))?;
            stopwatch.rate(server, &counts, Unit::Events)
        })?;
        let [(_, server)] = sides;
        let groups = server.connect(1)?.number_after("GET /metrics", "flush_seconds_count ")?;
        let title = "PUTs in that row, seals included, against its groups";
        let mut requests =
            Row::new("bucket-append-64x100", Table::Bucket, title, Unit::Count, None);
        requests
            .figures
            .push((GROUNDHOG_COLUMN, Figure::of((self.proxy.put_count() - puts) as f64)));
        self.audit("crowd", server)?;
        Ok([
            against(row, Figure::of(CONCURRENT_TARGET)),
            against(requests, Figure::of(groups as f64)),
        ])
    }

    /// From the writer's showing a head to the replica's showing it.
    fn lag(&self, who: &str, shape: AppendShape) -> Result<Row> {
        let prefix = format!("lag-{}", shape.clients);
        let mut writer = self.serve(&prefix, true, &[])?;
        let replica = self.serve(&prefix, true, &["--read-only"])?;
        let (mut ahead, mut behind) = (writer.connect(1)?, replica.connect(1)?);
        let done = AtomicBool::new(false);
        let watch = || {
            let mut lags = Vec::new();
            while lags.is_empty() || !done.load(SeqCst) {
                let (events, began) = (head(&mut ahead)?, Instant::now());
                while head(&mut behind)? < events {
                    ensure!(began.elapsed() < Duration::from_secs(60), "the replica has stopped");
                    thread::sleep(Duration::from_millis(5));
                }
                lags.push(began.elapsed());
                // So that the samples do not fall in step with the replica's polls.
                thread::sleep(Duration::from_millis(lags.len() as u64 * 37 % 100));
            }
            Ok(lags)
        };
        let mut lags = thread::scope(|scope| {
            let span = self.span() * self.bench.flags.rounds.into();
            let mut clients = writer.connect(shape.clients)?;
            let watcher = scope.spawn(watch);
            let sent = clients.run(for_span(span, writer.batches(shape.batch, u64::MAX)));
            done.store(true, SeqCst);
            sent.and(watcher.join().expect("the watcher does not panic"))
        })?;
        lags.sort();
        let title = format!("a replica's lag behind {who}, 95th percentile, against the limit");
        eprintln!(
            "{title}\n  median {:.0?}, longest {:.0?}",
            lags[lags.len() / 2],
            lags[lags.len() - 1]
        );
        let mut row = Row::new("bucket-replica", Table::Bucket, title, Unit::Seconds, Some(1.0));
        row.figures.push((GROUNDHOG_COLUMN, lags[lags.len() * 95 / 100].into()));

        let mut client = replica.connect(1)?;
        let began = Instant::now();
        while head(&mut client)? < writer.events && began.elapsed() < Duration::from_secs(60) {
            thread::sleep(Duration::from_millis(5));
        }
        Audit::new(self.bench.sample, writer.events).verify_log(&mut client, |_, _| Ok(()))?;
        Ok(against(row, LAG_LIMIT.into()))
    }

    fn warm_replay(&self) -> Result<Row> {
        let (bench, mut loader) = (self.bench, self.serve("replay", false, &[])?);
        loader.load(bench.flags.events)?;
        loader.compact()?;
        let mut server = self.serve("replay", true, &[])?;
        server.events = loader.events;
        drop(loader);
        let began = Instant::now();
        replay::audit(bench, &server, Layout::Log)?;
        eprintln!("  read and checked them with a cold cache in {:.1?}", began.elapsed());
        let (_, local) = loaded::load(bench, System::GROUNDHOG)?;
        replay::audit(bench, &local, Layout::Log)?;
        let title = "warm replay of the whole log, against a local one";
        let row = Row::new("bucket-replay", Table::Bucket, title, Unit::Events, Some(0.9));
        bench.compare(row, &mut [(GROUNDHOG_COLUMN, server), (BASELINE_COLUMN, local)], |server| {
            replay::round(bench, server, Layout::Log)
        })
    }

    /// The last writer is killed, and the next must serve a read and an append.
    fn cold_start(&self) -> Result<Row> {
        let (mut loader, mut events) =
            (self.serve("start", false, &[])?, self.bench.flags.events * 10);
        loader.connect(4)?.run(loader.batches(1_000, events))?;
        drop(loader);
        let title = format!("cold start on {} events, against the limit", count(events as f64));
        let row = Row::new("bucket-start", Table::Bucket, title, Unit::Seconds, Some(1.0));
        let row = self.bench.compare(row, &mut [(GROUNDHOG_COLUMN, ())], |()| {
            let began = Instant::now();
            let server = self.serve("start", true, &[])?;
            let mut client = server.connect(1)?;
            client.call(Request::Page { first: true, events: 1 })?;
            client.call(Request::Append(events..events + 1))?;
            let time = began.elapsed();
            events += 1;
            ensure!(head(&mut client)? == events, "the new writer has another head");
            Ok(time.into())
        })?;
        Ok(against(row, COLD_START_LIMIT.into()))
    }
}

fn head(client: &mut Clients) -> Result<u64> {
    client.number_after("GET /v1/head", r#""frontier_event_count":"#)
}
