//! Making a stream's rows equal to the input.
//!
//! Every record and every event of the stream adds an entry under its key. The sorted entries
//! determine each key's change. Each batch states where the stream must end, so a sync never acts
//! on a comparison that another writer has made untrue, and a rerun has only the rest to do.

mod fork;
mod plan;
mod sort_entry;

use std::ops::ControlFlow::{Break, Continue};

use groundhog_canon::Digest;
use groundhog_domain::store::EventId;
use groundhog_domain::{DELETED, UPSERTED};

use self::plan::{Plan, Step};
use self::sort_entry::KeyEntry;
use super::Counts;
use super::batches;
use super::check::check;
use super::flags::LoadFlags;
use super::history::History;
use super::keys::Keys;
use super::sender::Idempotency;
use super::spool::SpooledEvent;
use crate::client::invalid_response;
use crate::config::Config;
use crate::error::CliError;
use crate::progress;
use crate::replay::Order;

/// A sync may delete any share of this many rows without `--allow-mass-delete`.
const MAX_UNGUARDED_ROWS: u64 = 10;

pub(crate) fn sync(flags: &LoadFlags, config: &Config) -> Result<Counts, CliError> {
    if &*flags.kind != UPSERTED {
        return Err(CliError::input(format!("--sync writes rows, so --kind must be {UPSERTED}")));
    }
    let log_dir = config.location.create_temp_dir()?;
    let mut keys = Keys::create(&log_dir)?;
    let mut input = check(flags, &log_dir, |event, origin| {
        keys.push(event.key, &KeyEntry::Record(origin, Digest::of(event.payload)).encode())
    })?;
    if input.records == 0 {
        let target = flags.target();
        return Err(CliError::input(format!(
            "the input has no records, and --sync will not delete every row of {target}"
        )));
    }
    let (frontier, events) = push_event_entries(flags, config, &mut keys)?;
    let plan = Plan::make(keys, input.records + events, flags, &log_dir)?;
    let row_count = input.records - plan.new + plan.deleted;
    if row_count > MAX_UNGUARDED_ROWS && plan.deleted > row_count / 2 && !flags.allow_mass_delete {
        let (deleted, target) = (plan.deleted, flags.target());
        return Err(CliError::input(format!(
            "--sync would delete {deleted} of the {row_count} rows of {target}; nothing was appended"
        ))
        .hint("check that the input is complete and --key is right, or pass --allow-mass-delete"));
    }
    let counts = vec![
        ("records", input.records),
        ("new", plan.new),
        ("changed", plan.changed),
        ("unchanged", input.records - plan.new - plan.changed),
        ("deleted", plan.deleted),
    ];
    let steps = plan.new + plan.changed + plan.deleted;
    if steps == 0 {
        return Ok(counts);
    }
    if flags.dry_run {
        return History { flags, config }.check_is_not_retired().map(|()| counts);
    }

    let idempotency = Idempotency::Frontier { input: input.digest, frontier };
    let mut taken = 0;
    batches::append(flags, config, idempotency, steps, |batches| {
        plan.for_each_step(|step| match step {
            Step::Write { number } => {
                (taken..number).try_for_each(|_| input.spooled_events.next().map(drop))?;
                taken = number + 1;
                batches.push(UPSERTED, input.spooled_events.next()?)
            }
            Step::Delete { key } => {
                batches.push(DELETED, SpooledEvent { key, occurred_at: "", payload: b"null" })
            }
        })
    })
    .map_err(|send_error| send_error.error)?;
    Ok(counts)
}

/// Returns the stream's last event, and the number of entries.
fn push_event_entries(
    flags: &LoadFlags,
    config: &Config,
    keys: &mut Keys,
) -> Result<(Option<EventId>, u64), CliError> {
    let history = History { flags, config };
    let tenancy = history.tenancy()?;
    let (bar, mut frontier, mut number) = (progress::events("reading", None), None, 0);
    if tenancy.is_fork {
        // The end comes first, so that a write while the rows are read breaks the precondition.
        history.for_each_event(Order::Desc, |event| {
            frontier = Some(event.event_id);
            Ok(Break(()))
        })?;
        fork::for_each_row(flags, config, |key, content| {
            number += 1;
            bar.inc(1);
            keys.push(key, &KeyEntry::Event(number, Some(content)).encode())
        })?;
        return Ok((frontier, number));
    }
    history.for_each_event(Order::Asc, |event| {
        frontier = Some(event.event_id);
        if frontier > tenancy.deleted_at && matches!(&*event.kind, UPSERTED | DELETED) {
            let is_row = event.kind == UPSERTED && !event.erased;
            let content =
                is_row.then(|| event.content_hash.parse()).transpose().map_err(invalid_response)?;
            keys.push(&event.record_key, &KeyEntry::Event(number, content).encode())?;
            number += 1;
        }
        bar.inc(1);
        Ok(Continue(()))
    })?;
    Ok((frontier, number))
}
