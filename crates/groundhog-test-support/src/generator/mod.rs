//! Seeded rows, writes and queries, each query with SQL that means the same.
//!
//! The SQL
//! reads one table for each collection, with the columns `id` and `doc`.

mod pipeline;
mod term;

use fastrand::Rng;
use serde_json::{Value, json};

pub const COLLECTIONS: [&str; 2] = ["a", "b"];

/// Declares what `payload` makes. Queries give the same answers with it and without.
pub const SCHEMAS: &str = "
    schema a { n: Int? indexed, f: Float? indexed, s: Text? indexed, t: Bool?, r: Text? indexed, o: Json?, l: Json? }
    schema b { n: Int? indexed, f: Float?, s: Text? indexed, t: Bool?, r: Text?, o: Json?, l: Json? }";

const TEXTS: [&str; 12] =
    ["", "a", "ab", "abc", "b", "Ab", "a\"b", "a\\b", "a\nb", "n", "ü", "\u{1F9AB}"];

const IDS: usize = 60;

/// A query, and SQL with the same result or effect.
pub struct Case {
    pub query: String,
    pub sql: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Int,
    Float,
    Text,
    Bool,
}

#[derive(Clone)]
struct Term {
    query: String,
    sql: String,
    sort: Sort,
}

pub struct Generator {
    rng: Rng,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), names: 0 }
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("c{}", self.names)
    }

    pub fn collection(&mut self) -> &'static str {
        self.pick(&COLLECTIONS)
    }

    pub fn id(&mut self) -> String {
        format!("k{}", self.rng.usize(..IDS))
    }

    /// Floats are eighths, so that SQLite's sums are exact too.
    fn value(&mut self, sort: Sort) -> Value {
        match sort {
            Sort::Int => json!(self.rng.i32(-4..8)),
            Sort::Float => json!(f64::from(self.rng.i32(-40..40)) / 8.0),
            Sort::Text if self.rng.usize(..4) == 0 => json!(self.id()),
            Sort::Text => json!(self.pick(&TEXTS)),
            Sort::Bool => json!(self.rng.bool()),
        }
    }

    /// Each member is sometimes null and sometimes absent.
    pub fn payload(&mut self) -> Value {
        let list: Vec<_> = (0..self.rng.usize(..4)).map(|_| self.value(Sort::Int)).collect();
        let mut payload = json!({
            "n": self.value(Sort::Int), "f": self.value(Sort::Float), "s": self.value(Sort::Text),
            "t": self.value(Sort::Bool), "r": self.id(), "l": list,
            "o": { "s": self.value(Sort::Text), "z": { "n": self.value(Sort::Int) } },
        });
        payload.as_object_mut().unwrap().retain(|_, value| {
            if self.rng.usize(..12) == 0 {
                *value = Value::Null;
            }
            self.rng.usize(..12) != 0
        });
        payload
    }
}

fn sql_literal(value: &Value) -> String {
    match value {
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        // A bare integer would be a column's number in `order by`, and `is true` is an operator.
        Value::Bool(truth) => format!("(0 + {})", u8::from(*truth)),
        other => format!("(0 + {other})"),
    }
}
