//! The Streamable HTTP transport.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reference_host::http::is_event_stream;
use reqwest::{Method, Response};
use serde_json::Value;
use tokio::task::JoinHandle;
use url::Url;
use wire::framing::{self, SseEvents};
use wire::limits::Amount;
use wire::transcript::{ConnectionFact, End, Obstacle, label};

use super::endpoint::{Endpoint, head};
use super::link::{Failure, Link, because};
use super::{GRACE, Outgoing, Reply, lock};

const SHOWN_BODY: usize = 1000;
const SOONEST_RETRY_MS: u64 = 10;

/// Makes HTTP exchanges with one URL.
#[derive(Clone)]
pub struct Poster {
    pub endpoint: Arc<Endpoint>,
    pub link: Arc<Link>,
    pub url: Url,
}

impl Poster {
    pub fn begin(&self, outgoing: &Outgoing) -> u64 {
        self.link.sent(outgoing.cause.clone(), &outgoing.text, Some(outgoing.verb.as_str()), outgoing.headers.clone())
    }

    pub async fn send(&self, exchange: u64, outgoing: &Outgoing) -> Result<Response, Failure> {
        self.endpoint.send(&self.link, exchange, &self.url, outgoing).await
    }

    /// Reads a response whose body is one payload.
    pub async fn read_body(&self, exchange: u64, mut response: Response) -> Result<Reply, Failure> {
        let (mut reply, mut body) = (reply_head(&response), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(|error| self.endpoint.failure(error))? {
            framing::append(&mut body, &chunk).map_err(|limit| self.link.past_limit(limit))?;
        }
        reply.body = String::from_utf8_lossy(&body[..body.len().min(SHOWN_BODY)]).into_owned();
        if !body.is_empty() {
            reply.response = self.link.received(Some(exchange), "", body)?.response;
        }
        self.link.record(ConnectionFact::Ended { exchange, end: End::Complete });
        Ok(reply)
    }

    /// Answers a request of the server's, without holding up the stream that it came on.
    pub fn answer(&self, text: String, headers: &[(String, String)]) {
        let outgoing =
            Outgoing { text, headers: headers.to_vec(), cause: because(label::ANSWER), ..Outgoing::default() };
        let (poster, outgoing) = (self.clone(), Outgoing { verb: Method::POST, ..outgoing });
        tokio::spawn(async move {
            let _turn = poster.link.answering.acquire().await;
            if poster.link.count(Amount::default()).is_err() {
                return;
            }
            let exchange = poster.begin(&outgoing);
            let _ = poster.link.bounded(exchange, poster.send(exchange, &outgoing)).await;
        });
    }
}

pub fn reply_head(response: &Response) -> Reply {
    Reply { status: Some(response.status().as_u16()), headers: head(response), ..Reply::default() }
}

pub struct Streamable {
    poster: Poster,
    /// Streams that have brought their response and should now end.
    ending: Mutex<Vec<JoinHandle<()>>>,
}

impl Streamable {
    pub fn new(endpoint: &Arc<Endpoint>, link: &Arc<Link>) -> Self {
        let poster = Poster { endpoint: endpoint.clone(), link: link.clone(), url: endpoint.url.clone() };
        Self { poster, ending: Mutex::default() }
    }

    pub async fn send(&self, outgoing: Outgoing) -> Result<Reply, Obstacle> {
        let exchange = self.poster.begin(&outgoing);
        self.poster.link.bounded(exchange, self.exchange(exchange, outgoing)).await
    }

    async fn exchange(&self, exchange: u64, mut outgoing: Outgoing) -> Result<Reply, Failure> {
        let response = self.poster.send(exchange, &outgoing).await?;
        if !is_event_stream(&response) {
            return self.poster.read_body(exchange, response).await;
        }
        let mut reply = reply_head(&response);
        let listens = outgoing.cause.probe == label::LISTEN;
        if outgoing.verb != Method::POST && !listens {
            return Ok(reply);
        }
        // The session that an initialize response opens already holds for the rest of its stream.
        outgoing.headers.extend(reply.header("mcp-session-id").map(|id| ("Mcp-Session-Id".to_owned(), id.to_owned())));
        let (poster, headers) = (self.poster.clone(), outgoing.headers);
        let mut stream = Stream { poster, exchange, response, events: SseEvents::default(), headers };
        if listens {
            tokio::spawn(async move { while let Ok(Some(_)) = stream.next_response().await {} });
            return Ok(reply);
        }
        if outgoing.id.is_some() {
            reply.response = stream.response_with_resumption().await?;
        }
        lock(&self.ending).push(tokio::spawn(stream.finish()));
        Ok(reply)
    }

    pub async fn settle(&self) {
        let ending = std::mem::take(&mut *lock(&self.ending));
        futures::future::join_all(ending).await;
    }
}

/// The event stream that answers one POST.
struct Stream {
    poster: Poster,
    exchange: u64,
    response: Response,
    events: SseEvents,
    headers: Vec<(String, String)>,
}

impl Stream {
    /// Reads up to the next JSON-RPC response, or to the end.
    async fn next_response(&mut self) -> Result<Option<Value>, Failure> {
        let Poster { endpoint, link, .. } = &self.poster;
        let mut found = None;
        while found.is_none() {
            let Some(chunk) = self.response.chunk().await.map_err(|error| endpoint.failure(error))? else { break };
            for event in self.events.feed(&chunk).map_err(|limit| link.past_limit(limit))? {
                let arrival = link.received(Some(self.exchange), &event.name, event.data)?;
                arrival.answers.into_iter().for_each(|answer| self.poster.answer(answer, &self.headers));
                found = found.or(arrival.response);
            }
        }
        Ok(found)
    }

    /// A server may close a stream after an event with an id, and send the rest when asked.
    async fn response_with_resumption(&mut self) -> Result<Option<Value>, Failure> {
        loop {
            let outcome = self.next_response().await;
            let cut = matches!(outcome, Ok(None) | Err(Failure(End::Broken(_), _)));
            let Some(id) = self.events.last_id.clone().filter(|_| cut) else { return outcome };
            let retry_ms = self.events.retry_ms;
            tokio::time::sleep(Duration::from_millis(retry_ms.unwrap_or(100).max(SOONEST_RETRY_MS))).await;
            let headers = [self.headers.clone(), vec![("Last-Event-ID".to_owned(), id.clone())]].concat();
            let resume = Outgoing { verb: Method::GET, headers, ..Outgoing::default() };
            self.response = self.poster.send(self.exchange, &resume).await?;
            if !is_event_stream(&self.response) {
                return outcome;
            }
            self.events = SseEvents::default();
            (self.events.last_id, self.events.retry_ms) = (Some(id), retry_ms);
        }
    }

    async fn finish(mut self) {
        let rest = async {
            loop {
                match self.next_response().await {
                    Ok(Some(_)) => {}
                    Err(Failure(End::PastLimit, _)) => return End::PastLimit,
                    Ok(None) | Err(_) => return End::Complete,
                }
            }
        };
        let end = tokio::time::timeout(2 * GRACE, rest).await.unwrap_or(End::Expired);
        self.poster.link.record(ConnectionFact::Ended { exchange: self.exchange, end });
    }
}
