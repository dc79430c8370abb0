//! What a sync has to append: records in the input's order, and then deletions in their keys'.

use std::path::Path;

use groundhog_canon::Digest;

use super::sort_entry::KeyEntry;
use crate::error::CliError;
use crate::loading::check::Origin;
use crate::loading::flags::LoadFlags;
use crate::loading::keys::Keys;
use crate::loading::sorter::Sorter;
use crate::loading::temp_file;
use crate::progress;

const WRITE: u8 = 0;
const DELETE: u8 = 1;

pub(super) enum Step<'a> {
    Write { number: u64 },
    Delete { key: &'a str },
}

pub(super) struct Plan {
    steps: Sorter,
    pub new: u64,
    pub changed: u64,
    pub deleted: u64,
}

/// The state of one key after its entries so far.
#[derive(Default)]
struct KeyState {
    key: Vec<u8>,
    row: Option<Digest>,
    record: Option<(Origin, Digest)>,
}

impl Plan {
    pub(super) fn make(
        keys: Keys,
        entry_count: u64,
        flags: &LoadFlags,
        log_dir: &Path,
    ) -> Result<Self, CliError> {
        let mut plan = Self { steps: Sorter::create(log_dir)?, new: 0, changed: 0, deleted: 0 };
        let (bar, mut state) =
            (progress::events("comparing", Some(entry_count)), KeyState::default());
        keys.drain(|key, key_entry| {
            if key != state.key {
                plan.finish_key(&mut state)?;
                key.clone_into(&mut state.key);
            }
            match (
                KeyEntry::decode(key_entry).ok_or_else(temp_file::report_corruption)?,
                state.record,
            ) {
                (KeyEntry::Event(_, row), _) => state.row = row,
                (KeyEntry::Record(origin, content), None) => state.record = Some((origin, content)),
                (KeyEntry::Record(again, _), Some((first, _))) => {
                    return Err(duplicate_key_error(key, first, again, flags));
                }
            }
            bar.inc(1);
            Ok(())
        })?;
        plan.finish_key(&mut state)?;
        Ok(plan)
    }

    fn finish_key(&mut self, state: &mut KeyState) -> Result<(), CliError> {
        match (state.row.take(), state.record.take()) {
            (row, Some((origin, content))) if row != Some(content) => {
                *if row.is_some() { &mut self.changed } else { &mut self.new } += 1;
                self.steps.push(&[&[WRITE], &origin.number.to_be_bytes()])
            }
            (Some(_), None) => {
                self.deleted += 1;
                self.steps.push(&[&[DELETE], &state.key])
            }
            _ => Ok(()),
        }
    }

    pub(super) fn for_each_step(
        self,
        mut visit: impl FnMut(Step<'_>) -> Result<(), CliError>,
    ) -> Result<(), CliError> {
        self.steps.drain(|entry| {
            let step = match entry {
                [WRITE, number @ ..] => number
                    .try_into()
                    .ok()
                    .map(|number| Step::Write { number: u64::from_be_bytes(number) }),
                [DELETE, key @ ..] => str::from_utf8(key).ok().map(|key| Step::Delete { key }),
                _ => None,
            };
            visit(step.ok_or_else(temp_file::report_corruption)?)
        })
    }
}

fn duplicate_key_error(key: &[u8], first: Origin, again: Origin, flags: &LoadFlags) -> CliError {
    let (key, first) = (String::from_utf8_lossy(key), first.describe_location(flags));
    let error = again.reject(flags, format!("the key {key} is also that of {first}"));
    error.hint("--sync needs one record for each key; a second --key may tell them apart")
}
