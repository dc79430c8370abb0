//! Plans `group` and `count`.

use super::binder::{Binder, Binding, Bound, TypeInfo};
use super::expression::constant;
use super::operator::reject_literal;
use super::{Aggregate, DeferredWarning, Sink};
use crate::error::{Result, Span};
use crate::eval::{Expr, Function, Op, TimeUse};
use crate::suggest::{quoted, suggest_choices};
use crate::syntax::ast::{self, ExprKind, Name};
use crate::value::{Kind, Value};
use crate::{Error, Type};

pub(super) const AGGREGATES: [(&str, Aggregate); 7] = [
    ("count", Aggregate::Count),
    ("count_if", Aggregate::CountIf),
    ("sum", Aggregate::Sum),
    ("avg", Aggregate::Avg),
    ("min", Aggregate::Min),
    ("max", Aggregate::Max),
    ("count_distinct", Aggregate::CountDistinct),
];

impl<'p> Binder<'p> {
    pub(super) fn count_rows(&mut self, span: Span) -> Result<()> {
        let every_row = constant(Value::Bool(true), span).expr;
        let columns = vec![("count", TypeInfo::of(Some(Type::Int)))];
        self.end_group("count", Vec::new(), vec![(Aggregate::Count, every_row)], columns)
    }

    pub(super) fn group(
        &mut self,
        keys: &'p [(Name, ast::Expr)],
        aggregates: &'p [(Name, ast::Expr)],
    ) -> Result<()> {
        let (mut bound_keys, mut bound_aggregates, mut columns) = (vec![], vec![], vec![]);
        for (name, key) in keys {
            if key.is_literal() {
                return Err(reject_literal("this key is a literal").at(key.span));
            }
            let key = self.expression(key)?;
            columns.push((&*name.text, key.type_info.clone()));
            bound_keys.push(self.to_sort_key(key)?.expr);
        }
        for (name, call) in aggregates {
            let (aggregate, Bound { expr, type_info }) = self.aggregate(call)?;
            bound_aggregates.push((aggregate, expr));
            let type_info = match aggregate {
                Aggregate::Count | Aggregate::CountIf | Aggregate::CountDistinct => {
                    TypeInfo::of(Some(Type::Int))
                }
                Aggregate::Avg => TypeInfo::of(Some(Type::Float)),
                Aggregate::Sum => TypeInfo::of(type_info.ty.filter(|ty| *ty != Type::Json)),
                Aggregate::Min | Aggregate::Max => type_info,
            };
            columns.push((&*name.text, type_info));
        }
        self.end_group("group", bound_keys, bound_aggregates, columns)
    }

    fn aggregate(&mut self, call: &'p ast::Expr) -> Result<(Aggregate, Bound<'p>)> {
        let reject = |message: String| Err(Error::invalid(message).at(call.span));
        let ExprKind::Call(name, args) = &call.kind else {
            return reject(
                "expected one aggregate, such as `count()` or `sum(x)`; keys go before the braces, \
                 and arithmetic on aggregates in a `select` after them"
                    .into(),
            );
        };
        let Some(&(_, aggregate)) = AGGREGATES.iter().find(|known| known.0 == &*name.text) else {
            let hint =
                suggest_choices(&name.text, &AGGREGATES.map(|known| known.0), "the aggregates are");
            return reject(format!("unknown aggregate {}; {hint}", quoted(&name.text)));
        };
        let value = match (aggregate, &args[..]) {
            (Aggregate::Count, []) => constant(Value::Bool(true), call.span),
            (_, [value @ ast::Expr { kind: ExprKind::Text(_), .. }]) => {
                return Err(reject_literal("this argument is a literal").at(value.span));
            }
            (Aggregate::CountIf, [condition]) => {
                Bound { expr: self.condition(condition)?, type_info: TypeInfo::default() }
            }
            (_, [value]) => self.expression(value)?,
            _ => return reject(format!("`{}()` takes one value", name.text)),
        };
        Ok((aggregate, self.check_argument(aggregate, value)?))
    }

    fn check_argument(&mut self, aggregate: Aggregate, mut value: Bound<'p>) -> Result<Bound<'p>> {
        let span = value.expr.span;
        match aggregate {
            Aggregate::Count if value.type_info.is_condition => {
                let message = "`count()` counts the values that are not null, false too; count the \
                               rows where a condition holds with `count_if()`";
                Err(Error::invalid(message).at(span))
            }
            Aggregate::Count | Aggregate::CountIf => Ok(value),
            Aggregate::CountDistinct => self.to_sort_key(value),
            Aggregate::Sum | Aggregate::Avg => {
                value.check_kind(Kind::Number.bit(), "a sum or an average").map(|()| value)
            }
            Aggregate::Min | Aggregate::Max if value.is_time() => {
                let type_info = value.type_info.clone();
                Ok(Bound { type_info, ..self.to_time_key(value, TimeUse::Order)? })
            }
            Aggregate::Min | Aggregate::Max => {
                if value.kind().is_none() {
                    let observed = self.observe_kinds(&mut value);
                    self.deferred_warnings.push(DeferredWarning::MixedGroups { observed, span });
                }
                Ok(value.require_declared_kind())
            }
        }
    }

    fn end_group(
        &mut self,
        stage: &'static str,
        keys: Vec<Expr<'p>>,
        aggregates: Vec<(Aggregate, Expr<'p>)>,
        columns: Vec<(&'p str, TypeInfo<'p>)>,
    ) -> Result<()> {
        let outputs = columns.iter().map(|_| self.slot()).collect::<Result<Vec<_>>>()?;
        self.shaped_by = Some(stage);
        self.identity = outputs[..keys.len()].to_vec();
        self.sorted.clear();
        self.names.clear();
        self.end_fragment(Sink::Group { keys, aggregates }, outputs.clone());
        for ((name, type_info), mut slot) in columns.into_iter().zip(outputs) {
            // The groups stay ordered by the key of a time, and show the time.
            if type_info.ty == Some(Type::Time) {
                let (op, span) = (Op::Call(Function::FromTimeKey), self.sources[0].span);
                slot = self.set(Expr::new(op, vec![Expr::slot(slot, span)], span))?;
            }
            self.names.push((name, Binding::Value(slot, type_info)));
        }
        Ok(())
    }
}
