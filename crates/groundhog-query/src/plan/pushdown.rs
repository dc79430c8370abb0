//! Pushes a fragment's filters down to its scan, as ids, index keys or positions.

use std::ops::Range;

use super::{FEW_ROWS, Fragment, Source, Step};
use crate::eval::{Expr, Function, Op, Slot, sort_and_deduplicate};
use crate::syntax::ast::Comparison;
use crate::value::key::{self, AFTER};
use crate::value::{Kind, Kinds, Value, text, time};
use crate::{Access, EventField, EventFilter, Tenant};

type Keys = Range<Vec<u8>>;

/// A condition that a filter puts on one slot.
enum ScanPredicate<'p> {
    /// The values, and the kinds that are a mismatch.
    OneOf(Vec<Value<'p>>, Kinds),
    Bound(Comparison, Value<'p>),
    Prefix(&'p [u8]),
}

pub(super) struct ScanPredicates<'p>(Vec<(Slot, ScanPredicate<'p>)>);

/// Stands for a slot's value as an instant, under which an index files a `Time` field.
fn as_instant(slot: Slot) -> Slot {
    !slot
}

/// The slot that a predicate on `expr` restricts.
fn subject(expr: &Expr<'_>) -> Option<Slot> {
    match expr.op {
        Op::Call(Function::TimeKey(_)) => expr.args[0].as_slot().map(as_instant),
        _ => expr.as_slot(),
    }
}

fn extract_predicate<'p>(condition: &Expr<'p>) -> Option<(Slot, ScanPredicate<'p>)> {
    match (&condition.op, &condition.args[..]) {
        (Op::Compare(how), [a, b]) => {
            let (slot, how, value) = match subject(a).zip(b.constant()) {
                Some((slot, value)) => (slot, *how, value),
                None => (subject(b)?, mirror_comparison(*how), a.constant()?),
            };
            match how {
                Comparison::Equal => Some((
                    slot,
                    ScanPredicate::OneOf(
                        vec![value],
                        value.kind().counterpart().map_or(0, Kind::bit),
                    ),
                )),
                Comparison::NotEqual => None,
                _ => Some((slot, ScanPredicate::Bound(how, value))),
            }
        }
        (Op::Among(list), [a]) => {
            let mut values = [&list.elements[..], &list.mismatching_values].concat();
            sort_and_deduplicate(&mut values);
            Some((
                subject(a)?,
                ScanPredicate::OneOf(values, list.mismatching_kind.map_or(0, Kind::bit)),
            ))
        }
        (Op::StartsWith, [a, b]) => match b.constant()? {
            Value::Text(prefix) => Some((a.as_slot()?, ScanPredicate::Prefix(prefix))),
            _ => None,
        },
        (Op::Or, alternatives) => {
            let (mut shared, mut all, mut all_mismatching) = (None, Vec::new(), 0);
            for alternative in alternatives {
                match extract_predicate(alternative)? {
                    (slot, ScanPredicate::OneOf(values, mismatching))
                        if *shared.get_or_insert(slot) == slot =>
                    {
                        all.extend(values);
                        all_mismatching |= mismatching;
                    }
                    _ => return None,
                }
            }
            sort_and_deduplicate(&mut all);
            Some((shared?, ScanPredicate::OneOf(all, all_mismatching)))
        }
        _ => None,
    }
}

fn mirror_comparison(how: Comparison) -> Comparison {
    match how {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => how,
    }
}

/// The part of `all` that stands in this relation to the keys `equal`.
fn bounded(how: Comparison, equal: Keys, all: Keys) -> Keys {
    match how {
        Comparison::Less => all.start..equal.start,
        Comparison::LessOrEqual => all.start..equal.end,
        Comparison::Greater => equal.end..all.end,
        _ => equal.start..all.end,
    }
}

fn intersection(a: Keys, b: Keys) -> Keys {
    let start = a.start.max(b.start);
    let end = a.end.min(b.end).max(start.clone());
    start..end
}

impl<'p> ScanPredicates<'p> {
    pub(super) fn of(fragment: &Fragment<'p>) -> Self {
        let mut predicates = Self(Vec::new());
        for step in &fragment.steps {
            if let Step::Filter(condition) = step {
                predicates.add_predicates(condition);
            }
        }
        predicates
    }

    fn add_predicates(&mut self, condition: &Expr<'p>) {
        match condition.op {
            Op::And => condition.args.iter().for_each(|part| self.add_predicates(part)),
            _ => self.0.extend(extract_predicate(condition)),
        }
    }

    fn on(&self, slot: Slot) -> impl Iterator<Item = &ScanPredicate<'p>> {
        self.0.iter().filter(move |predicate| predicate.0 == slot).map(|predicate| &predicate.1)
    }

    /// The shortest list of values, in order, that the slot is held to.
    fn values(&self, slot: Slot) -> Option<&[Value<'p>]> {
        let lists = self.on(slot).filter_map(|predicate| match predicate {
            ScanPredicate::OneOf(values, _) => Some(&values[..]),
            _ => None,
        });
        lists.min_by_key(|values| values.len())
    }

    /// Equality before ranges, and `id` before an index.
    pub(super) fn access(&self, source: &Source<'_>, tenant: &dyn Tenant) -> Access {
        let indexed = || {
            let members =
                source.members.iter().filter(|(field, _)| source.is_indexed(field, tenant));
            members.map(|&(field, slot)| {
                (field, if source.is_time(field) { as_instant(slot) } else { slot })
            })
        };
        let index = |field: &str, slot, mut ranges: Vec<Keys>| {
            ranges.extend(self.wrong_type_ranges(slot, source.is_time(field)));
            Access::Index { field: field.into(), ranges: key::coalesce(ranges) }
        };
        let by_value = |(field, slot): (&str, Slot)| {
            let values = self.values(slot).filter(|values| values.len() <= 100 * FEW_ROWS)?;
            Some(index(field, slot, values.iter().map(|value| key::point(*value)).collect()))
        };
        self.ids(source.id)
            .or_else(|| indexed().find_map(by_value))
            .or_else(|| self.id_range(source.id).map(Access::IdRange))
            .or_else(|| {
                indexed()
                    .find_map(|(field, slot)| Some(index(field, slot, vec![self.key_range(slot)?])))
            })
            .unwrap_or(Access::All)
    }

    /// The keys of the values for which a predicate on `slot` is an error or a mismatch. A lookup
    /// reads those rows too, so that it has the same outcome as a scan.
    fn wrong_type_ranges(&self, slot: Slot, is_time: bool) -> impl Iterator<Item = Keys> {
        let kinds = self.on(slot).fold(0, |kinds, predicate| match predicate {
            ScanPredicate::OneOf(_, mismatching) => kinds | mismatching,
            ScanPredicate::Bound(_, Value::Null) if !is_time => kinds,
            ScanPredicate::Bound(_, value) => kinds | !(Kind::Null.bit() | value.kind().bit()),
            ScanPredicate::Prefix(_) => kinds | Kind::Number.bit(),
        });
        let other_kinds = Kind::ALL.into_iter().filter(move |kind| kinds & kind.bit() != 0);
        other_kinds.map(key::all).chain(is_time.then(|| key::prefixed(time::INVALID_PREFIX)))
    }

    fn ids(&self, slot: Slot) -> Option<Access> {
        let texts = self.values(slot)?.iter().filter(|value| matches!(value, Value::Text(_)));
        Some(Access::Ids(texts.map(|id| text(id.bytes()).into_owned()).collect()))
    }

    fn id_range(&self, slot: Slot) -> Option<Keys> {
        let followed = |id: &[u8], by: u8| id.to_vec()..[id, &[by]].concat();
        let ranges = self.on(slot).filter_map(|predicate| match *predicate {
            ScanPredicate::Bound(how, Value::Text(id)) => {
                Some(bounded(how, followed(id, 0), vec![]..vec![AFTER]))
            }
            ScanPredicate::Prefix(prefix) => Some(followed(prefix, AFTER)),
            _ => None,
        });
        ranges.reduce(intersection)
    }

    fn key_range(&self, slot: Slot) -> Option<Keys> {
        let ranges = self.on(slot).filter_map(|predicate| match *predicate {
            ScanPredicate::Bound(how, value) => {
                Some(bounded(how, key::point(value), key::all(value.kind())))
            }
            ScanPredicate::Prefix(prefix) => Some(key::prefixed(prefix)),
            ScanPredicate::OneOf(..) => None,
        });
        ranges.reduce(intersection)
    }

    pub(super) fn events(&self, source: &Source<'_>) -> EventFilter {
        let only = |slot| match self.values(slot)? {
            [Value::Text(only)] => Some(text(only).into_owned()),
            _ => None,
        };
        let field = |expected| only(source.event.iter().find(|field| field.0 == expected)?.1);
        let (mut low, mut high) = (1.0, f64::MAX);
        for predicate in self.on(source.lsn) {
            let (from, to) = match *predicate {
                ScanPredicate::Bound(Comparison::Less, Value::Number(n)) => (low, n.ceil() - 1.0),
                ScanPredicate::Bound(Comparison::LessOrEqual, Value::Number(n)) => (low, n),
                ScanPredicate::Bound(Comparison::Greater, Value::Number(n)) => {
                    (n.floor() + 1.0, high)
                }
                ScanPredicate::Bound(_, Value::Number(n)) => (n, high),
                ScanPredicate::OneOf(ref values, _) => match (values.first(), values.last()) {
                    (Some(Value::Number(first)), Some(Value::Number(last))) => (*first, *last),
                    _ => continue,
                },
                _ => continue,
            };
            (low, high) = (low.max(from), high.min(to));
        }
        EventFilter {
            stream: field(EventField::Stream),
            record_key: only(source.id),
            kind: field(EventField::Kind),
            lsn: low.ceil() as u64..=high as u64,
        }
    }
}
