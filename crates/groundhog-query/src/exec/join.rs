//! The joined side of a join, hashed by key.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Run;
use super::table::Table;
use crate::budget::MemoryReservation;
use crate::error::Result;
use crate::plan::Join;
use crate::value::{Kind, Kinds, Value, key};
use crate::{Access, Target};

const END: u32 = u32::MAX;

pub(super) struct JoinHashTable<'r> {
    pub(super) table: Table<'r>,
    pub(super) key_kinds: Kinds,
    /// The first row with each key.
    heads: HashTable<u32>,
    /// For each row, the next with its key.
    next: Vec<u32>,
    hasher: RandomState,
    _charge: MemoryReservation<'r>,
}

impl JoinHashTable<'_> {
    #[inline]
    pub(super) fn matches(&self, key: &[u8]) -> impl Iterator<Item = usize> + use<'_> {
        let head =
            self.heads.find(self.hasher.hash_one(key), |row| self.table.key(*row as usize) == key);
        let next = &self.next[..];
        std::iter::successors(head.copied(), |row| {
            Some(next[*row as usize]).filter(|row| *row != END)
        })
        .map(|row| row as usize)
    }
}

impl<'r> Run<'r> {
    /// Whether a join that looks its rows up has a row whose key is of this `kind`.
    pub(super) fn has_join_key_kind(&self, join: &'r Join<'r>, kind: Kind) -> Result<bool> {
        let Some(field) = join.field.filter(|field| *field != "id") else { return Ok(false) };
        let access = Access::Index { field: field.into(), ranges: vec![key::all(kind)] };
        Ok(self.build_join_table(join, access)?.key_kinds & kind.bit() != 0)
    }

    /// Reads the rows of the joined collection that could match `key`.
    pub(super) fn look_up_joined(
        &self,
        join: &'r Join<'r>,
        key: Value<'_>,
    ) -> Result<JoinHashTable<'r>> {
        let access = match join.field {
            Some("id") => Access::Ids(key.to_text().into_iter().collect()),
            Some(field) => Access::Index { field: field.into(), ranges: vec![key::point(key)] },
            None => Access::All,
        };
        self.build_join_table(join, access)
    }

    pub(super) fn build_join_table(
        &self,
        join: &'r Join<'r>,
        access: Access,
    ) -> Result<JoinHashTable<'r>> {
        let source = &self.plan.sources[join.source];
        let target =
            Target::Collection { name: source.collection.unwrap_or_default().into(), access };
        let (table, _) = self.scan(&join.build, source, &target)?;

        let reservation = self.budget.reserve();
        reservation.raise_to(table.len() * 4 * size_of::<u32>())?;
        let (hasher, mut heads) = (RandomState::default(), HashTable::with_capacity(table.len()));
        let hash = |row: &u32| hasher.hash_one(table.key(*row as usize));
        let next = (0..table.len() as u32).map(|row| {
            let same_key = |other: &u32| table.key(*other as usize) == table.key(row as usize);
            match heads.entry(hash(&row), same_key, hash) {
                Entry::Occupied(mut head) => std::mem::replace(head.get_mut(), row),
                Entry::Vacant(vacant) => {
                    vacant.insert(row);
                    END
                }
            }
        });
        let next = next.collect();
        let key_kinds =
            (0..table.len()).fold(0, |kinds, row| kinds | key::get_kind(table.key(row)).bit());
        Ok(JoinHashTable { table, key_kinds, heads, next, hasher, _charge: reservation })
    }
}
