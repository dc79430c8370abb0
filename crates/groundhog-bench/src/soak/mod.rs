//! `cargo xtask soak`: a long, mixed load on one server, and whether it stays level.
//!
//! The load keeps to a schedule, whatever the server does. The table goes to standard output as
//! the run proceeds, and every sample to a file at the end, of a failed run too.

mod appends;
mod backups;
mod checks;
mod context;
mod flags;
mod followers;
mod reads;
mod rows;
mod samples;
mod schedule;
mod tail;

use std::path::{self, Path};
use std::thread::{self, Scope};
use std::{fs, panic};

use anyhow::{Context, Result, ensure};

use self::appends::WRITERS;
use self::backups::Backups;
use self::context::Soak;
pub use self::flags::Flags;
use self::followers::Follower;
use self::rows::ExpectedRows;
use self::samples::Sampler;
use self::tail::Tail;
use crate::sample::{PAYLOAD_BYTES, Payloads, Sample};
use crate::server::{Launcher, Server, System};
use crate::workspace;

const FOLLOWERS: u64 = 3;

/// The workloads whose results are verified after the run.
struct VerifiedWorkloads {
    expected_rows: ExpectedRows,
    followers: Vec<Follower>,
    tail: Tail,
    backups: Backups,
}

/// Runs the load, and fails on an exceeded limit or a wrong response.
pub fn run(flags: &Flags) -> Result<()> {
    let payloads = Payloads::seeded(PAYLOAD_BYTES, flags.seed);
    let sample = Sample::distinct_keys(&payloads);
    let groundhog = workspace::groundhog(flags.bin.as_deref())?;
    let temp_dir = workspace::shared_tempdir(&path::absolute(&flags.dir)?)?;
    let schema = temp_dir.path().join("stock.eel");
    fs::write(&schema, rows::SCHEMA)?;
    let launcher = Launcher {
        groundhog,
        temp_dir: temp_dir.path().into(),
        schema: Some(schema),
        ..Launcher::default()
    };
    // Better to learn now than in an hour that the file cannot be written.
    let json = flags.json.clone().unwrap_or_else(|| workspace::target().join("soak.json"));
    save(&json, &[])?;

    let mut server = Server::start(&launcher, System::GROUNDHOG, &sample)?;
    eprintln!("started Groundhog as process {} in {}", server.pid(), server.dir().display());
    let (tracker, stop_reads, stop_writes) = Default::default();
    let soak = Soak { flags, server: &server, tracker, stop_reads, stop_writes };
    let mut workloads = VerifiedWorkloads {
        expected_rows: ExpectedRows::load(&server)?,
        followers: (0..FOLLOWERS).map(|index| Follower::new(flags.seed ^ index)).collect(),
        tail: Tail::default(),
        backups: Backups::new(&launcher),
    };
    let mut sampler = Sampler::start(&soak)?;
    let outcome = run_workloads(&soak, &mut workloads, &mut sampler);
    save(&json, &sampler.samples)?;
    outcome?;

    println!();
    let results = checks::run_checks(&sampler.samples);
    results.iter().for_each(|result| println!("{result}"));
    verify_workloads(&soak, &mut workloads)?;
    drop(sampler);
    server.stop()?;
    workloads.backups.verify_log(&server)?;
    let missed = results.iter().filter(|result| !result.passed).count();
    ensure!(missed == 0 || flags.report_only, "{missed} of {} limits were missed", results.len());
    Ok(())
}

fn save(path: &Path, samples: &[samples::ResourceSample]) -> Result<()> {
    fs::write(path, serde_json::to_vec(samples)?)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn run_workloads(
    soak: &Soak,
    workloads: &mut VerifiedWorkloads,
    sampler: &mut Sampler,
) -> Result<()> {
    let VerifiedWorkloads { expected_rows, followers, tail, backups } = workloads;
    thread::scope(|scope| {
        let mut writers = vec![spawn_workload(soak, scope, "rows", || expected_rows.run(soak))];
        for writer in WRITERS {
            let connect =
                |index| spawn_workload(soak, scope, "appends", move || writer.run(soak, index));
            writers.extend((0..writer.connections).map(connect));
        }
        let mut readers = vec![
            spawn_workload(soak, scope, "replays", || reads::replay(soak)),
            spawn_workload(soak, scope, "brief connections", || {
                reads::open_short_connections(soak)
            }),
            spawn_workload(soak, scope, "the tail", || tail.run(soak)),
            spawn_workload(soak, scope, "backups", || backups.run(soak)),
        ];
        for follower in followers {
            readers.push(spawn_workload(soak, scope, "a follower", || follower.run(soak)));
        }
        let sampled = sampler.run();
        soak.stop_reads.set();
        let read = readers.into_iter().map(|join| join()).fold(Ok(()), Result::and);
        soak.stop_writes.set();
        let written = writers.into_iter().map(|join| join()).fold(Ok(()), Result::and);
        written.and(read).and(sampled)
    })?;
    sampler.finish()
}

/// Starts a part of the load, whose end ends the run. Returns the way to wait for it.
fn spawn_workload<'scope>(
    soak: &'scope Soak,
    scope: &'scope Scope<'scope, '_>,
    name: &'static str,
    work: impl FnOnce() -> Result<()> + Send + 'scope,
) -> Box<dyn FnOnce() -> Result<()> + 'scope> {
    let thread = scope.spawn(move || {
        let outcome = work().context(name);
        soak.stop_reads.set();
        outcome
    });
    Box::new(|| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
}

fn verify_workloads(soak: &Soak, workloads: &mut VerifiedWorkloads) -> Result<()> {
    let log = reads::audit(soak).context("the log failed its audit")?;
    println!("ok: all {} acknowledged events came back, once and unchanged", log.events());
    let mut connection_count = 0;
    for follower in &mut workloads.followers {
        connection_count += follower.finish(soak.server, &log)?;
    }
    println!(
        "ok: {FOLLOWERS} followers each saw them in order, over {connection_count} connections"
    );
    let changes = workloads.expected_rows.changes();
    let connection_count = workloads.tail.finish(soak.server, changes)?;
    println!("ok: the tail saw all {changes} changes to rows, over {connection_count} connections");
    println!("ok: all {} requests succeeded", samples::fetch_success_count(soak.server)?);
    Ok(())
}
