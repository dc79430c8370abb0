//! Runs a fragment's steps on one row of which only some slots are known, to find out whether a
//! filter rejects it whatever the other slots hold.

use super::pipeline_executor::load;
use crate::error::Result;
use crate::eval::{Context, Expr, Observations, RowMismatch, Slot};
use crate::plan::Step;
use crate::value::{Arena, Value};

pub(super) struct PartialRow<'f, 'a> {
    frame: &'f mut [Value<'a>],
    /// For each slot, whether `frame` has its value.
    is_known: Vec<bool>,
    arena: &'a Arena<'a>,
    /// The mismatches that made an operand of a filter false.
    pub(super) rejecting_mismatches: Vec<RowMismatch>,
}

impl<'f, 'a> PartialRow<'f, 'a> {
    pub(super) fn new(
        frame: &'f mut [Value<'a>],
        is_known: Vec<bool>,
        arena: &'a Arena<'a>,
    ) -> Self {
        Self { frame, is_known, arena, rejecting_mismatches: Vec::new() }
    }

    /// A row that is about to run `steps`, and so has every slot but those that they fill.
    pub(super) fn from_pending_steps(
        steps: &[Step<'_>],
        frame: &'f mut [Value<'a>],
        arena: &'a Arena<'a>,
    ) -> Self {
        let mut is_known = vec![true; frame.len()];
        let mut mark_unknown = |slot: &Slot| is_known[*slot] = false;
        for step in steps {
            match step {
                Step::Load { projection, .. } => {
                    projection.iter().for_each(|field| mark_unknown(&field.slot))
                }
                Step::Set(slot, _) => mark_unknown(slot),
                Step::Unnest { element, index, .. } => {
                    [element, index].into_iter().for_each(&mut mark_unknown)
                }
                Step::Join(join) => join.build.outputs.iter().for_each(&mut mark_unknown),
                Step::Filter(_) | Step::TrackRead(_) => {}
            }
        }
        Self::new(frame, is_known, arena)
    }

    pub(super) fn get_value(&self, slot: Slot) -> Option<Value<'a>> {
        self.is_known[slot].then_some(self.frame[slot])
    }

    /// Whether some `and` operand of a filter in `steps` rejects the row. An operand that fails,
    /// compares a number with Text or reads an unknown slot rejects nothing.
    pub(super) fn is_rejected_by(&mut self, steps: &[Step<'a>]) -> Result<bool> {
        for step in steps {
            match step {
                Step::Load { payload, projection } if self.is_known[*payload] => {
                    load(self.frame[*payload], projection, self.frame, self.arena)?;
                    projection.iter().for_each(|field| self.is_known[field.slot] = true);
                }
                Step::Set(slot, expr) => {
                    if let Some((value, mismatches)) = self.evaluate(expr)?
                        && mismatches.is_empty()
                    {
                        (self.frame[*slot], self.is_known[*slot]) = (value, true);
                    }
                }
                Step::Filter(condition) if self.is_false(condition)? => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }

    fn is_false(&mut self, condition: &Expr<'a>) -> Result<bool> {
        let Some(operands) = condition.and_operands() else {
            return Ok(match self.evaluate(condition)? {
                Some((value, mismatches)) if !value.is_true() => {
                    self.rejecting_mismatches.extend_from_slice(&mismatches);
                    mismatches.is_empty()
                }
                _ => false,
            });
        };
        for operand in operands {
            if self.is_false(operand)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The value and the mismatches that it depends on, or `None` if it is unknown.
    fn evaluate(&self, expr: &Expr<'a>) -> Result<Option<(Value<'a>, Vec<RowMismatch>)>> {
        if !expr.reads_only(&self.is_known) {
            return Ok(None);
        }
        let observed = &Observations::default();
        match expr.eval(&Context { frame: self.frame, arena: self.arena, observed }) {
            Ok(value) => Ok(Some((value, observed.take_mismatches(0)))),
            Err(error) if error.kind().is_data_error() => Ok(None),
            Err(error) => Err(error),
        }
    }
}
