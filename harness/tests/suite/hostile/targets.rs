//! Hostile targets as data. Each has to end with its true verdict, or with exit 3 and its cause.

use std::collections::{BTreeMap, BTreeSet};
use std::net::TcpListener;

use cases::report::Outcome;
use rstest::rstest;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::caps::{Capped, write_program};
use crate::peers::launch::{tool, workspace};
use crate::scripted::{Run, Scripted, for_all};
use crate::views::cases::{Case, server};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Target {
    pub name: String,
    /// The command line, or else `server --no-browser` over stdio. `{stdio}`, `{http}` and `{sse}` are the server,
    /// at `{address}`. `{canary}` is an origin that must get no connection.
    pub run: Option<String>,
    /// Files in the working folder, with the same placeholders and `{node}` and its `{arguments}`.
    pub files: BTreeMap<String, String>,
    env: BTreeMap<String, String>,
    /// Keys of the scripted server's configuration.
    server: Map<String, Value>,
    /// By method, or `*` for all: what the server does about it, as in `scripted/acts.mjs`.
    pub acts: BTreeMap<String, String>,
    view: Option<Value>,
    exit: i32,
    /// Every failure and warning.
    finds: BTreeSet<String>,
    /// Words of an obstacle or a result, or of the output.
    pub says: String,
    /// A check that has to pass all the same.
    keeps: Option<String>,
}

impl Target {
    fn server(&self, canary: &str) -> Scripted {
        let view: Option<Case> = self.view.clone().map(|view| serde_json::from_value(view).unwrap());
        let server = view.map_or_else(|| Scripted::new(json!({})), |view| server(&[&view], canary));
        let file = server.folder.path().join("config.json");
        let mut config: Map<_, _> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let fault = |(method, act): (&String, &String)| json!({"when": {"method": method}, "act": act});
        config.insert("eras".into(), json!(["handshake"]));
        config.insert("faults".into(), self.acts.iter().map(fault).collect());
        config.extend(self.server.clone());
        std::fs::write(file, Value::from(config).to_string().replace("{canary}", canary)).unwrap();
        server
    }

    pub fn line(&self) -> &str {
        self.run.as_deref().unwrap_or("server --no-browser -- {stdio}")
    }

    pub fn run(&self, canary: &str) -> Result<Run, String> {
        let (server, folder) = (self.server(canary), TempDir::new().unwrap());
        let line = self.line();
        let is_named = |text: &str| ["{http}", "{sse}", "{address}"].iter().any(|name| text.contains(name));
        let listening = (is_named(line) || self.files.values().any(|text| is_named(text))).then(|| server.http());
        let url = listening.as_ref().map_or("", |listening| &listening.url);
        let values = [
            ("{stdio}", shlex::try_join(server.stdio().iter().map(String::as_str)).unwrap()),
            ("{http}", url.to_owned()),
            ("{sse}", url.replace("/mcp", "/sse")),
            ("{node}", tool("bin/node").display().to_string()),
            ("{arguments}", json!(server.stdio()[1..]).to_string()),
            ("{address}", url.replace("http://", "").replace("/mcp", "")),
        ];
        let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
        for (name, text) in &self.files {
            write_program(&folder.path().join(name), &fill(text));
        }
        let words = shlex::split(&fill(line)).unwrap();
        let mut command = Run::command(&words.iter().map(String::as_str).collect::<Vec<_>>(), folder.path());
        Capped::start(command.envs(&self.env), folder).finish()
    }

    fn survived(&self) -> Result<(), String> {
        let canary = TcpListener::bind("127.0.0.1:0").unwrap();
        canary.set_nonblocking(true).unwrap();
        let run = self.run(&format!("http://{}", canary.local_addr().unwrap()))?;
        let messages = run.report.results.iter().map(|result| &result.message);
        let obstacles: BTreeSet<_> = run.report.obstacles.iter().map(|obstacle| &obstacle.message).collect();
        let complaint = match () {
            () if run.code != self.exit => format!("it exits {}", run.code),
            () if run.findings() != self.finds => format!("it finds {:?}", run.findings()),
            () if !messages.chain([&run.output]).any(|text| text.contains(&self.says)) => "it does not say why".into(),
            () if self.keeps.as_ref().is_some_and(|id| run.result(id).outcome != Outcome::Pass) => {
                "an earlier result is lost".into()
            }
            () if obstacles.len() < run.report.obstacles.len() => "it repeats an obstacle".into(),
            () if run.output.len() > 100_000 => "its output is flooded".into(),
            () if run.output.contains(|c: char| c.is_control() && c != '\n') => "it prints a control character".into(),
            () if canary.accept().is_ok() => "the canary was hit".into(),
            () => return Ok(()),
        };
        Err(format!("{complaint}:\n{}", wire::text::clip(&run.output, 1500)))
    }
}

/// `HOSTILE=words` chooses targets by name.
pub fn load(file: &str) -> Vec<Target> {
    let text = std::fs::read_to_string(workspace().join(format!("harness/tests/suite/hostile/{file}.yaml"))).unwrap();
    let mut targets: Vec<Target> =
        cases::input::from_yaml(file, &text).unwrap_or_else(|error| panic!("{error}")).remove(0);
    let chosen = std::env::var("HOSTILE").unwrap_or_default();
    targets.retain(|target| target.name.contains(&chosen));
    targets
}

#[rstest]
fn each_ends_with_its_verdict_or_its_cause(
    #[values("streams", "content", "processes", "views", "commands")] file: &str,
) {
    for_all(&load(file), |target| target.survived().map_err(|complaint| format!("{}: {complaint}", target.name)));
}
