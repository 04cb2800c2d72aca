//! The bytes that a finding is about, cut down to what a person needs to see.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::text::clip;

const SHOWN_CHARACTERS: usize = 160;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// Where it was seen: `resources/read ui://card (connection-1, event 7)`.
    pub source: String,
    pub text: String,
    /// The offending bytes of `text`.
    pub span: Range<usize>,
    /// What belongs there, worded to stand under the span: `expected "text/html;profile=mcp-app"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The user's file that `text` is a line of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<FileLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileLine {
    pub path: String,
    pub line: u64,
}

impl Evidence {
    /// Text that offends as a whole, such as a header or a stray line.
    pub fn text(source: impl Into<String>, text: &str) -> Self {
        let text = clip(text, 2 * SHOWN_CHARACTERS);
        Self { source: source.into(), span: 0..text.len(), text, label: None, file: None }
    }

    /// A line of a user's file, which offends from the end of its indentation or list marker on.
    pub fn line(path: &str, line: u64, text: &str) -> Self {
        let whole = Self::text(format!("{path}:{line}"), text);
        let indent = whole.text.len() - whole.text.trim_start_matches(|c: char| c.is_whitespace() || c == '-').len();
        Self { span: indent..whole.text.len(), file: Some(FileLine { path: path.to_owned(), line }), ..whole }
    }

    /// The member of `root` at a JSON Pointer, after its path. For a missing member, the nearest
    /// value that should hold it is shown in outline, so that nothing else of a result is quoted.
    pub fn json(source: impl Into<String>, root: &Value, pointer: &str) -> Self {
        let mut found = pointer;
        while root.pointer(found).is_none() {
            found = found.rsplit_once('/').map_or_default(|(parent, _)| parent);
        }
        let value = root.pointer(found).unwrap_or(root);
        let shown = clip(&if found == pointer { value.to_string() } else { outline(value) }, SHOWN_CHARACTERS);
        let prefix = if found.is_empty() { String::new() } else { format!("{}: ", path(found)) };
        let span = prefix.len()..prefix.len() + shown.len();
        Self { source: source.into(), text: prefix + &shown, span, label: None, file: None }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn expected(self, value: impl std::fmt::Display) -> Self {
        self.label(format!("expected {value}"))
    }
}

/// `/result/contents/0` as `result.contents[0]`.
fn path(pointer: &str) -> String {
    let step = |token: Cow<str>| match token.parse::<usize>() {
        Ok(index) => format!("[{index}]"),
        Err(_) => format!(".{}", clip(&token, SHOWN_CHARACTERS)),
    };
    wire::json::tokens(pointer).map(step).collect::<String>().trim_start_matches('.').to_owned()
}

fn outline(value: &Value) -> String {
    match value {
        Value::Object(members) => {
            let keys: Vec<_> = members.keys().take(12).map(|key| format!("{key:?}: …")).collect();
            format!("{{{}}}", keys.join(", "))
        }
        Value::Array(items) if !items.is_empty() => "[…]".to_owned(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn points_at_the_member() {
        let evidence =
            Evidence::json("read", &json!({"contents": [{"mimeType": "text/html"}]}), "/contents/0/mimeType");
        assert_eq!(evidence.text, r#"contents[0].mimeType: "text/html""#);
        assert_eq!(&evidence.text[evidence.span], r#""text/html""#);
    }

    #[test]
    fn quotes_no_neighbour_of_a_missing_member() {
        let evidence = Evidence::json("call", &json!({"result": {"secret": "s3"}}), "/result/content/0");
        assert_eq!(evidence.text, r#"result: {"secret": …}"#);
    }
}
