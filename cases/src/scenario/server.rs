//! The steps that talk to a server.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::mcp::{Era, Transport};

use super::Scenario;

/// Which servers a scenario is played against.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Scope {
    /// `handshake` or `stateless`. The default is the newest that the server speaks.
    #[schemars(with = "Option<String>")]
    pub era: Option<Era>,
    /// Any of `stdio`, `http` and `sse`. The default is all.
    #[schemars(with = "Vec<String>")]
    pub transports: Vec<Transport>,
    /// Placeholders that must have a value.
    pub needs: Vec<String>,
    /// It could upset the server, so it is played alone, after the others.
    pub rough: bool,
}

impl Scope {
    pub fn admits(&self, era: Era, transport: Transport) -> bool {
        self.era.is_none_or(|own| own == era) && (self.transports.is_empty() || self.transports.contains(&transport))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub tool: String,
    /// The default is what `--call` gives, or else arguments made from the tool's `inputSchema`.
    pub arguments: Option<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub method: String,
    /// Under 2026-07-28 the required keys of `_meta` are added. A null there leaves one out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<Value>,
    /// The default is the next free number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// HTTP headers to add or replace. A null leaves one out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, Option<String>>,
    /// Send header names in lower case.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lowercase: bool,
    /// Leave out the headers and token that the command line gives.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    /// The server may stay silent: go on once it has answered a later request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// The label of the exchange in the transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<Value>,
    /// The label of the exchange in the transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Raw {
    pub text: String,
    /// The label of the exchange in the transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Http {
    pub verb: Verb,
    /// HTTP headers to add or replace. A null leaves one out.
    #[serde(default)]
    pub headers: BTreeMap<String, Option<String>>,
    /// The label of the exchange in the transcript.
    pub probe: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verb {
    Get,
    Delete,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Connect {
    /// Whether to advertise the Apps extension.
    pub apps: bool,
    /// The version to ask for in `initialize`.
    pub version: Option<String>,
    /// Whether to finish the handshake with `notifications/initialized`.
    pub initialized: bool,
    /// The label of the `initialize` exchange in the transcript.
    pub probe: Option<String>,
}

impl Default for Connect {
    fn default() -> Self {
        Self { apps: true, version: None, initialized: true, probe: None }
    }
}

/// The probes that every server is put through.
pub fn probes() -> Vec<Scenario> {
    macro_rules! files {
        ($($name:literal),*) => { [$(($name, include_str!(concat!("../../scenarios/server/", $name, ".yaml")))),*] };
    }
    super::built_in(&files!(
        "messages",
        "handshake",
        "stateless",
        "http",
        "tools",
        "resources",
        "malformed",
        "session-end"
    ))
}
