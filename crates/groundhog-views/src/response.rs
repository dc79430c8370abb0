//! A query's result together with what the log did with its write.

use groundhog_domain::store::Position;
use groundhog_domain::{StatementKind, StatementSummary, WriteReceipt, WriteSummary};

use crate::query::{Answer, AnswerKind, Query};

/// The result of a query.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Response {
    /// Its rows and counts.
    pub answer: Answer,
    /// Whether the query has an `insert`, `update` or `delete`.
    pub can_write: bool,
    /// The position of its last row event. It is `None` if it wrote no row, as in a dry run.
    pub lsn: Option<Position>,
    /// Whether an earlier request with the same batch ID made the write.
    pub is_duplicate: bool,
}

impl Response {
    /// The response to a query whose write ends at `lsn`.
    pub fn from_write(answer: Answer, lsn: Position) -> Self {
        Self { answer, can_write: true, lsn: Some(lsn), is_duplicate: false }
    }

    pub(crate) fn without_write(answer: Answer, query: &Query) -> Self {
        Self { answer, can_write: query.writes(), lsn: None, is_duplicate: false }
    }

    pub(crate) fn from_receipt(WriteReceipt { summary, last_position, ids }: WriteReceipt) -> Self {
        let mut ids = ids.iter().map(String::as_str);
        let rebuild = |&StatementSummary { kind, affected }| {
            Answer::from_ids(to_answer_kind(kind), affected, &mut ids)
        };
        let mut statements: Vec<_> = summary.statements.iter().map(rebuild).collect();
        let lone_statement = statements.pop_if(|_| !summary.is_atomic);
        let answer = lone_statement.unwrap_or_else(|| Answer::atomic(statements));
        Self { is_duplicate: true, ..Self::from_write(answer, last_position) }
    }

    /// Appends the JSON object with which the HTTP API responds.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        let lsn = self.lsn.map(|lsn| lsn.to_string());
        let lsn = self.can_write.then(|| ("lsn", lsn.as_deref().unwrap_or("null")));
        let duplicate = self.is_duplicate.then_some(("duplicate", "true"));
        self.answer.write_json_with(out, lsn.into_iter().chain(duplicate));
    }
}

/// What a receipt keeps of `answer`.
pub(crate) fn summarize_answer(answer: &Answer) -> WriteSummary {
    let summarize = |statement: &Answer| {
        let kind = match statement.kind {
            AnswerKind::Selected => StatementKind::Selected,
            AnswerKind::Inserted => StatementKind::Inserted,
            AnswerKind::Updated => StatementKind::Updated,
            AnswerKind::Deleted => StatementKind::Deleted,
            AnswerKind::Atomic => return None,
        };
        Some(StatementSummary { kind, affected: statement.affected })
    };
    let statements = [answer].into_iter().chain(&answer.statements).filter_map(summarize);
    WriteSummary { is_atomic: answer.kind == AnswerKind::Atomic, statements: statements.collect() }
}

fn to_answer_kind(kind: StatementKind) -> AnswerKind {
    match kind {
        StatementKind::Selected => AnswerKind::Selected,
        StatementKind::Inserted => AnswerKind::Inserted,
        StatementKind::Updated => AnswerKind::Updated,
        StatementKind::Deleted => AnswerKind::Deleted,
    }
}
