//! Reading the YAML files that users write, with errors that point at the line.

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, RenderOptions, SnippetMode, UserMessageFormatter};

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
}

pub fn line_of(text: &str, line: u64) -> String {
    let found = text.trim_start_matches('\u{feff}').lines().nth(line.saturating_sub(1) as usize);
    wire::text::clip(found.unwrap_or_default(), 200)
}

/// Each document of a YAML file.
pub fn from_yaml<T: DeserializeOwned>(path: &str, text: &str) -> Result<Vec<T>, InputError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let mut fault = InputError::at(path, text, line, describe(&error));
        if fault.source_line.contains(['“', '”', '‘', '’']) {
            fault.message += "; the line has curly quotes, which YAML does not read as quotes";
        } else if fault.source_line.contains('\u{a0}') {
            fault.message += "; the line has a no-break space, which YAML does not read as a space";
        }
        if matches!(error.original_error(), Error::NullIntoString { .. }) && fault.source_line.contains(": #") {
            fault.message = "YAML reads the rest of the line from # as a comment; quote the value".to_owned();
        }
        fault
    })
}

fn describe(error: &Error) -> String {
    match error.original_error() {
        Error::SerdeUnknownField { field: key, expected, .. }
        | Error::SerdeUnknownVariant { variant: key, expected, .. } => match nearest(key, expected.iter().copied()) {
            Some(meant) => format!("unknown key `{key}`; did you mean `{meant}`?"),
            None => format!("unknown key `{key}`; expected one of: {}", expected.join(", ")),
        },
        other => {
            let mut options = RenderOptions::new(&UserMessageFormatter);
            options.snippets = SnippetMode::Off;
            other.render_with_options(options)
        }
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `value` on one line. JSON is YAML, once the characters that only YAML forbids are escaped too.
pub fn to_yaml(value: &serde_json::Value) -> String {
    let is_special = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}');
    value
        .to_string()
        .chars()
        .map(|c| if is_special(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() })
        .collect()
}
