//! Comparisons, membership and logic.
//!
//! Ordering values of different types is an error. Equality is false for them, and a *mismatch* is
//! recorded where one is a number and the other Text, since those are often one value saved two ways.

use std::cmp::Ordering;

use super::{Context, Expr, Function, TimeUse};
use crate::Error;
use crate::error::Result;
use crate::syntax::ast::Comparison;
use crate::type_error::{Remedy, TypeError};
use crate::value::{Kind, Kinds, Value, json};

impl<'p> Expr<'p> {
    #[inline]
    pub(super) fn compare(
        &self,
        how: Comparison,
        [left, right]: [Value<'_>; 2],
        cx: &Context<'_, '_>,
    ) -> Result<bool> {
        let order = left.compare(right);
        if !how.is_ordering() {
            if order.is_none() {
                self.check_mismatch(left, right, cx);
            }
            return Ok(order.is_some_and(Ordering::is_eq) == (how == Comparison::Equal));
        }
        match order {
            Some(order) if left.kind().is_ordered() => Ok(how.accepts_order(order)),
            // Otherwise `spent >= cap` would hold for a row that has neither.
            _ if left == Value::Null || right == Value::Null => Ok(false),
            _ => Err(self.reject_operands(how, [left, right])),
        }
    }

    /// Reports the operand that is no constant, or else the one that is easier to convert.
    #[cold]
    fn reject_operands(&self, how: Comparison, values: [Value<'_>; 2]) -> Error {
        let index = match [0, 1].map(|index| self.args[index].constant().is_some()) {
            [true, false] => 1,
            [false, true] => 0,
            _ => usize::from(values[1].kind() > values[0].kind()),
        };
        let (found, other, sign) = (values[index], values[1 - index], how.get_symbol());
        let remedy = match (found.kind(), other.kind()) {
            (Kind::Number, Kind::Text) => Remedy::Custom(
                "put the other side in `number()`, or filter on `type({}) == \"Text\"`",
            ),
            (_, other) if other.is_ordered() => Remedy::Use(other),
            _ => UNORDERED_REMEDY,
        };
        let expectation = format!("`{sign}` cannot order it against {}", other.describe());
        Error::from(TypeError::new(found, expectation, remedy)).at(self.args[index].span)
    }

    pub(super) fn check_mismatch(&self, left: Value<'_>, right: Value<'_>, cx: &Context<'_, '_>) {
        if left.kind().mismatches(right.kind().bit()) {
            self.add_mismatch(left.kind(), cx);
        }
    }

    pub(super) fn add_mismatch(&self, left_kind: Kind, cx: &Context<'_, '_>) {
        self.mismatch_watch
            .into_iter()
            .for_each(|watch| cx.observed.add_mismatch(watch, left_kind));
    }

    /// Whether argument `array_index` is an array that has `element`, which is a time's key if
    /// `by_instant`.
    pub(super) fn has_element(
        &self,
        (array_index, array): (usize, Value<'_>),
        element: Value<'_>,
        by_instant: bool,
        cx: &Context<'_, '_>,
    ) -> Result<bool> {
        let Value::Array(array) = array else { return Ok(false) };
        let mut kinds: Kinds = 0;
        for raw in json::elements(array) {
            let mut candidate = Value::read(raw, cx.arena)?;
            if by_instant {
                let key = Function::TimeKey(TimeUse::Equality).apply(candidate, cx.arena);
                candidate = key.map_err(|error| error.at(self.args[array_index].span))?;
            }
            if candidate == element {
                return Ok(true);
            }
            kinds |= candidate.kind().bit();
        }
        if let Some(other) = element.kind().counterpart()
            && Kind::find_mismatching(kinds) == Some(element.kind())
        {
            self.add_mismatch(if array_index == 0 { other } else { element.kind() }, cx);
        }
        Ok(false)
    }

    /// Whether some argument's truth is `truth`: false for `and`, true for `or`.
    ///
    /// An argument that decides the result cancels the mismatches of the others, and for `and`
    /// their errors too, so that the order of the operands makes no difference.
    pub(super) fn any_arg_is<'a>(&self, truth: bool, cx: &Context<'_, 'a>) -> Result<bool>
    where
        'p: 'a,
    {
        let first_mismatch = cx.observed.mismatch_count();
        let mut result = Ok(false);
        for arg in &self.args {
            let mismatch_count = cx.observed.mismatch_count();
            match arg.eval(cx) {
                Ok(value) if value.is_true() != truth => {}
                Ok(_) if cx.observed.mismatch_count() > mismatch_count => result = Ok(true),
                Ok(_) => {
                    cx.observed.truncate_mismatches(first_mismatch);
                    return Ok(true);
                }
                Err(error) if !error.kind().is_data_error() => return Err(error),
                Err(error) if matches!(result, Ok(false)) && truth => return Err(error),
                Err(error) if matches!(result, Ok(false)) => result = Err(error),
                Err(_) => {}
            }
        }
        result
    }
}

/// The remedy for ordering an array or an object.
pub(crate) const UNORDERED_REMEDY: Remedy =
    Remedy::Custom("arrays and objects have no order, so use one element or member of `{}`");

impl Comparison {
    pub(crate) fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    pub(crate) fn get_symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    #[inline]
    fn accepts_order(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
