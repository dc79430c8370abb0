//! Strict JSON, its RFC 8785 canonical form, and the hashes and times of a Groundhog log.
//!
//! # Guarantees
//!
//! - Texts that differ only in spacing, member order, escapes or the text form of a number have the
//!   same [`CanonicalJson`], and so the same [`Digest`]. Canonical text parses again to itself.
//! - What two readers could understand differently is rejected: a repeated member, a lone
//!   surrogate, an integer that a double would change, a number beyond a double's range.
//!   [`NumberPolicy::Exact`] also rejects a decimal that would be read back as another value.
//! - No tree is built. Time is linear but for sorting each object's members, and the stack is
//!   bounded by [`MAX_DEPTH`].
//!
//! The crate knows nothing of storage, and does not check the names, IDs or times that it hashes.
//!
//! # Example
//!
//! ```
//! use groundhog_canon::{CanonicalJson, Digest};
//!
//! let payload: CanonicalJson = r#"{ "total": 19.90, "id": "ord_\u0031" }"#.parse()?;
//! assert_eq!(payload.as_str(), r#"{"id":"ord_1","total":19.9}"#);
//! println!("content_hash = {}", Digest::of(payload.as_bytes()));
//!
//! let error = r#"{"id": 1, "id": 2}"#.parse::<CanonicalJson>().unwrap_err();
//! assert_eq!(error.to_string(), r#"duplicate member "id" in the object at line 1, column 1"#);
//! # Ok::<(), groundhog_canon::Error>(())
//! ```

mod hash;
mod json;
mod time;

pub use hash::{BatchDigester, Digest, Envelope, InvalidDigest, chain, genesis};
pub use json::{
    CanonicalJson, Error, ErrorKind, MAX_DEPTH, NO_BREAK_SPACES, NumberPolicy, Parser, Type,
    describe_token, write_string,
};
pub use time::{ParsedTime, TIME_EXAMPLES, TIME_MILLIS, UtcTime, time_text};
