//! Expressions, by precedence climbing.

use groundhog_canon::CanonicalJson;

use super::MAX_NESTING;
use super::ast::{Arithmetic, Comparison, Expr, ExprKind, Name, Operator};
use super::cursor::{Parser, reject_duplicate_names};
use super::token::Token;
use crate::error::{Result, Span};
use crate::value::Value;
use crate::{Error, suggest};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
}

fn build_depth_error(span: Span) -> Error {
    let message = format!("the expression is more than {MAX_NESTING} levels deep; flatten it");
    Error::limit(message).at(span)
}

fn node(kind: ExprKind, span: Span) -> Result<Expr> {
    let height = 1 + kind.children().map(|child| child.height).max().unwrap_or(0);
    if height > MAX_NESTING {
        Err(build_depth_error(span))
    } else {
        Ok(Expr { kind, span, height })
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.tighter_than(Level::Any)
    }

    fn tighter_than(&mut self, floor: Level) -> Result<Expr> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(build_depth_error(self.span));
        }
        let operand = self.operand()?;
        let whole = self.operators(operand, floor);
        self.nesting -= 1;
        whole
    }

    fn operators(&mut self, mut left: Expr, floor: Level) -> Result<Expr> {
        let mut compared = false;
        while let Some((level, operator)) = self.operator()?.filter(|(level, _)| *level > floor) {
            let start = left.span;
            if level == Level::Comparison && std::mem::replace(&mut compared, true) {
                let message = "comparisons do not chain; join them with `and`";
                return Err(Error::syntax(self.span, message));
            }
            let kind = if let Some(operator) = operator {
                self.advance()?;
                ExprKind::Binary(operator, Box::new([left, self.tighter_than(level)?]))
            } else {
                // One flat list, so that a long run of conditions is not a deep tree.
                let (word, mut all) = (self.slice(), vec![left]);
                while self.eat(word)? {
                    all.push(self.tighter_than(level)?);
                }
                if level == Level::And { ExprKind::And(all) } else { ExprKind::Or(all) }
            };
            left = node(kind, start.to(self.previous))?;
        }
        Ok(left)
    }

    /// The operator in view; `and` and `or` have only a level.
    fn operator(&self) -> Result<Option<(Level, Option<Operator>)>> {
        let compare = |how| (Level::Comparison, Some(Operator::Compare(how)));
        let compute = |level, how| (level, Some(Operator::Arithmetic(how)));
        Ok(Some(match self.slice() {
            "or" => (Level::Or, None),
            "and" => (Level::And, None),
            "==" => compare(Comparison::Equal),
            "!=" => compare(Comparison::NotEqual),
            "<" => compare(Comparison::Less),
            "<=" => compare(Comparison::LessOrEqual),
            ">" => compare(Comparison::Greater),
            ">=" => compare(Comparison::GreaterOrEqual),
            "+" => compute(Level::Sum, Arithmetic::Add),
            "-" => compute(Level::Sum, Arithmetic::Subtract),
            "*" => compute(Level::Product, Arithmetic::Multiply),
            "/" => compute(Level::Product, Arithmetic::Divide),
            "%" => compute(Level::Product, Arithmetic::Remainder),
            "=" => return Err(Error::syntax(self.span, "unexpected `=`; compare with `==`")),
            _ if self.token != Token::Word || self.may_start_statement() => return Ok(None),
            "in" => (Level::Comparison, Some(Operator::In)),
            "contains" => (Level::Comparison, Some(Operator::Contains)),
            "starts_with" => (Level::Comparison, Some(Operator::StartsWith)),
            word => return self.reject_sql(word).map(|()| None),
        }))
    }

    fn reject_sql(&self, word: &str) -> Result<()> {
        let hint = match word.to_ascii_lowercase().as_str() {
            "and" | "or" | "in" | "contains" => "operators are in lower case",
            "like" | "ilike" => "use `contains` or `starts_with`",
            "is" => "write `== null` or `!= null`",
            "not" => "`not` comes first, as in `not x in [1, 2]`",
            "between" => "write `x >= 1 and x <= 2`",
            _ => return Ok(()),
        };
        Err(Error::syntax(self.span, format!("unexpected `{word}`; {hint}")))
    }

    fn operand(&mut self) -> Result<Expr> {
        let start = self.span;
        let kind = if self.eat("not")? {
            ExprKind::Not(Box::new(self.tighter_than(Level::Not)?))
        } else if self.eat("-")? {
            match self.tighter_than(Level::Product)? {
                Expr { kind: ExprKind::Number(number), .. } => ExprKind::Number(-number),
                other => ExprKind::Negate(Box::new(other)),
            }
        } else {
            let primary = self.primary()?;
            return self.steps(primary);
        };
        node(kind, start.to(self.previous))
    }

    /// The `.name`s and `[N]`s after a value.
    fn steps(&mut self, mut value: Expr) -> Result<Expr> {
        loop {
            let start = value.span;
            let kind = if self.eat(".")? {
                ExprKind::Member(Box::new(value), self.name("a field name")?.text)
            } else if self.at("[") {
                ExprKind::Index(Box::new([value, self.enclosed(["[", "]"], Self::expression)?]))
            } else {
                return Ok(value);
            };
            value = node(kind, start.to(self.previous))?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.span;
        let kind = match self.slice() {
            "(" => {
                let inner = self.enclosed(["(", ")"], Self::expression)?;
                return Ok(Expr { span: start.to(self.previous), ..inner });
            }
            "[" => ExprKind::Array(self.list(["[", "]"], Self::expression)?),
            "{" => ExprKind::Object(self.members()?),
            _ => self.word_or_literal()?,
        };
        node(kind, start.to(self.previous))
    }

    fn word_or_literal(&mut self) -> Result<ExprKind> {
        let kind = match (self.token, self.slice()) {
            (_, "null") => ExprKind::Null,
            (_, "true") => ExprKind::Bool(true),
            (_, "false") => ExprKind::Bool(false),
            (_, "$") => return Err(Error::syntax(self.span, "expected a name after `$`")),
            (Token::Param, param) => ExprKind::Param(param[1..].into()),
            (Token::Number, _) => ExprKind::Number(self.number()?),
            (Token::String, _) => return self.string().map(ExprKind::Text),
            _ => {
                let name = self.name("an expression")?;
                return Ok(match self.at("(") {
                    true => {
                        ExprKind::Call(Box::new(name), self.list(["(", ")"], Self::expression)?)
                    }
                    false => ExprKind::Field(name.text),
                });
            }
        };
        self.advance()?;
        Ok(kind)
    }

    /// A literal must read back as the value that was written.
    fn number(&self) -> Result<f64> {
        let digits = self.slice();
        let problem = match (digits.parse::<f64>(), digits.as_bytes()) {
            (_, [b'0', b'0'..=b'9', ..]) => "starts with a zero".into(),
            (Ok(number), _) if number.is_finite() => {
                if self.rounds_numbers || CanonicalJson::parse_exact(digits.as_bytes()).is_ok() {
                    return Ok(number);
                }
                format!("would be read back as {}", Value::Number(number).to_brief_json())
            }
            _ => "is too large".into(),
        };
        let message = format!("{} {problem}; write it as text", suggest::quoted(digits));
        Err(Error::syntax(self.span, message))
    }

    pub(super) fn string(&mut self) -> Result<Box<str>> {
        if self.token != Token::String {
            return Err(self.expected("text in double quotes"));
        }
        let parser = groundhog_canon::Parser::new(self.slice().as_bytes());
        let Ok(text) = parser.and_then(|mut parser| parser.string()) else {
            let message =
                r"this text is not a JSON string; write `\\` for a backslash and `\t` for a tab";
            return Err(Error::syntax(self.span, message));
        };
        self.advance()?;
        Ok(text.into())
    }

    /// `{ name: EXPR, path }`
    pub(super) fn members(&mut self) -> Result<Vec<(Name, Expr)>> {
        let members = self.list(["{", "}"], Self::named)?;
        reject_duplicate_names(members.iter().map(|(name, _)| name))?;
        Ok(members)
    }

    /// `name: EXPR`, or a path, which its last part names.
    pub(super) fn named(&mut self) -> Result<(Name, Expr)> {
        if let Some(name) = self.label()? {
            return Ok((name, self.expression()?));
        }
        let value = self.expression()?;
        let (ExprKind::Field(last) | ExprKind::Member(_, last)) = &value.kind else {
            let shown = suggest::truncate_text(value.span.of(self.text));
            let message = match value.kind {
                ExprKind::Text(_) => format!("{shown} is text; name a field in backticks"),
                _ => format!("this needs a name, as in `name: {shown}`"),
            };
            return Err(Error::syntax(value.span, message));
        };
        if self.at(":") {
            let message = "a name cannot be a path; give the outer field a whole object";
            return Err(Error::syntax(value.span, message));
        }
        Ok((Name { text: last.clone(), span: value.span }, value))
    }

    fn label(&mut self) -> Result<Option<Name>> {
        let mut ahead = self.clone();
        ahead.advance()?;
        if self.token == Token::Sign && self.at("*") {
            return Err(Error::syntax(
                self.span,
                "there is no `*`; without `select`, rows are whole",
            ));
        }
        if !ahead.at(":") {
            return Ok(None);
        }
        let name = match self.token {
            Token::String => Name { span: self.span, text: self.string()? },
            _ => self.name("a name")?,
        };
        self.advance()?;
        Ok(Some(name))
    }
}
