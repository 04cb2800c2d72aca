//! What a run saw of a gateway, apart from the traffic of its own connection.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GatewayFact {
    /// `manifests`: the gateway was given manifests, which set a short request timeout.
    Began { manifests: bool },
    /// The client capabilities that a fixture was given.
    Greeted { fixture: String, capabilities: Value },
    /// Whether what a stage waited for came about.
    Awaited { stage: String, met: bool },
    /// A stage could not be played, and what would let it.
    Skipped { stage: String, why: String },
    /// The state that the gateway reported for a fixture, once it fitted the stage or patience ran out.
    State { stage: String, state: Option<String> },
    /// A fixture's view was opened. Without `fault`, it worked.
    Viewed { fixture: String, fault: Option<String> },
}
