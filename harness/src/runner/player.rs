//! Plays one scenario, step by step.

use cases::scenario::server::Call;
use cases::scenario::view::Open;
use cases::scenario::{Scenario, Step, StepAt, Variables, select};
use serde_json::{Value, json};
use wire::transcript::ScenarioStop;

use super::server_steps::ServerSide;
use super::survey::ViewCall;
use super::views::ViewSide;

/// Why a scenario cannot go on.
#[derive(Debug)]
pub enum Stop {
    /// The target differs from what the step says.
    Unmet(String),
    /// The step could not be tried, which is not held against the target.
    Untried(String),
}

impl Stop {
    pub fn at(self, at: &StepAt) -> ScenarioStop {
        let unmet = matches!(self, Self::Unmet(_));
        let (Self::Unmet(message) | Self::Untried(message)) = self;
        ScenarioStop { line: at.line, source: at.source.clone(), message, unmet }
    }
}

/// What a scenario has seen so far, and the steps that need nothing else.
pub struct Memory {
    variables: Variables,
    /// The message that `expect` and `capture` look at.
    pub last: Value,
}

impl Memory {
    pub fn new(variables: Variables) -> Self {
        Self { variables, last: Value::Null }
    }

    /// Plays `step`, or gives it back with its placeholders filled if it needs the target.
    pub fn take(&mut self, step: &Step) -> Result<Option<Step>, Stop> {
        match self.variables.fill(step).map_err(|error| Stop::Unmet(format!("a placeholder misfits: {error}")))? {
            Step::Expect(expect) if !expect.is_about_view() => expect.holds_for(&self.last).map_err(Stop::Unmet)?,
            Step::Capture(paths) => {
                for (name, path) in paths {
                    let selected = select(&path, &self.last).map_err(Stop::Unmet)?;
                    let value = selected.first().ok_or_else(|| Stop::Unmet(format!("{path} selects nothing")))?;
                    self.variables.set(&name, (*value).clone());
                }
            }
            step => return Ok(Some(step)),
        }
        Ok(None)
    }
}

pub struct Player<'a> {
    server: ServerSide<'a>,
    /// Absent in a run without a browser.
    view: Option<ViewSide<'a>>,
    memory: Memory,
}

impl<'a> Player<'a> {
    pub fn new(server: ServerSide<'a>, variables: Variables) -> Self {
        Self { server, view: None, memory: Memory::new(variables) }
    }

    pub fn with_view(self, view: Option<ViewSide<'a>>) -> Self {
        Self { view, ..self }
    }

    pub fn view(&mut self) -> Result<&mut ViewSide<'a>, Stop> {
        self.view.as_mut().ok_or_else(|| Stop::Untried("this step needs a browser".to_owned()))
    }

    /// Naming a tool in a scenario permits the call. Its view is the one that `open` shows next.
    async fn call(&mut self, call: Call) -> Result<(), Stop> {
        let (tool, arguments) = self.server.plan(call)?;
        let params = json!({"name": tool["name"], "arguments": arguments});
        let was_open = !self.server.connection.is_closed();
        let answer = self.server.connection.request("tools/call", params).await;
        self.memory.last =
            answer.map_err(|obstacle| if was_open { Stop::Unmet(obstacle.message) } else { obstacle.into() })?;
        if let Some(view) = &mut self.view {
            view.remember(ViewCall { tool: tool.clone(), arguments, result: self.memory.last.get("result").cloned() });
        }
        Ok(())
    }

    async fn open(&mut self, open: Open) -> Result<(), Stop> {
        self.view()?;
        if let Some(tool) = open.tool.clone() {
            let call = Call { tool, arguments: open.arguments.clone() };
            if !open.call {
                let (tool, arguments) = self.server.plan(call)?;
                self.view()?.remember(ViewCall { tool: tool.clone(), arguments, result: None });
                return self.view()?.open(open).await;
            }
            self.call(call).await?;
            if let Some(error) = self.memory.last.get("error") {
                return Err(Stop::Unmet(format!("the server refused the call: {}", error["message"])));
            }
        }
        self.view()?.open(open).await
    }

    pub async fn play(mut self, scenario: &Scenario) -> Option<ScenarioStop> {
        self.server.begin(&scenario.name);
        for at in &scenario.steps {
            if let Err(stop) = self.step(&at.step).await {
                return Some(stop.at(at));
            }
        }
        self.view?.finish().await;
        None
    }

    pub async fn step(&mut self, step: &Step) -> Result<(), Stop> {
        let Some(step) = self.memory.take(step)? else { return Ok(()) };
        match step {
            Step::Expect(expect) => {
                if let Some(message) = self.view()?.expect(&expect).await? {
                    self.memory.last = message;
                }
            }
            Step::Capture(_) | Step::Post(_) | Step::Mount(_) => {
                return Err(Stop::Untried("this step is for a host".to_owned()));
            }
            Step::Open(open) => self.open(open).await?,
            Step::Click(selector) => self.view()?.click(&selector).await?,
            Step::Type(typing) => self.view()?.type_into(typing).await?,
            Step::Deliver(delivery) => self.view()?.deliver(delivery)?,
            Step::Alter(alter) => self.view()?.alter(alter)?,
            Step::Context(changes) => self.view()?.change_context(changes)?,
            Step::Send(message) => self.view()?.send(message)?,
            Step::Look(label) => self.view()?.look(&label).await?,
            Step::Probe(probe) => self.view()?.probe(probe).await?,
            Step::Teardown => self.view()?.teardown().await?,
            Step::Call(call) => self.call(call).await?,
            Step::Request(request) => self.memory.last = self.server.request(request).await?,
            Step::Notify(notify) => self.memory.last = self.server.notify(notify).await?,
            Step::Raw(raw) => self.memory.last = self.server.raw(raw).await?,
            Step::Http(http) => self.memory.last = self.server.http(http).await?,
            Step::Connect(connect) => self.memory.last = self.server.connect(connect).await?,
        }
        Ok(())
    }
}
