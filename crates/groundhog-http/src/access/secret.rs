//! Tokens, in a form that cannot leak.

use std::fmt;

use groundhog_canon::Digest;
use subtle::ConstantTimeEq;

/// A token. Only its hash is kept, so comparing two gives away neither content nor length.
#[derive(Clone)]
pub struct Secret(Digest);

impl Secret {
    pub(super) fn of(token: &[u8]) -> Self {
        Self(Digest::of(token))
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        self.0.0.ct_eq(&other.0.0).into()
    }
}

impl From<String> for Secret {
    fn from(token: String) -> Self {
        Self::of(token.as_bytes())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
