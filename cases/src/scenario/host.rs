//! The steps that drive a host, through a view that does as it is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Edits;

/// The placeholder for a URL that no resource declares. A script that fetches it has got out.
pub const CANARY: &str = "canary";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Mount {
    /// Changes to the content item that `resources/read` returns. In `text`, `{probe}` stands for the view's markup.
    #[serde(skip_serializing_if = "Edits::is_empty")]
    pub resource: Edits,
    /// Changes to the result of the tool call.
    #[serde(skip_serializing_if = "Edits::is_empty")]
    pub result: Edits,
    /// What the view posts before its handshake.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub first: Vec<Value>,
}
