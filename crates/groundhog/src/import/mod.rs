//! Reading events as replay shows them, and remembering where each stood.

mod event;
mod lines;
mod value;

pub(crate) use self::lines::Lines;
pub(crate) use self::value::{ImportError, for_each_event};
