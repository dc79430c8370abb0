//! `[server].token` and `[[server.tokens]]`.

use groundhog_domain::store::SourceName;
use groundhog_http::{Access, NamedToken, Scope};
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use super::value::Parsed;

pub(crate) struct Tokens {
    /// `[server].token`, which has every scope.
    pub(super) master: Option<String>,
    pub(super) named: Vec<TokenEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TokenEntry {
    name: String,
    #[serde(deserialize_with = "parse_token")]
    token: String,
    #[serde(deserialize_with = "parse_scopes")]
    scopes: Vec<Scope>,
    #[serde(default, deserialize_with = "parse_sources")]
    sources: Option<Vec<SourceName>>,
}

impl Tokens {
    /// Returns the index of the first invalid entry, and the reason. A duplicate token would get
    /// the scopes of whichever entry is compared last.
    pub(super) fn find_invalid_entry(&self) -> Option<(usize, &'static str)> {
        self.named.iter().enumerate().find_map(|(index, entry)| {
            let earlier = &self.named[..index];
            let reason = if entry.name.is_empty() {
                "no name"
            } else if entry.sources.is_some() && !entry.scopes.contains(&Scope::Append) {
                "sources but no \"append\" scope: sources limit only appends"
            } else if earlier.iter().any(|other| other.name == entry.name) {
                "the same name as an earlier one"
            } else if earlier.iter().any(|other| other.token == entry.token) {
                "the same token as an earlier one"
            } else {
                (self.master.as_ref() == Some(&entry.token))
                    .then_some("the same token as server.token")?
            };
            Some((index, reason))
        })
    }

    pub(crate) fn access(&self) -> Access {
        let named = self.named.iter().map(|entry| NamedToken {
            name: entry.name.clone(),
            token: entry.token.clone().into(),
            scopes: entry.scopes.clone(),
            sources: entry.sources.clone(),
        });
        Access {
            token: self.master.clone().map(Into::into),
            tokens: named.collect(),
            link_token: None,
        }
    }

    /// Selects the token for a request. If none has all of `scopes`, it selects one with the first,
    /// so that the server's error names the missing scope.
    pub(crate) fn select_token(
        &self,
        scopes: &[Scope],
        source: Option<&SourceName>,
    ) -> Option<&str> {
        let able = |scopes: &[Scope], source| self.named.iter().find(|e| e.allows(scopes, source));
        let named = able(scopes, source).or_else(|| able(scopes.get(..1)?, None));
        self.master.as_deref().or(named.map(|entry| entry.token.as_str()))
    }
}

impl TokenEntry {
    fn allows(&self, scopes: &[Scope], source: Option<&SourceName>) -> bool {
        scopes.iter().all(|scope| self.scopes.contains(scope))
            && self.sources.as_ref().zip(source).is_none_or(|(all, source)| all.contains(source))
    }
}

pub(super) fn parse_master_token<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, String> {
    let text = String::deserialize(input)?;
    (!text.is_empty()).then(|| parse_token(text.into_deserializer())).transpose()
}

/// No client could send any other text in an `Authorization` header.
fn parse_token<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?;
    let is_printable = text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    let token = (!text.is_empty() && is_printable && text.trim() == text).then_some(text);
    token.ok_or(Error::custom("must be printable ASCII, not empty and with no space at either end"))
}

fn parse_scopes<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Scope>, D::Error> {
    let scopes = Vec::deserialize(input).ok().filter(|scopes| !scopes.is_empty());
    scopes.ok_or(Error::custom(r#"must be a list of one or more of "read", "append" and "admin""#))
}

fn parse_sources<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, Vec<SourceName>> {
    let names = Vec::<String>::deserialize(input).ok().filter(|names| !names.is_empty());
    let sources = names.and_then(|names| names.iter().map(|name| name.parse().ok()).collect());
    sources.map(Some).ok_or(Error::custom("must be a list of one or more source names"))
}
