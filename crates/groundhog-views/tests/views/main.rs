//! The views, tested through their public interface on real logs.

#![allow(clippy::unwrap_used)]

mod cancellation;
mod change_feeds;
mod dead_index_entries;
mod differential;
mod disk_space;
mod erasure;
mod erasure_state;
mod fixture;
mod history;
mod idempotency;
mod metered_disk;
mod races;
mod read_costs;
mod rows;
mod schemas;
mod scripts;
mod serializability;
mod size;
mod starvation;
mod state;
mod tenants;
mod typed_differential;
mod verify;
mod write_results;
