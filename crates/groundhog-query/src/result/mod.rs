//! What a query gives back.

mod columns;
mod json;

use columns::Columns;
pub(crate) use columns::columns;
use groundhog_canon::{CanonicalJson, write_string};

use crate::value::object::Writer;
use crate::value::text;
use crate::{ReadSet, Type};

/// An answer, and the writes that would make it true.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    /// The result to return, once the writes are committed.
    pub answer: Answer,
    /// In the order made; one row may be written more than once. Commit all of them or none.
    pub writes: Vec<Write>,
    /// The reads that the writes depend on. It is empty unless the query can write.
    pub reads: ReadSet,
}

/// A row's next state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Write {
    /// The row's collection.
    pub collection: String,
    /// The row's id.
    pub id: String,
    /// Its whole payload, or `None` to delete it.
    pub payload: Option<CanonicalJson>,
    /// Its `_occurred_at`, which an `update` keeps.
    pub occurred_at: Option<String>,
}

/// The result of a pipeline or an `atomic` block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    /// What was done.
    pub kind: AnswerKind,
    /// How many rows were selected or written; for a block, by all its statements.
    pub affected: usize,
    /// The members that the rows have.
    pub columns: Vec<Column>,
    /// Each row as a JSON object; for a write, its `id`. A block's rows are in its statements.
    pub rows: Vec<String>,
    /// How rows were found. A block has no plan.
    pub plan: Option<PlanSummary>,
    /// The answers within a block.
    pub statements: Vec<Answer>,
    /// Likely mistakes, each with its line and column. A block has those of its statements.
    pub warnings: Vec<String>,
}

/// What a statement did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnswerKind {
    /// It only read.
    Selected,
    /// It ended with `insert`.
    Inserted,
    /// It ended with `update`.
    Updated,
    /// It ended with `delete`.
    Deleted,
    /// It was an `atomic` block.
    Atomic,
}

/// A member of the rows of an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its declared type, or else the narrowest that holds its values.
    pub ty: Type,
}

/// How a pipeline found its rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlanSummary {
    /// The collection, or `log()`.
    pub collection: String,
    /// The field whose index was used, or `None` for a scan.
    pub field: Option<String>,
}

impl Answer {
    /// The answer of a statement that is not run again: a write's `ids`, or only the number of rows
    /// that a read selected. It has no plan.
    pub fn from_ids<'a>(
        kind: AnswerKind,
        affected: usize,
        ids: impl Iterator<Item = &'a str>,
    ) -> Self {
        match kind {
            AnswerKind::Selected => {
                Self { affected, ..Self::new(kind, Vec::new(), Vec::new(), None) }
            }
            _ => Self::written(kind, ids.take(affected), None),
        }
    }

    pub(crate) fn new(
        kind: AnswerKind,
        columns: Vec<Column>,
        rows: Vec<String>,
        plan: impl Into<Option<PlanSummary>>,
    ) -> Self {
        let (affected, plan) = (rows.len(), plan.into());
        Self { kind, affected, columns, rows, plan, statements: Vec::new(), warnings: Vec::new() }
    }

    pub(crate) fn written<'a>(
        kind: AnswerKind,
        ids: impl Iterator<Item = &'a str>,
        plan: impl Into<Option<PlanSummary>>,
    ) -> Self {
        let row = |id: &str| {
            let mut out = Vec::new();
            let mut row = Writer::new(&mut out);
            write_string(row.name(b"id"), id);
            row.finish();
            text(&out).into_owned()
        };
        let columns = vec![Column { name: "id".into(), ty: Type::Text }];
        Self::new(kind, columns, ids.map(row).collect(), plan)
    }

    /// The answer of an `atomic` block with these `statements`.
    pub fn atomic(statements: Vec<Self>) -> Self {
        let mut columns = Columns::default();
        for column in statements.iter().flat_map(|statement| &statement.columns) {
            columns.note(column.name.as_str().into(), Some(column.ty));
        }
        Self {
            kind: AnswerKind::Atomic,
            affected: statements.iter().map(|statement| statement.affected).sum(),
            columns: columns.finish(),
            rows: Vec::new(),
            plan: None,
            warnings: statements.iter().flat_map(|statement| statement.warnings.clone()).collect(),
            statements,
        }
    }
}
