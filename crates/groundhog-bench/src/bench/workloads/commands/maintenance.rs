//! The commands that have no peer: what each starts from, what it cannot avoid, and its audit.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::files;
use super::fixture::Fixture;
use crate::embedded::{Database, Engine};

/// The data directories and files that are made once, beside the directory in which a command runs.
pub(super) const SEALED: &str = "../sealed";
pub(super) const UNSEALED: &str = "../unsealed";
pub(super) const RECORDS: &str = "../records.ndjson";
/// The same records, and a hundredth more.
pub(super) const MORE_RECORDS: &str = "../more.ndjson";
pub(super) const EXPORT: &str = "../export.ndjson";
pub(super) const SCRIPT: &str = "../script.eel";
pub(super) const SCRIPT_TEXT: &str =
    "orders |> filter id == \"7\" |> select { seq }\nnotes |> insert { id: \"a\" }\n";

pub(super) struct CommandCase {
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    /// It runs on a new copy of this log, if any.
    pub(super) log: Option<&'static str>,
    /// A command that comes first, untimed.
    pub(super) before: Option<&'static str>,
    pub(super) arguments: &'static str,
    pub(super) reads: Reads,
    pub(super) hashes: bool,
    /// Whether it must write. If so, the baseline writes as much as there is in its new files.
    pub(super) writes: bool,
    /// Gets what it printed.
    pub(super) audit: fn(&Fixture, &Value) -> Result<()>,
}

pub(super) enum Reads {
    AllOf(&'static [&'static str]),
    AsMuchAsItWrites,
}

const BRIEF: CommandCase = CommandCase {
    name: "head",
    title: "`head`",
    log: Some(SEALED),
    before: None,
    arguments: "head",
    reads: Reads::AllOf(&[]),
    hashes: false,
    writes: false,
    audit: |fixture, report| check_output(report, "/frontier_event_count", fixture.events),
};
const COPY: CommandCase = CommandCase { reads: Reads::AllOf(&[SEALED]), writes: true, ..BRIEF };

pub(super) const COMMAND_CASES: &[CommandCase] = &[
    CommandCase {
        name: "import",
        title: "`import`",
        log: None,
        before: Some("init"),
        arguments: "import ../export.ndjson",
        reads: Reads::AllOf(&[EXPORT]),
        hashes: true,
        audit: |fixture, _| check_copy(fixture, "data"),
        ..COPY
    },
    CommandCase {
        name: "backup",
        title: "`backup`",
        arguments: "backup copy",
        hashes: true,
        audit: |fixture, _| check_copy(fixture, "copy"),
        ..COPY
    },
    CommandCase {
        name: "salvage",
        title: "`salvage` of an intact log",
        arguments: "salvage copy",
        hashes: true,
        audit: |fixture, _| check_copy(fixture, "copy"),
        ..COPY
    },
    CommandCase {
        name: "parquet",
        title: "`export` to Parquet",
        arguments: "export --output events.parquet",
        audit: |fixture, _| check_parquet(fixture),
        ..COPY
    },
    CommandCase {
        name: "erase",
        title: "`erase` of one record",
        arguments: "erase --source shop --stream orders --record-key 7 --yes",
        reads: Reads::AsMuchAsItWrites,
        audit: |fixture, report| {
            check_output(report, "/erased_events", 1)?;
            check_output(&fixture.run_json("data", "read --record-key 7")?, "/erased", true)?;
            check_output(
                &fixture.run_json("data", "verify --chain")?,
                "/events_checked",
                fixture.events + 1,
            )
        },
        ..COPY
    },
    CommandCase {
        name: "sync",
        title: "`append --sync` with 1% new",
        arguments: "append --source shop --stream orders --key seq --sync ../more.ndjson",
        reads: Reads::AllOf(&[MORE_RECORDS, SEALED]),
        hashes: true,
        audit: |fixture, report| {
            check_output(report, "/unchanged", fixture.events)?;
            check_records(&fixture.with_more_records(), "data")
        },
        ..COPY
    },
    CommandCase {
        name: "seal",
        title: "`seal` after a kill",
        log: Some(UNSEALED),
        arguments: "seal",
        reads: Reads::AllOf(&[UNSEALED]),
        audit: |fixture, report| {
            check_output(report, "/sealed_events", unsealed_events(fixture))?;
            check_output(
                &fixture.run_json("data", "verify --chain")?,
                "/events_checked",
                unsealed_events(fixture),
            )
        },
        ..COPY
    },
    CommandCase {
        name: "query",
        title: "`query`, the first scan of a log",
        arguments: "query --tenant shop orders|>filter(seq%10==3)|>count",
        writes: false,
        audit: |fixture, report| check_output(report, "/rows/0/count", fixture.events / 10),
        ..COPY
    },
    CommandCase {
        name: "run",
        title: "`run` of a lookup and an insert, after a query",
        before: Some("query --tenant shop orders|>count"),
        arguments: "run --tenant shop ../script.eel",
        writes: true,
        audit: |fixture, report| {
            check_output(report, "/steps/0/rows/0/seq", 7)?;
            check_output(&fixture.run_json("data", "read --stream notes")?, "/record_key", "a")
        },
        ..BRIEF
    },
    CommandCase {
        name: "streams",
        title: "`streams`",
        arguments: "streams",
        audit: |fixture, report| check_output(report, "/streams/0/event_count", fixture.events),
        ..BRIEF
    },
    BRIEF,
    CommandCase {
        name: "retire",
        title: "`retire`",
        arguments: "retire shop",
        writes: true,
        audit: |fixture, _| {
            check_output(
                &fixture.run_json("data", "read --source system")?,
                "/kind",
                "source_retired",
            )
        },
        ..BRIEF
    },
    CommandCase {
        name: "init",
        title: "`init`",
        log: None,
        arguments: "init",
        writes: true,
        audit: |fixture, _| {
            check_output(&fixture.run_json("data", "head")?, "/frontier_event_count", 0)
        },
        ..BRIEF
    },
];

/// Too few to fill a segment, which would be sealed unasked.
pub(super) fn unsealed_events(fixture: &Fixture) -> u64 {
    fixture.events.min(15_000_000 / fixture.bench.sample.payloads.mean_bytes() as u64)
}

fn check_output(report: &Value, pointer: &str, expected: impl Into<Value>) -> Result<()> {
    let expected = expected.into();
    ensure!(report.pointer(pointer) == Some(&expected), "{report} lacks {expected} at {pointer:?}");
    Ok(())
}

fn check_copy(fixture: &Fixture, data_dir: &str) -> Result<()> {
    check_output(&fixture.run_json(data_dir, "head")?, "", fixture.run_json(SEALED, "head")?)?;
    check_records(fixture, data_dir)
}

fn check_records(fixture: &Fixture, data_dir: &str) -> Result<()> {
    fixture.run(data_dir, "read")?;
    files::audit(fixture, &fixture.output())
}

/// DuckDB turns it back into NDJSON.
fn check_parquet(fixture: &Fixture) -> Result<()> {
    let quoted = |name| fixture.dir.join(name).display().to_string().replace('\'', "''");
    let rows =
        format!("SELECT record_key, payload::JSON AS payload FROM '{}'", quoted("events.parquet"));
    let sql = format!("COPY ({rows}) TO '{}' (FORMAT json)", quoted("back.ndjson"));
    Database::open(Engine::Duckdb, &[])?.run_query(&sql)?;
    files::audit(fixture, &fixture.dir.join("back.ndjson"))
}
