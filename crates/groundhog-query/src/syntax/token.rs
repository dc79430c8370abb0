//! The tokens of the language. No word is reserved: `count` and `text` are good fields.

use logos::{Lexer, Logos};

#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
pub(super) enum Token {
    #[regex(r"[A-Za-z_]", rest_of_word)]
    Word,
    #[token("`", quoted_name)]
    Quoted,
    #[token("$", rest_of_word)]
    Param,
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[token("\"", string)]
    String,
    #[regex(r"\|>|==|!=|<=|>=|[-+*/%<>=(){}\[\],:;.?]")]
    Sign,
    End,
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn rest_of_word(lexer: &mut Lexer<'_, Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(|character| !is_word_character(character)).unwrap_or(rest.len()));
}

/// A doubled backtick stands for one.
fn quoted_name(lexer: &mut Lexer<'_, Token>) -> bool {
    while let Some(backtick) = lexer.remainder().find('`') {
        lexer.bump(backtick + 1);
        if !lexer.remainder().starts_with('`') {
            return true;
        }
        lexer.bump(1);
    }
    false
}

fn string(lexer: &mut Lexer<'_, Token>) -> bool {
    let mut bytes = lexer.remainder().bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' => {
                lexer.bump(offset + 1);
                return true;
            }
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ => {}
        }
    }
    false
}

/// What to say of text that starts no token.
pub(super) fn describe_invalid_token(rest: &str) -> String {
    let Some(first) = rest.chars().next() else { return "the text ends too soon".into() };
    let hint = match first {
        '"' => return "this text has no closing `\"` on its line".into(),
        '`' => return "this name has no closing backtick".into(),
        '\'' | '“' | '”' | '‘' | '’' => "text goes in straight double quotes",
        '&' => "write `and`",
        '|' if rest.starts_with("||") => "write `or`",
        '|' => "stages are joined by `|>`",
        '!' => "write `not`, or `!=`",
        '#' => "a comment starts with `//`",
        _ if first.is_whitespace() => "use a plain space",
        _ => "put a name that holds it in backticks",
    };
    match first.is_whitespace() {
        true => format!("unexpected `{}`; {hint}", first.escape_unicode()),
        false => format!("unexpected `{first}`; {hint}"),
    }
}
