//! Statements, and where they end.

use super::ast::{Program, Statement};
use super::cursor::Parser;
use super::pipeline::Definitions;
use super::token::Token;
use super::{MAX_STATEMENTS, MAX_TEXT_BYTES};
use crate::error::{Result, Span};
use crate::suggest::{quoted, size, suggest_choices};
use crate::{Error, TenantOp};

/// The statements of a text, with named queries expanded where they are used.
pub(crate) fn parse(text: &str) -> Result<Vec<(Statement, Span)>> {
    parse_statements(text, false)
}

/// Like [`parse`], for text in the log. Format version 1 allows inexact numbers there.
pub(crate) fn parse_logged(text: &str) -> Result<Vec<(Statement, Span)>> {
    parse_statements(text, true)
}

fn parse_statements(text: &str, rounds_numbers: bool) -> Result<Vec<(Statement, Span)>> {
    if text.len() > MAX_TEXT_BYTES {
        let limit = size(MAX_TEXT_BYTES);
        return Err(Error::limit(format!("the text is longer than {limit}; split it")));
    }
    let mut parser = Parser::new(text, rounds_numbers)?;
    let mut definitions = Definitions::default();
    parser.sequence("", |parser| {
        let start = parser.span;
        let statement = parser.statement(&definitions)?;
        if let Statement::Define(name, pipeline) = &statement
            && definitions.insert(name.text.clone(), pipeline.clone()).is_some()
        {
            let message = format!("the query {} is defined twice", quoted(&name.text));
            return Err(Error::syntax(name.span, message));
        }
        Ok((statement, start.to(parser.previous)))
    })
}

impl Parser<'_> {
    /// Items that end with `;` or their line, up to `close`, which is empty for the end of the text.
    fn sequence<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            while self.eat(";")? {}
            if self.at(close) {
                return Ok(items);
            }
            if self.token == Token::End {
                return Err(self.expected(&quoted(close)));
            }
            if items.len() == MAX_STATEMENTS {
                let message =
                    format!("there are more than {MAX_STATEMENTS} statements; split them up");
                return Err(Error::limit(message).at(self.span));
            }
            items.push(item(self)?);
            if !(self.at(close) || self.ends_source()) || self.at("|>") {
                return Err(self.expected("`|>` or the end of the statement"));
            }
        }
    }

    fn statement(&mut self, definitions: &Definitions) -> Result<Statement> {
        let keyword = self.slice();
        if ["atomic", "schema", "query", "use", "tenant"].contains(&keyword) {
            let mut ahead = self.clone();
            ahead.advance()?;
            // These words also make good names for collections.
            let is_keyword = match keyword {
                "atomic" => ahead.at("{"),
                _ => !ahead.ends_source() && ahead.span.start > self.span.end,
            };
            if is_keyword {
                *self = ahead;
                return self.after(keyword, definitions);
            }
        }
        let pipelines = vec![self.pipeline(definitions)?];
        Ok(Statement::Run(Program { atomic: false, pipelines }))
    }

    fn after(&mut self, keyword: &str, definitions: &Definitions) -> Result<Statement> {
        Ok(match keyword {
            "atomic" => {
                self.advance()?;
                let pipelines = self.sequence("}", |parser| {
                    let pipeline = parser.pipeline(definitions)?;
                    if pipeline.collection.as_deref() == Some("atomic") && parser.at("{") {
                        return Err(Error::syntax(pipeline.source_span, "`atomic` does not nest"));
                    }
                    Ok(pipeline)
                })?;
                self.advance()?;
                Statement::Run(Program { atomic: true, pipelines })
            }
            "schema" => Statement::Schema(self.schema()?),
            "query" => {
                let name = self.name("a name for the query")?;
                self.expect("=")?;
                Statement::Define(name, self.pipeline(definitions)?)
            }
            "use" => {
                self.expect("schema")?;
                Statement::UseSchema(self.string()?)
            }
            _ => Statement::Tenant(self.tenant_op()?),
        })
    }

    fn tenant_op(&mut self) -> Result<TenantOp> {
        const OPS: [&str; 6] = ["create", "fork", "snapshot", "suspend", "resume", "delete"];
        let op = self.name("an op, such as `create`")?;
        // A name left out must not be taken from the next statement: that could delete a tenant.
        let mut name = |what: &str| match self.on_new_line() {
            true => Err(Error::syntax(self.previous, format!("expected {what} after this"))),
            false => self.dashed_name(what).map(|name| String::from(name.text)),
        };
        Ok(match &*op.text {
            "create" => TenantOp::Create(name("a tenant")?),
            "suspend" => TenantOp::Suspend(name("a tenant")?),
            "resume" => TenantOp::Resume(name("a tenant")?),
            "delete" => TenantOp::Delete(name("a tenant")?),
            "fork" => TenantOp::Fork { tenant: name("a tenant")?, fork: name("the fork's name")? },
            "snapshot" => TenantOp::Snapshot {
                tenant: name("a tenant")?,
                snapshot: name("the snapshot's name")?,
            },
            other => {
                let hint = suggest_choices(other, &OPS, "the ops are");
                let message = format!("unknown tenant op {}; {hint}", quoted(other));
                return Err(Error::syntax(op.span, message));
            }
        })
    }
}
