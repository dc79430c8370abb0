//! The rules of a log, through its public interface.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod collection_locks;
mod copies;
mod decisions;
mod durability;
mod erasure;
mod erasure_recovery;
mod fixture;
mod lifecycle;
mod model;
mod receipts;
mod simple;
mod verify;
mod writer_lock;
