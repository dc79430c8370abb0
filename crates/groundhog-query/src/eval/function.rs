//! The functions of one value. Each but `type` gives null for null.

use groundhog_canon::{CanonicalJson, TIME_EXAMPLES, UtcTime};

use crate::error::Result;
use crate::type_error::{Remedy, TypeError};
use crate::value::{Arena, Kind, Value, exact_integer, json, text, time};
use crate::{Error, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Function {
    Text,
    Lower,
    Len,
    Number,
    Type,
    Time(TimeUnit),
    Day,
    /// Has no name. It gives the [sort key](time::write_key) of a time.
    TimeKey(TimeUse),
    /// Has no name. It turns such a key back into a time, printed as `time()` prints it.
    FromTimeKey,
}

/// What a number given to `time()` counts. Its value is the unit's digits of nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeUnit {
    Seconds = 9,
    Milliseconds = 6,
}

/// What a time's key is used for, which decides the values that are errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeUse {
    /// `<` and the like, `min` and `max`: anything but a time or null is an error.
    Order,
    /// `==` and the like: text that is no time is an error.
    Equality,
    /// `sort`, `group` and `distinct`, which take every value.
    Total,
}

impl Function {
    pub(crate) const NAMED: [(&str, Self); 7] = [
        ("text", Self::Text),
        ("lower", Self::Lower),
        ("len", Self::Len),
        ("number", Self::Number),
        ("type", Self::Type),
        ("time", Self::Time(TimeUnit::Seconds)),
        ("day", Self::Day),
    ];

    pub(crate) fn get_result_type(self) -> Type {
        match self {
            Self::Text | Self::Lower | Self::Type | Self::Day => Type::Text,
            Self::Len => Type::Int,
            Self::Number => Type::Float,
            Self::Time(_) | Self::TimeKey(_) | Self::FromTimeKey => Type::Time,
        }
    }

    pub(crate) fn accepts_kind(self, kind: Kind) -> bool {
        match self {
            Self::Text | Self::Type | Self::TimeKey(_) | Self::FromTimeKey => true,
            Self::Lower => kind == Kind::Text,
            Self::Len => kind >= Kind::Text,
            Self::Number | Self::Time(_) | Self::Day => matches!(kind, Kind::Text | Kind::Number),
        }
    }

    /// What it needs, as a clause that follows "but", and the remedy for any other value.
    pub(crate) fn describe_argument(self) -> (String, Remedy) {
        let (expectation, remedy) = match self {
            Self::Len => ("`len()` needs Text, an array or an object", Remedy::Use(Kind::Text)),
            Self::Number => {
                ("`number()` needs an exact number, such as \"-12.5\"", Remedy::Correct)
            }
            Self::Time(_) | Self::Day => {
                return (
                    format!("a time is a number or text such as {TIME_EXAMPLES}"),
                    Remedy::Correct,
                );
            }
            _ => ("`lower()` needs Text", Remedy::Use(Kind::Text)),
        };
        (expectation.into(), remedy)
    }

    fn reject_argument(self, value: Value<'_>) -> Error {
        let (expectation, remedy) = self.describe_argument();
        TypeError::new(value, expectation, remedy).into()
    }

    pub(crate) fn apply<'a>(self, value: Value<'a>, arena: &'a Arena<'_>) -> Result<Value<'a>> {
        let count = |count: usize| Ok(Value::Number(count as f64));
        match (self, value) {
            (Self::Type, _) => Ok(Value::Text(value.kind().type_name().as_bytes())),
            (_, Value::Null) | (Self::Text, Value::Text(_)) | (Self::Number, Value::Number(_)) => {
                Ok(value)
            }
            (Self::Text, _) => build_text(arena, |out| value.write(out)),
            (Self::Lower, Value::Text(bytes)) => build_text(arena, |out| match bytes.is_ascii() {
                true => out.extend(bytes.iter().map(u8::to_ascii_lowercase)),
                false => out.extend_from_slice(text(bytes).to_lowercase().as_bytes()),
            }),
            (Self::Len, Value::Text(bytes)) => count(text(bytes).chars().count()),
            (Self::Len, Value::Array(array)) => count(json::elements(array).count()),
            (Self::Len, Value::Object(object)) => count(json::members(object).count()),
            (Self::Number, Value::Text(bytes)) if let Some(number) = parse_number(&text(bytes)) => {
                Ok(Value::Number(number))
            }
            (Self::Time(unit), _) => print_time(self.to_time(value, unit)?, arena),
            (Self::Day, _) => {
                let time = self.to_time(value, TimeUnit::Seconds)?.to_sortable_text();
                build_text(arena, |out| out.extend_from_slice(&time[.."YYYY-MM-DD".len()]))
            }
            (Self::TimeKey(usage), _) => to_time_key(value, usage, arena),
            (Self::FromTimeKey, Value::Text(key)) => match key.strip_prefix(time::INVALID_PREFIX) {
                Some(original) => Ok(Value::Text(original)),
                None => print_time(self.to_time(value, TimeUnit::Seconds)?, arena),
            },
            (Self::FromTimeKey, _) => Ok(value),
            _ => Err(self.reject_argument(value)),
        }
    }

    fn to_time(self, value: Value<'_>, unit: TimeUnit) -> Result<UtcTime> {
        match value {
            Value::Text(bytes) if let Some(time) = UtcTime::parse(bytes) => Ok(time),
            Value::Number(number) => {
                let time = match exact_integer(number) {
                    Some(count) => {
                        UtcTime::from_unix_nanos(i128::from(count) * 10_i128.pow(unit as u32))
                    }
                    // A double prints as its shortest decimal, with no exponent.
                    None => UtcTime::parse_unix(&number.to_string(), unit as usize),
                };
                time.ok_or_else(|| {
                    let hint = match unit {
                        TimeUnit::Seconds => "; for milliseconds, write `time(x, \"ms\")`",
                        TimeUnit::Milliseconds => "",
                    };
                    let value = value.describe();
                    Error::invalid(format!("{value} is outside the years 0 to 9999{hint}"))
                })
            }
            _ => Err(self.reject_argument(value)),
        }
    }
}

fn to_time_key<'a>(value: Value<'a>, usage: TimeUse, arena: &'a Arena<'_>) -> Result<Value<'a>> {
    let reject = |remedy| {
        let expectation = format!("it is compared as a time, such as {TIME_EXAMPLES}");
        Err(TypeError::new(value, expectation, remedy).into())
    };
    match (value, usage) {
        (Value::Text(bytes), _) => {
            let mut is_time = false;
            let key = build_text(arena, |out| is_time = time::write_key(bytes, out))?;
            if is_time || usage == TimeUse::Total {
                return Ok(key);
            }
            reject(Remedy::Correct)
        }
        (_, TimeUse::Equality | TimeUse::Total) => Ok(value),
        (Value::Number(_), _) => reject(Remedy::Custom("convert it with `time({})`")),
        _ => reject(Remedy::Custom("filter on `type({}) == \"Text\"`")),
    }
}

/// Parses a decimal, with any sign, leading zeros or surrounding spaces. Returns `None` for one
/// that would read back as another value.
fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    let number = text.parse().ok().filter(|number: &f64| number.is_finite())?;
    let (digits, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    if digits.len() > f64::DIGITS as usize || !exponent.is_empty() {
        let digits = digits.trim_start_matches(['+', '-', '0']).trim_end_matches('.');
        let zero = if digits.starts_with(|first: char| first != '.') { "" } else { "0" };
        CanonicalJson::parse_exact(format!("{zero}{digits}{exponent}").as_bytes()).ok()?;
    }
    Some(number)
}

fn print_time<'a>(time: UtcTime, arena: &'a Arena<'_>) -> Result<Value<'a>> {
    time.with_text(time.fraction_digits(), |text| {
        build_text(arena, |out| out.extend_from_slice(text.as_bytes()))
    })
}

fn build_text<'a>(arena: &'a Arena<'_>, write: impl FnOnce(&mut Vec<u8>)) -> Result<Value<'a>> {
    let bytes = arena.build(|out| {
        write(out);
        Ok(())
    });
    bytes.map(Value::Text)
}
