//! Narrows what is read. Filters stay in the plan, so this has only to miss no row.

use super::pushdown::ScanPredicates;
use super::{FEW_ROWS, Fragment, Plan, RowLimit, Sink, Source, Step};
use crate::{Access, LimitHint, Target, Tenant, Type};

pub(crate) fn narrow(plan: &mut Plan<'_>, tenant: &dyn Tenant) {
    let Some(fragment) = plan.fragments.first() else { return };
    let predicates = ScanPredicates::of(fragment);
    let source = &mut plan.sources[0];
    source.first = first(fragment, source);
    source.target = match source.collection {
        Some(name) => {
            Target::Collection { name: name.into(), access: predicates.access(source, tenant) }
        }
        None => Target::Log(predicates.events(source)),
    };
    choose_lookups(plan, tenant);
}

/// The limit hint of a pipeline that keeps only the start of the source's own order.
fn first(fragment: &Fragment<'_>, source: &Source<'_>) -> Option<LimitHint> {
    let Sink::Collect { order, row_limit: RowLimit::Page { skip, take: Some(take) } } =
        &fragment.sink
    else {
        return None;
    };
    let &(slot, descending) = order.first()?;
    let filtered = fragment
        .steps
        .iter()
        .any(|step| !matches!(step, Step::Load { .. } | Step::Set(..) | Step::TrackRead(_)));
    let own = if source.collection.is_some() { source.id } else { source.lsn };
    (slot == own).then_some(LimitHint { descending, rows: skip + take, filtered })
}

fn choose_lookups(plan: &mut Plan<'_>, tenant: &dyn Tenant) {
    let mut few = match &plan.sources[0].target {
        Target::Collection { access: Access::Ids(ids), .. } => ids.len() <= FEW_ROWS,
        _ => false,
    };
    for fragment in &mut plan.fragments {
        for step in &mut fragment.steps {
            match step {
                Step::Join(join) => {
                    let by_id = join.field == Some("id");
                    let joined = &plan.sources[join.source];
                    let indexed = |field| joined.is_indexed(field, tenant);
                    join.looks_up = few && (by_id || join.field.is_some_and(indexed));
                    few &= by_id;
                }
                Step::Unnest { .. } => few = false,
                _ => {}
            }
        }
        if let Sink::Collect {
            row_limit: RowLimit::Page { take: Some(rows), .. } | RowLimit::Exactly(rows, ..),
            ..
        } = fragment.sink
        {
            few |= rows <= FEW_ROWS;
        }
    }
}

impl Source<'_> {
    pub(super) fn is_time(&self, field: &str) -> bool {
        self.schema
            .and_then(|schema| schema.field(field))
            .is_some_and(|field| field.ty == Type::Time)
    }

    pub(super) fn is_indexed(&self, field: &str, tenant: &dyn Tenant) -> bool {
        self.schema.is_some_and(|schema| {
            schema.indexed().any(|known| known.name() == field)
                && tenant.has_index(&schema.name, field)
        })
    }
}
