//! The server under test: restarted, sent cases and judged.

use cases::fuzz::server::{self, ORACLES, Surface, barrier};
use cases::report::{CheckResult, Outcome};
use cases::scenario::Step;
use cases::scenario::server::Connect;
use futures::future::{join_all, try_join_all};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use wire::limits::Amount;
use wire::mcp::{self, Era, Transport};
use wire::transcript::{ConnectionFact, Fact, Header, Obstacle, label};

use super::Served;
use super::findings::name;
use super::rig::{REMOTE_PACE, Rig, Session, Turn, Verdict, starts};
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
/// A server is the slower party, and on stdio each client has its own. The number is fixed, as a seed's cases are.
const COPIES: usize = 2;

type Way = (Dialer, Connection);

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

    /// Fresh servers, greeted and listed as the checks expect.
    async fn connect(&mut self, lane: usize, copies: usize) -> Result<Vec<Way>, Obstacle> {
        self.served.restart().await?;
        let greet = async |_| {
            let dialer = self.served.dialer();
            let connection = dialer.open(self.transport).await?;
            match self.lanes[lane].era {
                Era::Handshake => connection.initialize(&Connect::default()).await?,
                era @ Era::Stateless => {
                    connection.begin(era, true);
                    connection.labelled(label::DISCOVER, "server/discover", Value::Null).await?
                }
            };
            walk(&dialer, &connection, label::LIST, mcp::TOOLS, Value::Null).await?;
            connection.set_timeout(self.served.timeout);
            Ok::<_, Obstacle>((dialer, connection))
        };
        let help = "give the command that starts it after `--`, so that it can be restarted";
        let ways = try_join_all((0..copies).map(greet)).await;
        ways.map_err(|lost| if self.transport == Transport::Stdio { lost } else { lost.help(help) })
    }

    /// Sends `steps`, some at once, until one is lost. Gives the replies, or how many were sent before the loss was plain.
    async fn send(&self, (dialer, connection): &Way, steps: &[Step], in_flight: usize) -> Result<Vec<Value>, usize> {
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

    async fn judge(&self, way: Way) -> Verdict {
        let _ = self.send(&way, &[barrier()], 1).await;
        let (dialer, _) = way;
        let unread = dialer.recorder.first_obstacle();
        dialer.close().await;
        let transcript = dialer.recorder.finish(Header::default());
        let is_case = |fact: &Fact| matches!(fact, Fact::Connection(ConnectionFact::Sent { cause, .. }) if [label::FUZZ, label::GARBAGE].contains(&&*cause.probe));
        let results = cases::checks::server::run_chosen(&transcript, |id| ORACLES.contains(&id));
        let mut verdict = Verdict::of(results, ORACLES[0], &transcript, &starts(&transcript, is_case));
        // An odd argument may rightly draw a huge answer, so the campaign goes on and says what it could not read.
        let unjudged = verdict.passes.iter().find(|pass| pass.id == ORACLES[0]).or(verdict.unjudged.as_ref());
        let unjudged = unjudged.zip(unread).map(|(like, Obstacle { message, .. })| CheckResult {
            outcome: Outcome::NotExercised,
            subject: "answers past a limit".to_owned(),
            message,
            ..like.clone()
        });
        verdict.passes.extend(unjudged);
        verdict
    }
}

fn kind(step: &Step, reply: &Value) -> String {
    let result = &reply["result"];
    let members = result["structuredContent"].as_object().map(|members| members.len());
    format!("{} {} {} {members:?}", name(step), reply["error"]["code"], result["isError"])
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

    async fn sessions(&mut self, lane: usize, source: &mut Source, turn: &Turn) -> Result<Vec<Session>, Obstacle> {
        let copies = if self.transport == Transport::Stdio { COPIES } else { 1 };
        let ways = self.connect(lane, copies).await?;
        let (mut sent, mut left, mut bytes) = (vec![Vec::new(); copies], turn.most_cases, 0);
        for _ in 0..if self.served.target.is_remote() { 1 } else { MOST_BATCHES.min(1 << (3 * turn.round.min(2))) } {
            let steps = source.batch(left.min(copies * BATCH), |u, number| server::case(u, &self.lanes[lane], number));
            let sending = steps.chunks(BATCH).zip(&ways).map(|(steps, way)| self.send(way, steps, IN_FLIGHT));
            let outcomes = join_all(sending).await;
            for ((steps, outcome), sent) in steps.chunks(BATCH).zip(&outcomes).zip(&mut sent) {
                sent.extend_from_slice(&steps[..outcome.as_ref().err().copied().unwrap_or(steps.len())]);
            }
            let Ok(replies) = outcomes.into_iter().collect::<Result<Vec<_>, _>>() else { break };
            source.learn(steps.iter().zip(replies.iter().flatten()).map(|(step, reply)| kind(step, reply)));
            bytes +=
                replies.iter().flatten().map(Amount::of).map(|reply| reply.bytes + 8 * reply.values).sum::<usize>();
            left -= steps.len();
            if left == 0 || bytes > MOST_BYTES || turn.stop.is_cancelled() {
                break;
            }
        }
        Ok(join_all(
            ways.into_iter().zip(sent).map(async |(way, sent)| Session { sent, verdict: self.judge(way).await }),
        )
        .await)
    }

    async fn trial(&mut self, lane: usize, cases: &[Step]) -> Result<Verdict, Obstacle> {
        let way = self.connect(lane, 1).await?.remove(0);
        // A loss is in the record, which is what is judged.
        let _ = self.send(&way, cases, 1).await;
        Ok(self.judge(way).await)
    }

    fn scenario(&self, lane: usize, cases: &[Step]) -> (Option<Value>, Vec<Step>) {
        (Some(json!({"era": self.lanes[lane].era})), [cases, &[barrier()]].concat())
    }

    async fn stop(&mut self) {
        self.served.stop().await;
    }
}
