//! Tests of the real binary, through its arguments, its output, its sockets and its files.
#![expect(clippy::unwrap_used, reason = "a harness that cannot go on fails its test")]

mod compatibility;
mod concurrency;
mod config;
mod copies;
mod corruption;
mod crash;
mod erase;
mod harness;
mod init;
mod loading;
#[cfg(target_os = "linux")]
mod memory;
mod poison;
mod query;
mod query_cases;
mod read;
mod responses;
mod run;
mod seal_and_head;
mod serve;
mod socket;
mod streams_and_retire;
mod studio;
mod tokens;
mod usage;
mod verify;
mod views;
mod views_crash;
