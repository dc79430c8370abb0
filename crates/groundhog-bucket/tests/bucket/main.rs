//! The real store and protocol, over objects in memory.
//!
//! `GROUNDHOG_SEEDS` sets how many histories the simulation runs, and `GROUNDHOG_SEED` the first.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cache;
mod copies;
mod corruption;
mod machine;
mod memory;
mod replicas;
mod simulation;
mod writers;
