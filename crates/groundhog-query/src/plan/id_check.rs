//! Plans the check for a payload whose own `id` differs from the record key.

use super::binder::Binder;
use super::{Fragment, IdCheck, ProjectedField, Source, Step};
use crate::error::{Result, Span};
use crate::eval::{Expr, Op};
use crate::value::Value;

impl Binder<'_> {
    /// Loads the payload's `id` where the query first names the `id` of this source.
    pub(super) fn request_id_check(&mut self, source_index: usize, span: Span) -> Result<()> {
        if self.sources[source_index].id_check.is_none() {
            let (payload_id, result, watch) = (self.slot()?, self.slot()?, self.add_watch());
            let field =
                ProjectedField { escaped_name: b"id", slot: payload_id, default: Value::Null };
            self.projection[source_index].push(field);
            self.sources[source_index].id_check = Some(IdCheck { payload_id, result, watch, span });
        }
        Ok(())
    }
}

/// Adds each check after the step that loads its field.
pub(super) fn add_steps(fragment: &mut Fragment<'_>, sources: &[Source<'_>]) {
    for source in sources {
        let Some(IdCheck { payload_id, result, watch, span }) = source.id_check else { continue };
        let loads_id = |step: &Step<'_>| matches!(step, Step::Load { projection, .. } if projection.iter().any(|field| field.slot == payload_id));
        if let Some(index) = fragment.steps.iter().position(loads_id) {
            let args = [source.id, payload_id].map(|slot| Expr::slot(slot, span));
            let check = Expr { watch: Some(watch), ..Expr::new(Op::IsOtherId, args.into(), span) };
            fragment.steps.insert(index + 1, Step::Set(result, check));
        }
    }
    for step in &mut fragment.steps {
        if let Step::Join(join) = step {
            add_steps(&mut join.build, sources);
        }
    }
}
