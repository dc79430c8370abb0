//! Finding the columns of an answer, and their types.

use std::borrow::Cow;

use super::Column;
use crate::Type;
use crate::budget::Budget;
use crate::error::Result;
use crate::value::json;

/// Columns in the order first seen.
#[derive(Default)]
pub(super) struct Columns<'a> {
    numbers: foldhash::HashMap<Cow<'a, str>, usize>,
    found: Vec<(Cow<'a, str>, Option<Type>)>,
}

impl<'a> Columns<'a> {
    /// Widens a column's type. Returns its number.
    pub(super) fn note(&mut self, name: Cow<'a, str>, ty: Option<Type>) -> usize {
        let number = *self.numbers.entry(name).or_insert_with_key(|name| {
            self.found.push((name.clone(), None));
            self.found.len() - 1
        });
        self.widen(number, ty);
        number
    }

    fn widen(&mut self, number: usize, ty: Option<Type>) {
        let known = &mut self.found[number].1;
        *known = known.iter().copied().chain(ty).reduce(Type::or);
    }

    pub(super) fn finish(self) -> Vec<Column> {
        let column = |(name, ty): (Cow<'_, str>, Option<Type>)| Column {
            name: name.into_owned(),
            ty: ty.unwrap_or(Type::Json),
        };
        self.found.into_iter().map(column).collect()
    }
}

/// The columns known from the query, then any others that the rows have.
pub(crate) fn columns(
    known: &[(&str, Option<Type>)],
    rows: &[String],
    budget: &Budget,
) -> Result<Vec<Column>> {
    const BYTES_PER_COLUMN: usize = 200;
    let (mut columns, reservation) = (Columns::default(), budget.reserve());
    known.iter().for_each(|(name, _)| _ = columns.note((*name).into(), None));
    // A row mostly has the members of the one before it, in the same order.
    let mut before: Vec<(&[u8], usize)> = Vec::new();
    for row in rows {
        for (index, (name, raw)) in json::members(row.as_bytes()).enumerate() {
            match before.get(index) {
                Some(&(same, number)) if same == name => columns.widen(number, Type::of(raw)),
                _ => {
                    before.truncate(index);
                    before.push((name, columns.note(json::name(name), Type::of(raw))));
                    reservation.raise_to(columns.found.len() * BYTES_PER_COLUMN)?;
                }
            }
        }
    }
    for (found, (_, ty)) in columns.found.iter_mut().zip(known) {
        found.1 = ty.or(found.1);
    }
    Ok(columns.finish())
}
