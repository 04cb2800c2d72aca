//! A server that the fuzzer may start again and again.

use std::time::Duration;

use globset::GlobSet;
use serde_json::Value;
use wire::transcript::Obstacle;

use crate::client::{Dialer, GRACE, stays_taken};
use crate::commands::target::Target;
use crate::process::ProcessTree;
use crate::recorder::Recorder;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::{Survey, survey};

/// Starting is not what is being timed.
const START_LIMIT: Duration = Duration::from_secs(60);

pub struct Served {
    pub target: Target,
    pub timeout: Duration,
    /// Tools that may be called although they are not marked read-only.
    tools: GlobSet,
    /// The process behind a URL, when we started it.
    started: Option<ProcessTree>,
    is_authorized: bool,
}

impl Served {
    pub fn new(target: Target, timeout: Duration, tools: GlobSet) -> Self {
        Self { target, timeout, tools, started: None, is_authorized: false }
    }

    pub fn is_named(&self, tool: &Value) -> bool {
        tool["name"].as_str().is_some_and(|name| self.tools.is_match(name))
    }

    pub async fn stop(&mut self) {
        if let Some(server) = self.started.take() {
            server.stop(GRACE).await;
        }
    }

    /// Of a server behind a URL. On stdio, each connection starts its own.
    pub async fn restart(&mut self) -> Result<(), Obstacle> {
        if let Some((server, url)) = self.started.take().zip(self.target.url()) {
            server.stop(GRACE).await;
            // If it does stay, `start` says so.
            stays_taken(url, START_LIMIT).await;
        }
        self.started = self.target.start(START_LIMIT).await?;
        if !std::mem::replace(&mut self.is_authorized, true) {
            self.target.authorize(START_LIMIT).await?;
        }
        Ok(())
    }

    pub fn dialer(&self) -> Dialer {
        Dialer::new(self.target.address(), Recorder::new(), START_LIMIT)
    }

    pub async fn survey(&mut self, policy: &CallPolicy) -> Result<(Dialer, Survey), Obstacle> {
        self.restart().await?;
        let dialer = self.dialer();
        let obstacle = match survey(&dialer, policy).await {
            Ok(survey) if self.tools.is_empty() || survey.tools.iter().any(|tool| self.is_named(tool)) => {
                return Ok((dialer, survey));
            }
            Ok(_) => Obstacle::new("--fuzz-tool matches none of the server's tools"),
            Err(obstacle) => obstacle,
        };
        dialer.close().await;
        Err(obstacle)
    }
}
