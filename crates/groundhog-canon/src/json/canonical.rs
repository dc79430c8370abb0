use std::fmt;
use std::str::FromStr;

use super::copy::BLOCK_BYTES;
use super::{Error, NumberPolicy, Parser};

/// One JSON value in RFC 8785 form. The default is `null`.
///
/// [`Parser::canonical`] refills one in place, so a loop over many values allocates once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CanonicalJson(pub(super) String);

impl CanonicalJson {
    /// Reads a text that holds exactly one value, after an optional byte-order mark. Numbers
    /// follow [`NumberPolicy::Round`].
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse_with_policy(bytes, NumberPolicy::Round)
    }

    /// Like [`parse`](Self::parse), with [`NumberPolicy::Exact`].
    pub fn parse_exact(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse_with_policy(bytes, NumberPolicy::Exact)
    }

    fn parse_with_policy(bytes: &[u8], number_policy: NumberPolicy) -> Result<Self, Error> {
        let mut parser = Parser::new(bytes)?.with_number_policy(number_policy);
        let mut json = Self(String::with_capacity(bytes.len() + BLOCK_BYTES));
        parser.canonical(&mut json)?;
        parser.finish()?;
        Ok(json)
    }

    /// The bytes that a content hash covers.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The canonical text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for CanonicalJson {
    fn default() -> Self {
        Self("null".to_owned())
    }
}

impl fmt::Display for CanonicalJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for CanonicalJson {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text.as_bytes())
    }
}
