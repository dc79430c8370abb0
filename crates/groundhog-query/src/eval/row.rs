//! Builds arrays, objects and whole rows.

use crate::Schema;
use crate::error::Result;
use crate::value::object::{self, Writer};
use crate::value::{Arena, Value, json};

/// The name of a member that is being built.
#[derive(Clone, Copy)]
pub(crate) struct Label<'p> {
    pub(crate) escaped_name: &'p [u8],
    /// Whether to leave the member out when it is null.
    pub(crate) sparse: bool,
}

pub(super) fn array<'a>(elements: &[Value<'_>], arena: &'a Arena<'_>) -> Result<Value<'a>> {
    let json = arena.build(|out| {
        out.push(b'[');
        for (index, element) in elements.iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            element.write(out);
            Arena::check_size(out)?;
        }
        out.push(b']');
        Ok(())
    });
    json.map(Value::Array)
}

pub(super) fn object<'a>(
    labels: &[Label<'_>],
    values: &[Value<'_>],
    arena: &'a Arena<'_>,
) -> Result<Value<'a>> {
    arena.build(|out| write_members(Writer::new(out), labels, values)).map(Value::Object)
}

fn write_members(mut writer: Writer<'_>, labels: &[Label<'_>], values: &[Value<'_>]) -> Result<()> {
    for (label, value) in labels.iter().zip(values) {
        if !label.sparse || *value != Value::Null {
            let out = writer.name(label.escaped_name);
            value.write(out);
            Arena::check_size(out)?;
        }
    }
    writer.finish();
    Ok(())
}

/// A row of a collection as an object. Its arguments are the id, the payload, and one for each of
/// `added`.
pub(crate) struct WholeRow<'p> {
    pub(crate) schema: Option<&'p Schema>,
    /// What `join` and `unnest` added. These hide the payload's members of the same names.
    pub(crate) added: Vec<Label<'p>>,
    /// A row that expressions can see must be canonical. One that is only shown has `id` first.
    pub(crate) canonical: bool,
}

impl WholeRow<'_> {
    pub(super) fn build<'a>(&self, args: &[Value<'_>], arena: &'a Arena<'_>) -> Result<Value<'a>> {
        let [id @ Value::Text(_), payload, added @ ..] = args else { return Ok(Value::Null) };
        let fields = object::fields(*payload);
        let declared = self.schema.iter().flat_map(|schema| schema.stored());
        let defaults = declared
            .filter_map(|field| Some((&*field.escaped_name, field.default_json()?)))
            .filter(|(name, _)| json::member(&fields, name).is_none());
        let members = json::members(&fields).chain(defaults);
        let json = arena.build(|out| {
            if self.canonical {
                let mut id_json = Vec::new();
                id.write(&mut id_json);
                let mut members: Vec<_> = members.collect();
                members.insert(0, (b"id", &id_json));
                object::write_canonical(members, out);
                return Ok(());
            }
            let mut writer = Writer::new(out);
            id.write(writer.name(b"id"));
            members
                .filter(|(name, _)| {
                    name != b"id" && self.added.iter().all(|a| a.escaped_name != *name)
                })
                .for_each(|member| writer.member(member));
            write_members(writer, &self.added, added)
        });
        json.map(Value::Object)
    }
}
