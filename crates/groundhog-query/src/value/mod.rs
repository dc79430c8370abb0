//! Values as expressions see them: borrowed from a row, the query or an arena, and never a tree.

mod arena;
pub(crate) mod decimal;
pub(crate) mod json;
pub(crate) mod key;
pub(crate) mod object;
pub(crate) mod time;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::io::Write;

pub(crate) use arena::{Arena, USUAL_ROW_BYTES};
use groundhog_canon::write_string;

use crate::error::Result;
use crate::suggest;

/// Every integer up to this is a double.
pub(crate) const MAX_EXACT: f64 = (1u64 << 53) as f64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    /// Finite.
    Number(f64),
    /// UTF-8 with no escapes. It stays bytes, so that a scan need not validate it again.
    Text(&'a [u8]),
    /// Canonical JSON, in which equal values have equal bytes.
    Array(&'a [u8]),
    Object(&'a [u8]),
}

/// The sorts of value, in the order that `sort` puts them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Null,
    Bool,
    Number,
    Text,
    Array,
    Object,
}

/// A set of [`Kind`]s, one bit each.
pub(crate) type Kinds = u8;

impl Kind {
    pub(crate) const ALL: [Self; 6] =
        [Self::Null, Self::Bool, Self::Number, Self::Text, Self::Array, Self::Object];

    pub(crate) fn bit(self) -> Kinds {
        1 << self as u8
    }

    pub(crate) fn name(self) -> &'static str {
        ["null", "Bool", "a number", "Text", "an array", "an object"][self as usize]
    }

    /// What `type()` gives.
    pub(crate) fn type_name(self) -> &'static str {
        ["Null", "Bool", "Number", "Text", "Array", "Object"][self as usize]
    }

    /// Whether `<`, `min` and `max` take it.
    #[inline]
    pub(crate) fn is_ordered(self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::Text)
    }

    /// Text for a number, and a number for Text.
    #[inline]
    pub(crate) fn counterpart(self) -> Option<Self> {
        match self {
            Self::Number => Some(Self::Text),
            Self::Text => Some(Self::Number),
            _ => None,
        }
    }

    /// Whether `others` includes its [counterpart](Self::counterpart).
    #[inline]
    pub(crate) fn mismatches(self, others: Kinds) -> bool {
        self.counterpart().is_some_and(|counterpart| others & counterpart.bit() != 0)
    }

    /// The kind that a list of `kinds` lacks although it has the counterpart.
    pub(crate) fn find_mismatching(kinds: Kinds) -> Option<Self> {
        let is_mismatching = |kind: &Self| kinds & kind.bit() == 0 && kind.mismatches(kinds);
        [Self::Number, Self::Text].into_iter().find(is_mismatching)
    }
}

impl<'a> Value<'a> {
    /// Reads one canonical JSON value. No bytes at all are null.
    #[inline]
    pub(crate) fn read(raw: &'a [u8], arena: &'a Arena<'_>) -> Result<Self> {
        match Self::read_plain(raw) {
            Self::Text(escaped) if escaped.contains(&b'\\') => {
                let unescape = |out: &mut Vec<u8>| {
                    json::unescape(escaped, out);
                    Ok(())
                };
                arena.build(unescape).map(Self::Text)
            }
            value => Ok(value),
        }
    }

    /// Like [`read`](Self::read), but a string keeps its escapes.
    #[inline]
    pub(crate) fn read_plain(raw: &'a [u8]) -> Self {
        match raw {
            [b'"', inner @ .., _] => Self::Text(inner),
            [b'{', ..] => Self::Object(raw),
            [b'[', ..] => Self::Array(raw),
            [b't', ..] => Self::Bool(true),
            [b'f', ..] => Self::Bool(false),
            [] | [b'n', ..] => Self::Null,
            _ => json::number(raw).map_or(Self::Null, Self::Number),
        }
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Bool(_) => Kind::Bool,
            Self::Number(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Array(_) => Kind::Array,
            Self::Object(_) => Kind::Object,
        }
    }

    #[inline]
    pub(crate) fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The bytes that it borrows.
    #[inline]
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Self::Text(bytes) | Self::Array(bytes) | Self::Object(bytes) => bytes,
            _ => &[],
        }
    }

    /// The order of two values of one kind.
    #[inline]
    pub(crate) fn compare(self, other: Value<'_>) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Value::Number(b)) => a.partial_cmp(&b),
            (Self::Bool(a), Value::Bool(b)) => Some(a.cmp(&b)),
            _ => (self.kind() == other.kind()).then(|| self.bytes().cmp(other.bytes())),
        }
    }

    /// The order of `sort`.
    pub(crate) fn order(self, other: Value<'_>) -> Ordering {
        self.compare(other).unwrap_or_else(|| self.kind().cmp(&other.kind()))
    }

    /// Appends it as canonical JSON.
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
            // An integer has the same digits either way, and these come several times as fast.
            Self::Number(number) => match exact_integer(number) {
                Some(integer) => _ = write!(out, "{integer}"),
                None => {
                    out.extend_from_slice(ryu_js::Buffer::new().format_finite(number).as_bytes())
                }
            },
            Self::Text(bytes) => write_string(out, &text(bytes)),
            Self::Array(raw) | Self::Object(raw) => out.extend_from_slice(raw),
        }
    }

    /// Its kind and how it starts, for a message.
    pub(crate) fn describe(self) -> String {
        match self {
            Self::Null => "null".into(),
            _ => format!("{} ({})", self.kind().name(), self.to_brief_json()),
        }
    }

    pub(crate) fn to_brief_json(self) -> String {
        let mut out = Vec::new();
        self.write(&mut out);
        suggest::truncate_text(&text(&out))
    }

    /// `None` unless it is Text.
    pub(crate) fn to_text(self) -> Option<String> {
        matches!(self, Self::Text(_)).then(|| text(self.bytes()).into_owned())
    }
}

pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is several times as fast as the lossy one, and rows always pass it.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[inline]
pub(crate) fn exact_integer(number: f64) -> Option<i64> {
    let integer = number as i64;
    (integer as f64 == number && number.abs() <= MAX_EXACT).then_some(integer)
}
