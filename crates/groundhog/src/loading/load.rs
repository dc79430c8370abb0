//! Appending every record once, however often it is tried.

use std::ops::ControlFlow::Continue;
use std::panic;
use std::thread::JoinHandle;

use serde_json::json;

use super::Counts;
use super::batches;
use super::check::{Checked, check};
use super::flags::LoadFlags;
use super::history::History;
use super::keys::Keys;
use super::order;
use super::sender::{Idempotency, SendError, Sent, short_hash};
use super::spool::SpooledEvent;
use crate::config::Config;
use crate::error::CliError;
use crate::output::print_message;
use crate::replay::Order;

/// The number of records whose key an earlier record has.
enum RepeatCount {
    Ready(u64),
    Pending(JoinHandle<Result<u64, CliError>>),
}

impl RepeatCount {
    fn wait_for_result(self) -> Result<u64, CliError> {
        match self {
            Self::Ready(count) => Ok(count),
            Self::Pending(thread) => {
                thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
            }
        }
    }
}

pub(crate) fn load(flags: &LoadFlags, config: &Config) -> Result<Counts, CliError> {
    let log_dir = config.location.create_temp_dir()?;
    let mut keys = Keys::create(&log_dir)?;
    let checks_order = flags.occurred_at.is_some() && !flags.allow_out_of_order;
    let mut key_entry = Vec::new();
    let input = check(flags, &log_dir, |event, origin| {
        if checks_order {
            order::encode_entry(event, origin, &mut key_entry);
        }
        if flags.generate_keys { Ok(()) } else { keys.push(event.key, &key_entry) }
    })?;
    let records = input.records;
    let repeats = match checks_order {
        true => RepeatCount::Ready(order::check_order(keys, flags)?),
        // Only the report needs the count, so it is computed while the events are sent.
        false => RepeatCount::Pending(keys.count_repeats()?),
    };

    let is_unnamed = flags.run.is_none() && flags.reads_standard_input();
    let generated_name = is_unnamed.then(random_name).transpose()?;
    let run = short_hash(&json!([input.digest, flags.run.as_ref().or(generated_name.as_ref())]));
    let sent =
        match flags.dry_run {
            true => count(flags, config, &run, records)?,
            false => send(flags, config, &run, input).map_err(
                |SendError { error, may_have_appended }| match &generated_name {
                    Some(name) if may_have_appended && error.is_transient() => error
                        .hint(format!("with `--run {name}`, the same input adds nothing twice")),
                    _ => error,
                },
            )?,
        };
    if let Sent { new: 0, first_event_id: Some(first), last_event_id: Some(last), .. } = sent
        && let Some(change) = (History { flags, config }).change_since(first, last)?
    {
        let target = flags.target();
        return Err(CliError::operational(format!(
            "this input was loaded in full before, and {target} has {change} since; nothing was appended"
        ))
        .hint("to load it again, give the run a new name with --run NAME"));
    }
    let mut counts = vec![("records", records), ("new", sent.new), ("duplicates", sent.duplicates)];
    match repeats.wait_for_result() {
        Ok(repeats) => counts.push(("repeated_keys", repeats)),
        // The load is whole, and to fail would have it run again.
        Err(error) => {
            print_message(format_args!("warning: repeated keys were not counted: {error}"))
        }
    }
    Ok(counts)
}

fn send(
    flags: &LoadFlags,
    config: &Config,
    run: &str,
    mut input: Checked,
) -> Result<Sent, SendError> {
    batches::append(
        flags,
        config,
        Idempotency::Numbered(id_prefix(run)),
        input.records,
        |batches| {
            for number in 1..=input.records {
                let event = input.spooled_events.next()?;
                // Rows are listed by key, so these keep the order of the input.
                let generated = flags.generate_keys.then(|| format!("{run}-{number:010}"));
                batches.push(
                    &flags.kind,
                    SpooledEvent { key: generated.as_deref().unwrap_or(event.key), ..event },
                )?;
            }
            Ok(())
        },
    )
}

/// What [`send`] would find.
fn count(flags: &LoadFlags, config: &Config, run: &str, records: u64) -> Result<Sent, CliError> {
    let (prefix, mut sent) = (id_prefix(run), Sent::default());
    let history = History { flags, config };
    history.for_each_event(Order::Asc, |event| {
        if event.batch_id.starts_with(&prefix) {
            sent.duplicates += 1;
            sent.first_event_id.get_or_insert(event.event_id);
            sent.last_event_id = Some(event.event_id);
        }
        Ok(Continue(()))
    })?;
    sent.new = records.saturating_sub(sent.duplicates);
    if sent.new > 0 {
        history.check_is_not_retired()?;
    }
    Ok(sent)
}

fn id_prefix(run: &str) -> String {
    format!("append/{run}/")
}

fn random_name() -> Result<String, CliError> {
    let mut bytes = [0; 12];
    getrandom::fill(&mut bytes)
        .map_err(|error| CliError::operational(format!("cannot name this run: {error}")))?;
    Ok(const_hex::encode(bytes))
}
