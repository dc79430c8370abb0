//! Checks comparisons and `in`, and makes those of times go by instant.

use super::binder::{Binder, Bound};
use super::{DeferredWarning, ObservedTypes};
use crate::error::{Result, Span};
use crate::eval::{ConstantList, Expr, Function, Op, TimeUse, id_is_text};
use crate::suggest::suggest_choices;
use crate::syntax::ast::Comparison;
use crate::value::{Kind, Value, json, text};
use crate::{Error, Type};

/// How a constant with a date and a time of day starts, longest first. `0` stands for any digit.
const DATE_AND_TIME_SHAPES: [&[u8]; 4] =
    [b"0000-00-00T00:", b"0000-00-00 00:", b"0000-00-00T0:", b"0000-00-00 0:"];

impl<'p> Binder<'p> {
    pub(super) fn compare(
        &mut self,
        how: Comparison,
        mut sides: [Bound<'p>; 2],
        span: Span,
    ) -> Result<Bound<'p>> {
        if !how.is_ordering() {
            let (sides, watch) = self.check_equality(sides)?;
            return self.apply_condition(Op::Compare(how), sides.into(), Some(watch), span);
        }
        let [left, right] = &sides;
        if left.is_ordered_by_instant(right) || right.is_ordered_by_instant(left) {
            sides = self.to_time_keys(sides, TimeUse::Order)?;
        }
        check_order(how, &sides)?;
        // A constant fixes the type by itself, and must stay next to its field for an index.
        if sides.iter().all(|side| side.expr.constant().is_none()) {
            sides = sides.map(|side| side.require_declared_kind());
        }
        self.apply_condition(Op::Compare(how), sides.into(), None, span)
    }

    /// Checks the two sides of `==`, `!=` or a join. Also returns the watch for their mismatches.
    pub(super) fn check_equality(
        &mut self,
        mut sides: [Bound<'p>; 2],
    ) -> Result<([Bound<'p>; 2], u32)> {
        for (this, other) in [(0, 1), (1, 0)] {
            let (kind, span) = (sides[other].kind(), sides[other].expr.span);
            check_equal_kinds(&sides[this], kind, span)?;
            check_type_name(&sides[this], sides[other].expr.constant(), span)?;
            if sides[this].type_info.is_id && sides[other].expr.constant().is_none() {
                let unchecked = std::mem::replace(&mut sides[other].expr, Expr::slot(0, span));
                sides[other].expr = Expr::new(Op::NoNumber, vec![unchecked], span);
            }
        }
        let watch = self.watch_operand_kinds(&mut sides, 0);
        let [left, right] = &sides;
        if left.is_time_against(right) || right.is_time_against(left) {
            sides = self.to_time_keys(sides, TimeUse::Equality)?;
        }
        Ok((sides, watch))
    }

    fn to_time_keys(&self, [a, b]: [Bound<'p>; 2], usage: TimeUse) -> Result<[Bound<'p>; 2]> {
        Ok([self.to_time_key(a, usage)?, self.to_time_key(b, usage)?])
    }

    /// `value` in a form that compares by instant, whatever its offset and precision.
    pub(super) fn to_time_key(&self, value: Bound<'p>, usage: TimeUse) -> Result<Bound<'p>> {
        let span = value.expr.span;
        self.apply(Op::Call(Function::TimeKey(usage)), vec![value.expr], Some(Type::Time), span)
    }

    /// The key under which `value` is sorted, grouped or deduplicated.
    pub(super) fn to_sort_key(&self, value: Bound<'p>) -> Result<Bound<'p>> {
        if value.is_time() { self.to_time_key(value, TimeUse::Total) } else { Ok(value) }
    }

    /// `value in list`, where `list` is a constant array.
    pub(super) fn among(
        &mut self,
        [mut value, list]: [Bound<'p>; 2],
        span: Span,
    ) -> Result<Bound<'p>> {
        let by_instant = value.is_time_against(&list) || list.type_info.has_time_elements;
        let (mut elements, mut kinds, list_span) = (Vec::new(), 0, list.expr.span);
        for raw in json::elements(list.expr.constant().map_or(&[], Value::bytes)) {
            let mut element = Value::read(raw, self.arena)?;
            let kind = element.kind();
            check_equal_kinds(&value, Some(kind).filter(|kind| *kind != Kind::Null), list_span)?;
            check_type_name(&value, Some(element), list_span)?;
            kinds |= kind.bit();
            self.arena.hold(size_of::<Value<'_>>())?;
            if by_instant {
                let key = Function::TimeKey(TimeUse::Equality).apply(element, self.arena);
                element = key.map_err(|error| error.at(list_span))?;
            }
            elements.push(element);
        }
        let (sides, watch) =
            ([self.observe_kinds(&mut value), ObservedTypes::Fixed(kinds)], self.add_watch());
        let spans = [value.expr.span, list_span];
        self.deferred_warnings.push(DeferredWarning::DifferentKinds {
            sides,
            unless: 0,
            spans,
            watch,
        });
        let value = if by_instant { self.to_time_key(value, TimeUse::Equality)? } else { value };
        let op = Op::Among(Box::new(ConstantList::new(elements, self.arena)?));
        self.apply_condition(op, vec![value], Some(watch), span)
    }
}

impl Bound<'_> {
    pub(super) fn is_time(&self) -> bool {
        self.type_info.ty == Some(Type::Time)
    }

    /// The result of `day()` is Text, but a constant that it is compared with must be a time.
    fn is_time_against(&self, other: &Bound<'_>) -> bool {
        self.is_time() || self.type_info.is_day && other.expr.constant().is_some()
    }

    /// Goes by the shape of a constant, so that an invalid time is an error and not Text.
    fn is_ordered_by_instant(&self, other: &Bound<'_>) -> bool {
        let mask = |byte: &u8| if byte.is_ascii_digit() { b'0' } else { byte.to_ascii_uppercase() };
        let shape: Vec<_> = match other.expr.constant() {
            Some(Value::Text(text)) => {
                text.iter().take(DATE_AND_TIME_SHAPES[0].len()).map(mask).collect()
            }
            _ => Vec::new(),
        };
        match self.type_info.ty {
            None | Some(Type::Json) => {
                DATE_AND_TIME_SHAPES.iter().any(|start| shape.starts_with(start))
            }
            // A day is ordered correctly against a year or a month as Text.
            _ if self.type_info.is_day && matches!(&shape[..], b"0000" | b"0000-00") => false,
            _ => self.is_time_against(other),
        }
    }

    /// Makes a row that does not fit its schema an error, even where both operands are alike.
    pub(super) fn require_declared_kind(self) -> Self {
        match self.kind().filter(|_| self.type_info.declared) {
            Some(kind) => self.require_kind(kind, "its schema"),
            None => self,
        }
    }

    /// Makes any value but null and `kind` an error that names `user`.
    pub(super) fn require_kind(self, kind: Kind, user: &'static str) -> Self {
        let span = self.expr.span;
        Self { expr: Expr::new(Op::Require(kind, user), vec![self.expr], span), ..self }
    }
}

/// Rejects an ordering whose operands are known to have types that it cannot order.
fn check_order(how: Comparison, sides: &[Bound<'_>; 2]) -> Result<()> {
    let sign = how.get_symbol();
    for (this, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
        let message = match (this.kind(), other.kind()) {
            (Some(kind), _) if !kind.is_ordered() => {
                format!("`{sign}` cannot order {}; use one element or member", kind.name())
            }
            (Some(Kind::Text), Some(Kind::Number)) if this.type_info.is_id => {
                format!(
                    "`id` is Text, which `{sign}` cannot order against a number; write `number(id)`"
                )
            }
            (Some(Kind::Text), Some(Kind::Number)) => {
                format!("`{sign}` cannot order Text against a number; put the Text in `number()`")
            }
            (Some(Kind::Bool), Some(kind)) if kind != Kind::Bool => {
                format!("`{sign}` cannot order Bool against {}", kind.name())
            }
            _ => continue,
        };
        return Err(Error::type_mismatch(message).at(this.expr.span));
    }
    Ok(())
}

fn check_equal_kinds(this: &Bound<'_>, other: Option<Kind>, other_span: Span) -> Result<()> {
    match (this.kind(), other) {
        (_, Some(Kind::Number)) if this.type_info.is_id => Err(id_is_text().at(other_span)),
        (Some(kind), Some(other)) if this.type_info.declared && kind != other => {
            let (kind, other) = (kind.name(), other.name());
            let message = format!("the schema makes this {kind}, which never matches {other}");
            Err(Error::type_mismatch(message).at(this.expr.span))
        }
        _ => Ok(()),
    }
}

/// `type(x) != "number"` would otherwise hold for every row.
fn check_type_name(this: &Bound<'_>, other: Option<Value<'_>>, other_span: Span) -> Result<()> {
    let names = Kind::ALL.map(Kind::type_name);
    match (&this.expr.op, other) {
        (Op::Call(Function::Type), Some(Value::Text(name))) if !names.contains(&&*text(name)) => {
            let hint = suggest_choices(&text(name), &names, "the types are");
            Err(Error::invalid(format!("`type()` never gives this text; {hint}")).at(other_span))
        }
        _ => Ok(()),
    }
}
