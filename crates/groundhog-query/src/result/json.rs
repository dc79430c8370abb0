//! An answer as JSON.

use groundhog_canon::write_string;

use super::{Answer, AnswerKind, PlanSummary};
use crate::value::Value;
use crate::value::object::Writer;

impl Answer {
    /// Appends the JSON object with which the HTTP API answers a query.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        self.write_json_with(out, []);
    }

    /// Appends the same object with further `members`, each a name and a JSON text.
    pub fn write_json_with<'a>(
        &self,
        out: &mut Vec<u8>,
        members: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) {
        const KINDS: [&str; 5] = ["selected", "inserted", "updated", "deleted", "atomic"];
        let mut answer = Writer::new(out);
        write_string(answer.name(b"kind"), KINDS[self.kind as usize]);
        Value::Number(self.affected as f64).write(answer.name(b"affected"));
        write_array(answer.name(b"columns"), &self.columns, |out, column| {
            write_texts(out, [("name", Some(&column.name)), ("type", Some(column.ty.name()))]);
        });
        let rows = self.rows.iter().chain(self.statements.iter().flat_map(|within| &within.rows));
        write_array(answer.name(b"rows"), rows, |out, row| out.extend_from_slice(row.as_bytes()));
        match &self.plan {
            Some(PlanSummary { collection, field }) => {
                let access = if field.is_some() { "index" } else { "scan" };
                let members = [
                    ("access", Some(access)),
                    ("collection", Some(collection)),
                    ("field", field.as_deref()),
                ];
                write_texts(answer.name(b"plan"), members);
            }
            None => Value::Null.write(answer.name(b"plan")),
        }
        if self.kind == AnswerKind::Atomic {
            write_array(answer.name(b"statements"), &self.statements, |out, within| {
                within.write_json(out)
            });
        }
        if !self.warnings.is_empty() {
            write_array(answer.name(b"warnings"), &self.warnings, |out, warning| {
                write_string(out, warning)
            });
        }
        for (name, json) in members {
            answer.name(name.as_bytes()).extend_from_slice(json.as_bytes());
        }
        answer.finish();
    }
}

fn write_array<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(b'[');
    for (index, item) in items.into_iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        write(out, item);
    }
    out.push(b']');
}

fn write_texts<const N: usize>(out: &mut Vec<u8>, members: [(&str, Option<&str>); N]) {
    let mut object = Writer::new(out);
    for (name, value) in members {
        value.into_iter().for_each(|value| write_string(object.name(name.as_bytes()), value));
    }
    object.finish();
}
