//! The server under test: which of its copies is sent which cases, and when it is restarted.

use std::collections::HashMap;

use cases::fuzz::server::{self, Surface, barrier};
use cases::scenario::Step;
use futures::future::{join_all, try_join_all};
use serde_json::{Value, json};
use wire::limits::Amount;
use wire::mcp::{self, Transport};
use wire::transcript::Obstacle;

use super::Served;
use super::client::Client;
use super::findings::name;
use super::rig::{Rig, Session, Turn, Verdict};
use super::source::Source;
use crate::progress::Progress;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::EraSurvey;

const IN_FLIGHT: usize = 32;
const BATCH: usize = 256;
/// A session is the cases that are judged together. The first are short, so that a shallow fault is found at once,
/// and the longest still fits in little memory.
const MOST_BATCHES: usize = 64;
const MOST_BYTES: usize = 32 << 20;
/// A server is the slower party, and on stdio each client has its own. The number is fixed, as a seed's cases are.
const COPIES: usize = 2;
/// Starting and warming up a server takes as long as a whole session, but one that leaks must not grow all night.
const SESSIONS_PER_START: usize = 16;

pub struct ServerRig {
    served: Served,
    transport: Transport,
    /// What the server offers in each era that it speaks.
    lanes: Vec<Surface>,
    /// By lane, the stdio servers that have come through their last session.
    running: HashMap<usize, Vec<Client>>,
}

impl ServerRig {
    pub fn new(served: Served) -> Self {
        Self { served, transport: Transport::Stdio, lanes: Vec::new(), running: HashMap::new() }
    }

    async fn close(&mut self) {
        join_all(std::mem::take(&mut self.running).values().flatten().map(Client::close)).await;
    }

    /// Fresh servers.
    async fn connect(&mut self, lane: usize, copies: usize) -> Result<Vec<Client>, Obstacle> {
        self.served.restart().await?;
        let help = "give the command that starts it after `--`, so that it can be restarted";
        let clients = (0..copies).map(|_| Client::greet(&self.served, self.transport, self.lanes[lane].era));
        try_join_all(clients)
            .await
            .map_err(|lost| if self.transport == Transport::Stdio { lost } else { lost.help(help) })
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
        let is_stdio = self.transport == Transport::Stdio;
        let copies = if is_stdio { COPIES } else { 1 };
        let clients = match self.running.remove(&lane) {
            Some(clients) => clients,
            None => self.connect(lane, copies).await?,
        };
        let (mut sent, mut left, mut bytes) = (vec![Vec::new(); copies], turn.most_cases, 0);
        let mut goes_on = is_stdio && !(turn.round + 1).is_multiple_of(SESSIONS_PER_START);
        for _ in 0..if self.served.target.is_remote() { 1 } else { MOST_BATCHES.min(1 << (3 * turn.round.min(2))) } {
            let steps = source.batch(left.min(copies * BATCH), |u, number| server::case(u, &self.lanes[lane], number));
            let sending = steps.chunks(BATCH).zip(&clients).map(|(steps, client)| client.send(steps, IN_FLIGHT));
            let outcomes = join_all(sending).await;
            for ((steps, outcome), sent) in steps.chunks(BATCH).zip(&outcomes).zip(&mut sent) {
                sent.extend_from_slice(&steps[..outcome.as_ref().err().copied().unwrap_or(steps.len())]);
            }
            let Ok(replies) = outcomes.into_iter().collect::<Result<Vec<_>, _>>() else {
                goes_on = false;
                break;
            };
            source.learn(steps.iter().zip(replies.iter().flatten()).map(|(step, reply)| kind(step, reply)));
            let sizes = replies.iter().flatten().map(Amount::of);
            bytes += sizes.map(|reply| reply.bytes + size_of::<Value>() * reply.values).sum::<usize>();
            left -= steps.len();
            if left == 0 || bytes > MOST_BYTES || turn.stop.is_cancelled() {
                break;
            }
        }
        goes_on &= join_all(clients.iter().map(Client::is_there)).await.into_iter().all(|is_there| is_there);
        if !goes_on {
            join_all(clients.iter().map(Client::close)).await;
        }
        let verdicts = join_all(clients.iter().map(Client::judge)).await;
        self.running.extend(goes_on.then_some((lane, clients)));
        Ok(sent.into_iter().zip(verdicts).map(|(sent, verdict)| Session { sent, verdict }).collect())
    }

    async fn trial(&mut self, lane: usize, cases: &[Step]) -> Result<Verdict, Obstacle> {
        // What led to the trial may have left its mark on the servers that are running.
        self.close().await;
        let client = self.connect(lane, 1).await?.remove(0);
        // A loss is in the record, which is what is judged.
        let _ = client.send(cases, 1).await;
        client.is_there().await;
        client.close().await;
        Ok(client.judge().await)
    }

    fn scenario(&self, lane: usize, cases: &[Step]) -> (Option<Value>, Vec<Step>) {
        (Some(json!({"era": self.lanes[lane].era})), [cases, &[barrier()]].concat())
    }

    async fn stop(&mut self) {
        self.close().await;
        self.served.stop().await;
    }
}
