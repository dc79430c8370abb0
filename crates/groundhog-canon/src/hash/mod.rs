//! The log's hashes. Each is the SHA-256 of bytes that a reader can rebuild from replayed events.

mod batch;
mod chain;
mod digest;
mod envelope;

pub use batch::BatchDigester;
pub use chain::{chain, genesis};
pub use digest::{Digest, InvalidDigest};
pub use envelope::Envelope;
