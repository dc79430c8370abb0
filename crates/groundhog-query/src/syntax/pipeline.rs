//! Pipelines and their stages.

use std::sync::Arc;

use super::MAX_STAGES;
use super::ast::{Action, Comparison, Expr, ExprKind, Operator, Pipeline, Stage};
use super::cursor::{Parser, reject_duplicate_names};
use super::token::Token;
use crate::Error;
use crate::error::Result;
use crate::suggest::{quoted, suggest_choices};

const STAGES: [&str; 15] = [
    "filter", "select", "sort", "skip", "take", "count", "expect", "group", "distinct", "unnest",
    "join", "left", "insert", "update", "delete",
];

const MAX_ERROR_CODE_BYTES: usize = 128;

/// The named queries of a script, so far.
pub(super) type Definitions = foldhash::HashMap<Box<str>, Pipeline>;

impl Parser<'_> {
    pub(super) fn pipeline(&mut self, definitions: &Definitions) -> Result<Pipeline> {
        let name = self.dashed_name("a collection or `log()`")?;
        let mut pipeline = if &*name.text == "log" && self.eat("(")? {
            let source_span = name.span.to(self.expect(")")?);
            Pipeline { collection: None, source_span, stages: Vec::new() }
        } else if let Some(defined) = definitions.get(&name.text) {
            defined.clone()
        } else if name.text.eq_ignore_ascii_case("select") && !self.ends_source() {
            let message = "a query starts with its collection, as in `users |> select { name }`";
            return Err(Error::syntax(name.span, message));
        } else {
            Pipeline { collection: Some(name.text), source_span: name.span, stages: Vec::new() }
        };
        while self.eat("|>")? {
            let stage = self.stage()?;
            check_order(&pipeline, &stage)?;
            pipeline.stages.push(Arc::new(stage));
        }
        Ok(pipeline)
    }

    /// Whether the token in view can follow a collection's name.
    pub(super) fn ends_source(&self) -> bool {
        self.token == Token::End || self.on_new_line() || ["|>", ";"].contains(&self.slice())
    }

    fn stage(&mut self) -> Result<Stage> {
        let Some(keyword) = STAGES.into_iter().find(|keyword| self.at(keyword)) else {
            return Err(self.unknown_stage());
        };
        let start = self.advance()?;
        let action = match keyword {
            "filter" => Action::Filter(self.expression()?),
            "select" => Action::Select(self.members()?),
            "sort" => self.sort()?,
            "skip" => Action::Skip(self.expression()?),
            "take" => Action::Take(self.expression()?),
            "expect" => Action::Expect(self.expression()?, self.parse_error_code()?),
            "count" => Action::Count,
            "group" => self.group()?,
            "distinct" => Action::Distinct,
            "unnest" => {
                let array = self.expression()?;
                self.expect("as")?;
                Action::Unnest(array, self.name("a name for the element")?)
            }
            "join" => self.join(false)?,
            "left" => self.expect("join").and_then(|_| self.join(true))?,
            "insert" => Action::Insert(self.expression()?),
            "update" => Action::Update(self.members()?),
            _ => Action::Delete,
        };
        let keyword = if keyword == "left" { "join" } else { keyword };
        Ok(Stage { action, keyword, span: start.to(self.previous) })
    }

    /// The optional `else "CODE"` of an `expect`.
    fn parse_error_code(&mut self) -> Result<Option<Box<str>>> {
        let mut ahead = self.clone();
        // On a new line, `else` without a code is the collection of the next statement.
        if !ahead.eat("else")? || self.on_new_line() && ahead.token != Token::String {
            return Ok(None);
        }
        *self = ahead;
        let code = self.string()?;
        if !(1..=MAX_ERROR_CODE_BYTES).contains(&code.len()) || code.contains(char::is_control) {
            let message = format!(
                "an error code has 1 to {MAX_ERROR_CODE_BYTES} bytes and no control characters"
            );
            return Err(Error::syntax(self.previous, message));
        }
        Ok(Some(code))
    }

    fn unknown_stage(&self) -> Error {
        if self.token != Token::Word {
            return self.expected("a stage, such as `filter`");
        }
        let word = match self.slice().to_ascii_lowercase().as_str() {
            "where" | "having" => "filter",
            "limit" | "head" | "top" => "take",
            "offset" => "skip",
            "order" | "order_by" | "sort_by" => "sort",
            "group_by" => "group",
            "map" | "project" => "select",
            "set" => "update",
            _ => self.slice(),
        };
        let hint = suggest_choices(word, &STAGES, "the stages are");
        Error::syntax(self.span, format!("unknown stage {}; {hint}", quoted(self.slice())))
    }

    /// `sort by x` would otherwise be read as a sort on the field `by`.
    fn reject_by(&self, stage: &str) -> Result<()> {
        if !self.at("by") {
            return Ok(());
        }
        let mut ahead = self.clone();
        ahead.advance()?;
        if ahead.token == Token::Word
            && !ahead.on_new_line()
            && !ahead.at("asc")
            && !ahead.at("desc")
        {
            return Err(Error::syntax(self.span, format!("`{stage}` takes no `by`; leave it out")));
        }
        Ok(())
    }

    fn sort(&mut self) -> Result<Action> {
        self.reject_by("sort")?;
        let mut keys = Vec::new();
        loop {
            let key = self.expression()?;
            let descending =
                !self.may_start_statement() && !self.eat("asc")? && self.eat("desc")?;
            keys.push((key, descending));
            if !self.eat(",")? {
                return Ok(Action::Sort(keys));
            }
        }
    }

    fn group(&mut self) -> Result<Action> {
        self.reject_by("group")?;
        let mut keys = Vec::new();
        if self.at("[") {
            keys = self.list(["[", "]"], Self::named)?;
        } else if !self.at("{") {
            keys.push(self.named()?);
            while self.eat(",")? {
                keys.push(self.named()?);
            }
        }
        if !self.at("{") {
            return Err(self.expected("aggregates, such as `{ n: count() }`"));
        }
        let aggregates = self.members()?;
        reject_duplicate_names(keys.iter().chain(&aggregates).map(|(name, _)| name))?;
        Ok(Action::Group { keys, aggregates })
    }

    fn join(&mut self, left: bool) -> Result<Action> {
        let collection = self.dashed_name("a collection")?;
        self.expect("as")?;
        let alias = self.name("a name for the joined row")?;
        self.expect("on")?;
        match self.expression()? {
            Expr {
                kind: ExprKind::Binary(Operator::Compare(Comparison::Equal), sides), ..
            } => Ok(Action::Join { left, collection, alias, sides: *sides }),
            other => Err(Error::syntax(
                other.span,
                "a join is on one `==`; put other conditions in a `filter` after it",
            )),
        }
    }
}

fn check_order(pipeline: &Pipeline, next: &Stage) -> Result<()> {
    let reject = |message: String| Err(Error::syntax(next.span, message));
    let keyword = next.keyword;
    if pipeline.stages.len() == MAX_STAGES {
        return Err(
            Error::limit(format!("a pipeline has at most {MAX_STAGES} stages")).at(next.span)
        );
    }
    if let Some(write) = pipeline.stages.last().filter(|last| last.action.writes()) {
        return reject(format!("`{}` ends a pipeline; move `{keyword}` before it", write.keyword));
    }
    if !next.action.writes() {
        return Ok(());
    }
    if pipeline.collection.is_none() {
        return reject(format!("`log()` is read-only; `{keyword}` needs a collection"));
    }
    if keyword == "insert" && !pipeline.stages.is_empty() {
        return reject("`insert` comes straight after the collection".into());
    }
    let keeps_rows = ["filter", "sort", "skip", "take", "expect"];
    match pipeline.stages.iter().find(|stage| !keeps_rows.contains(&stage.keyword)) {
        Some(stage) => reject(format!(
            "`{keyword}` cannot follow `{}`, only `filter`, `sort`, `skip`, `take` and `expect`",
            stage.keyword
        )),
        None => Ok(()),
    }
}
