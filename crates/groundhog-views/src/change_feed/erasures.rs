//! Erasures in a change feed.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use groundhog_domain::store::{EventId, Position, Scan, StreamName};
use groundhog_domain::{EraseRequest, Erasure, UPSERTED};

use super::{Change, ChangeOp};
use crate::read_error::ReadError;
use crate::rows::{ReadContext, layers};

/// The first after `cursor` that applies to the tenant or one of its ancestors.
pub(super) fn find_next(
    context: ReadContext<'_>,
    cursor: u64,
) -> Result<Option<Erasure>, ReadError> {
    let (mut next, mut through) =
        (None, context.generation.erasure_epoch.erasure.min(Position(context.through)));
    if through.0 <= cursor {
        return Ok(None);
    }
    for layer in layers(context.tenant, context.through) {
        let (after, all) =
            (Position(cursor).max(layer.origin.start), Erasure::scan(Some(&layer.origin.name))?);
        let scan = Scan { after, through: Some(through), limit: Some(1), ..all };
        Erasure::each(context.log, &scan, |erasure| {
            through = erasure.position;
            next = Some(erasure);
            Ok::<_, ReadError>(())
        })?;
    }
    Ok(next)
}

/// The one change for `erasure`, or `None` if it affects no row of the tenant in the collection
/// `only`. A client resumes after an `lsn`, so it could miss a second change at the same one.
pub(super) fn build_change(
    context: ReadContext<'_>,
    erasure: &Erasure,
    only: Option<&StreamName>,
) -> Result<Option<Change>, ReadError> {
    let EraseRequest { stream, record_key, event_ids, .. } = &erasure.request;
    let scope = match event_ids {
        Some(event_ids) => find_scope(context, event_ids, only)?,
        None if only.zip(stream.as_ref()).is_some_and(|(only, stream)| only != stream) => None,
        None => Some(Scope {
            collection: stream.as_deref().map(String::from),
            id: record_key.as_deref().map(String::from),
        }),
    };
    let lsn = erasure.position.0;
    Ok(scope.map(|Scope { collection, id }| Change { lsn, op: ChangeOp::Erase, collection, id }))
}

/// A set of rows. `None` matches every collection, or every id.
struct Scope {
    collection: Option<String>,
    id: Option<String>,
}

impl Scope {
    /// Widens the scope as little as possible to include the row `id` of `collection`.
    fn include_row(&mut self, collection: &str, id: &str) {
        self.collection.take_if(|current| current != collection);
        self.id.take_if(|current| self.collection.is_none() || current != id);
    }
}

/// The narrowest scope that includes each row of the tenant, in the collection `only`, that one of
/// `event_ids` wrote. It is `None` if there is no such row.
fn find_scope(
    context: ReadContext<'_>,
    event_ids: &BTreeSet<EventId>,
    only: Option<&StreamName>,
) -> Result<Option<Scope>, ReadError> {
    let positions = event_ids.iter().filter_map(|&id| context.log.position_of(id).transpose());
    let mut scope = None;
    context.log.events(&positions.collect::<Result<Vec<_>, _>>()?, |event| {
        let is_visible = layers(context.tenant, context.through).any(|layer| {
            *layer.origin.name == *event.source
                && (layer.origin.start.0..=layer.through).contains(&event.position.0)
        });
        if is_visible && event.kind == UPSERTED && only.is_none_or(|only| **only == *event.stream) {
            let (collection, id) = (event.stream, event.record_key);
            scope
                .get_or_insert_with(|| Scope {
                    collection: Some(collection.into()),
                    id: Some(id.into()),
                })
                .include_row(collection, id);
        }
        ControlFlow::Continue(())
    })?;
    Ok(scope)
}
