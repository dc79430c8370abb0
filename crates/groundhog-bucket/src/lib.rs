//! Keeps a Groundhog log in an S3 bucket, so that a machine is disposable and reads scale out.
//!
//! ```no_run
//! use std::sync::Arc;
//! use groundhog_bucket::{Address, Bucket, S3, Settings};
//! use groundhog_store::{Options, Store};
//!
//! let objects = S3::new(Address::from_env("my-bucket", "orders"));
//! let bucket = Bucket::new(objects, Settings { take_over: true, ..Settings::default() });
//! let options = Options { storage: Some(Arc::new(bucket)), ..Options::default() };
//! // The directory holds only a lock and a cache.
//! let store = Store::open_or_create("cache/orders", options)?;
//! # Ok::<(), groundhog_store::Error>(())
//! ```
//!
//! # Guarantees
//!
//! - A commit returns only once it is in the bucket.
//! - However writers are paused, killed or delayed, there is one history, with every commit that
//!   returned to any of them. A reader is shown only a prefix of it.
//! - The local cache is bounded and checksummed, and is emptied by every erasure.
//!
//! It needs only the operations of [`Objects`], and has no leader election. It treats groups,
//! manifests and files as opaque bytes. `docs/object-store.md` describes the protocol.

mod bucket;
mod files;
mod objects;
mod protocol;
mod s3;
mod session;

pub use bucket::{Bucket, Settings};
pub use bytes::Bytes;
pub use objects::{FencingCheck, Objects};
pub use s3::{Address, S3};
