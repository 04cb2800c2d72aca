//! JSON-RPC messages, read without assuming that they are well formed.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::limits::MESSAGE_VALUES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Response,
    /// JSON of some other sort.
    Other,
}

/// What a message was meant to be. Whether it is a valid one is for the checks to say.
pub fn kind(message: &Value) -> Kind {
    let has = |member| message.get(member).is_some();
    match () {
        () if has("id") && (has("result") || has("error")) => Kind::Response,
        () if message["method"].is_string() && has("id") => Kind::Request,
        () if message["method"].is_string() && has("jsonrpc") => Kind::Notification,
        () if has("jsonrpc") && (has("id") || has("result") || has("error")) => Kind::Response,
        () => Kind::Other,
    }
}

/// The messages of a payload: itself, or the members of a batch.
pub fn unbatch(payload: Value) -> Vec<Value> {
    match payload {
        Value::Array(batch) if batch.iter().any(|message| kind(message) != Kind::Other) => batch,
        single => vec![single],
    }
}

/// Whether a request may have this id.
pub fn is_request_id(id: &Value) -> bool {
    id.is_string() || crate::json::is_integer(id)
}

/// A member of a message that JSON-RPC does not have.
pub fn extra_member(message: &Value) -> Option<&String> {
    const MEMBERS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
    message.as_object()?.keys().find(|key| !MEMBERS.contains(&key.as_str()))
}

/// A key under which `1`, `1.0` and `"1"` meet, so that a response whose id changed type still finds its request.
pub fn id_key(id: &Value) -> Option<String> {
    id.as_str().map(str::to_owned).or_else(|| id.as_f64().map(|number| number.to_string()))
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("{0}")]
    NotJson(String),
    #[error("it is nested more than 127 deep, or has a number too large for 64 bits")]
    PastLimit,
    #[error("it has more than {} values", crate::text::thousands(MESSAGE_VALUES))]
    TooManyValues,
}

/// Reads JSON as JavaScript would: half of a surrogate pair, which a cut emoji leaves, is no error.
pub fn parse(text: &str) -> Result<Value, Unreadable> {
    let is_json = || serde_json::from_str::<IgnoredAny>(text).map_err(|error| Unreadable::NotJson(error.to_string()));
    if has_too_many_values(text) {
        return is_json().and(Err(Unreadable::TooManyValues));
    }
    serde_json::from_str(text).or_else(|_| {
        is_json()?;
        let mended = mend_lone_surrogates(text, |_| "\\ufffd".to_owned());
        serde_json::from_str(&mended).map_err(|_| Unreadable::PastLimit)
    })
}

/// Counted in the text, since it is the parsing that would take the memory.
fn has_too_many_values(json: &str) -> bool {
    let (mut in_string, mut escaped) = (false, false);
    let opens_value = |byte: &u8| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' => return !in_string,
            _ => {}
        }
        false
    };
    json.len() > 2 * MESSAGE_VALUES && json.bytes().filter(opens_value).nth(MESSAGE_VALUES).is_some()
}

/// `json` has to be well formed.
fn mend_lone_surrogates(json: &str, mend: fn(&str) -> String) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let (length, lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (2, false),
        };
        mended += &if lone { mend(&rest[..length]) } else { rest[..length].to_owned() };
        rest = &rest[length..];
    }
    mended + rest
}

/// The first key that some object of `json` has twice, which a parsed value no longer shows.
pub fn duplicate_key(json: &str) -> Option<String> {
    let found = serde_json::from_str::<FirstDuplicate>(json).or_else(|_| {
        serde_json::from_str::<IgnoredAny>(json)?;
        // Spelled out, so that keys which differ only in such a half stay apart.
        serde_json::from_str(&mend_lone_surrogates(json, |escape| format!("\\{}", escape.to_lowercase())))
    });
    found.ok()?.0
}

struct FirstDuplicate(Option<String>);

impl<'de> Deserialize<'de> for FirstDuplicate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(None))
    }
}

macro_rules! accept_scalars {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for FirstDuplicate {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept_scalars!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(inner)) = items.next_element()? {
            self.0 = self.0.or(inner);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some((key, Self(inner))) = members.next_entry::<String, Self>()? {
            self.0 = self.0.or(keys.replace(key)).or(inner);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use serde_json::json;

    #[test]
    fn a_json_log_line_is_not_a_message() {
        assert_eq!(kind(&json!({"level": 30, "method": "GET", "msg": "listening"})), Kind::Other);
        assert_eq!(kind(&json!({"error": "invalid_token"})), Kind::Other);
        assert_eq!(kind(&json!({"id": 1, "result": {}})), Kind::Response);
    }

    #[test]
    fn half_an_emoji_is_legal() {
        assert_eq!(parse(r#"["\ud83d", "\ud83d\ude00 \\ud83d"]"#), Ok(json!(["\u{fffd}", "😀 \\ud83d"])));
    }

    #[test]
    fn depth_is_our_limit_and_not_a_syntax_error() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(&nested(127)).is_ok());
        assert_eq!(parse(&nested(100_000)), Err(Unreadable::PastLimit));
        assert_matches!(parse("{"), Err(Unreadable::NotJson(_)));
    }

    #[test]
    fn commas_in_a_string_are_not_values() {
        let commas = ",0".repeat(MESSAGE_VALUES);
        assert!(parse(&format!(r#"["\"{commas}"]"#)).is_ok());
        assert_eq!(parse(&format!(r#"["\\"{commas}]"#)), Err(Unreadable::TooManyValues));
    }

    #[test]
    fn finds_a_nested_duplicate() {
        assert_eq!(duplicate_key(r#"{"a": [{"b": 1, "c": null, "b": 2}], "b": 0}"#).as_deref(), Some("b"));
        assert_eq!(duplicate_key(r#"{"a": {"a": 1}}"#), None);
        assert_eq!(duplicate_key(r#"{"\ud83d": 1, "\ud83e": 2, "a": 3, "a": 4}"#).as_deref(), Some("a"));
    }
}
