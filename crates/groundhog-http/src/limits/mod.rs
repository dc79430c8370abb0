//! The limits on the connections, threads, memory and time that clients consume.
//!
//! `values` has the numbers, and [`Limiters::new`] derives the capacity of each [`Limiter`] from them.

mod admission;
mod limiter;
mod limiters;
mod values;

pub(crate) use admission::{Admission, Reservation};
pub(crate) use limiter::{Limiter, Permit, run_blocking, run_with_permit};
pub(crate) use limiters::{BodyClass, ConnectionLimiters, Limiters};
pub use values::Limits;
pub(crate) use values::{
    LARGE_RESPONSE_BYTES, MAX_APPEND_BYTES, MAX_CONTROL_BYTES, MAX_HEADER_BYTES, MAX_PAGE_BYTES,
    MAX_PREFETCH_ENTRIES, MEDIUM_BODY_BYTES, derive_light_limits,
};
