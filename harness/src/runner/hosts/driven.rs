//! A host that an adapter drives: its process, its page and its actions.

use std::collections::HashMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cases::adapter::{Adapter, Step, StepAt, Typing, fill};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reference_host::free_port;
use reference_server::fixtures::{Fixtures, Witness};
use serde_json::Value;
use tokio::net::TcpStream;
use wire::transcript::Obstacle;

use super::page::Page;
use crate::browser::BrowserArgs;
use crate::client::{GRACE, Launch, StderrTail};
use crate::process::ProcessTree;
use crate::secrets;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Driven {
    pub adapter: Adapter,
    browser: BrowserArgs,
    timeout: Duration,
    values: HashMap<&'static str, String>,
    process: Option<ProcessTree>,
    output: StderrTail,
    /// What `{scratch}` names: a folder that lasts as long as the process.
    scratch: Option<tempfile::TempDir>,
    pub page: Option<Page>,
    /// Whether each message between frames is reported, which is too slow for the fuzzer.
    pub taps_messages: bool,
}

/// A step that could not be taken.
pub struct Stumble {
    at: StepAt,
    pub problem: String,
}

impl Driven {
    pub fn new(adapter: Adapter, browser: BrowserArgs, timeout: Duration, fixtures: &Fixtures) -> Self {
        let values = HashMap::from([
            ("server_url", fixtures.server_url()),
            ("second_server_url", fixtures.second_server_url()),
            ("model_url", fixtures.model_url()),
        ]);
        Self {
            adapter,
            browser,
            timeout,
            values,
            process: None,
            output: StderrTail::default(),
            scratch: None,
            page: None,
            taps_messages: true,
        }
    }

    /// Starts the host and the browser side by side, and then takes `setup`.
    pub async fn start(&mut self, seen: &Witness) -> Result<(), Obstacle> {
        let port = free_port().map_err(|error| Obstacle::new(format!("cannot find a free port: {error}")))?;
        self.values.insert("port", port.to_string());
        let scratch = tempfile::TempDir::with_prefix("mcp-apps-test-");
        let scratch = scratch.map_err(|error| Obstacle::new(format!("cannot make a temporary folder: {error}")))?;
        self.values.insert("scratch", self.scratch.insert(scratch).path().display().to_string());
        let opening =
            Page::open(&self.browser, &self.adapter.capabilities, self.timeout, self.taps_messages, seen.clone());
        let (page, process) = tokio::join!(opening, self.spawn(port));
        self.page = Some(page?);
        self.process = process?;
        match self.act("setup", self.timeout).await {
            Ok(()) => Ok(()),
            Err(stumble) => Err(self.explain("setup", stumble).await),
        }
    }

    async fn spawn(&self, port: u16) -> Result<Option<ProcessTree>, Obstacle> {
        if self.adapter.start.is_empty() {
            return Ok(None);
        }
        let filled = |text: &String| fill(text, |name| self.values.get(name).cloned());
        let launch = Launch {
            command: self.adapter.start.iter().map(filled).collect(),
            env: self.adapter.env.iter().map(|(name, value)| (name.clone(), filled(value))).collect(),
            directory: None,
        };
        let accepts = async || !self.adapter.uses("port") || TcpStream::connect(("localhost", port)).await.is_ok();
        let process = launch.serve(&self.output, "{port}", accepts, self.timeout).await;
        process.map(Some).map_err(|obstacle| obstacle.help("check the adapter's `start`"))
    }

    pub async fn stop(&mut self) {
        if let Some(page) = self.page.take() {
            page.close().await;
        }
        if let Some(process) = self.process.take() {
            process.stop(GRACE).await;
        }
    }

    /// What has become of a host that no longer works.
    pub async fn breakdown(&mut self, limit: Duration) -> Option<&'static str> {
        if let Some(process) = &mut self.process
            && matches!(tokio::time::timeout(Duration::ZERO, process.exited()).await, Ok(Ok(status)) if !status.success())
        {
            return Some("the host crashed");
        }
        let answering = tokio::time::timeout(limit, self.page.as_ref()?.shows_text(""));
        (answering.await != Ok(true)).then_some("the host's page stopped answering")
    }

    pub fn set_call(&mut self, tool: String, arguments: &Value) {
        self.set_prompt(wire::probe::prompt(&tool, arguments));
        let arguments = arguments.to_string();
        let encoded = BASE64_URL_SAFE_NO_PAD.encode(&arguments);
        self.values.extend([("tool", tool), ("args", arguments), ("args_base64url", encoded)]);
    }

    pub fn set_prompt(&mut self, prompt: String) {
        self.values.insert("prompt", prompt);
    }

    fn filled(&self, step: &Step) -> Step {
        let plain = |text: &str| fill(text, |name| self.values.get(name).cloned());
        match step {
            Step::Goto(url) => {
                Step::Goto(fill(url, |name| Some(utf8_percent_encode(self.values.get(name)?, RESERVED).to_string())))
            }
            Step::Click(selector) => Step::Click(plain(selector)),
            Step::Wait(selector) => Step::Wait(plain(selector)),
            Step::Script(body) => Step::Script(plain(body)),
            Step::Type(Typing { into, text }) => Step::Type(Typing { into: plain(into), text: plain(text) }),
        }
    }

    /// Whether the adapter has this action, and the page has what its first step needs.
    pub async fn is_ready_for(&self, action: &str) -> bool {
        match (&self.page, self.adapter.actions.get(action).and_then(|steps| steps.first())) {
            (Some(page), Some(first)) => page.is_ready_for(&self.filled(&first.step)).await,
            _ => false,
        }
    }

    /// Takes an action's steps, each of which may wait `limit` for its element.
    pub async fn act(&self, action: &str, limit: Duration) -> Result<(), Stumble> {
        let Some(page) = &self.page else { return Ok(()) };
        for at in self.adapter.actions.get(action).into_iter().flatten() {
            page.take(&self.filled(&at.step), limit).await.map_err(|problem| Stumble { at: at.clone(), problem })?;
        }
        Ok(())
    }

    pub async fn explain(&self, action: &str, Stumble { at, problem }: Stumble) -> Obstacle {
        let obstacle =
            Obstacle::new(format!("the adapter's `{action}` stopped at {}:{}: {problem}", self.adapter.path, at.line));
        self.with_post_mortem(obstacle.help("mend that step; the screenshot shows the page as it then was"), &at).await
    }

    pub async fn with_post_mortem(&self, obstacle: Obstacle, at: &StepAt) -> Obstacle {
        let mut lines = vec![format!("{}:{}: {}", self.adapter.path, at.line, at.source.trim())];
        if let Some(page) = &self.page {
            let hidden = [secrets::in_our_arguments(), secrets::in_adapter(&self.adapter)].concat();
            lines.extend(page.post_mortem(&hidden).await);
        }
        let output = self.output.text();
        let last: Vec<_> = output.lines().rev().take(5).collect();
        lines.extend(last.into_iter().rev().map(|line| format!("host: {}", wire::text::clip(line, 200))));
        obstacle.detail(lines.join("\n"))
    }
}
