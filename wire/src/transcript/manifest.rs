//! What a run saw of manifests.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ManifestFact {
    File {
        path: String,
        text: String,
    },
    /// The server of the manifest at `path`, as it shows itself to a client that does not advertise Apps.
    Server {
        path: String,
        capabilities: Value,
        tools: Vec<Value>,
        /// Whether `uiResourceUri` could be read, if there is one and an answer came.
        ui_readable: Option<bool>,
    },
}
