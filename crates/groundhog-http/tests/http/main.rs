//! The routes, tested over real listeners in this process.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod access;
mod admission;
mod append;
mod bad_input;
mod connections;
mod erasure;
mod failures;
mod follow;
mod harness;
mod isolation;
mod large;
mod lifecycle;
mod loopback;
mod monitoring;
mod numbers;
mod paging;
mod previews;
mod races;
mod replay;
mod scan_budget;
mod simple;
mod streams;
mod studio;
mod time;
mod views;
