//! The rows of the benchmark, grouped by the servers that they share.

mod apis;
mod append;
mod bucket;
mod commands;
mod follow;
mod inputs;
mod loaded;
mod mixed;
mod query;
mod replay;
mod scale;
mod store;

use anyhow::Result;

pub(super) use self::query::engines;
use super::context::Bench;
use super::report::Row;

/// The IDs of the rows that no table makes.
const IDS: &str = "
    append-8x100 append-4x1000 append-1x1 append-64x1 append-4kb slow-sync-8x100 slow-sync-64x1
    replay-log replay-stream replay-key start disk memory mixed
    query-filter query-group query-top query-substring query-join
    query-lookup-id query-lookup-field query-snapshot query-fork query-first
    commands-append commands-read commands-export commands-verify
    store-append-100 store-append-1 store-replay store-key
    bucket-append-1x1 bucket-append-64x100 bucket-replica bucket-replay bucket-start
    scale-events scale-batches
";

pub(super) fn ids() -> Vec<String> {
    let mut ids: Vec<_> = IDS.split_whitespace().map(String::from).collect();
    ids.extend(
        follow::ids().chain(apis::ids()).chain(inputs::ids()).chain(commands::standalone::ids()),
    );
    ids.sort();
    ids
}

/// Adds the rows of the workload that were selected.
type Workload = fn(&Bench, &mut Vec<Row>) -> Result<()>;

pub(super) const ALL: &[Workload] = &[
    append::run,
    loaded::run,
    follow::run,
    apis::run,
    inputs::run,
    mixed::run,
    query::run,
    commands::run,
    commands::standalone::run,
    store::run,
    bucket::run,
    scale::run,
];
