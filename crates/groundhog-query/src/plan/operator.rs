//! Checks the operators that stand between two values.

use memchr::memmem::Finder;

use super::binder::{Binder, Bound};
use super::{DeferredWarning, ObservedTypes};
use crate::error::{Result, Span};
use crate::eval::{Op, TimeUse};
use crate::syntax::ast::{self, Arithmetic, Operator};
use crate::value::{Kind, Kinds, Value};
use crate::{Error, Type};

/// The names of a set of kinds.
pub(crate) fn kind_names(kinds: Kinds) -> String {
    let present = Kind::ALL[1..].iter().filter(|kind| kinds & kind.bit() != 0);
    present.map(|kind| kind.name()).collect::<Vec<_>>().join(" or ")
}

impl<'p> Binder<'p> {
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        [left, right]: &'p [ast::Expr; 2],
        span: Span,
    ) -> Result<Bound<'p>> {
        if !matches!(operator, Operator::Arithmetic(_)) && left.is_literal() && right.is_literal() {
            return Err(reject_literal("this compares two literals"));
        }
        let sides = [self.expression(left)?, self.expression(right)?];
        self.operate(operator, sides, span)
    }

    /// Apart from `binary`, whose frame is on the stack once for each level of an expression.
    #[inline(never)]
    fn operate(
        &mut self,
        operator: Operator,
        mut sides: [Bound<'p>; 2],
        span: Span,
    ) -> Result<Bound<'p>> {
        let (text, array) = (Kind::Text.bit(), Kind::Array.bit());
        let (op, watch) = match operator {
            Operator::Arithmetic(how) => return self.arithmetic(how, sides, span),
            Operator::Compare(how) => return self.compare(how, sides, span),
            Operator::In if matches!(sides[1].expr.constant(), Some(Value::Array(_))) => {
                return self.among(sides, span);
            }
            Operator::In => {
                self.watch_operand_kind(&mut sides[1], array, "`in`")?;
                let watch = self.watch_mismatches(&sides);
                let [element, list] = sides;
                let (element, by_instant) = self.to_element_key(element, &list)?;
                sides = [element, list];
                (Op::In { by_instant }, watch)
            }
            Operator::Contains => {
                self.watch_operand_kind(&mut sides[0], text | array, "`contains`")?;
                let watch = self.watch_operand_kinds(&mut sides, !text);
                let [whole, part] = sides;
                let (part, by_instant) = self.to_element_key(part, &whole)?;
                let finder = match part.expr.constant() {
                    Some(Value::Text(part)) => Some(Box::new(Finder::new(part))),
                    _ => None,
                };
                sides = [whole, part];
                (Op::Contains { finder, by_instant }, watch)
            }
            Operator::StartsWith => {
                sides
                    .iter_mut()
                    .try_for_each(|side| self.watch_operand_kind(side, text, "`starts_with`"))?;
                (Op::StartsWith, self.watch_mismatches(&sides))
            }
        };
        self.apply_condition(op, sides.into(), Some(watch), span)
    }

    /// The value to look for in `list`, and whether it is a time's key.
    fn to_element_key(&self, element: Bound<'p>, list: &Bound<'p>) -> Result<(Bound<'p>, bool)> {
        if (element.is_time() || list.type_info.has_time_elements)
            && list.kind() != Some(Kind::Text)
        {
            return Ok((self.to_time_key(element, TimeUse::Equality)?, true));
        }
        Ok((element, false))
    }

    pub(super) fn apply_condition(
        &self,
        op: Op<'p>,
        operands: Vec<Bound<'p>>,
        mismatch_watch: Option<u32>,
        span: Span,
    ) -> Result<Bound<'p>> {
        let args = operands.into_iter().map(|operand| operand.expr).collect();
        let mut result = self.apply(op, args, Some(Type::Bool), span)?;
        (result.expr.mismatch_watch, result.type_info.is_condition) = (mismatch_watch, true);
        Ok(result)
    }

    pub(super) fn arithmetic(
        &self,
        how: Arithmetic,
        sides: [Bound<'p>; 2],
        span: Span,
    ) -> Result<Bound<'p>> {
        sides.iter().try_for_each(|side| side.check_kind(Kind::Number.bit(), "arithmetic"))?;
        let ty = match sides.each_ref().map(|side| side.type_info.ty) {
            _ if how == Arithmetic::Divide => Some(Type::Float),
            [Some(a), Some(b)] => Some(a.or(b)).filter(|ty| *ty != Type::Json),
            _ => None,
        };
        self.apply(Op::Arithmetic(how), sides.map(|side| side.expr).into(), ty, span)
    }

    pub(super) fn observe_kinds(&mut self, bound: &mut Bound<'p>) -> ObservedTypes {
        match bound.expr.constant() {
            Some(value) => ObservedTypes::Fixed(value.kind().bit()),
            None => ObservedTypes::Watched(self.watch(&mut bound.expr)),
        }
    }

    /// Returns a watch for the mismatches of `sides`, whose kinds may differ in other ways.
    fn watch_mismatches(&mut self, sides: &[Bound<'p>; 2]) -> u32 {
        let (spans, watch) = (sides.each_ref().map(|side| side.expr.span), self.add_watch());
        self.deferred_warnings.push(DeferredWarning::DifferentKinds {
            sides: [ObservedTypes::Fixed(0); 2],
            unless: 0,
            spans,
            watch,
        });
        watch
    }

    /// Returns the watch for their mismatches.
    pub(super) fn watch_operand_kinds(&mut self, sides: &mut [Bound<'p>; 2], unless: Kinds) -> u32 {
        let spans = sides.each_ref().map(|side| side.expr.span);
        let sides = sides.each_mut().map(|side| self.observe_kinds(side));
        let watch = self.add_watch();
        self.deferred_warnings.push(DeferredWarning::DifferentKinds {
            sides,
            unless,
            spans,
            watch,
        });
        watch
    }

    /// Rejects a value that is known to be of no use to `user`, and watches one that may be.
    pub(super) fn watch_operand_kind(
        &mut self,
        bound: &mut Bound<'p>,
        needed: Kinds,
        user: &'static str,
    ) -> Result<()> {
        bound.check_kind(needed, user)?;
        if bound.kind().is_none() {
            let (observed, span) = (self.observe_kinds(bound), bound.expr.span);
            self.deferred_warnings.push(DeferredWarning::UnusableKind {
                observed,
                needed,
                user,
                span,
            });
        }
        Ok(())
    }
}

impl Bound<'_> {
    /// Rejects a value that is known to be of none of the kinds that `user` needs.
    pub(super) fn check_kind(&self, needed: Kinds, user: &str) -> Result<()> {
        let Some(kind) = self.kind().filter(|kind| kind.bit() & needed == 0) else { return Ok(()) };
        let hint = if kind == Kind::Text && kind.mismatches(needed) {
            "; put it in `number()`"
        } else {
            ""
        };
        let message = format!("{user} needs {}, not {}{hint}", kind_names(needed), kind.name());
        Err(Error::type_mismatch(message).at(self.expr.span))
    }
}

/// Double quotes name a column in SQL, so text where a field belongs is probably meant as one.
pub(super) fn reject_literal(problem: &str) -> Error {
    Error::invalid(format!(
        "{problem}, so it is the same for every row; double quotes make text, and backticks name \
         a field, as in `Major Genre`"
    ))
}
