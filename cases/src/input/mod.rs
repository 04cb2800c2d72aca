//! Reading the YAML files that users write, with errors that point at the line.

mod slips;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::Regex;
use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, Spanned};
use wire::text::{clip, lines};

/// The size of a file that a person writes.
pub const MOST_TEXT: usize = 32 << 20;
const DEEPEST: usize = 64;
const MOST_DOCUMENTS: usize = 1000;
const MOST_VALUES: usize = 1_000_000;
const MOST_FROM_ALIASES: usize = 100_000;

/// A fault in a user's file.
#[derive(Debug, thiserror::Error)]
#[error("{message}\n  --> {path}:{line}\n   | {source_line}")]
pub struct InputError {
    pub path: String,
    pub line: u64,
    pub source_line: String,
    pub message: String,
}

impl InputError {
    pub fn at(path: &str, text: &str, line: u64, message: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line, source_line: line_of(text, line), message: message.into() }
    }

    /// Quotes the line only as far as its first key, for a file that holds credentials. Once a file does not parse,
    /// there is no telling which of its values they are.
    pub fn without_values(self) -> Self {
        static KEY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\s*(-\s+)*([A-Za-z0-9_-]+:(\s+|$))?").expect("it is valid"));
        let key = KEY.find(&self.source_line).map_or_default(|found| found.as_str());
        let source_line = format!("{key}{}", if key == self.source_line { "" } else { "…" });
        Self { source_line, ..self }
    }
}

/// A step, and where its file has it.
#[derive(Clone, Debug)]
pub struct Located<S> {
    pub step: S,
    pub line: u64,
    /// That line of the file.
    pub source: String,
}

/// Gives each step its line, or refuses the first that fails `check`.
pub(crate) fn locate<S>(
    path: &str,
    text: &str,
    steps: Vec<Spanned<S>>,
    check: fn(&S) -> Result<(), String>,
) -> Result<Vec<Located<S>>, InputError> {
    let lines: Vec<_> = lines(text).collect();
    let locate = |Spanned { value: step, referenced, .. }| {
        let line = referenced.line();
        check(&step).map_err(|message| InputError::at(path, text, line, message))?;
        Ok(Located { step, line, source: line_among(&lines, line) })
    };
    steps.into_iter().map(locate).collect()
}

/// One line, counted from 1, as a message quotes it.
pub(crate) fn line_among(lines: &[&str], line: u64) -> String {
    quoted(lines.get(line.saturating_sub(1) as usize).copied())
}

fn line_of(text: &str, line: u64) -> String {
    quoted(lines(text).nth(line.saturating_sub(1) as usize))
}

fn quoted(line: Option<&str>) -> String {
    clip(line.unwrap_or_default().trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']), 200)
}

/// Each document of a YAML file that a person wrote.
pub fn from_yaml<T: DeserializeOwned>(path: &str, text: &str) -> Result<Vec<T>, InputError> {
    let documents = from_generated_yaml(path, text)?;
    match slips::silent(text) {
        Some((line, message)) => Err(InputError::at(path, text, line, message)),
        None => Ok(documents),
    }
}

/// As [`from_yaml`], but a value that looks like a slip is taken as it is, since it may be a target's own text.
pub(crate) fn from_generated_yaml<T: DeserializeOwned>(path: &str, text: &str) -> Result<Vec<T>, InputError> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        // A postcode or an order number.
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_FROM_ALIASES },
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            max_documents: MOST_DOCUMENTS,
            max_events: MOST_VALUES,
            max_total_scalar_bytes: MOST_TEXT,
            enforce_alias_anchor_ratio: false,
            // A finding is saved as JSON, whose keys may be longer than YAML's 1,024 characters.
            simple_key_max_lookahead: MOST_TEXT,
        },
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let message = past_limit(error.original_error()).unwrap_or_else(|| slips::describe(&error, text, line));
        InputError::at(path, text, line, message)
    })
}

fn past_limit(error: &Error) -> Option<String> {
    let too_deep = || format!("the file is nested more than {DEEPEST} deep");
    Some(match error {
        Error::AliasReplayLimitExceeded { .. } => {
            format!("the file's aliases stand for over {MOST_FROM_ALIASES} values")
        }
        Error::Budget { breach, .. } => match breach {
            BudgetBreach::Depth { .. } => too_deep(),
            BudgetBreach::Documents { .. } => format!("the file has more than {MOST_DOCUMENTS} documents"),
            BudgetBreach::Events { .. } => format!("the file has more than {MOST_VALUES} values"),
            BudgetBreach::ScalarBytes { .. } => {
                format!("with its aliases filled in, the file is larger than {} MiB", MOST_TEXT >> 20)
            }
            _ => return None,
        },
        other if other.to_string().contains("recursion limit") => too_deep(),
        _ => return None,
    })
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    // Comparing takes the product of the lengths, and a target chooses some of these names.
    let candidates = candidates.into_iter().filter(|name| name.len().max(typed.len()) <= 300);
    let scored = candidates.map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `value` on one line. JSON is YAML, once the characters that only YAML forbids are escaped too.
pub fn to_yaml(value: &serde_json::Value) -> String {
    let is_special =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if is_special(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    let mut yaml: String = value.to_string().chars().map(escape).collect();
    // A real tab after `C:` must not be refused as a slip when it is read back.
    let disguise = |path: &regex::Captures| path[0].replace(':', r"\u003a").replace('.', r"\u002e");
    while slips::WINDOWS_PATH.is_match(&yaml) {
        yaml = slips::WINDOWS_PATH.replace_all(&yaml, disguise).into_owned();
    }
    yaml
}
