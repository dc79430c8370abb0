//! Turns inserts, updates and deletes into intended writes.

use groundhog_canon::{CanonicalJson, MAX_DEPTH};

use super::RemainingQuota;
use super::view::View;
use crate::error::Result;
use crate::plan::{NewRow, Source};
use crate::suggest::{self, quoted};
use crate::value::object::{self, VALUE};
use crate::value::{Value, json, text};
use crate::{Access, Error, ErrorKind, Request, Target, Write};

pub(super) fn build_write_limit_error(limit: &str) -> Error {
    Error::limit(format!(
        "a query writes at most {limit}; split it, or add `take` and repeat it until no row is left"
    ))
}

/// The writes of one statement, and the quota that is left after them.
pub(super) struct Batch {
    pub(super) quota: RemainingQuota,
    pub(super) writes: Vec<Write>,
}

impl Batch {
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.writes.iter().map(|write| write.id.as_str())
    }
}

impl View<'_> {
    pub(super) fn insert(
        &self,
        batch: &mut Batch,
        source: &Source<'_>,
        rows: &[NewRow<'_>],
    ) -> Result<()> {
        let collection = source.collection.unwrap_or_default();
        if rows.len() > batch.quota.rows {
            return Err(build_write_limit_error(&suggest::rows(self.limits.write_rows)));
        }
        let id = |given: Option<&[u8]>| {
            given.map_or_else(|| self.tenant.new_id(), |id| text(id).into_owned())
        };
        let ids: Vec<_> = rows.iter().map(|row| id(row.id)).collect();
        ids.iter().try_for_each(|id| self.tenant.admit(collection, id)).map_err(Error::invalid)?;

        let mut given: Vec<_> =
            rows.iter().filter_map(|row| Some(text(row.id?).into_owned())).collect();
        given.sort_unstable();
        if let Some(pair) = given.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!("the id {} is given twice", quoted(&pair[0]));
            return Err(Error::new(ErrorKind::DuplicateId, message));
        }
        if !given.is_empty() {
            self.reject_existing_ids(collection, given)?;
        }
        for (id, row) in ids.iter().zip(rows) {
            self.write(batch, collection, id, Some(row.payload), None)?;
        }
        Ok(())
    }

    fn reject_existing_ids(&self, collection: &str, ids: Vec<String>) -> Result<()> {
        let target =
            &Target::Collection { name: collection.into(), access: Access::Ids(ids.clone()) };
        let request = Request { target, needs_payload: false, first: None };
        self.each(&request, |row| match ids.binary_search_by(|id| id.as_str().cmp(row.id)) {
            Ok(_) => Err(Error::new(
                ErrorKind::DuplicateId,
                format!(
                    "{} already has a row with the id {}; change it with `update`",
                    quoted(collection),
                    quoted(row.id)
                ),
            )),
            Err(_) => Ok(true),
        })
    }

    pub(super) fn update(
        &self,
        batch: &mut Batch,
        source: &Source<'_>,
        frame: &[Value<'_>],
        changes: Value<'_>,
        occurred_at: Value<'_>,
    ) -> Result<()> {
        let id = text(frame[source.id].bytes()).into_owned();
        let payload = merged(frame[source.payload], changes.bytes());
        if let Some(problem) = source.schema.and_then(|schema| schema.find_violation(&payload)) {
            return Err(Error::type_mismatch(format!("in the row {}, {problem}", quoted(&id))));
        }
        let occurred_at = occurred_at.to_text();
        self.write(batch, source.collection.unwrap_or_default(), &id, Some(&payload), occurred_at)
    }

    pub(super) fn delete(
        &self,
        batch: &mut Batch,
        source: &Source<'_>,
        frame: &[Value<'_>],
    ) -> Result<()> {
        let id = text(frame[source.id].bytes()).into_owned();
        self.write(batch, source.collection.unwrap_or_default(), &id, None, None)
    }

    /// The callers have checked that the quota allows another row.
    fn write(
        &self,
        batch: &mut Batch,
        collection: &str,
        id: &str,
        payload: Option<&[u8]>,
        occurred_at: Option<String>,
    ) -> Result<()> {
        let bytes = id.len() + payload.map_or(0, <[u8]>::len);
        let left = batch.quota.bytes.checked_sub(bytes);
        batch.quota.bytes =
            left.ok_or_else(|| build_write_limit_error(&suggest::size(self.limits.write_bytes)))?;
        batch.quota.rows -= 1;
        // Every part is canonical already, which leaves depth as the one thing to reject.
        let payload = payload.map(CanonicalJson::parse).transpose().map_err(|_| {
            Error::limit(format!("the row {} is nested more than {MAX_DEPTH} deep", quoted(id)))
        })?;
        batch.writes.push(Write {
            collection: collection.into(),
            id: id.into(),
            payload,
            occurred_at,
        });
        Ok(())
    }
}

/// The payload after an update. One that was no object stays so, if the row then reads the same.
fn merged(payload: Value<'_>, changes: &[u8]) -> Vec<u8> {
    let fields = object::fields(payload);
    let members: Vec<_> = json::members(changes).collect();
    match members[..] {
        [(VALUE, raw)] if !matches!(payload, Value::Object(_)) && !raw.starts_with(b"{") => {
            raw.into()
        }
        _ => {
            let mut out = Vec::new();
            object::write_canonical(
                members.into_iter().chain(json::members(&fields)).collect(),
                &mut out,
            );
            out
        }
    }
}
