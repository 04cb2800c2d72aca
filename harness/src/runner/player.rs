//! Plays one scenario, step by step.

use cases::scenario::{Scenario, Step, Variables, select};
use serde_json::Value;
use wire::transcript::ScenarioStop;

use super::server_steps::ServerSide;

/// Why a scenario cannot go on.
#[derive(Debug)]
pub enum Stop {
    /// The target differs from what the step says.
    Unmet(String),
    /// The step could not be tried, which is not held against the target.
    Untried(String),
}

pub struct Player<'a> {
    server: ServerSide<'a>,
    variables: Variables,
    /// The message that `expect` and `capture` look at.
    last: Value,
}

impl<'a> Player<'a> {
    pub fn new(server: ServerSide<'a>, variables: Variables) -> Self {
        Self { server, variables, last: Value::Null }
    }

    pub async fn play(mut self, scenario: &Scenario) -> Option<ScenarioStop> {
        self.server.begin(&scenario.name);
        for at in &scenario.steps {
            if let Err(stop) = self.step(&at.step).await {
                let unmet = matches!(stop, Stop::Unmet(_));
                let (Stop::Unmet(message) | Stop::Untried(message)) = stop;
                return Some(ScenarioStop { line: at.line, source: at.source.clone(), message, unmet });
            }
        }
        None
    }

    async fn step(&mut self, step: &Step) -> Result<(), Stop> {
        let step = self.variables.fill(step).map_err(|error| Stop::Unmet(format!("a placeholder misfits: {error}")))?;
        match step {
            Step::Expect(expect) => expect.holds_for(&self.last).map_err(Stop::Unmet)?,
            Step::Capture(paths) => {
                for (name, path) in paths {
                    let selected = select(&path, &self.last).map_err(Stop::Unmet)?;
                    let value = selected.first().ok_or_else(|| Stop::Unmet(format!("{path} selects nothing")))?;
                    self.variables.set(&name, (*value).clone());
                }
            }
            Step::Call(call) => self.last = self.server.call(call).await?,
            Step::Request(request) => self.last = self.server.request(request).await?,
            Step::Notify(notify) => self.last = self.server.notify(notify).await?,
            Step::Raw(raw) => self.last = self.server.raw(raw).await?,
            Step::Http(http) => self.last = self.server.http(http).await?,
            Step::Connect(connect) => self.last = self.server.connect(connect).await?,
        }
        Ok(())
    }
}
