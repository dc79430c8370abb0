//! Reading strict JSON and writing its canonical form.
//!
//! Inside this module a position in the text is a byte offset named `at`. Functions take one and
//! return the next, which keeps it in a register.

mod canonical;
mod canonicalizer;
mod copy;
mod error;
mod member;
mod number;
mod order;
mod parser;
mod policy;
mod scan;
mod shortest;
mod sorter;
mod string;
mod structural_index;

pub use canonical::CanonicalJson;
pub use canonicalizer::MAX_DEPTH;
pub use error::{Error, ErrorKind, NO_BREAK_SPACES, describe_token};
pub use parser::{Parser, Type};
pub use policy::NumberPolicy;
pub use string::write_string;
