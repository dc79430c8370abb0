//! The sink that keeps rows: all of them, or only the best so far.

use super::RemainingQuota;
use super::table::Table;
use crate::budget::Budget;
use crate::error::Result;
use crate::eval::Slot;
use crate::plan::RowLimit;
use crate::value::{Arena, Value, key};
use crate::{Error, ErrorKind, Limits, suggest};

/// With few rows to keep, this many more are let in between two prunings.
const MIN_SURPLUS_ROWS: usize = 16;

pub(super) struct Collector<'r> {
    row_limit: RowLimit<'r>,
    quota: RemainingQuota,
    limits: &'r Limits,
    table: Table<'r>,
    /// The rows that arrived, and the bytes of those kept.
    used: RemainingQuota,
    /// No row at or past this key can be on the page.
    cutoff: Option<Vec<u8>>,
}

#[inline]
pub(super) fn encode_order(
    order: &[(Slot, bool)],
    frame: &[Value<'_>],
    record: &mut Vec<u8>,
) -> Result<()> {
    for &(slot, descending) in order {
        match descending {
            true => key::encode_descending(frame[slot], record),
            false => key::encode(frame[slot], record),
        }
        Arena::check_size(record)?;
    }
    Ok(())
}

#[inline]
pub(super) fn encode_values(
    slots: &[Slot],
    frame: &[Value<'_>],
    record: &mut Vec<u8>,
) -> Result<()> {
    for slot in slots {
        key::encode(frame[*slot], record);
        Arena::check_size(record)?;
    }
    Ok(())
}

impl<'r> Collector<'r> {
    /// `quota` counts only for an answer or a write.
    pub(super) fn new(row_limit: RowLimit<'r>, quota: RemainingQuota, budget: &'r Budget) -> Self {
        let used = RemainingQuota { rows: 0, bytes: 0 };
        Self {
            row_limit,
            quota,
            limits: &budget.limits,
            table: Table::new(budget),
            used,
            cutoff: None,
        }
    }

    pub(super) fn get_row_count(&self) -> usize {
        self.used.rows
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        order: &[(Slot, bool)],
        outputs: &[Slot],
        frame: &[Value<'_>],
        record: &mut Vec<u8>,
    ) -> Result<()> {
        self.used.rows += 1;
        // Most rows of a top-N lose on the first key alone. No key is a prefix of another, so a
        // first key that merely ties compares as less.
        let (first, rest) = order.split_at(order.len().min(1));
        for keys in [first, rest] {
            encode_order(keys, frame, record)?;
            if self.cutoff.as_ref().is_some_and(|cutoff| *record >= *cutoff) {
                return Ok(());
            }
        }
        if matches!(self.row_limit, RowLimit::Exactly(rows, ..) if self.used.rows > rows) {
            return Ok(());
        }
        let key_bytes = record.len();
        encode_values(outputs, frame, record)?;
        if matches!(self.row_limit, RowLimit::Answer) {
            self.used.bytes += frame[outputs[0]].bytes().len();
        }
        self.check_quota()?;
        self.table.push(record, key_bytes)?;

        if let RowLimit::Page { skip, take: Some(take) } = self.row_limit {
            let kept = skip + take;
            if self.table.len() > kept + (kept / 2).max(MIN_SURPLUS_ROWS) {
                self.cutoff = self.table.keep_least(kept);
                self.table.compact()?;
            }
        }
        Ok(())
    }

    fn check_quota(&self) -> Result<()> {
        let too_many = self.used.rows > self.quota.rows;
        let limit = match self.row_limit {
            RowLimit::Answer if too_many => suggest::rows(self.limits.result_rows),
            RowLimit::Answer if self.used.bytes > self.quota.bytes => {
                suggest::size(self.limits.result_bytes)
            }
            RowLimit::Write if too_many => {
                return Err(super::write::build_write_limit_error(&suggest::rows(
                    self.limits.write_rows,
                )));
            }
            _ => return Ok(()),
        };
        Err(Error::limit(format!(
            "the answer has more than {limit}; narrow it with `filter` or `select`, sum it up with \
             `group` or `count`, or page with `skip` and `take`"
        )))
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.used.rows += other.used.rows;
        self.used.bytes += other.used.bytes;
        self.table.append(other.table);
    }

    pub(super) fn finish(mut self) -> Result<Table<'r>> {
        self.check_quota()?;
        match self.row_limit {
            RowLimit::All => {}
            RowLimit::Page { skip, take } => {
                self.table.keep_least(take.map_or(usize::MAX, |take| skip + take));
                self.table.drop_least(skip);
            }
            RowLimit::Exactly(rows, span, code) if rows != self.used.rows => {
                let message = format!("expected {}, found {}", suggest::rows(rows), self.used.rows);
                let message = code.iter().fold(message, |text, code| format!("{code}: {text}"));
                let kind = ErrorKind::ExpectFailed(code.map(String::from));
                return Err(Error::new(kind, message).at(span));
            }
            RowLimit::Exactly(..) => {}
            RowLimit::Answer | RowLimit::Write => self.table.sort(),
        }
        Ok(self.table)
    }
}
