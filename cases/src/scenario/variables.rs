//! `{name}` placeholders in steps.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Variables(BTreeMap<String, Value>);

impl Variables {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// `step` with its placeholders filled in. A string that is one placeholder takes the value's
    /// own type; braces around any other word stay as they are.
    pub fn fill<T: Serialize + DeserializeOwned>(&self, step: &T) -> serde_json::Result<T> {
        let mut value = serde_json::to_value(step)?;
        self.fill_value(&mut value);
        serde_json::from_value(value)
    }

    fn fill_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *value = self.fill_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill_value(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.fill_value(member));
                let key = |key: String| self.fill_text(&key).as_str().map_or(key, str::to_owned);
                *members = std::mem::take(members).into_iter().map(|(name, member)| (key(name), member)).collect();
            }
            _ => {}
        }
    }

    fn fill_text(&self, text: &str) -> Value {
        let whole = text.strip_circumfix('{', '}');
        if let Some(value) = whole.and_then(|name| self.get(name)) {
            return value.clone();
        }
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            filled += &match piece.split_once('}').and_then(|(name, rest)| Some((self.get(name)?, rest))) {
                Some((Value::String(value), rest)) => format!("{value}{rest}"),
                Some((value, rest)) => format!("{value}{rest}"),
                None => format!("{{{piece}"),
            };
        }
        filled.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn fills_once_and_keeps_types() {
        let mut variables = Variables::default();
        variables.set("count", 3);
        variables.set("name", "{count}");
        let filled = variables.fill(&json!(["{count}", "{count} of {name}", "{other} {"])).unwrap();
        assert_eq!(filled, json!([3, "3 of {count}", "{other} {"]));
    }
}
