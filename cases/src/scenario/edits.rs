//! Small changes to a real message, which keep a scenario short and the message's data out of it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::json::tokens;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Edits {
    /// New values, by JSON Pointer. Objects that are missing on the way are made.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, Value>,
    /// Members to leave out, by JSON Pointer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<String>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.remove.is_empty()
    }

    pub fn pointers(&self) -> impl Iterator<Item = &String> {
        self.set.keys().chain(&self.remove)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let wrong = self.pointers().find(|pointer| !pointer.starts_with('/'));
        wrong.map_or(Ok(()), |pointer| Err(format!("{pointer:?} is not a JSON Pointer; begin it with /")))
    }

    /// An edit whose place lies within a scalar, or past the end of an array, is left out.
    pub fn apply(&self, root: &mut Value) {
        for (pointer, value) in &self.set {
            let place = tokens(pointer).try_fold(&mut *root, |parent, token| match parent {
                Value::Array(items) => items.get_mut(token.parse::<usize>().ok()?),
                Value::Object(_) | Value::Null => Some(&mut parent[&*token]),
                _ => None,
            });
            place.into_iter().for_each(|place| *place = value.clone());
        }
        for pointer in &self.remove {
            let parent = pointer.rsplit_once('/').and_then(|(parent, _)| root.pointer_mut(parent));
            if let Some((members, last)) = parent.and_then(Value::as_object_mut).zip(tokens(pointer).last()) {
                members.shift_remove(&*last);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn sets_and_removes_only_where_it_can() {
        let set = json!({"/list/0/a~1b": 2, "/list/5": 0, "/new/deep": null, "/text/within": 1});
        let edits: Edits = serde_json::from_value(json!({"set": set, "remove": ["/gone", "/no/such"]})).unwrap();
        let mut value = json!({"list": [{"a/b": 1}], "text": "t", "gone": 1});
        edits.apply(&mut value);
        assert_eq!(value, json!({"list": [{"a/b": 2}], "text": "t", "new": {"deep": null}}));
    }
}
