//! The canonical form and the hashes, against known answers and against another implementation.

#![allow(clippy::unwrap_used)]

mod differential;
mod fast_paths;
mod forms;
mod hashes;
mod limits;
mod numbers;
mod oracle;
mod pull;
mod rejections;
mod times;
