//! Scenarios: flat lists of steps that drive a target. Built-in ones and users' share this loader.

mod edits;
mod expect;
pub mod host;
mod path;
pub mod server;
mod variables;
pub mod view;

pub use edits::Edits;
pub use expect::Expect;
pub(crate) use path::parse_path;
pub use path::select;
pub use variables::Variables;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_saphyr::Spanned;

use crate::input::{self, InputError};

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub name: String,
    pub file: String,
    pub scope: server::Scope,
    pub steps: Vec<StepAt>,
}

pub type StepAt = input::Located<Step>;

/// A scenario for mcp-apps-test: steps that are played in order until one is not met.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Scenario")]
struct Document {
    /// Names the scenario in reports. The default is the file's path.
    name: Option<String>,
    #[serde(default)]
    scope: server::Scope,
    #[schemars(with = "Vec<Step>")]
    steps: Vec<Spanned<Step>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// Call a tool and wait for its reply.
    Call(server::Call),
    /// Send any request to the server and wait for its reply.
    Request(server::Request),
    /// Send a notification to the server.
    Notify(server::Notify),
    /// Send text to the server as it is.
    Raw(server::Raw),
    /// Send an HTTP request without a body. The reply is `{status, headers}`.
    Http(server::Http),
    /// Open a new connection, for the steps that follow.
    Connect(server::Connect),
    /// Call a tool and show its view, in place of any that is open.
    Open(view::Open),
    /// Click an element of the view, by CSS, or by XPath when it starts with `/`.
    Click(String),
    /// Type into a field of the view.
    Type(view::Type),
    /// Send the view one of the tool notifications.
    Deliver(view::Delivery),
    /// Send the view one of them with changes.
    Alter(view::Alter),
    /// Change members of the host context, and tell the view.
    Context(serde_json::Map<String, Value>),
    /// Send the view any message.
    Send(view::Send),
    /// Wait until the view has settled, and record what it shows under this label.
    Look(String),
    /// Run one of the built-in experiments on the view.
    Probe(view::Probe),
    /// Tell the view that it is about to be removed, and wait for its answer.
    Teardown,
    /// For a host: have a view post any value to it.
    Post(Value),
    /// For a host: have it show the view again, from a server that answers with changes.
    Mount(host::Mount),
    /// Stop the scenario unless something holds.
    Expect(Expect),
    /// Name values of the last message by JSONPath, for use as `{name}` in later steps.
    Capture(BTreeMap<String, String>),
}

impl Step {
    fn validate(&self) -> Result<(), String> {
        match self {
            Self::Expect(expect) => expect.validate(),
            Self::Capture(paths) => paths.values().try_for_each(|path| parse_path(path).map(drop)),
            Self::Alter(alter) => alter.with.validate(),
            Self::Mount(mount) => mount.resource.validate().and(mount.result.validate()),
            _ => Ok(()),
        }
    }

    fn suits(&self, host: bool) -> bool {
        match self {
            Self::Post(_) | Self::Mount(_) => host,
            Self::Expect(expect) => !(host && expect.is_about_view()),
            Self::Capture(_) => true,
            _ => !host,
        }
    }
}

impl Scenario {
    /// Refuses a step that belongs to the other kind of target.
    pub fn check_target(&self, host: bool) -> Result<(), String> {
        let Some(at) = self.steps.iter().find(|at| !at.step.suits(host)) else { return Ok(()) };
        Err(format!("{}:{}: this step is played by `{}`", self.file, at.line, if host { "server" } else { "host" }))
    }
}

/// The scenarios of one file, which `---` lines separate.
pub fn load(path: &str, text: &str) -> Result<Vec<Scenario>, InputError> {
    let documents: Vec<Document> = input::from_yaml(path, text)?;
    if documents.is_empty() || documents.iter().any(|document| document.steps.is_empty()) {
        return Err(InputError::at(path, text, 1, "a scenario needs `steps`, with at least one step"));
    }
    let several = documents.len() > 1;
    let scenario = |(number, document): (usize, Document)| {
        Ok(Scenario {
            name: document.name.unwrap_or_else(|| if several { format!("{path} #{number}") } else { path.to_owned() }),
            file: path.to_owned(),
            scope: document.scope,
            steps: input::locate(path, text, document.steps, Step::validate)?,
        })
    };
    (1..).zip(documents).map(scenario).collect()
}

/// Scenarios that are compiled in, from `(path, text)` pairs.
pub fn built_in(files: &[(&str, &str)]) -> Vec<Scenario> {
    files.iter().flat_map(|(path, text)| load(path, text).unwrap_or_else(|error| panic!("{error}"))).collect()
}

/// A step as one line of a scenario file.
pub fn to_yaml(step: &Step) -> String {
    input::to_yaml(&json!(step))
}

/// The JSON Schema that editors use for scenario files.
pub fn json_schema() -> Value {
    schemars::schema_for!(Document).to_value()
}
