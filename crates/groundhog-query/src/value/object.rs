//! Writes JSON objects.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Value, json};

/// A member's [escaped](json::escape_name) name and its JSON.
pub(crate) type Member<'a> = (&'a [u8], &'a [u8]);

/// The one field of a row whose payload is no object.
pub(crate) const VALUE: &[u8] = b"value";

/// An object that is being written, member by member.
pub(crate) struct Writer<'o> {
    out: &'o mut Vec<u8>,
    empty: bool,
}

impl<'o> Writer<'o> {
    pub(crate) fn new(out: &'o mut Vec<u8>) -> Self {
        out.push(b'{');
        Self { out, empty: true }
    }

    /// Starts a member, and returns the buffer for its value.
    pub(crate) fn name(&mut self, escaped_name: &[u8]) -> &mut Vec<u8> {
        let opening: &[u8] = if std::mem::take(&mut self.empty) { b"\"" } else { b",\"" };
        self.out.extend_from_slice(opening);
        self.out.extend_from_slice(escaped_name);
        self.out.extend_from_slice(b"\":");
        self.out
    }

    pub(crate) fn member(&mut self, (name, raw): Member<'_>) {
        self.name(name).extend_from_slice(raw);
    }

    pub(crate) fn finish(self) {
        self.out.push(b'}');
    }
}

/// The order of members in canonical JSON.
pub(crate) fn name_order(a: &[u8], b: &[u8]) -> Ordering {
    let plain = |name: &[u8]| name.is_ascii() && !name.contains(&b'\\');
    if plain(a) && plain(b) {
        return a.cmp(b);
    }
    json::name(a).encode_utf16().cmp(json::name(b).encode_utf16())
}

/// Writes a canonical object. Of members that share a name, the first is kept.
pub(crate) fn write_canonical(mut members: Vec<Member<'_>>, out: &mut Vec<u8>) {
    members.sort_by(|a, b| name_order(a.0, b.0));
    members.dedup_by_key(|member| member.0);
    let mut writer = Writer::new(out);
    members.into_iter().for_each(|member| writer.member(member));
    writer.finish();
}

/// The object whose members are the fields of a row with this payload.
pub(crate) fn fields(payload: Value<'_>) -> Cow<'_, [u8]> {
    if let Value::Object(object) = payload {
        return object.into();
    }
    let mut out = Vec::new();
    let mut writer = Writer::new(&mut out);
    payload.write(writer.name(VALUE));
    writer.finish();
    out.into()
}

/// The JSON of one field of a row with this payload.
pub(crate) fn field<'a>(payload: &'a [u8], escaped_name: &[u8]) -> Option<&'a [u8]> {
    match payload {
        [b'{', ..] => json::member(payload, escaped_name),
        _ => (escaped_name == VALUE).then_some(payload),
    }
}
