//! The server under test: started, restarted, sent cases and judged.

use std::time::Duration;

use cases::fuzz::SERVER_ORACLES;
use cases::fuzz::server::{Surface, barrier};
use cases::report::{CheckResult, Outcome};
use cases::scenario::Step;
use cases::scenario::server::Connect;
use futures::{StreamExt, stream};
use globset::GlobSet;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use wire::mcp::{self, Era, Transport};
use wire::transcript::{ConnectionFact, Fact, Header, Obstacle, label};

use super::cases::Source;
use crate::client::{Connection, Dialer, GRACE};
use crate::commands::target::Target;
use crate::process::ProcessTree;
use crate::recorder::Recorder;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::{survey, walk};
use crate::runner::{ServerContext, ServerSide};

const IN_FLIGHT: usize = 32;
/// Between two cases to a server that is not on this machine.
const REMOTE_PACE: Duration = Duration::from_millis(100);
/// Starting is not what is being timed.
const START_LIMIT: Duration = Duration::from_secs(60);

pub struct Rig {
    pub target: Target,
    pub timeout: Duration,
    /// Tools that may be called although they are not marked read-only.
    pub tools: GlobSet,
    pub is_remote: bool,
    pub stop: CancellationToken,
    /// The process behind a URL, when we started it.
    pub started: Option<ProcessTree>,
    pub transport: Transport,
}

pub struct Verdict {
    pub findings: Vec<CheckResult>,
    /// For each finding, how many cases had been sent when it showed.
    pub places: Vec<usize>,
    pub passes: Vec<CheckResult>,
}

pub struct Session {
    pub sent: Vec<Step>,
    pub verdict: Verdict,
}

impl Rig {
    pub fn is_stopping(&self) -> bool {
        self.stop.is_cancelled()
    }

    pub async fn stop_server(&mut self) {
        if let Some(server) = self.started.take() {
            server.stop(GRACE).await;
        }
    }

    async fn restart(&mut self) -> Result<(), Obstacle> {
        self.stop_server().await;
        self.started = self.target.start(START_LIMIT).await?;
        Ok(())
    }

    /// What the server offers in each era that it speaks.
    pub async fn surfaces(&mut self) -> Result<Vec<Surface>, Obstacle> {
        self.restart().await?;
        self.target.authorize(START_LIMIT).await?;
        let dialer = Dialer::new(self.target.address(), Recorder::new(), START_LIMIT);
        let surveyed = survey(&dialer, &CallPolicy::default()).await;
        dialer.close().await;
        let surveyed = surveyed?;
        self.transport = surveyed.connection.transport();
        let may_call = |tool: &&Value| {
            mcp::is_read_only(tool) || tool["name"].as_str().is_some_and(|name| self.tools.is_match(name))
        };
        if !self.tools.is_empty()
            && !surveyed.tools.iter().any(|tool| tool["name"].as_str().is_some_and(|name| self.tools.is_match(name)))
        {
            return Err(Obstacle::new("--fuzz-tool matches none of the server's tools"));
        }
        let surface = |era: &crate::runner::survey::EraSurvey| Surface {
            era: era.connection.era(),
            tools: era.tools.iter().filter(may_call).cloned().collect(),
            uris: surveyed.views.iter().map(|view| view.uri.clone()).collect(),
        };
        Ok(surveyed.eras.iter().map(surface).collect())
    }

    /// A fresh server, greeted and listed as the checks expect.
    async fn connect(&mut self, era: Era) -> Result<(Dialer, Connection), Obstacle> {
        self.restart().await?;
        let dialer = Dialer::new(self.target.address(), Recorder::new(), START_LIMIT);
        let connection = dialer.open(self.transport).await?;
        match era {
            Era::Handshake => connection.initialize(&Connect::default()).await?,
            Era::Stateless => {
                connection.begin(era, true);
                connection.labelled(label::DISCOVER, "server/discover", Value::Null).await?
            }
        };
        walk(&dialer, &connection, label::LIST, mcp::TOOLS, Value::Null).await?;
        connection.set_timeout(self.timeout);
        Ok((dialer, connection))
    }

    /// Sends `steps`, some at once, until one is lost. Gives the replies, or how many were sent before the loss was plain.
    async fn send(
        &self,
        dialer: &Dialer,
        connection: &Connection,
        steps: &[Step],
        in_flight: usize,
    ) -> Result<Vec<Value>, usize> {
        let policy = CallPolicy::default();
        let side = ServerSide::new(ServerContext { dialer, policy: &policy, tools: &[] }, connection);
        let begun = std::cell::Cell::new(0usize);
        let play = async |step: &Step| {
            begun.update(|count| count + 1);
            if self.is_remote {
                tokio::time::sleep(REMOTE_PACE).await;
            }
            match step.clone() {
                Step::Request(request) => side.request(request).await,
                Step::Notify(notify) => side.notify(notify).await,
                Step::Raw(raw) => side.raw(raw).await,
                _ => Ok(Value::Null),
            }
        };
        let mut replies = Vec::new();
        let mut pending = stream::iter(steps).map(play).buffered(if self.is_remote { 1 } else { in_flight });
        while let Some(reply) = pending.next().await {
            replies.push(reply.map_err(|_| begun.get())?);
        }
        Ok(replies)
    }

    /// Up to `batches` from `source`, and at most `most` cases, on one connection.
    pub async fn session(&mut self, source: &mut Source, batches: usize, most: u64) -> Result<Session, Obstacle> {
        let (dialer, connection) = self.connect(source.era()).await?;
        let mut sent = Vec::new();
        for _ in 0..if self.is_remote { 1 } else { batches } {
            let mut steps = source.batch();
            steps.truncate((most - sent.len() as u64).try_into().unwrap_or(usize::MAX));
            let outcome = self.send(&dialer, &connection, &steps, IN_FLIGHT).await;
            match &outcome {
                Ok(replies) => source.learn(&steps, replies),
                Err(begun) => steps.truncate(*begun),
            }
            sent.append(&mut steps);
            if outcome.is_err() || sent.len() as u64 == most || self.is_stopping() {
                break;
            }
        }
        Ok(Session { sent, verdict: self.judge(dialer, &connection).await })
    }

    /// Plays `steps` one by one on a fresh server, as `--scenario` will.
    pub async fn trial(&mut self, era: Era, steps: &[Step]) -> Result<Verdict, Obstacle> {
        let (dialer, connection) = self.connect(era).await?;
        // A loss is in the record, which is what is judged.
        let _ = self.send(&dialer, &connection, steps, 1).await;
        Ok(self.judge(dialer, &connection).await)
    }

    async fn judge(&self, dialer: Dialer, connection: &Connection) -> Verdict {
        let _ = self.send(&dialer, connection, &[barrier()], 1).await;
        dialer.close().await;
        let transcript = dialer.recorder.finish(Header::default());
        let (findings, passes): (Vec<_>, Vec<_>) =
            cases::checks::server::run_chosen(&transcript, |id| SERVER_ORACLES.contains(&id))
                .into_iter()
                .filter(|result| result.outcome.is_finding() || result.outcome == Outcome::Pass)
                .partition(|result| result.outcome.is_finding());
        let place = |found: &CheckResult| {
            let source = found.evidence.as_ref().map_or("", |evidence| evidence.source.trim_end_matches(')'));
            let is_case = |fact: &Fact| matches!(fact, Fact::Connection(ConnectionFact::Sent { cause, .. }) if [label::FUZZ, label::GARBAGE].contains(&&*cause.probe));
            let shown = transcript.events.iter().position(|event| source.ends_with(&event.place()));
            // A request that was lost is quoted where it was sent, and the cause may have been sent after it.
            let is_loss = |at: &usize| is_case(&transcript.events[*at].fact);
            let end = shown.filter(|at| !is_loss(at)).unwrap_or(transcript.events.len());
            transcript.events[..end].iter().filter(|event| is_case(&event.fact)).count()
        };
        Verdict { places: findings.iter().map(place).collect(), findings, passes }
    }
}
