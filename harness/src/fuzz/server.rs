//! The server under test: restarted, sent cases and judged.

use cases::fuzz::server::{self, ORACLES, Surface, barrier};
use cases::report::{CheckResult, Outcome};
use cases::scenario::Step;
use cases::scenario::server::Connect;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use wire::limits::Amount;
use wire::mcp::{self, Era, Transport};
use wire::transcript::{ConnectionFact, Fact, Header, Obstacle, label};

use super::Served;
use super::findings::name;
use super::rig::{REMOTE_PACE, Rig, Session, Turn, Verdict};
use super::source::Source;
use crate::client::{Connection, Dialer};
use crate::progress::Progress;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::{EraSurvey, walk};
use crate::runner::{ServerContext, ServerSide};

const IN_FLIGHT: usize = 32;
const BATCH: usize = 256;
/// A session is judged when it ends. The first are short, so that a shallow fault is found at once,
/// and the longest still fits in little memory.
const MOST_BATCHES: usize = 64;
const MOST_BYTES: usize = 32 << 20;

pub struct ServerRig {
    served: Served,
    transport: Transport,
    /// What the server offers in each era that it speaks.
    lanes: Vec<Surface>,
}

impl ServerRig {
    pub fn new(served: Served) -> Self {
        Self { served, transport: Transport::Stdio, lanes: Vec::new() }
    }

    /// A fresh server, greeted and listed as the checks expect.
    async fn connect(&mut self, lane: usize) -> Result<(Dialer, Connection), Obstacle> {
        let dialer = self.served.restart().await?;
        let greeting = async {
            let connection = dialer.open(self.transport).await?;
            match self.lanes[lane].era {
                Era::Handshake => connection.initialize(&Connect::default()).await?,
                era @ Era::Stateless => {
                    connection.begin(era, true);
                    connection.labelled(label::DISCOVER, "server/discover", Value::Null).await?
                }
            };
            walk(&dialer, &connection, label::LIST, mcp::TOOLS, Value::Null).await.map(|_| connection)
        };
        let help = "give the command that starts it after `--`, so that it can be restarted";
        let connection =
            greeting.await.map_err(|lost| if self.transport == Transport::Stdio { lost } else { lost.help(help) })?;
        connection.set_timeout(self.served.timeout);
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
        let (policy, is_remote) = (CallPolicy::default(), self.served.target.is_remote());
        let side = ServerSide::new(ServerContext { dialer, policy: &policy, tools: &[] }, connection);
        let begun = std::cell::Cell::new(0usize);
        let play = async |step: &Step| {
            begun.update(|count| count + 1);
            if is_remote {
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
        let mut pending = stream::iter(steps).map(play).buffered(if is_remote { 1 } else { in_flight });
        while let Some(reply) = pending.next().await {
            replies.push(reply.map_err(|_| begun.get())?);
        }
        Ok(replies)
    }

    async fn judge(&self, dialer: Dialer, connection: &Connection) -> Verdict {
        let _ = self.send(&dialer, connection, &[barrier()], 1).await;
        dialer.close().await;
        let transcript = dialer.recorder.finish(Header::default());
        let is_case = |fact: &Fact| matches!(fact, Fact::Connection(ConnectionFact::Sent { cause, .. }) if [label::FUZZ, label::GARBAGE].contains(&&*cause.probe));
        let starts: Vec<_> =
            (0..).zip(&transcript.events).filter(|(_, event)| is_case(&event.fact)).map(|(at, _)| at).collect();
        let results = cases::checks::server::run_chosen(&transcript, |id| ORACLES.contains(&id));
        Verdict::of(results, ORACLES[0], &transcript, &starts)
    }
}

impl Rig for ServerRig {
    async fn prepare(&mut self, _: &Progress) -> Result<usize, Obstacle> {
        let (dialer, survey) = self.served.survey(&CallPolicy::default()).await?;
        dialer.close().await;
        self.transport = survey.connection.transport();
        let surface = |era: &EraSurvey| Surface {
            era: era.connection.era(),
            tools: era
                .tools
                .iter()
                .filter(|tool| mcp::is_read_only(tool) || self.served.is_named(tool))
                .cloned()
                .collect(),
            uris: survey.views.iter().map(|view| view.uri.clone()).collect(),
        };
        self.lanes = survey.eras.iter().map(surface).collect();
        Ok(self.lanes.len())
    }

    async fn session(&mut self, lane: usize, source: &mut Source, turn: &Turn) -> Result<Session, Obstacle> {
        let (dialer, connection) = self.connect(lane).await?;
        let (mut sent, mut bytes) = (Vec::new(), 0);
        for _ in 0..if self.served.target.is_remote() { 1 } else { MOST_BATCHES.min(2 << (2 * turn.round.min(3))) } {
            let mut steps = source.batch(BATCH, |u, number| server::case(u, &self.lanes[lane], number));
            steps.truncate(turn.most_cases - sent.len());
            let outcome = self.send(&dialer, &connection, &steps, IN_FLIGHT).await;
            match &outcome {
                Ok(replies) => source.learn(steps.iter().zip(replies).map(|(step, reply)| {
                    let result = &reply["result"];
                    let members = result["structuredContent"].as_object().map(|members| members.len());
                    format!("{} {} {} {members:?}", name(step), reply["error"]["code"], result["isError"])
                })),
                Err(begun) => steps.truncate(*begun),
            }
            sent.append(&mut steps);
            bytes +=
                outcome.iter().flatten().map(Amount::of).map(|reply| reply.bytes + 8 * reply.values).sum::<usize>();
            if outcome.is_err() || bytes > MOST_BYTES || sent.len() == turn.most_cases || turn.stop.is_cancelled() {
                break;
            }
        }
        let unread = dialer.recorder.first_obstacle();
        let mut verdict = self.judge(dialer, &connection).await;
        // An odd argument may rightly draw a huge answer, so the campaign goes on and says what it could not read.
        let unjudged = verdict.passes.iter().find(|pass| pass.id == ORACLES[0]).or(verdict.unjudged.as_ref());
        let unjudged = unjudged.zip(unread).map(|(like, Obstacle { message, .. })| CheckResult {
            outcome: Outcome::NotExercised,
            subject: "answers past a limit".to_owned(),
            message,
            ..like.clone()
        });
        verdict.passes.extend(unjudged);
        Ok(Session { sent, verdict })
    }

    async fn trial(&mut self, lane: usize, cases: &[Step]) -> Result<Verdict, Obstacle> {
        let (dialer, connection) = self.connect(lane).await?;
        // A loss is in the record, which is what is judged.
        let _ = self.send(&dialer, &connection, cases, 1).await;
        Ok(self.judge(dialer, &connection).await)
    }

    fn scenario(&self, lane: usize, cases: &[Step]) -> (Option<Value>, Vec<Step>) {
        (Some(json!({"era": self.lanes[lane].era})), [cases, &[barrier()]].concat())
    }

    async fn stop(&mut self) {
        self.served.stop().await;
    }
}
