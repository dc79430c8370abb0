//! Plans what becomes of the rows: an answer, or a write.

use super::binder::{Binder, Bound};
use super::{NewRow, Output, RowLimit, is_built_in};
use crate::error::{Result, Span};
use crate::suggest::quoted;
use crate::syntax::ast::{self, ExprKind, Name};
use crate::value::{Value, json, object};
use crate::{Error, Field};

impl<'p> Binder<'p> {
    pub(super) fn answer(&mut self) -> Result<Output<'p>> {
        let (row, columns) = self.whole_row()?;
        let row = self.set(row)?;
        self.collect(RowLimit::Answer);
        Ok(Output::Select { row, columns })
    }

    pub(super) fn delete(&mut self) -> Output<'p> {
        self.collect(RowLimit::Write);
        Output::Delete
    }

    pub(super) fn update(
        &mut self,
        changes: &'p [(Name, ast::Expr)],
        span: Span,
    ) -> Result<Output<'p>> {
        let (mut members, mut paths) = (Vec::new(), Vec::new());
        for (name, value) in changes {
            if is_built_in(&name.text) {
                let hint =
                    if &*name.text == "id" { "; insert a new row and delete this one" } else { "" };
                let message = format!("`update` cannot set {}{hint}", quoted(&name.text));
                return Err(Error::invalid(message).at(name.span));
            }
            let value = self.expression(value)?;
            if let Some(schema) = self.sources[0].schema {
                let field = schema.declared(&name.text).map_err(|error| error.at(name.span))?;
                check_assignment(field, &value).map_err(|error| error.at(value.expr.span))?;
            }
            members.push((&*name.text, value.expr));
        }
        self.list_paths(changes, &[], &mut paths)?;
        let changes = self.canonical_object(members, span)?.expr;
        let changes = self.set(changes)?;
        let occurred_at = self.field(0, "_occurred_at", span)?.expr;
        let occurred_at = self.set(occurred_at)?;
        self.collect(RowLimit::Write);
        Ok(Output::Update { changes, occurred_at, paths, span })
    }

    /// Adds the path of each of `members`, and of the members of objects that are written in them.
    fn list_paths(
        &self,
        members: &[(Name, ast::Expr)],
        prefix: &[Option<&'p [u8]>],
        paths: &mut Vec<Vec<Option<&'p [u8]>>>,
    ) -> Result<()> {
        for (name, value) in members {
            let path = [prefix, &[Some(self.escape_name(&name.text)?)]].concat();
            self.arena.hold(size_of_val(&path[..]))?;
            if let ExprKind::Object(nested) = &value.kind {
                self.list_paths(nested, &path, paths)?;
            }
            paths.push(path);
        }
        Ok(())
    }

    pub(super) fn insert(&mut self, given: &'p ast::Expr) -> Result<Output<'p>> {
        // With no row to read, a name can only be text that lacks its quotes.
        if let Some(name) = first_field(given) {
            let message = "`insert` has no row to read a field from; put text in double quotes";
            return Err(Error::invalid(message).at(name));
        }
        let mut rows = Vec::new();
        match self.expression(given)?.expr.constant().unwrap_or(Value::Null) {
            Value::Array(array) => {
                for (index, element) in json::elements(array).enumerate() {
                    let row = self.new_row(Value::read(element, self.arena)?);
                    rows.push(row.map_err(|error| {
                        match &given.kind {
                            ExprKind::Array(written) => error.at(written[index].span),
                            _ => Error::new(
                                error.kind().clone(),
                                format!("row {}: {}", index + 1, error.message()),
                            )
                            .at(given.span),
                        }
                    })?);
                }
            }
            one => rows.push(self.new_row(one).map_err(|error| error.at(given.span))?),
        }
        Ok(Output::Insert(rows, given.span))
    }

    /// Defaults are written out, so that the row keeps them if the schema's change.
    fn new_row(&self, row: Value<'p>) -> Result<NewRow<'p>> {
        let Value::Object(given) = row else {
            return Err(Error::invalid(format!("expected an object, found {}", row.describe())));
        };
        let id = match Value::read(json::member(given, b"id").unwrap_or_default(), self.arena)? {
            Value::Null => None,
            Value::Text(id) => Some(id),
            Value::Number(_) => {
                return Err(Error::type_mismatch("`id` must be Text; put the number in `text()`"));
            }
            other => {
                return Err(Error::type_mismatch(format!(
                    "`id` must be Text, not {}",
                    other.describe()
                )));
            }
        };
        self.arena.hold(2 * size_of::<NewRow<'_>>())?;
        self.arena.spend(given.len())?;
        let Some(schema) = self.sources[0].schema else { return Ok(NewRow { id, payload: given }) };

        let mut members: Vec<_> = json::members(given).collect();
        for (name, _) in members.iter().filter(|(name, _)| name != b"id") {
            schema.declared(&json::name(name))?;
        }
        if let Some(problem) = schema.find_violation(given) {
            return Err(Error::type_mismatch(problem));
        }
        members.extend(
            schema.stored().filter_map(|field| Some((&*field.escaped_name, field.default_json()?))),
        );
        let payload = self.arena.build(|out| {
            object::write_canonical(members, out);
            Ok(())
        })?;
        self.arena.spend(payload.len())?;
        Ok(NewRow { id, payload })
    }
}

fn first_field(expr: &ast::Expr) -> Option<Span> {
    match &expr.kind {
        ExprKind::Field(_) => Some(expr.span),
        kind => kind.children().find_map(first_field),
    }
}

/// Rejects what can be seen not to fit before any row is read.
fn check_assignment(field: &Field, value: &Bound<'_>) -> Result<()> {
    let problem = if let Some(known) = value.expr.constant() {
        let mut raw = Vec::new();
        known.write(&mut raw);
        field.find_violation(Some(&raw))
    } else {
        let unlike =
            field.ty.kind().zip(value.kind()).filter(|(declared, given)| declared != given);
        unlike.map(|(_, given)| {
            format!("{} must be {}, not {}", quoted(field.name()), field.ty, given.name())
        })
    };
    problem.map_or(Ok(()), |problem| Err(Error::type_mismatch(problem)))
}
