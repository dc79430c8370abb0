//! What the parser makes.

use std::sync::Arc;

use crate::error::Span;
use crate::{Schema, TenantOp};

#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub(crate) text: Box<str>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Run(Program),
    Define(Name, Pipeline),
    Schema(Schema),
    UseSchema(Box<str>),
    Tenant(TenantOp),
}

/// A lone pipeline, or those of an `atomic` block.
#[derive(Debug, Clone)]
pub(crate) struct Program {
    pub(crate) atomic: bool,
    pub(crate) pipelines: Vec<Pipeline>,
}

#[derive(Debug, Clone)]
pub(crate) struct Pipeline {
    /// `None` for `log()`.
    pub(crate) collection: Option<Box<str>>,
    pub(crate) source_span: Span,
    /// Shared with the pipelines that start with this one's name.
    pub(crate) stages: Vec<Arc<Stage>>,
}

impl Pipeline {
    pub(crate) fn inserts_into(&self, collection: &str) -> bool {
        self.collection.as_deref() == Some(collection)
            && self.stages.last().is_some_and(|last| matches!(last.action, Action::Insert(_)))
    }
}

#[derive(Debug)]
pub(crate) struct Stage {
    pub(crate) action: Action,
    pub(crate) keyword: &'static str,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum Action {
    Filter(Expr),
    Select(Vec<(Name, Expr)>),
    /// Each key, and whether it descends.
    Sort(Vec<(Expr, bool)>),
    Skip(Expr),
    Take(Expr),
    /// The row count, and the error code after `else`.
    Expect(Expr, Option<Box<str>>),
    Count,
    Group {
        keys: Vec<(Name, Expr)>,
        aggregates: Vec<(Name, Expr)>,
    },
    Distinct,
    Unnest(Expr, Name),
    Join {
        left: bool,
        collection: Name,
        alias: Name,
        sides: [Expr; 2],
    },
    Insert(Expr),
    Update(Vec<(Name, Expr)>),
    Delete,
}

impl Action {
    pub(crate) fn writes(&self) -> bool {
        matches!(self, Self::Insert(_) | Self::Update(_) | Self::Delete)
    }
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
    /// The longest way down from here. A chain such as `1 + 1 + …` is deep though it is not nested.
    pub(crate) height: usize,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Null,
    Bool(bool),
    Number(f64),
    Text(Box<str>),
    Param(Box<str>),
    Field(Box<str>),
    Member(Box<Expr>, Box<str>),
    Index(Box<[Expr; 2]>),
    Array(Vec<Expr>),
    Object(Vec<(Name, Expr)>),
    Call(Box<Name>, Vec<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
}

impl ExprKind {
    pub(crate) fn children(&self) -> impl Iterator<Item = &Expr> {
        let (plain, named): (&[Expr], &[(Name, Expr)]) = match self {
            Self::Member(one, _) | Self::Not(one) | Self::Negate(one) => {
                (std::slice::from_ref(one), &[])
            }
            Self::Index(two) | Self::Binary(_, two) => (&two[..], &[]),
            Self::Array(all) | Self::Call(_, all) | Self::And(all) | Self::Or(all) => (all, &[]),
            Self::Object(members) => (&[], members),
            _ => (&[], &[]),
        };
        plain.iter().chain(named.iter().map(|(_, value)| value))
    }
}

impl Expr {
    /// Whether it is a JSON literal, or text that is only changed in case or measured.
    pub(crate) fn is_literal(&self) -> bool {
        match &self.kind {
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Text(_) => true,
            ExprKind::Array(_) | ExprKind::Object(_) => self.kind.children().all(Self::is_literal),
            ExprKind::Call(name, args) if matches!(&*name.text, "lower" | "len") => {
                matches!(args[..], [Self { kind: ExprKind::Text(_), .. }])
            }
            _ => false,
        }
    }

    /// Whether it names a field that passes `test`.
    pub(crate) fn names(&self, test: &impl Fn(&str) -> bool) -> bool {
        match &self.kind {
            ExprKind::Field(name) => test(name),
            kind => kind.children().any(|child| child.names(test)),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Compare(Comparison),
    Arithmetic(Arithmetic),
    In,
    Contains,
    StartsWith,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
