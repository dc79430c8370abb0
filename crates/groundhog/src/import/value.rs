//! One value of a file: an event, a page of replay, or a record of a follower.

use groundhog_canon::{self as canon, CanonicalJson, Parser};
use groundhog_domain::store::{CopyError, ImportEvent};

use super::event::Members;
use crate::error::CliError;
use crate::records::{Record, SourceLocation};

/// The types of a follower's records that have no events.
const RECORD_TYPES_WITHOUT_EVENTS: [&str; 2] = ["\"caught_up\"", "\"end\""];

/// Why the import of a value stopped.
pub(crate) enum ImportError {
    Unreadable(CliError),
    Rejected(CopyError),
}

/// Calls `visit` with each event of `record`, with the line on which it starts.
pub(crate) fn for_each_event(
    record: &Record<'_>,
    payload: &mut CanonicalJson,
    visit: &mut dyn FnMut(&ImportEvent<'_>, u64) -> Result<(), CopyError>,
) -> Result<(), ImportError> {
    let mut read = || {
        let parser = Parser::new(record.text)?;
        let mut event_parser = EventParser { record, parser, payload, visit };
        event_parser.parse_object(record.location, true)?;
        Ok(event_parser.parser.finish()?)
    };
    read().map_err(|error| match error {
        ParseError::Json(error) => ImportError::Unreadable(record.parse_error(&error)),
        ParseError::Import(error) => error,
    })
}

enum ParseError {
    Json(canon::Error),
    Import(ImportError),
}

impl From<canon::Error> for ParseError {
    fn from(error: canon::Error) -> Self {
        Self::Json(error)
    }
}

struct EventParser<'a, 'r> {
    record: &'r Record<'a>,
    parser: Parser<'a>,
    payload: &'r mut CanonicalJson,
    visit: &'r mut dyn FnMut(&ImportEvent<'_>, u64) -> Result<(), CopyError>,
}

impl EventParser<'_, '_> {
    fn parse_object(
        &mut self,
        location: SourceLocation,
        may_be_page: bool,
    ) -> Result<(), ParseError> {
        let (mut members, mut has_members) = (Members::default(), false);
        let (mut is_page, mut unknown_member) = (false, None);
        self.parser.enter_object()?;
        while let Some(name) = self.parser.next_member()? {
            if members.read(&name, &mut self.parser, self.payload)? {
                has_members = true;
            } else if name == "events" && may_be_page && !has_members {
                self.parse_events()?;
                is_page = true;
            } else {
                let mut value = CanonicalJson::default();
                self.parser.canonical(&mut value)?;
                is_page |= may_be_page
                    && name == "type"
                    && RECORD_TYPES_WITHOUT_EVENTS.contains(&value.as_str());
                unknown_member.get_or_insert(name);
            }
        }
        if is_page && !has_members {
            return Ok(());
        }
        let invalid = |reason| location.error_at(self.record.file, reason);
        let event = members.event(self.payload).map_err(|reason| {
            invalid(reason).hint("`import` takes events as `export` or replay wrote them, and `append` takes any other records")
        });
        // No hash covers it and the log has no field for it, so it would be lost.
        let event =
            event.and_then(|event| match unknown_member.or(is_page.then_some("events".into())) {
                Some(name) => Err(invalid(format!("this event has the unknown member {name:?}"))),
                None => Ok(event),
            });
        let event = event.map_err(|error| ParseError::Import(ImportError::Unreadable(error)))?;
        (self.visit)(&event, location.line)
            .map_err(|error| ParseError::Import(ImportError::Rejected(error)))
    }

    fn parse_events(&mut self) -> Result<(), ParseError> {
        self.parser.enter_array()?;
        while self.parser.next_element()? {
            self.parser.peek()?;
            self.parse_object(self.record.locate(&self.parser.error("")), false)?;
        }
        Ok(())
    }
}
