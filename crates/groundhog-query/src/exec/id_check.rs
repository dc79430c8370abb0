//! Warns where a query names `id` and the payload has a different `id` of its own.

use std::sync::atomic::Ordering::Relaxed;

use super::Run;
use super::view::visit_rows;
use crate::error::{Result, Span};
use crate::eval::is_other_id;
use crate::plan::{IdCheck, Source};
use crate::value::{Arena, Kind, Value, json};
use crate::{Access, LimitHint, Request, Target};

/// How many rows are read to explain a lookup by `id` that found nothing.
const SAMPLED_ROWS: usize = 4;

impl Run<'_> {
    pub(super) fn check_payload_id(&self, source_index: usize) -> Result<Option<(Span, String)>> {
        const MESSAGE: &str = "`id` is the record key, and the payload has another `id` of its \
                               own; write `_payload.id` for that one";
        let source = &self.plan.sources[source_index];
        let Some(IdCheck { watch, span, .. }) = source.id_check else { return Ok(None) };
        let is_lookup = source_index > 0
            || matches!(
                source.target,
                Target::Collection { access: Access::Ids(_) | Access::IdRange(_), .. }
            );
        let has_other_id = match self.observed[watch as usize].load(Relaxed) {
            0 if is_lookup => self.sample_has_other_id(source)?,
            kinds => kinds & Kind::Bool.bit() != 0,
        };
        Ok(has_other_id.then(|| (span, MESSAGE.into())))
    }

    /// Samples the highest ids, which are the least likely to be deleted where ids rise with time.
    fn sample_has_other_id(&self, source: &Source<'_>) -> Result<bool> {
        let name = source.collection.unwrap_or_default().into();
        let request = Request {
            target: &Target::Collection { name, access: Access::All },
            needs_payload: true,
            first: Some(LimitHint { descending: true, rows: SAMPLED_ROWS, filtered: false }),
        };
        let (arena, mut row_count, mut has_other_id) = (Arena::new(self.budget), 0, false);
        visit_rows(&*self.view.tenant.scan(&request)?, |row| {
            let raw = json::member(row.payload, b"id").filter(|_| row.payload.starts_with(b"{"));
            has_other_id =
                is_other_id(row.id.as_bytes(), Value::read(raw.unwrap_or_default(), &arena)?);
            row_count += 1;
            Ok(!has_other_id && row_count < SAMPLED_ROWS)
        })?;
        Ok(has_other_id)
    }
}
