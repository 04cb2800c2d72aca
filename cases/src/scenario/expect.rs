//! The `expect` step.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use wire::json::same;
use wire::text::clip;

use super::path::{parse_path, select};

/// Without `text`, `message` or `call`, the condition is about the last reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// Wait until the view shows this text.
    #[serde(default, deserialize_with = "null_is_a_slip", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Wait until the view sends a bridge message with this method.
    #[serde(default, deserialize_with = "null_is_a_slip", skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Wait until the view calls this tool. Naming it here permits the call.
    #[serde(default, deserialize_with = "null_is_a_slip", skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// A JSONPath into the JSON-RPC message, which has to select something.
    #[serde(default, deserialize_with = "null_is_a_slip", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The value at `path`.
    #[serde(default, deserialize_with = "null_is_a_value", skip_serializing_if = "Option::is_none")]
    pub equals: Option<Value>,
    /// Text within the value at `path`.
    #[serde(default, deserialize_with = "null_is_a_slip", skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// Require that `path` selects nothing, or wait until `text` is gone.
    #[serde(default)]
    pub absent: bool,
}

fn null_is_a_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// A condition that was left empty would hold for anything.
fn null_is_a_slip<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    String::deserialize(deserializer).map(Some)
}

impl Expect {
    pub(super) fn validate(&self) -> Result<(), String> {
        let subjects = [&self.text, &self.message, &self.call].into_iter().flatten().count();
        let conditions = [self.equals.is_some(), self.contains.is_some(), self.absent].into_iter().filter(|on| *on);
        match (&self.path, conditions.count()) {
            _ if subjects > 1 => Err("give only one of `text`, `message` and `call`".to_owned()),
            (_, 2..) => Err("give only one of `equals`, `contains` and `absent`".to_owned()),
            (Some(_), _) if self.text.is_some() => Err("`path` does not go with `text`".to_owned()),
            (Some(path), _) => parse_path(path).map(drop),
            (None, 1) if self.absent && self.text.is_some() => Ok(()),
            (None, 1) => Err("`equals`, `contains` and `absent` need a `path`".to_owned()),
            (None, _) if subjects == 0 => Err("`expect` needs `text`, `message`, `call` or `path`".to_owned()),
            (None, _) => Ok(()),
        }
    }

    pub fn is_about_view(&self) -> bool {
        self.text.is_some() || self.message.is_some() || self.call.is_some()
    }

    /// Whether `data`, which a view posted, is of the kind that `message` or `call` names. A legacy
    /// message goes by its `type`.
    pub fn names(&self, data: &Value) -> bool {
        let (kind, tool) = match data["method"].as_str() {
            Some(method) => (Some(method), data["params"]["name"].as_str().filter(|_| method == "tools/call")),
            None => (data["type"].as_str(), data["payload"]["toolName"].as_str()),
        };
        self.message.as_deref().map_or_else(|| tool == self.call.as_deref(), |message| kind == Some(message))
    }

    /// Why nothing that the view posted from index `from` on meets this expectation.
    pub fn explain_absence(&self, posted: &[Value], from: usize) -> String {
        let wanted =
            self.message.clone().unwrap_or_else(|| format!("a call of {}", self.call.as_deref().unwrap_or_default()));
        let (earlier, since) = posted.split_at(from);
        if let Some(difference) =
            since.iter().filter(|data| self.names(data)).find_map(|data| self.holds_for(data).err())
        {
            return format!("the view sent {wanted}, but {difference}");
        }
        if earlier.iter().any(|data| self.names(data)) {
            return format!("the view sent {wanted} only before the last step that acted on it");
        }
        let sent: BTreeSet<_> =
            since.iter().filter_map(|data| data["method"].as_str().or(data["type"].as_str())).collect();
        let sent = if sent.is_empty() { "nothing".to_owned() } else { clip(&Vec::from_iter(sent).join(", "), 200) };
        format!("the view did not send {wanted}; it sent {sent}")
    }

    /// Whether `message` meets the condition on `path`; if not, how it differs.
    pub fn holds_for(&self, message: &Value) -> Result<(), String> {
        let Some(path) = &self.path else { return Ok(()) };
        let selected = select(path, message)?;
        let Some(first) = selected.first() else {
            return if self.absent { Ok(()) } else { Err(format!("{path} selects nothing")) };
        };
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let expected = match (&self.equals, &self.contains) {
            _ if self.absent => "nothing".to_owned(),
            (Some(value), _) if !selected.iter().any(|found| same(found, value)) => value.to_string(),
            (_, Some(part)) if !selected.iter().any(|found| text(found).contains(part)) => {
                format!("text with {part:?}")
            }
            _ => return Ok(()),
        };
        Err(format!("{path} is {}, expected {}", clip(&first.to_string(), 160), clip(&expected, 160)))
    }
}
