//! JSONPath, as scenarios and `--redact` use it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use serde_json_path::JsonPath;

/// The parser takes twice as long for each level.
const DEEPEST_PATH: usize = 8;

fn nesting(path: &str) -> usize {
    static TEXTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'(\\.|[^'\\])*'|"(\\.|[^"\\])*""#).expect("it is valid"));
    let step = |depth: &mut usize, character| {
        *depth = (*depth + usize::from("[(".contains(character))).saturating_sub("])".contains(character).into());
        Some(*depth)
    };
    TEXTS.replace_all(path, "").chars().scan(0, step).max().unwrap_or(0)
}

pub(crate) fn parse_path(path: &str) -> Result<JsonPath, String> {
    if nesting(path) > DEEPEST_PATH {
        return Err(format!("a JSONPath may be nested {DEEPEST_PATH} deep"));
    }
    JsonPath::parse(path).map_err(|error| format!("`{path}` is not a JSONPath such as $.result.content: {error}"))
}

/// What `path` selects in `message`.
pub fn select<'a>(path: &str, message: &'a Value) -> Result<Vec<&'a Value>, String> {
    Ok(parse_path(path)?.query(message).all())
}
