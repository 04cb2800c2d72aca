//! An App behind Streamable HTTP.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;
use wire::framing::{self, SseEvents};
use wire::mcp;

use super::link::Link;
use crate::http::{client, is_event_stream};
use crate::lock;

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const BRIEFLY: Duration = Duration::from_secs(1);
/// How often a server that offers no stream is asked whether it is there.
const HEARTBEAT: Duration = Duration::from_secs(3);

pub struct Http {
    client: Client,
    url: Url,
    /// The manifest's, and those of the session.
    headers: Mutex<HeaderMap>,
    /// By tool name, for the arguments that a stateless request mirrors into headers.
    schemas: Mutex<HashMap<String, Value>>,
}

/// Whether anything listens where `url` points.
pub async fn accepts(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let address = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    matches!(timeout(HEARTBEAT, tokio::net::TcpStream::connect(address)).await, Ok(Ok(_)))
}

impl Http {
    pub fn new(url: &str, headers: &BTreeMap<String, String>) -> Result<Self, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its `url` is not an http or https URL")?;
        let header = |(name, value)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let headers = headers.iter().map(header).collect::<Option<_>>().ok_or("one of its `headers` is malformed")?;
        let client = client(&url).build().map_err(|_| "no HTTP client can be made")?;
        Ok(Self { client, url, headers: Mutex::new(headers), schemas: Mutex::default() })
    }

    pub fn agree(&self, version: &str) {
        lock(&self.headers)
            .extend(HeaderValue::try_from(version).ok().map(|value| (HeaderName::from_static(VERSION), value)));
    }

    fn begin(&self, verb: Method) -> RequestBuilder {
        let request = self.client.request(verb, self.url.clone()).headers(lock(&self.headers).clone());
        request.header("accept", "application/json, text/event-stream")
    }

    fn post(&self, link: &Link, message: &Value) -> RequestBuilder {
        let mut request = self.begin(Method::POST).json(message);
        if let Some(method) = message["method"].as_str().filter(|_| link.is_stateless()) {
            let params = &message["params"];
            request = request.header(VERSION, mcp::STATELESS_VERSION).header("mcp-method", method);
            if let Some(name) = params["name"].as_str().or(params["uri"].as_str()) {
                request = request.header("mcp-name", mcp::header_value(name));
                let mirrored =
                    lock(&self.schemas).get(name).map(|schema| mcp::parameter_headers(schema, &params["arguments"]));
                request =
                    mirrored.into_iter().flatten().fold(request, |request, (name, value)| request.header(name, value));
            }
        }
        request
    }

    async fn open(&self, link: &Link, request: RequestBuilder) -> Result<Response, String> {
        let response = request.send().await.map_err(|error| match error.is_connect() {
            true => link.lose("its server cannot be reached"),
            false => "the connection to its server broke".to_owned(),
        })?;
        if let Some(session) = response.headers().get(SESSION) {
            lock(&self.headers).entry(SESSION).or_insert_with(|| session.clone());
        }
        Ok(response)
    }

    /// For a request, it returns once the response has been handed to `link`.
    pub async fn send(&self, link: &Arc<Link>, message: &Value) -> Result<(), String> {
        let mut response = self.open(link, self.post(link, message)).await?;
        let status = response.status();
        if status == StatusCode::NOT_FOUND && lock(&self.headers).contains_key(SESSION) {
            return Err(link.lose("its server ended the session"));
        }
        let unanswered = || message.get("method").is_some() && link.awaits(&message["id"]);
        let receive = |payload: &[u8]| {
            if link.is_stateless() && message["method"] == mcp::TOOLS.method {
                self.remember_schemas(payload);
            }
            link.receive(payload);
        };
        if is_event_stream(&response) {
            let mut events = SseEvents::default();
            while unanswered() {
                if let Ok(Some(chunk)) = response.chunk().await {
                    events
                        .feed(&chunk)
                        .map_err(|limit| limit.to_string())?
                        .iter()
                        .for_each(|event| receive(&event.data));
                    continue;
                }
                // A server may close a stream after an event with an id, and send the rest when asked.
                let last = events.last_id.clone().ok_or("its server broke off before it answered")?;
                tokio::time::sleep(Duration::from_millis(events.retry_ms.unwrap_or(100))).await;
                response = self.open(link, self.begin(Method::GET).header("last-event-id", last)).await?;
                events = SseEvents::default();
            }
            // A connection is used again only if its response was read to the end.
            link.beside(async move {
                drop(timeout(BRIEFLY, async { while let Ok(Some(_)) = response.chunk().await {} }).await)
            });
            return Ok(());
        }
        let mut body = Vec::new();
        while let Ok(Some(chunk)) = response.chunk().await {
            framing::append(&mut body, &chunk).map_err(|limit| limit.to_string())?;
        }
        receive(&body);
        if unanswered() { Err(format!("its server gave HTTP {} and no answer", status.as_u16())) } else { Ok(()) }
    }

    fn remember_schemas(&self, payload: &[u8]) {
        let response: Value = serde_json::from_slice(payload).unwrap_or_default();
        let schema = |tool: &Value| Some((tool["name"].as_str()?.to_owned(), tool["inputSchema"].clone()));
        lock(&self.schemas).extend(response["result"]["tools"].as_array().into_iter().flatten().filter_map(schema));
    }

    /// Follows the server's own stream. When that ends, a request shows whether the server has gone.
    pub async fn watch(&self, link: &Arc<Link>) {
        let mut has_stream = true;
        loop {
            let began = Instant::now();
            if has_stream {
                let request =
                    if link.is_stateless() { self.post(link, &link.subscription()) } else { self.begin(Method::GET) };
                match self.open(link, request).await {
                    Ok(response) if is_event_stream(&response) => follow(link, response).await,
                    Ok(_) => has_stream = false,
                    Err(_) => {}
                }
            }
            sleep_until(began + if has_stream { BRIEFLY / 4 } else { HEARTBEAT }).await;
            let _ = link.request(if link.is_stateless() { "server/discover" } else { "ping" }, json!({})).await;
        }
    }

    pub async fn end_session(&self) {
        if lock(&self.headers).contains_key(SESSION) {
            let _ = self.begin(Method::DELETE).timeout(BRIEFLY).send().await;
        }
    }
}

async fn follow(link: &Arc<Link>, mut response: Response) {
    let mut events = SseEvents::default();
    while let Ok(Some(chunk)) = response.chunk().await
        && let Ok(arrived) = events.feed(&chunk)
    {
        arrived.iter().for_each(|event| link.receive(&event.data));
    }
}
