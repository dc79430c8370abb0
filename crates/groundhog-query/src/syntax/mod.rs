//! From text to a tree of bounded size and depth.

pub(crate) mod ast;
mod cursor;
mod expression;
mod pipeline;
mod schema;
mod statement;
mod token;

pub(crate) use statement::{parse, parse_logged};

/// The longest text of a query or script, in bytes.
pub const MAX_TEXT_BYTES: usize = 32 << 20;

/// Bounds the size of the tree, which the length of the text alone would let reach gigabytes.
const MAX_TOKENS: usize = 3_000_000;

/// Everything that walks an expression recurses. This still allows the deepest payload.
const MAX_NESTING: usize = 160;

const MAX_STAGES: usize = 100;

/// In a script, and in a block. Each costs far more memory than its two tokens.
const MAX_STATEMENTS: usize = 100_000;
