//! The JSON that .NET accepts once comments and trailing commas are switched on.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};

use super::Rejection;
use crate::text::CURLY_QUOTES;

const MAX_DEPTH: usize = 64;
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Where each line after the first begins.
pub struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        let ended = crate::text::lines(text).filter(|line| line.ends_with(['\r', '\n']));
        let mut start = 0;
        let next_start = |line: &str| {
            start += line.len();
            start
        };
        Self(ended.map(next_start).collect())
    }

    pub fn at(&self, offset: usize) -> u64 {
        self.0.partition_point(|start| *start <= offset) as u64 + 1
    }

    pub fn reject(&self, offset: usize, message: impl Into<String>) -> Rejection {
        Rejection { line: self.at(offset), message: message.into() }
    }
}

pub fn root<'a>(text: &'a str, lines: &Lines) -> Result<Object<'a>, Rejection> {
    if text.trim_start().starts_with("```") {
        let message = "the file begins with a Markdown fence (```); keep only what is between the fences";
        return Err(lines.reject(text.len() - text.trim_start().len(), message));
    }
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    let parsed = jsonc_parser::parse_to_ast(text, &collect, &OPTIONS).map_err(|error| {
        let at = error.range().start;
        let why = error.kind().to_string();
        let hint = if why.contains("escape") { "; write each backslash of a Windows path twice" } else { "" };
        curly_quote(text, lines, at).unwrap_or_else(|| lines.reject(at, format!("it is not JSON: {why}{hint}")))
    })?;
    if let Some((at, message)) = stricter(text, &parsed.tokens.unwrap_or_default()) {
        return Err(curly_quote(text, lines, at).unwrap_or_else(|| lines.reject(at, message)));
    }
    match parsed.value {
        Some(Value::Object(object)) => Ok(object),
        Some(_) => Err(lines.reject(0, "the file must hold one object, between { and }")),
        None => Err(lines.reject(0, "the file is empty")),
    }
}

/// A curly quote that stands where a straight one belongs: at the error, or closing a string on the way to it.
fn curly_quote(text: &str, lines: &Lines, error: usize) -> Option<Rejection> {
    let mut start = 0;
    for line in crate::text::lines(text).take(lines.at(error) as usize) {
        let unclosed = (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1;
        let at_error = (start..start + line.len()).contains(&error) && text[error..].starts_with(CURLY_QUOTES);
        if at_error || (unclosed && line.contains(CURLY_QUOTES) && !line.trim_start().starts_with("//")) {
            let message = "the line has curly quotes, as pasted from an article; JSON needs straight ones (\")";
            return Some(lines.reject(start, message));
        }
        start += line.len();
    }
    None
}

/// What the parser lets through and .NET does not.
fn stricter(text: &str, tokens: &[TokenAndRange]) -> Option<(usize, String)> {
    let odd_space = |from: usize, to: usize| {
        let (at, space) = text[from..to].char_indices().find(|(_, c)| !" \t\r\n".contains(*c))?;
        Some((from + at, format!("the line has a no-break or other special space (U+{:04X})", u32::from(space))))
    };
    let (mut end, mut depth, mut after_comment) = (0, 0_usize, false);
    for TokenAndRange { token, range } in tokens {
        let fault = match token {
            Token::OpenBrace | Token::OpenBracket => {
                depth += 1;
                (depth > MAX_DEPTH).then(|| format!("it is nested more than {MAX_DEPTH} deep"))
            }
            Token::CloseBrace | Token::CloseBracket => {
                depth = depth.saturating_sub(1);
                None
            }
            Token::Colon if after_comment => Some("a comment stands between a key and its colon".to_owned()),
            Token::String(_) => serde_json::from_str::<String>(&text[range.start..range.end])
                .is_err()
                .then(|| "a string holds a line break, a tab or half of a surrogate pair".to_owned()),
            _ => None,
        };
        if let Some(found) = odd_space(end, range.start).or(fault.map(|message| (range.start, message))) {
            return Some(found);
        }
        (end, after_comment) = (range.end, matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)));
    }
    odd_space(end, text.len())
}
