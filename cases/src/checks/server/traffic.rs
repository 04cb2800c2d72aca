//! The connections of a transcript, with each response matched to what caused it.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;
use wire::Transcript;
use wire::mcp::{self, Era, Transport};
use wire::rpc::{self, Kind};
use wire::text::clip;
use wire::transcript::{ConnectionFact, End, Event, Fact, Flaw, label};

use super::spot::Spot;
use crate::evidence::Evidence;
use crate::verdict::Finding;

/// One connection.
pub struct Session<'t> {
    pub transport: Transport,
    pub local: bool,
    pub credentials: bool,
    pub era: Option<Era>,
    pub exchanges: Vec<Exchange<'t>>,
    pub payloads: Vec<Payload<'t>>,
    pub hung_up: bool,
    pub exited: bool,
    pub stderr: Option<&'t str>,
}

/// A line, an SSE event or an HTTP body.
pub struct Payload<'t> {
    pub event: &'t Event,
    pub text: &'t str,
    /// An SSE event's name, unless that is `message`.
    pub name: Option<&'t str>,
    pub flaw: Option<Flaw>,
    /// The index of the exchange whose HTTP response carried it.
    pub exchange: Option<usize>,
    /// Empty if it is not JSON.
    pub messages: Vec<Rc<Value>>,
}

/// Something that we sent, and what came of it.
pub struct Exchange<'t> {
    number: u64,
    pub probe: &'t str,
    pub sent: &'t Event,
    pub text: &'t str,
    /// Null if it was not JSON.
    pub request: Value,
    pub verb: Option<&'t str>,
    /// Whether the Apps capability was advertised.
    pub apps: bool,
    pub status: Option<u16>,
    pub headers: &'t [(String, String)],
    pub resumed: bool,
    /// The first payload of the HTTP response.
    pub body: Option<&'t str>,
    pub responses: Vec<(&'t Event, Rc<Value>)>,
    pub end: Option<&'t End>,
}

pub enum Fate {
    /// It got a JSON-RPC response or an HTTP error, or it was a notification.
    Answered,
    /// What happened says nothing about the server.
    Inconclusive(String),
    /// No answer came, and why.
    Lost(String),
}

pub fn sessions(transcript: &Transcript) -> Vec<Session<'_>> {
    transcript.by_observer().iter().filter_map(|events| Session::read(events)).collect()
}

impl<'t> Session<'t> {
    fn read(events: &[&'t Event]) -> Option<Self> {
        let Fact::Connection(ConnectionFact::Opened { transport, local, credentials }) = events.first()?.fact else {
            return None;
        };
        let (exchanges, payloads) = (Vec::new(), Vec::new());
        let mut session = Self {
            transport,
            local,
            credentials,
            era: None,
            exchanges,
            payloads,
            hung_up: false,
            exited: false,
            stderr: None,
        };
        let mut apps = false;
        for event in events {
            if let Fact::Connection(fact) = &event.fact {
                session.note(event, fact, &mut apps);
            }
        }
        session.match_responses();
        Some(session)
    }

    fn note(&mut self, event: &'t Event, fact: &'t ConnectionFact, apps: &mut bool) {
        // The fuzzer judges a long session in parts, so numbers may be missing.
        let index = |number: &u64| self.exchanges.binary_search_by_key(number, |own| own.number).ok();
        match fact {
            ConnectionFact::Opened { .. } => {}
            ConnectionFact::Began { era, apps: advertised } => (self.era, *apps) = (Some(*era), *advertised),
            ConnectionFact::Sent { exchange, cause, text, verb, .. } => {
                let request = rpc::parse(text).unwrap_or_default();
                let own = request["params"]["_meta"].get(mcp::META_CAPABILITIES);
                self.exchanges.push(Exchange {
                    number: *exchange,
                    probe: &cause.probe,
                    sent: event,
                    text,
                    verb: verb.as_deref(),
                    apps: own.map_or(*apps, |own| own["extensions"].get(wire::apps::EXTENSION).is_some()),
                    request,
                    status: None,
                    headers: &[],
                    resumed: false,
                    body: None,
                    responses: Vec::new(),
                    end: None,
                });
            }
            ConnectionFact::Status { exchange, status, headers } => {
                match index(exchange).map(|at| &mut self.exchanges[at]) {
                    Some(exchange) if exchange.status.is_some() => exchange.resumed = true,
                    Some(exchange) => (exchange.status, exchange.headers) = (Some(*status), headers),
                    None => {}
                }
            }
            ConnectionFact::Received { exchange, event: name, text, flaw } => {
                let exchange = exchange.as_ref().and_then(index);
                if let Some(at) = exchange {
                    self.exchanges[at].body.get_or_insert(text);
                }
                let parsed = rpc::parse(text.trim_start_matches('\u{feff}')).map_or_default(rpc::unbatch);
                let messages = parsed.into_iter().map(Rc::new).collect();
                self.payloads.push(Payload { event, text, name: name.as_deref(), flaw: *flaw, exchange, messages });
            }
            ConnectionFact::Ended { exchange, end } => {
                if let Some(at) = index(exchange) {
                    self.exchanges[at].end = Some(end);
                }
            }
            ConnectionFact::HungUp => self.hung_up = true,
            ConnectionFact::Exited { .. } => self.exited = true,
            ConnectionFact::Stderr { text } => self.stderr = Some(text),
        }
    }

    /// A response belongs to the HTTP exchange that carried it, or else to the request with its id. One
    /// that fits neither is put down to the last thing sent before it that got no response of its own.
    fn match_responses(&mut self) {
        let mut by_id = HashMap::new();
        for (at, exchange) in self.exchanges.iter().enumerate().filter(|(_, exchange)| exchange.probe != label::ANSWER)
        {
            let batch = exchange.request.as_array().map_or(std::slice::from_ref(&exchange.request), Vec::as_slice);
            for key in batch.iter().filter_map(|request| rpc::id_key(&request["id"])) {
                by_id.entry(key).or_insert(at);
            }
        }
        let mut strays = Vec::new();
        for payload in self.payloads.iter().filter(|payload| payload.flaw != Some(Flaw::NoNewline)) {
            for message in payload.messages.iter().filter(|message| rpc::kind(message) == Kind::Response) {
                match payload.exchange.or_else(|| by_id.get(&rpc::id_key(&message["id"])?).copied()) {
                    Some(at) => self.exchanges[at].responses.push((payload.event, message.clone())),
                    None => strays.push((payload.event, message.clone())),
                }
            }
        }
        // The fuzzer's garbage may be refused under a null id, or answered under an id as odd as its own.
        if self.exchanges.iter().any(|exchange| exchange.probe == label::GARBAGE) {
            let has_legal_id = |message: &Value| message["id"].is_string() || message["id"].is_i64();
            strays.retain(|(_, message)| message.get("error").is_none() && has_legal_id(message));
        }
        let unanswered = |exchange: &&mut Exchange| exchange.responses.is_empty() && exchange.probe != label::ANSWER;
        let mut open: Vec<_> = self.exchanges.iter_mut().filter(unanswered).collect();
        for (event, message) in strays {
            if let Some(at) = open.partition_point(|exchange| exchange.sent.seq < event.seq).checked_sub(1) {
                open[at].responses.push((event, message));
            }
        }
    }

    pub fn probe(&self, probe: &str) -> Option<&Exchange<'t>> {
        self.exchanges.iter().find(|exchange| exchange.probe == probe)
    }

    /// The first barrier that was sent after `exchange`.
    pub fn barrier_after(&self, exchange: &Exchange) -> Option<&Exchange<'t>> {
        self.exchanges.iter().find(|later| later.probe == label::BARRIER && later.sent.seq > exchange.sent.seq)
    }

    pub fn messages(&self) -> impl Iterator<Item = (&Payload<'t>, &Value)> {
        self.payloads.iter().flat_map(|payload| payload.messages.iter().map(move |message| (payload, &**message)))
    }
}

impl Payload<'_> {
    pub fn evidence(&self) -> Evidence {
        Evidence::text(self.event.place(), self.text)
    }

    /// A finding about the member of one of its messages.
    pub fn finding(&self, message: &Value, pointer: &str, words: impl Into<String>) -> Finding {
        Finding::new(words).evidence(Evidence::json(self.event.place(), message, pointer))
    }

    pub fn is_rpc(&self) -> bool {
        self.messages.iter().any(|message| rpc::kind(message) != Kind::Other)
    }
}

impl Exchange<'_> {
    pub fn method(&self) -> &str {
        self.request["method"].as_str().or(self.verb).unwrap_or("text")
    }

    pub fn response(&self) -> &Value {
        self.responses.first().map_or(&Value::Null, |(_, response)| response)
    }

    pub fn result(&self) -> Spot<'_> {
        Spot::of(self).at("result")
    }

    pub fn has_result(&self) -> bool {
        self.response()["result"].is_object()
    }

    pub fn is_error(&self) -> bool {
        !self.response()["error"].is_null()
    }

    pub fn code(&self) -> Option<i64> {
        self.response()["error"]["code"].as_i64()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn media_type(&self) -> String {
        mcp::media_type(self.header("content-type").unwrap_or_default())
    }

    /// True for 2xx, and where there is no HTTP.
    pub fn accepted(&self) -> bool {
        self.status.is_none_or(|status| (200..300).contains(&status))
    }

    pub fn is_client_error(&self) -> bool {
        self.status.is_some_and(|status| (400..500).contains(&status))
    }

    pub fn fate(&self) -> Fate {
        let expects_response = self.request.get("id").is_some() && self.probe != label::ANSWER;
        match (self.status, self.end) {
            (Some(status @ (300..=399 | 401 | 403 | 429 | 502..=504)), _) => {
                Fate::Inconclusive(format!("it got HTTP {status}"))
            }
            _ if !self.responses.is_empty() => Fate::Answered,
            (_, Some(End::PastLimit)) => Fate::Inconclusive("its answer is past a limit of this tool".to_owned()),
            _ if !self.accepted() => Fate::Answered,
            (_, Some(End::Unsent(why))) => Fate::Inconclusive(why.clone()),
            (Some(_), _) if !expects_response => Fate::Answered,
            (_, Some(End::Expired)) => Fate::Lost("no response came before the timeout".to_owned()),
            (_, Some(End::Broken(why))) => Fate::Lost(why.clone()),
            (Some(status), Some(End::Complete)) => Fate::Lost(format!("HTTP {status} ended without a response")),
            _ if !expects_response && self.verb.is_none() => Fate::Answered,
            _ => Fate::Inconclusive("no answer had come when the wait ended".to_owned()),
        }
    }

    /// `resources/read ui://card`.
    pub fn name(&self) -> String {
        let params = &self.request["params"];
        let about = params["name"].as_str().or(params["uri"].as_str()).unwrap_or_default();
        format!("{} {}", self.method(), clip(about, 100)).trim_end().to_owned()
    }

    pub fn source(&self) -> String {
        format!("{} ({})", self.name(), self.responses.first().map_or(self.sent, |(event, _)| event).place())
    }

    /// The answer in a few words: `error -32603`, `a result`, `HTTP 500`.
    pub fn answer(&self) -> String {
        let status = self.status.filter(|_| !self.accepted() || self.responses.is_empty()).map(|s| format!("HTTP {s}"));
        let response = match () {
            () if self.is_error() => Some(format!("error {}", clip(&self.response()["error"]["code"].to_string(), 20))),
            () if self.response()["result"]["isError"] == true => Some("a result with isError".to_owned()),
            () => (!self.responses.is_empty()).then(|| "a result".to_owned()),
        };
        let words: Vec<_> = status.into_iter().chain(response).collect();
        if words.is_empty() { "no answer".to_owned() } else { words.join(" with ") }
    }

    /// A finding that quotes the error, or else the outline of the result, the HTTP head or the request.
    pub fn finding(&self, words: impl Into<String>, expected: impl std::fmt::Display) -> Finding {
        let evidence = match self.status {
            _ if self.is_error() && self.accepted() => Evidence::json(self.source(), self.response(), "/error"),
            Some(status) if self.is_error() => {
                Evidence::text(self.source(), &format!("HTTP {status} {}", self.response()["error"]))
            }
            Some(status) if self.responses.is_empty() => {
                Evidence::text(self.source(), format!("HTTP {status} {}", self.media_type()).trim_end())
            }
            _ if self.responses.is_empty() => Evidence::text(self.source(), self.text),
            _ => Evidence::json(self.source(), self.response(), "/result/*"),
        };
        Finding::new(words).evidence(evidence.expected(expected))
    }

    /// A finding that `stimulus` got another answer than `expected`.
    pub fn got(&self, stimulus: &str, expected: impl std::fmt::Display) -> Finding {
        self.finding(format!("{stimulus} got {}", self.answer()), expected)
    }
}
