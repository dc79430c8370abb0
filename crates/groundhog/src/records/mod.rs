//! The records in a JSON or NDJSON file of any size, one at a time.
//!
//! A file is a series of JSON values. Each is a record, but an array stands for its elements, and
//! an array of pages for theirs. This module only finds where records begin and end: the caller
//! parses them.

mod decoder;
mod extent;
mod input;
mod record;
mod window;

use std::mem;

use groundhog_canon::Parser;
use serde::de::IgnoredAny;

pub(crate) use self::extent::Extent;
pub(crate) use self::input::Input;
pub(crate) use self::record::{Record, SourceLocation};
use self::window::Window;
use crate::error::CliError;
use crate::printable::printable;

pub(crate) const DOTTED_NAME_HINT: &str = r"write `\.` for a dot within a member's name";

pub(crate) struct Records<'a> {
    window: Window,
    /// The members that lead from each response to its records.
    path: &'a [String],
    /// The containers around the current position, outermost first. There are at most four.
    open_containers: Vec<Container>,
    /// The innermost container has just opened, so no comma precedes its next item.
    is_first_item: bool,
    /// How many arrays of records have begun.
    array_count: u64,
    has_dropped_names: bool,
    /// Why the file may not end here, before its first value.
    if_empty: Option<&'static str>,
}

#[derive(Clone, Copy)]
enum Container {
    ResponseArray,
    /// The nested objects that `path` leads through.
    Response,
    PageArray,
    Page,
    RecordArray,
    RecordObject,
}

impl<'a> Records<'a> {
    /// With a `path`, each top-level value is a response or an array of responses, and a response
    /// has an array or an object of records at `path`. Memory is bounded by `max_record_bytes`.
    pub(crate) fn new(
        input: Input,
        path: &'a [String],
        max_record_bytes: usize,
    ) -> Result<Self, CliError> {
        Ok(Self {
            window: Window::new(input, max_record_bytes)?,
            path,
            open_containers: Vec::new(),
            is_first_item: false,
            array_count: 0,
            has_dropped_names: false,
            if_empty: (!path.is_empty()).then_some("so it is no saved response"),
        })
    }

    /// Rejects a file with no value in it, as a failed download leaves, if there is a `reason` to.
    pub(crate) fn rejecting_empty(self, reason: Option<&'static str>) -> Self {
        Self { if_empty: self.if_empty.or(reason), ..self }
    }

    /// Sets the hint for a record that is too large.
    pub(crate) fn with_size_hint(mut self, hint: &'static str) -> Self {
        self.window.size_hint = Some(hint);
        self
    }

    /// Whether any record so far was a member of an object, whose name is not part of the record.
    pub(crate) fn has_dropped_names(&self) -> bool {
        self.has_dropped_names
    }

    pub(crate) fn next(&mut self) -> Result<Option<Record<'_>>, CliError> {
        if let Some(reason) = self.if_empty.take()
            && self.window.next_top_level_token()?.is_none()
        {
            return Err(self.window.error_at(format!("the file is empty, {reason}")));
        }
        if self.seek_record()? { self.window.value().map(Some) } else { Ok(None) }
    }

    /// Advances to the start of the next record. Returns `false` at the end of the file.
    fn seek_record(&mut self) -> Result<bool, CliError> {
        loop {
            let Some(&container) = self.open_containers.last() else {
                match (self.window.next_top_level_token()?, self.path.is_empty()) {
                    (None, _) => return Ok(false),
                    (Some(b','), _) => return Err(self.reject_top_level_comma()),
                    (Some(b'['), true) => self.enter_record_array()?,
                    (Some(_), true) => return Ok(true),
                    (Some(b'['), false) => self.enter(Container::ResponseArray, "an array")?,
                    (Some(_), false) => self.enter_response()?,
                }
                continue;
            };
            let is_first = mem::take(&mut self.is_first_item);
            let closing_bracket = container.get_brackets()[1];
            match container {
                Container::Response => self.leave_response()?,
                _ if !self.window.next_item(is_first, closing_bracket)? => {
                    self.open_containers.pop();
                }
                Container::ResponseArray => self.enter_response()?,
                Container::PageArray => {
                    self.enter(Container::Page, "a page (an array of records)")?
                }
                Container::Page => return self.require_object("an array of pages").map(|()| true),
                Container::RecordArray => return self.reject_rows_as_arrays().map(|()| true),
                Container::RecordObject => {
                    self.read_member_name()?;
                    self.has_dropped_names = true;
                    return self.require_object("an object of records").map(|()| true);
                }
            }
        }
    }

    fn reject_top_level_comma(&mut self) -> CliError {
        let error = self.window.error_at("expected a value, found a trailing comma");
        error.hint("remove the commas between records, or enclose the records in [ and ]")
    }

    /// NDJSON with an array to a line means each line as a record, and not each of its cells.
    fn reject_rows_as_arrays(&mut self) -> Result<(), CliError> {
        if self.path.is_empty() && self.array_count > 1 {
            let hint = "if each array is one record, put them all in one: `jq -s .`";
            self.require_object("a series of arrays").map_err(|error| error.hint(hint))?;
        }
        Ok(())
    }

    fn require_object(&mut self, container_name: &str) -> Result<(), CliError> {
        match self.window.next_token()? {
            Some(b'{') | None => Ok(()),
            Some(_) => Err(self
                .window
                .error_at(format!("in {container_name}, a record must be an object"))),
        }
    }

    fn enter(&mut self, container: Container, description: &str) -> Result<(), CliError> {
        self.open_containers.push(container);
        self.is_first_item = true;
        self.window.expect(container.get_brackets()[0], description)
    }

    /// The first element decides: an array that is empty or starts with an object is a page.
    fn enter_record_array(&mut self) -> Result<(), CliError> {
        self.array_count += 1;
        self.window.expect(b'[', "an array or an object of records")?;
        let has_pages = self.window.next_token()? == Some(b'[')
            && matches!(self.window.peek_second_token()?, Some(b'{' | b']'));
        let container = if has_pages { Container::PageArray } else { Container::RecordArray };
        self.open_containers.push(container);
        self.is_first_item = true;
        Ok(())
    }

    fn enter_response(&mut self) -> Result<(), CliError> {
        let path = self.path;
        for (depth, name) in path.iter().enumerate() {
            let start = self.window.location();
            self.window.expect(b'{', &format!("an object with the member {name:?}"))?;
            let mut dotted_name = None;
            let is_found = self.seek_member(name, true, |skipped_name| {
                if (depth + 1..path.len()).any(|last| path[depth..=last].join(".") == skipped_name)
                {
                    dotted_name = Some(skipped_name.replace('.', r"\."));
                }
            })?;
            if !is_found {
                let message = format!("this object has no member {name:?}, which --records names");
                let error = start.error_at(self.window.file(), message);
                let hint = dotted_name.map(|name| format!("{DOTTED_NAME_HINT}: '{name}'"));
                return Err(hint.as_deref().map(printable).into_iter().fold(error, CliError::hint));
            }
        }
        self.open_containers.push(Container::Response);
        match self.window.next_token()? {
            Some(b'{') => self.enter(Container::RecordObject, "an object"),
            _ => self.enter_record_array(),
        }
    }

    /// Reads to the end of the objects around the records, which shows that the file is complete.
    fn leave_response(&mut self) -> Result<(), CliError> {
        self.open_containers.pop();
        for name in self.path.iter().rev() {
            if self.seek_member(name, false, |_| {})? {
                return Err(self.window.error_at(format!("duplicate member {name:?}")));
            }
        }
        Ok(())
    }

    /// Stops before the value of `expected_name`, or else after the object.
    fn seek_member(
        &mut self,
        expected_name: &str,
        mut is_first: bool,
        mut on_skipped_name: impl FnMut(&str),
    ) -> Result<bool, CliError> {
        while self.window.next_item(mem::take(&mut is_first), b'}')? {
            let name = self.read_member_name()?;
            if name == expected_name {
                return Ok(true);
            }
            on_skipped_name(&name);
            self.skip_value()?;
        }
        Ok(false)
    }

    /// Also consumes the colon.
    fn read_member_name(&mut self) -> Result<String, CliError> {
        let quoted = self.window.value()?;
        let name = Parser::new(quoted.text).and_then(|mut parser| parser.string());
        let name = name.map_err(|error| quoted.parse_error(&error))?.into_owned();
        self.window.expect(b':', "':'")?;
        Ok(name)
    }

    /// A container beside the records may be as large as they are, so it is never held whole.
    fn skip_value(&mut self) -> Result<(), CliError> {
        let skip = |value: Record<'_>| match serde_json::from_slice(value.text) {
            Ok(IgnoredAny) => Ok(()),
            Err(error) => Err(value.find_syntax_error().unwrap_or_else(|| value.error_at(error))),
        };
        let [opening_bracket, closing_bracket] = match self.window.next_token()? {
            Some(b'[') => *b"[]",
            Some(b'{') => *b"{}",
            _ => return skip(self.window.value()?),
        };
        self.window.expect(opening_bracket, "a container")?;
        let mut is_first = true;
        while self.window.next_item(mem::take(&mut is_first), closing_bracket)? {
            if opening_bracket == b'{' {
                self.read_member_name()?;
            }
            skip(self.window.value()?)?;
        }
        Ok(())
    }
}

impl Container {
    fn get_brackets(self) -> [u8; 2] {
        match self {
            Self::Response | Self::RecordObject => *b"{}",
            Self::ResponseArray | Self::PageArray | Self::Page | Self::RecordArray => *b"[]",
        }
    }
}
