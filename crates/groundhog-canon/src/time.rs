//! Times: the one parser for what users write, and the text forms that Groundhog prints.

mod parse;
mod text;
mod utc;

pub use parse::{ParsedTime, TIME_EXAMPLES};
pub use text::{TIME_MILLIS, time_text};
pub use utc::UtcTime;
