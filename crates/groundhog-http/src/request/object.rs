//! Reading a JSON object with a closed set of members, in the parser's one pass.
//!
//! A syntax error aborts parsing. A schema error is recorded and parsing continues, because a later
//! syntax error takes precedence and a batch reports every invalid event.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use groundhog_canon::{CanonicalJson, Error, ErrorKind, Parser, Type};

use crate::error::quote_name;

/// Duplicates are detected among this many unknown members. The object is rejected either way.
const MAX_TRACKED_UNKNOWN_MEMBERS: usize = 16;

pub(crate) struct ObjectSchema {
    /// The name of the object in error messages.
    pub description: &'static str,
    /// Its members, those that it must have first.
    pub members: &'static [&'static str],
    pub required: usize,
}

pub(crate) struct Object<'p, 'a> {
    pub parser: &'p mut Parser<'a>,
    schema: &'static ObjectSchema,
    open: bool,
    /// The member whose value is next.
    member: &'static str,
    /// One bit for each member of the schema.
    seen: u32,
    unknown_members: Vec<Cow<'a, str>>,
    schema_error: Option<String>,
}

impl<'p, 'a> Object<'p, 'a> {
    pub(crate) fn enter(
        parser: &'p mut Parser<'a>,
        schema: &'static ObjectSchema,
    ) -> Result<Self, Error> {
        let open = matches!(parser.peek()?, Type::Object);
        if open {
            parser.enter_object()?
        } else {
            skip_value(parser)?
        }
        let schema_error = (!open).then(|| format!("{} must be an object", schema.description));
        let (member, seen, unknown_members) = Default::default();
        Ok(Self { parser, schema, open, member, seen, unknown_members, schema_error })
    }

    /// Whether `name` is among the first unknown members, so that its error can be more specific.
    pub(crate) fn has_unknown_member(&self, name: &str) -> bool {
        self.unknown_members.iter().any(|unknown| unknown == name)
    }

    /// Returns the name of the next known member. The caller must read its value.
    pub(crate) fn next(&mut self) -> Result<Option<&'static str>, Error> {
        while self.open
            && let Some(name) = self.parser.next_member()?
        {
            match self.schema.members.iter().position(|member| *member == name) {
                Some(index) if self.seen & 1 << index == 0 => {
                    self.seen |= 1 << index;
                    self.member = self.schema.members[index];
                    return Ok(Some(self.member));
                }
                None if !self.unknown_members.contains(&name) => self.skip_unknown_member(name)?,
                _ => {
                    return Err(self
                        .parser
                        .error(format!("duplicate member {}", quote_name(&name))));
                }
            }
        }
        Ok(None)
    }

    #[cold]
    fn skip_unknown_member(&mut self, name: Cow<'a, str>) -> Result<(), Error> {
        let ObjectSchema { description, members, .. } = self.schema;
        self.schema_error.get_or_insert_with(|| {
            let members = if members.is_empty() { "none".into() } else { members.join(", ") };
            format!("unknown member {}: {description} takes {members}", quote_name(&name))
        });
        if self.unknown_members.len() < MAX_TRACKED_UNKNOWN_MEMBERS {
            self.unknown_members.push(name);
        }
        skip_value(self.parser)
    }

    /// Whether the value has the `expected` type. If not, skips it and records a schema error.
    pub(crate) fn expect(&mut self, expected: Type, description: &str) -> Result<bool, Error> {
        let is_match = self.parser.peek()? == expected;
        if !is_match {
            self.record_error(format_args!("must be {description}"));
            skip_value(self.parser)?;
        }
        Ok(is_match)
    }

    /// Returns the string value, or an empty string after a schema error.
    pub(crate) fn read_string(&mut self) -> Result<Cow<'a, str>, Error> {
        if self.expect(Type::String, "a string")? { self.parser.string() } else { Ok("".into()) }
    }

    /// Parses a string value, or returns `None` after a schema error. `T::Err` must name the
    /// member.
    pub(crate) fn read_parsed<T: FromStr<Err: Display>>(&mut self) -> Result<Option<T>, Error> {
        let parsed = self.read_string()?.parse::<T>();
        Ok(parsed.map_err(|cause| self.schema_error.get_or_insert_with(|| cause.to_string())).ok())
    }

    /// The same for a value that may be null.
    pub(crate) fn read_nullable<T: FromStr<Err: Display>>(&mut self) -> Result<Option<T>, Error> {
        if self.parser.peek()? == Type::Null {
            return skip_value(self.parser).map(|()| None);
        }
        self.read_parsed()
    }

    /// Returns the boolean value, or `false` after a schema error.
    pub(crate) fn read_boolean(&mut self) -> Result<bool, Error> {
        let mut value = CanonicalJson::default();
        if self.expect(Type::Bool, "true or false")? {
            self.parser.canonical(&mut value)?;
        }
        Ok(value.as_bytes() == b"true")
    }

    /// Whether the value is the number 1.
    pub(crate) fn is_one(&mut self) -> Result<bool, Error> {
        let mut number = CanonicalJson::default();
        if self.expect(Type::Number, "a number")? {
            self.parser.canonical(&mut number)?;
        }
        Ok(number.as_bytes() == b"1")
    }

    pub(crate) fn read_payload(&mut self, out: &mut CanonicalJson) -> Result<(), Error> {
        match self.parser.canonical(out) {
            Err(error) if matches!(error.kind(), ErrorKind::TooDeep) => {
                self.record_error(format_args!("is invalid: {error}"));
                Ok(())
            }
            outcome => outcome,
        }
    }

    #[cold]
    fn record_error(&mut self, schema_error: impl Display) {
        self.schema_error.get_or_insert_with(|| format!("{} {schema_error}", self.member));
    }

    /// Returns the first schema error. Call it after [`next`](Self::next) has returned `None`.
    pub(crate) fn finish(self) -> Result<(), String> {
        let ObjectSchema { description, members, required } = self.schema;
        let first_unseen = self.seen.trailing_ones() as usize;
        match self.schema_error {
            Some(schema_error) => Err(schema_error),
            None if first_unseen < *required => {
                Err(format!("{description} needs the member {}", members[first_unseen]))
            }
            None => Ok(()),
        }
    }
}

/// Validates the syntax of an unused value, and ignores its depth.
fn skip_value(parser: &mut Parser<'_>) -> Result<(), Error> {
    match parser.canonical(&mut CanonicalJson::default()) {
        Err(error) if matches!(error.kind(), ErrorKind::TooDeep) => Ok(()),
        outcome => outcome,
    }
}
