//! Helpers that the tests of several crates share. They panic on any error.
//!
//! The generators and the oracle use nothing of the query crate, whose results they check.

#![allow(missing_docs, clippy::unwrap_used)]

pub mod blocking_disk;
pub mod generator;
pub mod minio;
pub mod oracle;
pub mod typed_cases;
