//! Times each [`CommandCase`] against a process that does nothing, plus the baseline I/O and hashing.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::files;
use super::fixture::Fixture;
use super::maintenance::{
    COMMAND_CASES, CommandCase, EXPORT, MORE_RECORDS, RECORDS, Reads, SCRIPT, SCRIPT_TEXT, SEALED,
    UNSEALED, unsealed_events,
};
use crate::bench::context::{Bench, start};
use crate::bench::measure::{for_span, median};
use crate::bench::report::{Row, Table, Unit, count, megabytes};
use crate::bench::{baseline, process};
use crate::server::{System, usage};
use crate::workspace;

/// The least that can be written.
const BLOCK_BYTES: u64 = 4096;

pub(in crate::bench) fn ids() -> impl Iterator<Item = String> {
    COMMAND_CASES.iter().map(id)
}

fn id(case: &CommandCase) -> String {
    format!("cli-{}", case.name)
}

pub(in crate::bench) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    if !bench.flags.is_any_selected("cli") {
        return Ok(());
    }
    let parent = tempfile::tempdir_in(&bench.launcher.temp_dir)?;
    let dir = &parent.path().join("work");
    fs::create_dir(dir)?;
    let fixture = Fixture { bench, dir, events: bench.flags.short_log_events(), postgres: None };
    prepare(&fixture)?;
    for case in COMMAND_CASES.iter().filter(|case| bench.flags.is_selected(&id(case))) {
        let events =
            if case.log == Some(UNSEALED) { unsealed_events(&fixture) } else { fixture.events };
        rows.push(compare(&fixture, case, events)?);
    }
    Ok(())
}

fn prepare(fixture: &Fixture) -> Result<()> {
    let Fixture { bench, dir, .. } = fixture;
    files::write_records(fixture, &dir.join(RECORDS))?;
    files::write_records(&fixture.with_more_records(), &dir.join(MORE_RECORDS))?;
    fs::write(dir.join(SCRIPT), SCRIPT_TEXT)?;
    let append = format!("append --source shop --stream orders --key seq {RECORDS}");
    for arguments in ["init", &append, "seal", &format!("export --output {EXPORT}")] {
        fixture.run(SEALED, arguments)?;
    }
    let (_, mut server) = start(&bench.launcher, System::GROUNDHOG, bench.sample)?;
    server.load(unsealed_events(fixture))?;
    // A clean stop would seal it, so it is copied as a kill would leave it.
    server.wait_until_idle()?;
    workspace::copy_dir(&server.data_dir(), &dir.join(UNSEALED))?;
    let sealed = server.connect(1)?.number_after("GET /metrics", "\ngroundhog_sealed_events ")?;
    ensure!(sealed == 0, "the log that `seal` needs has been sealed already");
    Ok(())
}

fn compare(fixture: &Fixture, case: &CommandCase, events: u64) -> Result<Row> {
    let (_, new_bytes) = time_command(fixture, case)?;
    // Some print no JSON, and their audits read none.
    let printed = fixture.read_json_output().unwrap_or_default();
    (case.audit)(fixture, &printed).with_context(|| format!("{} failed the audit", case.title))?;

    let written_bytes = if case.writes { new_bytes.max(BLOCK_BYTES) } else { 0 };
    let read_bytes = match case.reads {
        Reads::AllOf(paths) => paths
            .iter()
            .map(|path| usage::disk_bytes(&fixture.dir.join(path)))
            .sum::<Result<_>>()?,
        Reads::AsMuchAsItWrites => written_bytes,
    };
    let baseline = || {
        let mut time = process::run(Command::new("true"), &fixture.output())?.elapsed;
        time += baseline::read(&fixture.dir.join(EXPORT), read_bytes, case.hashes)?;
        if case.writes {
            time += baseline::write(fixture.dir, written_bytes)?;
        }
        Ok(time)
    };

    let mut title = case.title.to_owned();
    if case.log.is_some() || read_bytes > 0 {
        title += &format!(", {} events", count(events as f64));
    }
    title += ", against starting `true`";
    let reading = if case.hashes { "reading and hashing" } else { "reading" };
    for (verb, bytes) in [(reading, read_bytes), ("writing and syncing", written_bytes)] {
        if bytes > 0 {
            title += &format!(", {verb} {}", megabytes(bytes as f64));
        }
    }
    let row = Row::new(&id(case), Table::Baseline, title, Unit::Seconds, None);
    let sides = &mut [(System::GROUNDHOG.name(), true), (baseline::NAME, false)];
    fixture.bench.compare(row, sides, |&mut is_command| {
        let once = |_| if is_command { Ok(time_command(fixture, case)?.0) } else { baseline() };
        let times = for_span(fixture.bench.flags.seconds / 2, 0..).map(once);
        Ok(median(times.collect::<Result<_>>()?, Duration::as_secs_f64)?.into())
    })
}

/// Runs it in an emptied directory. Returns its time, and the size of the files that it made.
fn time_command(fixture: &Fixture, case: &CommandCase) -> Result<(Duration, u64)> {
    fs::remove_dir_all(fixture.dir)?;
    fs::create_dir(fixture.dir)?;
    if let Some(log) = case.log {
        workspace::copy_dir(&fixture.dir.join(log), &fixture.dir.join("data"))?;
    }
    case.before.map(|arguments| fixture.run("data", arguments)).transpose()?;
    // Or else the command's first sync would pay for the copy.
    rustix::fs::syncfs(fs::File::open(fixture.dir)?)?;
    let old = usage::files(fixture.dir)?;
    let time = fixture.run("data", case.arguments)?.elapsed;
    let is_new = |path: &Path| !old.iter().any(|(other, _)| other == path);
    let new = usage::files(fixture.dir)?.into_iter().filter(|(path, _)| is_new(path));
    Ok((time, new.map(|(_, bytes)| bytes).sum()))
}
