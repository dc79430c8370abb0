//! Dotted paths, and finding them in canonical JSON.

use std::fmt;
use std::str::FromStr;

use groundhog_canon::write_string;

use crate::records::Extent;

#[derive(Clone)]
pub(super) struct Field {
    given: String,
    pub names: Vec<String>,
    /// Each name in its canonical encoding, the only one that occurs in a payload.
    encoded_names: Vec<Vec<u8>>,
}

impl FromStr for Field {
    type Err = &'static str;

    /// `\.` is a dot within a name.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut names = Vec::<String>::new();
        for part in text.split('.') {
            match names.last_mut().filter(|name| name.ends_with('\\')) {
                Some(name) => name.replace_range(name.len() - 1.., &format!(".{part}")),
                None => names.push(part.into()),
            }
        }
        if names.iter().any(String::is_empty) {
            return Err("it must be names with dots between them, such as id or customer.id; \
                put a name with $ in single quotes");
        }
        let spell = |name: &String| {
            let mut encoded_name = Vec::new();
            write_string(&mut encoded_name, name);
            encoded_name
        };
        Ok(Self { given: text.into(), encoded_names: names.iter().map(spell).collect(), names })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.given)
    }
}

impl Field {
    pub(super) fn find<'j>(&self, canonical: &'j str) -> Option<&'j str> {
        self.encoded_names.iter().try_fold(canonical, |object, name| find_member(object, name))
    }

    /// The value at the longest prefix of the path that `canonical` has.
    pub(super) fn find_deepest_parent<'j>(&self, canonical: &'j str) -> &'j str {
        let step = |object, name: &Vec<u8>| find_member(object, name).ok_or(object);
        self.encoded_names.iter().try_fold(canonical, step).unwrap_or_else(|object| object)
    }
}

fn find_member<'j>(object: &'j str, quoted_name: &[u8]) -> Option<&'j str> {
    members(object).find(|(name, _)| name.as_bytes() == quoted_name).map(|(_, value)| value)
}

/// Converts a quoted member name to a part of a dotted path.
pub(super) fn escape_name(quoted_name: &str) -> String {
    quoted_name[1..quoted_name.len() - 1].replace('.', "\\.")
}

/// The quoted names and the values of a canonical object. Any other value has none.
pub(super) fn members(canonical: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = canonical.strip_prefix('{').unwrap_or_default();
    std::iter::from_fn(move || {
        let mut next = || {
            let (text, after) = rest.split_at(Extent::default().find(rest.as_bytes())?);
            rest = after.get(1..)?;
            Some(text)
        };
        Some((next()?, next()?))
    })
}

/// The dotted path of an array of objects within `levels` of the top: the nearest, then the longest.
pub(super) fn array_of_records(canonical: &str, levels: usize) -> Option<String> {
    let here = members(canonical).filter(|(_, value)| value.starts_with("[{"));
    let longest = here.max_by_key(|(_, value)| value.len()).map(|(name, _)| escape_name(name));
    longest.or_else(|| {
        members(canonical).filter(|_| levels > 1).find_map(|(name, value)| {
            Some(format!("{}.{}", escape_name(name), array_of_records(value, levels - 1)?))
        })
    })
}
