//! One connection of the fuzzer's to a server, whose record is judged in parts.

use std::cell::Cell;

use cases::fuzz::server::{ORACLES, barrier};
use cases::report::{CheckResult, Outcome};
use cases::scenario::Step;
use cases::scenario::server::Connect;
use futures::{StreamExt, stream};
use serde_json::Value;
use wire::Transcript;
use wire::mcp::{self, Era, Transport};
use wire::transcript::{ConnectionFact, Event, Fact, Header, Obstacle, label};

use super::Served;
use super::rig::{REMOTE_PACE, Verdict, starts};
use crate::client::{Connection, Dialer};
use crate::runner::policy::CallPolicy;
use crate::runner::survey::walk;
use crate::runner::{ServerContext, ServerSide};

pub struct Client {
    dialer: Dialer,
    connection: Connection,
    is_remote: bool,
    /// What the checks need before each part: the greeting and the list.
    opening: Vec<Event>,
}

impl Client {
    pub async fn greet(served: &Served, transport: Transport, era: Era) -> Result<Self, Obstacle> {
        let dialer = served.dialer();
        let connection = dialer.open(transport).await?;
        match era {
            Era::Handshake => connection.initialize(&Connect::default()).await?,
            Era::Stateless => {
                connection.begin(era, true);
                connection.labelled(label::DISCOVER, "server/discover", Value::Null).await?
            }
        };
        walk(&dialer, &connection, label::LIST, mcp::TOOLS, Value::Null).await?;
        connection.set_timeout(served.timeout);
        let (is_remote, opening) = (served.target.is_remote(), dialer.take_events());
        Ok(Self { dialer, connection, is_remote, opening })
    }

    /// Sends `steps`, some at once, until one is lost. Gives the replies, or how many were sent before the loss was plain.
    pub async fn send(&self, steps: &[Step], in_flight: usize) -> Result<Vec<Value>, usize> {
        let policy = CallPolicy::default();
        let side =
            ServerSide::new(ServerContext { dialer: &self.dialer, policy: &policy, tools: &[] }, &self.connection);
        let begun = Cell::new(0usize);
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

    /// The barrier that ends a part.
    pub async fn is_there(&self) -> bool {
        self.send(&[barrier()], 1).await.is_ok()
    }

    pub async fn close(&self) {
        self.dialer.close().await;
    }

    /// Judges what has happened since the last time.
    pub async fn judge(&self) -> Verdict {
        let mut events = self.dialer.take_events();
        events.splice(..0, self.opening.iter().cloned());
        let transcript = Transcript { header: Header::default(), events };
        // The copies of a server wait meanwhile, so each is judged on a core of its own.
        let judging = tokio::task::spawn_blocking(move || verdict(&transcript));
        judging.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}

fn is_case(fact: &Fact) -> bool {
    matches!(fact, Fact::Connection(ConnectionFact::Sent { cause, .. }) if [label::FUZZ, label::GARBAGE].contains(&&*cause.probe))
}

fn verdict(transcript: &Transcript) -> Verdict {
    let results = cases::checks::server::run_chosen(transcript, |id| ORACLES.contains(&id));
    let mut verdict = Verdict::of(results, ORACLES[0], transcript, &starts(transcript, is_case));
    // An odd argument may rightly draw a huge answer, so the campaign goes on and says what it could not read.
    let unread = transcript.events.iter().find_map(Event::obstacle).map(|obstacle| obstacle.message.clone());
    let like = verdict.passes.iter().find(|pass| pass.id == ORACLES[0]).or(verdict.unjudged.as_ref());
    let unjudged = like.zip(unread).map(|(like, message)| CheckResult {
        outcome: Outcome::NotExercised,
        subject: "answers past a limit".to_owned(),
        message,
        ..like.clone()
    });
    verdict.passes.extend(unjudged);
    verdict
}
