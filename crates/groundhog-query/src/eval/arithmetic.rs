//! Arithmetic that is exact on integers and short decimals until its one rounding.

use crate::Error;
use crate::error::Result;
use crate::syntax::ast::Arithmetic;
use crate::type_error::{Remedy, TypeError};
use crate::value::decimal::{Decimal, round_quotient};
use crate::value::{Kind, MAX_EXACT, Value, exact_integer};

pub(super) fn apply(how: Arithmetic, a: f64, b: f64) -> Result<Value<'static>> {
    let result = match how {
        Arithmetic::Divide | Arithmetic::Remainder if b == 0.0 => {
            return Err(Error::invalid("division by zero; filter those rows out first"));
        }
        _ if let Some(result) = apply_to_decimals(how, a, b) => result,
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a * b,
        Arithmetic::Divide => a / b,
        Arithmetic::Remainder => a % b,
    };
    if result.abs() < MAX_EXACT || result.abs() == MAX_EXACT && !is_rounded_to_max_exact(how, a, b)
    {
        return Ok(Value::Number(result));
    }
    Err(inexact())
}

/// `None` for a division, and unless both operands are decimals.
fn apply_to_decimals(how: Arithmetic, a: f64, b: f64) -> Option<f64> {
    let (a, b) = (Decimal::from_f64(a)?, Decimal::from_f64(b)?);
    let scale = a.scale.max(b.scale);
    let (mantissa, scale) = match how {
        Arithmetic::Add => (a.rescale(scale) + b.rescale(scale), scale),
        Arithmetic::Subtract => (a.rescale(scale) - b.rescale(scale), scale),
        Arithmetic::Remainder => (a.rescale(scale) % b.rescale(scale), scale),
        Arithmetic::Multiply => (a.rescale(a.scale) * b.rescale(b.scale), a.scale + b.scale),
        Arithmetic::Divide => return None,
    };
    Some(round_quotient(mantissa, 10_u64.pow(scale).into()))
}

/// 2^53 + 1 rounds to 2^53, so a result of 2^53 has to be worked out again in integers.
fn is_rounded_to_max_exact(how: Arithmetic, a: f64, b: f64) -> bool {
    let (Some(a), Some(b)) = (exact_integer(a), exact_integer(b)) else { return false };
    let exact = match how {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a.saturating_mul(b),
        Arithmetic::Divide | Arithmetic::Remainder => return false,
    };
    exact.unsigned_abs() != MAX_EXACT as u64
}

pub(crate) fn inexact() -> Error {
    Error::invalid("the result is past 2^53 and would not be exact; divide first")
}

/// `user` is the operation that needs a number.
pub(crate) fn not_a_number(found: Value<'_>, user: &str) -> Error {
    TypeError::new(found, format!("{user} needs a number"), Remedy::Use(Kind::Number)).into()
}
