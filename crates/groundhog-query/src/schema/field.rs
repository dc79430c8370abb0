//! Declared fields and their types.

use std::fmt;

use groundhog_canon::{CanonicalJson, UtcTime};

use crate::suggest::{quoted, truncate_text};
use crate::value::{Kind, Value, exact_integer, json, key, object, text, time};

/// The type of a declared field, or of a column in an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// A string.
    Text,
    /// A whole number within ±2^53.
    Int,
    /// Any number.
    Float,
    /// `true` or `false`.
    Bool,
    /// A string that is a time: RFC 3339, or a shorter form of it.
    Time,
    /// Any value.
    Json,
}

impl Type {
    pub(crate) const ALL: [Self; 6] =
        [Self::Text, Self::Int, Self::Float, Self::Bool, Self::Time, Self::Json];

    /// Its name in a schema.
    pub fn name(self) -> &'static str {
        ["Text", "Int", "Float", "Bool", "Time", "Json"][self as usize]
    }

    /// The narrowest type of some JSON, short of `Time`. Null has none.
    pub(crate) fn of(raw: &[u8]) -> Option<Self> {
        Some(match raw.first()? {
            b'n' => return None,
            b'"' => Self::Text,
            b't' | b'f' => Self::Bool,
            b'[' | b'{' => Self::Json,
            _ if json::number(raw).and_then(exact_integer).is_some() => Self::Int,
            _ => Self::Float,
        })
    }

    /// The narrowest type that holds both.
    pub(crate) fn or(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Int, Self::Float) | (Self::Float, Self::Int) => Self::Float,
            (Self::Text, Self::Time) | (Self::Time, Self::Text) => Self::Text,
            _ => Self::Json,
        }
    }

    pub(crate) fn kind(self) -> Option<Kind> {
        match self {
            Self::Text | Self::Time => Some(Kind::Text),
            Self::Int | Self::Float => Some(Kind::Number),
            Self::Bool => Some(Kind::Bool),
            Self::Json => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A field of a [`Schema`](crate::Schema).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    name: String,
    pub(crate) escaped_name: Box<[u8]>,
    /// Its type.
    pub ty: Type,
    /// Whether it may be null or absent.
    pub optional: bool,
    /// Whether it is declared `indexed`.
    pub indexed: bool,
    /// What it reads as in a row that lacks it.
    pub default: Option<CanonicalJson>,
}

impl Field {
    pub(crate) fn new(name: &str, ty: Type) -> Self {
        let escaped_name = json::escape_name(name);
        Self { name: name.into(), escaped_name, ty, optional: false, indexed: false, default: None }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Appends the key under which an index on this field files a row with this canonical payload.
    ///
    /// Keys compare as bytes, and none is a prefix of another. Every row has one, even a row that
    /// does not fit the schema. Keys depend on the field's name, type and default, and nothing else.
    pub fn index_key(&self, payload: &[u8], out: &mut Vec<u8>) {
        let raw = self.read(payload).unwrap_or_default();
        match raw {
            [b'"', inner @ .., _] if self.ty == Type::Time => {
                let mut time_key = Vec::new();
                time::write_key(json::name(inner).as_bytes(), &mut time_key);
                key::encode(Value::Text(&time_key), out);
            }
            [b'"', inner @ .., _] => key::encode(Value::Text(json::name(inner).as_bytes()), out),
            _ => key::encode(Value::read_plain(raw), out),
        }
    }

    /// The field's JSON in a payload, or else its default.
    pub(crate) fn read<'a>(&'a self, payload: &'a [u8]) -> Option<&'a [u8]> {
        object::field(payload, &self.escaped_name).or(self.default_json())
    }

    pub(crate) fn default_json(&self) -> Option<&[u8]> {
        self.default.as_ref().map(CanonicalJson::as_bytes)
    }

    /// Says why this JSON, or its absence, does not fit.
    pub(crate) fn find_violation(&self, raw: Option<&[u8]>) -> Option<String> {
        let fits = match (raw.and_then(Type::of), raw) {
            (None, _) => self.optional,
            (Some(Type::Text), Some([_, inner @ .., _])) if self.ty == Type::Time => {
                UtcTime::parse(inner).is_some()
            }
            (Some(actual), _) => self.ty.or(actual) == self.ty,
        };
        if fits {
            return None;
        }
        let (name, ty) = (quoted(&self.name), self.ty);
        Some(match raw {
            None => format!("{name} is missing; give it, or declare it `{ty}?` or with a default"),
            Some(b"null") => format!("{name} cannot be null; declare it `{ty}?` to allow that"),
            Some(raw) if ty == Type::Time => format!(
                "{name} must be a Time, such as \"2026-01-31T09:00:00Z\", not {}",
                truncate_text(&text(raw))
            ),
            Some(raw) => format!("{name} must be {ty}, not {}", truncate_text(&text(raw))),
        })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", super::Identifier(&self.name), self.ty)?;
        f.write_str(if self.optional { "?" } else { "" })?;
        f.write_str(if self.indexed { " indexed" } else { "" })?;
        self.default.iter().try_for_each(|default| write!(f, " = {default}"))
    }
}
