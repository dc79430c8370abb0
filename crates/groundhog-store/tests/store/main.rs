//! The store, through its public interface and mostly on a simulated disk.
//!
//! `GROUNDHOG_SEEDS` sets how many seeds each seeded test runs, and `GROUNDHOG_SEED` the first.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod copies;
mod corruption;
mod costs;
mod disk;
mod erasure;
mod foreign;
mod lock_scope;
mod model;
mod panics;
mod read_ops;
mod reads;
mod rejections;
mod scan_budget;
mod seeds;
mod sim_env;
mod simulation;
mod threads;
mod workload;
