//! The message for a value of the wrong type: the expression, both types, the row and the remedy.

use crate::suggest::{quoted, truncate_text};
use crate::value::{Kind, Value};

/// How to fix a [`TypeError`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Remedy {
    /// Convert the value to this kind, or select only the rows that have it.
    Use(Kind),
    /// The value has a usable type, and is invalid.
    Correct,
    /// Advice in which `{}` stands for the expression.
    Custom(&'static str),
}

/// Evaluation has no query text, so the message is formatted once the error leaves the crate.
#[derive(Debug)]
pub(crate) struct TypeError {
    kind: Kind,
    json: String,
    /// A clause that follows "but".
    expectation: String,
    remedy: Remedy,
    pub(crate) row_id: Option<String>,
}

impl TypeError {
    pub(crate) fn new(found: Value<'_>, expectation: impl Into<String>, remedy: Remedy) -> Self {
        let (kind, json) = (found.kind(), found.to_brief_json());
        Self { kind, json, expectation: expectation.into(), remedy, row_id: None }
    }

    /// `expression` is the text that gave the value.
    pub(crate) fn format_message(&self, expression: &str) -> String {
        let Self { kind, json, expectation, .. } = self;
        let expression = truncate_text(expression);
        let value = if *json == expression { String::new() } else { format!(" ({json})") };
        let (row, remedy) = (format_row(self.row_id.as_deref()), self.format_remedy(&expression));
        format!("`{expression}` is {}{value}{row}, but {expectation}; {remedy}", kind.name())
    }

    fn format_remedy(&self, expression: &str) -> String {
        let expected = match self.remedy {
            Remedy::Custom(hint) => return hint.replace("{}", expression),
            Remedy::Correct if self.row_id.is_none() => return "correct the value".into(),
            Remedy::Correct => return "correct the value, or filter its row out".into(),
            Remedy::Use(expected) => expected,
        };
        let filter = format!("filter on `type({expression}) == \"{}\"`", expected.type_name());
        match (expected, self.kind) {
            (Kind::Number, Kind::Text) => {
                format!("convert it with `number({expression})`, or {filter}")
            }
            (Kind::Text, _) => format!("convert it with `text({expression})`, or {filter}"),
            _ => filter,
        }
    }
}

/// A phrase that names a row, with a leading space. A group has no id, and gives no phrase.
pub(crate) fn format_row(row_id: Option<&str>) -> String {
    row_id.map(|id| format!(" in the row {}", quoted(id))).unwrap_or_default()
}
