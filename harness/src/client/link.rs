//! What all transports share: the record, the requests in flight, and the limits.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};
use wire::limits::{Amount, Tally};
use wire::rpc::{self, Kind, Unreadable};
use wire::transcript::{Cause, ConnectionFact, End, Fact, Flaw, Obstacle, RunFact};

use super::lock;
use crate::recorder::{Observer, Recorder};

/// How many of the server's own requests are answered at once over HTTP, where each takes a socket.
const ANSWERS_AT_ONCE: usize = 8;

/// Why an exchange brought no answer: as the transcript says it, and as a person is told.
#[derive(Clone, Debug)]
pub struct Failure(pub End, pub Obstacle);

impl Failure {
    pub fn broken(obstacle: Obstacle) -> Self {
        Self(End::Broken(obstacle.message.clone()), obstacle)
    }

    pub fn unsent(obstacle: Obstacle) -> Self {
        Self(End::Unsent(obstacle.message.clone()), obstacle)
    }
}

pub type Awaited = oneshot::Receiver<Result<Value, Failure>>;

pub struct Link {
    pub timeout: Mutex<Duration>,
    observer: Observer,
    recorder: Recorder,
    state: Mutex<State>,
    /// Shared by all the connections of a run, or a server could outlast it by having them opened again.
    tally: Arc<Tally>,
    pub answering: Semaphore,
}

#[derive(Default)]
struct State {
    exchanges: u64,
    pending: HashMap<String, oneshot::Sender<Result<Value, Failure>>>,
    closed: Option<Failure>,
}

/// What a payload asks of its reader.
#[derive(Default)]
pub struct Arrival {
    /// A response that no request on a shared stream was waiting for.
    pub response: Option<Value>,
    /// Our answers to the server's own requests.
    pub answers: Vec<String>,
}

impl Link {
    pub fn new(recorder: &Recorder, timeout: Duration, tally: &Arc<Tally>) -> Self {
        Self {
            timeout: Mutex::new(timeout),
            observer: recorder.observer("connection"),
            recorder: recorder.clone(),
            state: Mutex::default(),
            tally: tally.clone(),
            answering: Semaphore::new(ANSWERS_AT_ONCE),
        }
    }

    pub fn record(&self, fact: ConnectionFact) {
        self.observer.record(Fact::Connection(fact));
    }

    /// Records the start of an exchange, and numbers it.
    pub fn sent(&self, cause: Cause, text: &str, verb: Option<&str>, headers: Vec<(String, String)>) -> u64 {
        let mut state = lock(&self.state);
        state.exchanges += 1;
        let (text, verb) = (text.to_owned(), verb.map(str::to_owned));
        self.record(ConnectionFact::Sent { exchange: state.exchanges, cause, text, verb, headers });
        state.exchanges
    }

    /// Gives an exchange the run's timeout, and records how it failed.
    pub async fn bounded<T>(
        &self,
        exchange: u64,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Obstacle> {
        let limit = *lock(&self.timeout);
        let work = async {
            self.count(Amount::default())?;
            work.await
        };
        let outcome = tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            self.count(Amount { timeouts: 1, ..Amount::default() })?;
            let message = format!("the server did not answer within {}", humantime::format_duration(limit));
            Err(Failure(End::Expired, Obstacle::new(message).help("if it is only slow, raise --timeout")))
        });
        outcome.map_err(|Failure(end, obstacle)| {
            self.record(ConnectionFact::Ended { exchange, end });
            obstacle
        })
    }

    /// Registers for the response with this id on a stream that all requests share.
    pub fn expect(&self, id: Option<&Value>) -> Result<Option<Awaited>, Failure> {
        let mut state = lock(&self.state);
        match state.closed.clone() {
            // It was we who ended the connection, so the checks must not find the server gone.
            Some(failure @ Failure(End::PastLimit, _)) => return Err(failure),
            Some(Failure(_, obstacle)) => return Err(Failure::unsent(obstacle)),
            None => {}
        }
        Ok(id.and_then(rpc::id_key).map(|key| {
            let (sender, receiver) = oneshot::channel();
            state.pending.insert(key, sender);
            receiver
        }))
    }

    pub async fn response(awaited: Option<Awaited>) -> Result<Option<Value>, Failure> {
        let Some(awaited) = awaited else { return Ok(None) };
        awaited.await.unwrap_or_else(|_| Err(Failure::unsent(Obstacle::new("its id was used again")))).map(Some)
    }

    /// Fails every request in flight, and all later ones.
    pub fn close(&self, failure: Failure) {
        let mut state = lock(&self.state);
        for (_, sender) in state.pending.drain() {
            let _ = sender.send(Err(failure.clone()));
        }
        state.closed.get_or_insert(failure);
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.state).closed.is_some()
    }

    /// Our own limits say nothing about conformance, so they keep the run from passing instead.
    pub fn past_limit(&self, what: impl std::fmt::Display) -> Failure {
        Failure(End::PastLimit, self.recorder.past_limit("the server", what))
    }

    pub fn count(&self, amount: Amount) -> Result<(), Failure> {
        self.tally.add(amount).map_err(|excess| self.past_limit(format!("it {excess}")))
    }

    /// A failure on our side.
    pub fn obstructed(&self, obstacle: Obstacle) -> Failure {
        self.recorder.record(RunFact::Obstacle(obstacle.clone()));
        Failure::unsent(obstacle)
    }

    /// Records a payload, and hands each response in it to the request that waits for it.
    pub fn received(&self, exchange: Option<u64>, event: &str, bytes: Vec<u8>) -> Result<Arrival, Failure> {
        self.count(Amount { messages: 1, bytes: bytes.len() + event.len(), ..Amount::default() })?;
        let (text, flaw) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => (error.into_utf8_lossy(), Some(Flaw::NotUtf8)),
        };
        // A misnamed event is read all the same, so that the rest of the server can be judged.
        let messages = match rpc::parse(text.trim_start_matches('\u{feff}')) {
            Ok(payload) => rpc::unbatch(payload),
            Err(Unreadable::NotJson(_)) => Vec::new(),
            Err(limit) => return Err(self.past_limit(format!("a message cannot be read, as {limit}"))),
        };
        self.count(Amount {
            messages: messages.len().saturating_sub(1),
            values: messages.iter().map(|message| Amount::of(message).values).sum(),
            requests: messages.iter().filter(|message| rpc::kind(message) == Kind::Request).count(),
            ..Amount::default()
        })?;
        let event = Some(event.to_owned()).filter(|name| !["", "message"].contains(&name.as_str()));
        self.record(ConnectionFact::Received { exchange, event, text, flaw });
        let (mut state, mut arrival) = (lock(&self.state), Arrival::default());
        for message in messages {
            match rpc::kind(&message) {
                Kind::Response => match rpc::id_key(&message["id"]).and_then(|key| state.pending.remove(&key)) {
                    Some(sender) => drop(sender.send(Ok(message))),
                    None => arrival.response = arrival.response.or(Some(message)),
                },
                Kind::Request if !message["id"].is_null() => arrival.answers.push(answer(&message).to_string()),
                _ => {}
            }
        }
        Ok(arrival)
    }
}

/// We advertise no client feature, so only `ping` has a result.
fn answer(request: &Value) -> Value {
    match request["method"].as_str() {
        Some("ping") => json!({"jsonrpc": "2.0", "id": request["id"], "result": {}}),
        _ => json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "Method not found"}}),
    }
}

pub fn because(probe: &str) -> Cause {
    Cause { scenario: String::new(), probe: probe.to_owned() }
}
