//! The parser's position in the text, with one token of lookahead.

use logos::Logos;

use super::MAX_TOKENS;
use super::ast::Name;
use super::token::{Token, describe_invalid_token, is_word_character};
use crate::Error;
use crate::error::{Result, Span};
use crate::suggest::quoted;

#[derive(Clone)]
pub(super) struct Parser<'t> {
    pub(super) text: &'t str,
    pub(super) token: Token,
    pub(super) span: Span,
    /// The span of the token before.
    pub(super) previous: Span,
    /// How many expressions are open.
    pub(super) nesting: usize,
    /// Whether a number that would read back as another value is rounded, and not rejected.
    pub(super) rounds_numbers: bool,
    brackets: usize,
    tokens: usize,
}

impl<'t> Parser<'t> {
    pub(super) fn new(text: &'t str, rounds_numbers: bool) -> Result<Self> {
        let (span, token) = (Span::default(), Token::End);
        let mut parser = Self {
            text,
            token,
            span,
            previous: span,
            nesting: 0,
            rounds_numbers,
            brackets: 0,
            tokens: 0,
        };
        parser.advance()?;
        Ok(parser)
    }

    /// Moves on, and gives the span of the token that was in view.
    pub(super) fn advance(&mut self) -> Result<Span> {
        self.previous = self.span;
        let from = self.span.end;
        let mut lexer = Token::lexer(&self.text[from..]);
        let token = lexer.next();
        self.span = Span { start: from + lexer.span().start, end: from + lexer.span().end };
        self.token = match token {
            Some(Ok(token)) => token,
            Some(Err(())) => self.scan_non_ascii_word()?,
            None => {
                self.span = Span { start: from, end: from };
                Token::End
            }
        };
        self.tokens += 1;
        if self.tokens > MAX_TOKENS {
            let message = format!(
                "the text has more than {MAX_TOKENS} words and signs; pass data as parameters"
            );
            return Err(Error::limit(message).at(self.span));
        }
        Ok(self.previous)
    }

    /// The lexer starts words at ASCII letters only, which keeps its tables small.
    fn scan_non_ascii_word(&mut self) -> Result<Token> {
        let rest = &self.text[self.span.start..];
        if !rest.starts_with(char::is_alphabetic) {
            self.span.end = self.span.start + rest.chars().next().map_or(0, char::len_utf8);
            return Err(Error::syntax(self.span, describe_invalid_token(rest)));
        }
        let length = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
        self.span.end = self.span.start + length;
        Ok(Token::Word)
    }

    pub(super) fn slice(&self) -> &'t str {
        self.span.of(self.text)
    }

    /// Whether this word or sign is in view. Quotes are part of a slice, so no string passes.
    pub(super) fn at(&self, expected: &str) -> bool {
        self.slice() == expected
    }

    pub(super) fn eat(&mut self, expected: &str) -> Result<bool> {
        let found = self.at(expected);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub(super) fn expect(&mut self, expected: &str) -> Result<Span> {
        match self.at(expected) {
            true => self.advance(),
            false => Err(self.expected(&quoted(expected))),
        }
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match self.token {
            Token::End => "the end of the text".into(),
            Token::Quoted => quoted(self.slice().trim_matches('`')),
            _ => quoted(self.slice()),
        };
        Error::syntax(self.span, format!("expected {what}, found {found}"))
    }

    pub(super) fn on_new_line(&self) -> bool {
        self.text[self.previous.end..self.span.start].contains(['\r', '\n'])
    }

    /// Whether the word in view, which could name a collection, might start the next statement.
    pub(super) fn may_start_statement(&self) -> bool {
        self.brackets == 0 && self.on_new_line()
    }

    pub(super) fn name(&mut self, what: &str) -> Result<Name> {
        let slice = self.slice();
        let text = match self.token {
            Token::Word => slice.into(),
            Token::Quoted => slice[1..slice.len() - 1].replace("``", "`").into(),
            _ => return Err(self.expected(what)),
        };
        Ok(Name { text, span: self.advance()? })
    }

    /// The name of a collection, tenant or snapshot, in which dots and dashes need no backticks.
    pub(super) fn dashed_name(&mut self, what: &str) -> Result<Name> {
        if !matches!(self.token, Token::Word | Token::Number) {
            return self.name(what);
        }
        let rest = &self.text[self.span.start..];
        let ends = |character| !is_word_character(character) && !matches!(character, '.' | '-');
        self.span.end = self.span.start + rest.find(ends).unwrap_or(rest.len());
        Ok(Name { text: self.slice().into(), span: self.advance()? })
    }

    /// Items between brackets, with commas between them and perhaps after the last.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        self.brackets += 1;
        let mut items = Vec::new();
        while !self.eat(close)? {
            items.push(item(self)?);
            if !self.eat(",")? && !self.at(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        self.brackets -= 1;
        items.shrink_to_fit();
        Ok(items)
    }

    /// One item between brackets.
    pub(super) fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        self.brackets += 1;
        let item = item(self)?;
        self.brackets -= 1;
        self.expect(close)?;
        Ok(item)
    }
}

pub(super) fn reject_duplicate_names<'n>(names: impl Iterator<Item = &'n Name>) -> Result<()> {
    let mut unique_names = foldhash::HashSet::default();
    for name in names {
        if !unique_names.insert(&name.text) {
            let message = format!("{} is named twice; give one another name", quoted(&name.text));
            return Err(Error::syntax(name.span, message));
        }
    }
    Ok(())
}
