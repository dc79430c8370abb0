//! The benchmark, its chart, the soak test and the sample logs, which `cargo xtask` runs.
//!
//! This crate links none of Groundhog's. It drives the binary, as a user would, and verifies every
//! response outside the timed section. It is not published.

mod audit;
pub mod bench;
pub mod chart;
mod client;
pub mod embedded;
pub mod fixtures;
pub mod minio;
mod sample;
mod server;
pub mod soak;
pub mod workspace;
