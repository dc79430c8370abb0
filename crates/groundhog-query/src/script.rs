//! Scripts: many statements, run in order by the caller.

use std::sync::Arc;

use crate::syntax::ast;
use crate::{Error, Query, Schema, syntax};

/// A statement of a script, and the line on which it starts.
#[derive(Debug, Clone)]
pub struct Statement {
    /// The line, from 1.
    pub line: usize,
    /// What to do.
    pub command: Command,
}

/// What a statement asks for. Named queries are already written out where they are used.
#[derive(Debug, Clone)]
pub enum Command {
    /// Run a pipeline or an `atomic` block.
    Query(Query),
    /// Check later statements against this schema.
    Schema(Schema),
    /// Check later statements against the schemas in this file.
    UseSchema(String),
    /// Change the catalog of tenants.
    Tenant(TenantOp),
}

/// A `tenant …` statement. Names are as written, and not yet checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TenantOp {
    /// `tenant create NAME`
    Create(String),
    /// `tenant fork TENANT FORK`
    Fork {
        /// The parent.
        tenant: String,
        /// The new tenant.
        fork: String,
    },
    /// `tenant snapshot TENANT SNAPSHOT`
    Snapshot {
        /// The tenant.
        tenant: String,
        /// The name for its present state.
        snapshot: String,
    },
    /// `tenant suspend NAME`
    Suspend(String),
    /// `tenant resume NAME`
    Resume(String),
    /// `tenant delete NAME`
    Delete(String),
}

/// Parses a whole script, so that a syntax error on its last line stops it before the first has run.
pub fn parse_script(text: &str) -> Result<Vec<Statement>, Error> {
    let parsed = syntax::parse(text).map_err(|error| error.located(text))?;
    let shared: Arc<str> = text.into();
    let (mut line, mut counted) = (1, 0);
    let statements = parsed.into_iter().filter_map(|(statement, span)| {
        line += text[counted..span.start].matches('\n').count();
        counted = span.start;
        let command = match statement {
            ast::Statement::Run(program) => Command::Query(Query { text: shared.clone(), program }),
            ast::Statement::Schema(schema) => Command::Schema(schema),
            ast::Statement::UseSchema(path) => Command::UseSchema(path.into()),
            ast::Statement::Tenant(op) => Command::Tenant(op),
            ast::Statement::Define(..) => return None,
        };
        Some(Statement { line, command })
    });
    Ok(statements.collect())
}
