//! Plans `join`.

use super::binder::{Binder, Binding};
use super::{Fragment, Join, RowLimit, Sink, Step};
use crate::Error;
use crate::error::Result;
use crate::suggest::truncate_text;
use crate::syntax::ast::{self, ExprKind, Name};

impl<'p> Binder<'p> {
    pub(super) fn join(
        &mut self,
        keeps_unmatched: bool,
        collection: &'p Name,
        alias: &'p Name,
        sides: &'p [ast::Expr; 2],
    ) -> Result<()> {
        let (outer, inner) = outer_and_inner(sides, &alias.text)?;
        let outer = self.expression(outer)?;
        let source = self.add_source(Some(&collection.text), collection.span)?;
        self.add_name(alias, Binding::Row(source))?;
        let mut field = match &inner.kind {
            ExprKind::Member(of, field) if matches!(of.kind, ExprKind::Field(_)) => Some(&**field),
            _ => None,
        };
        let inner = self.expression(inner)?;
        let ([outer, inner], mismatch_watch) = self.check_equality([outer, inner])?;
        // The key of a time is not the field's value, so it cannot be looked up.
        field = field.filter(|_| !inner.is_time());

        let (key, joined) = (self.slot()?, &self.sources[source]);
        let build = Fragment {
            steps: vec![
                Step::Load { payload: joined.payload, projection: Vec::new() },
                Step::Set(key, inner.expr),
            ],
            sink: Sink::Collect { order: vec![(key, false)], row_limit: RowLimit::All },
            outputs: Vec::new(),
        };
        self.identity.push(joined.id);
        let outer = outer.expr;
        let join = Join {
            source,
            keeps_unmatched,
            outer,
            build,
            key,
            field,
            mismatch_watch,
            looks_up: false,
        };
        self.steps.push(Step::Join(Box::new(join)));
        Ok(())
    }

    /// Only once every stage is bound is it known which fields of a joined row are read.
    pub(super) fn finish_joins(&mut self) {
        for step in self.fragments.iter_mut().flat_map(|fragment| &mut fragment.steps) {
            if let Step::Join(join) = step
                && let Step::Load { projection, .. } = &mut join.build.steps[0]
            {
                projection.append(&mut self.projection[join.source]);
            }
        }
    }
}

/// Separates the side that reads the arriving row from the side that reads the joined one.
fn outer_and_inner<'p>(
    [a, b]: &'p [ast::Expr; 2],
    alias: &str,
) -> Result<(&'p ast::Expr, &'p ast::Expr)> {
    let names_alias = |side: &ast::Expr| side.names(&|name| name == alias);
    let is_inner = |side: &ast::Expr| names_alias(side) && !side.names(&|name| name != alias);
    // In `join users as user on user == user.id`, the bare name is the field that gets replaced.
    let is_outer = |side: &ast::Expr| !names_alias(side) || matches!(side.kind, ExprKind::Field(_));
    let fitting =
        [(a, b), (b, a)].into_iter().find(|(outer, inner)| is_outer(outer) && is_inner(inner));
    fitting.ok_or_else(|| {
        let alias = truncate_text(alias);
        let message = format!(
            "one side of `==` must read only `{alias}`, and the other only the row so far, as in \
             `{alias}_id == {alias}.id`"
        );
        Error::invalid(message).at(a.span.to(b.span))
    })
}
