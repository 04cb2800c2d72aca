//! Comparing JSON values, and naming places in them by JSON Pointer.

use std::borrow::Cow;

use serde_json::Value;

/// Equality under which 2 and 2.0 are one number.
pub fn same(a: &Value, b: &Value) -> bool {
    jsonschema::json::cmp::equal(a, b)
}

/// Whether it is a whole number, however it is written.
pub fn is_integer(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

/// The pointer to a member of what `parent` points at.
pub fn member(parent: &str, key: &str) -> String {
    let mut pointer = format!("{parent}/");
    referencing::write_escaped_str(&mut pointer, key);
    pointer
}

/// The keys and indices that `pointer` is made of.
pub fn tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(referencing::unescape_segment)
}
