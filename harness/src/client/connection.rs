//! One session with a server: what each era adds to a message, on any transport.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use cases::scenario::server::{Connect, Request};
use reqwest::Method;
use serde_json::{Value, json};
use wire::mcp::{self, Era, Transport};
use wire::transcript::{Cause, ConnectionFact, Obstacle, label};

use super::link::Link;
use super::{Channel, GRACE, lock};

/// Shared by all connections: on a server that routes every client's responses by id alone, equal ids
/// would make verdicts depend on timing.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// Cheap to clone, and safe for several requests at once.
#[derive(Clone)]
pub struct Connection {
    shared: Arc<Shared>,
    scenario: Arc<str>,
}

struct Shared {
    link: Arc<Link>,
    channel: Channel,
    session: Mutex<Session>,
}

#[derive(Default)]
struct Session {
    stateless: bool,
    apps: bool,
    version: Option<String>,
    id: Option<String>,

    stalled: bool,
    /// By tool name, for the arguments that are mirrored into headers.
    input_schemas: HashMap<String, Value>,
}

/// Bytes on their way to the server.
#[derive(Default)]
pub struct Outgoing {
    pub text: String,
    /// The id of the response to wait for.
    pub id: Option<Value>,
    pub cause: Cause,
    pub verb: Method,
    pub headers: Vec<(String, String)>,
    pub lowercase: bool,
    pub anonymous: bool,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub response: Option<Value>,
    pub status: Option<u16>,
    pub headers: Vec<(String, String)>,
    /// The start of an HTTP body.
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn into_response(self) -> Result<Value, Obstacle> {
        let status = self.status.unwrap_or_default();
        let missing = || Obstacle::new(format!("the server answered HTTP {status} without a JSON-RPC response"));
        self.response.ok_or_else(|| missing().detail(self.body))
    }
}

impl Connection {
    pub(super) fn new(link: Arc<Link>, channel: Channel) -> Self {
        Self { shared: Arc::new(Shared { link, channel, session: Mutex::default() }), scenario: "".into() }
    }

    /// The same connection, with what it sends put down to `scenario`.
    pub fn within(&self, scenario: &str) -> Self {
        Self { shared: self.shared.clone(), scenario: scenario.into() }
    }

    pub fn era(&self) -> Era {
        if lock(&self.shared.session).stateless { Era::Stateless } else { Era::Handshake }
    }

    pub fn version(&self) -> Option<String> {
        lock(&self.shared.session).version.clone()
    }

    pub fn has_session_id(&self) -> bool {
        lock(&self.shared.session).id.is_some()
    }

    pub fn transport(&self) -> Transport {
        match self.shared.channel {
            Channel::Stdio(_) => Transport::Stdio,
            Channel::Http(_) => Transport::Http,
            Channel::Sse(_) => Transport::Sse,
        }
    }

    /// For the exchanges that begin from now on.
    pub fn set_timeout(&self, timeout: std::time::Duration) {
        *lock(&self.shared.link.timeout) = timeout;
    }

    pub fn is_closed(&self) -> bool {
        self.shared.link.is_closed()
    }

    /// Whether the last request that was waited for in full got no answer.
    pub fn has_stalled(&self) -> bool {
        lock(&self.shared.session).stalled
    }

    /// Chooses how later messages are framed. It sends nothing.
    pub fn begin(&self, era: Era, apps: bool) {
        let mut session = lock(&self.shared.session);
        (session.stateless, session.apps) = (era == Era::Stateless, apps);
        session.version = session.stateless.then(|| mcp::STATELESS_VERSION.to_owned());
        self.shared.link.record(ConnectionFact::Began { era, apps });
    }

    /// Makes the handshake, and returns the reply to `initialize`.
    pub async fn initialize(&self, connect: &Connect) -> Result<Reply, Obstacle> {
        self.begin(Era::Handshake, connect.apps);
        let asked = connect.version.as_deref().unwrap_or(mcp::NEWEST_HANDSHAKE_VERSION);
        let params =
            json!({"protocolVersion": asked, "capabilities": capabilities(connect.apps), "clientInfo": identity()});
        let reply = self.labelled(connect.probe.as_deref().unwrap_or(label::INITIALIZE), "initialize", params).await?;
        let Some(result) = reply.response.as_ref().map(|response| &response["result"]).filter(|r| r.is_object()) else {
            return Ok(reply);
        };
        {
            let mut session = lock(&self.shared.session);
            let offered = result["protocolVersion"].as_str().filter(|version| mcp::is_token(version));
            session.version = Some(offered.unwrap_or(asked).to_owned());
            session.id = reply.header("mcp-session-id").map(str::to_owned);
        }
        if connect.initialized {
            // What comes of it is for the checks to judge.
            let _ = self.notify(label::INITIALIZED, "notifications/initialized", None).await;
        }
        Ok(reply)
    }

    /// Sends a request, and returns the whole JSON-RPC response. Null `params` are left out.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, Obstacle> {
        self.labelled("", method, params).await?.into_response()
    }

    pub async fn labelled(&self, probe: &str, method: &str, params: Value) -> Result<Reply, Obstacle> {
        let (params, probe) = (Some(params).filter(|params| !params.is_null()), Some(probe.to_owned()));
        self.send_request(Request { method: method.to_owned(), params, probe, ..Request::default() }).await
    }

    pub async fn send_request(&self, request: Request) -> Result<Reply, Obstacle> {
        let mut params = request.params;
        if let Session { stateless: true, apps, .. } = *lock(&self.shared.session) {
            add_request_meta(params.get_or_insert(json!({})), apps);
        }
        let id = request.id.unwrap_or_else(|| NEXT_ID.fetch_add(1, Ordering::Relaxed).into());
        let message = message(Some(&id), &request.method, params);
        let outgoing =
            self.outgoing(request.probe.as_deref().unwrap_or_default(), Method::POST, &message, request.headers);
        let outgoing = Outgoing {
            text: message.to_string(),
            id: Some(id),
            lowercase: request.lowercase,
            anonymous: request.anonymous,
            ..outgoing
        };
        let reply = self.send(outgoing).await;
        lock(&self.shared.session).stalled = reply.is_err();
        let reply = reply?;
        if let Some(response) = reply.response.as_ref().filter(|_| request.method == mcp::TOOLS.method) {
            self.remember_schemas(&response["result"]["tools"]);
        }
        Ok(reply)
    }

    pub async fn notify(&self, probe: &str, method: &str, params: Option<Value>) -> Result<Reply, Obstacle> {
        let message = message(None, method, params);
        self.send(Outgoing {
            text: message.to_string(),
            ..self.outgoing(probe, Method::POST, &message, BTreeMap::new())
        })
        .await
    }

    fn remember_schemas(&self, tools: &Value) {
        let mut session = lock(&self.shared.session);
        if session.stateless {
            let schema = |tool: &Value| Some((tool["name"].as_str()?.to_owned(), tool["inputSchema"].clone()));
            session.input_schemas.extend(tools.as_array().into_iter().flatten().filter_map(schema));
        }
    }

    /// An empty message with the headers that `message` needs, after `changes`.
    pub fn outgoing(
        &self,
        probe: &str,
        verb: Method,
        message: &Value,
        changes: BTreeMap<String, Option<String>>,
    ) -> Outgoing {
        let session = lock(&self.shared.session);
        let (method, params) = (message["method"].as_str(), &message["params"]);
        let name = match method {
            Some("tools/call" | "prompts/get") => params["name"].as_str(),
            Some("resources/read") => params["uri"].as_str(),
            _ => None,
        };
        let accept = if verb == Method::GET { "text/event-stream" } else { "application/json, text/event-stream" };
        let standard = [
            ("Content-Type", (verb == Method::POST).then(|| "application/json".to_owned())),
            ("Accept", Some(accept.to_owned())),
            ("Mcp-Session-Id", session.id.clone()),
            ("MCP-Protocol-Version", session.version.clone()),
            ("Mcp-Method", method.filter(|_| session.stateless).map(str::to_owned)),
            ("Mcp-Name", name.filter(|_| session.stateless).map(mcp::header_value)),
        ];
        let mut headers: Vec<_> =
            standard.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
        if let Some(schema) =
            name.filter(|_| method == Some("tools/call")).and_then(|name| session.input_schemas.get(name))
        {
            headers.extend(mcp::parameter_headers(schema, &params["arguments"]));
        }
        for (name, value) in changes {
            headers.retain(|(own, _)| !own.eq_ignore_ascii_case(&name));
            headers.extend(value.map(|value| (name, value)));
        }
        let cause = Cause { scenario: self.scenario.to_string(), probe: probe.to_owned() };
        Outgoing { cause, verb, headers, ..Outgoing::default() }
    }

    pub async fn send(&self, outgoing: Outgoing) -> Result<Reply, Obstacle> {
        match &self.shared.channel {
            Channel::Stdio(process) => process.send(outgoing).await,
            Channel::Http(http) => http.send(outgoing).await,
            Channel::Sse(legacy) => legacy.send(outgoing).await,
        }
    }

    /// On stdio, closes stdin and waits for the process to exit.
    pub async fn hang_up(&self) {
        if let Channel::Stdio(process) = &self.shared.channel {
            process.hang_up().await;
        }
    }

    pub async fn close(&self) {
        match &self.shared.channel {
            Channel::Stdio(process) => process.close().await,
            Channel::Sse(legacy) => legacy.close(),
            Channel::Http(http) => {
                http.settle().await;
                if self.has_session_id() {
                    let delete = self.outgoing("", Method::DELETE, &Value::Null, BTreeMap::new());
                    let _ = tokio::time::timeout(GRACE, http.send(delete)).await;
                }
            }
        }
    }
}

fn message(id: Option<&Value>, method: &str, params: Option<Value>) -> Value {
    let members =
        [("jsonrpc", Some("2.0".into())), ("id", id.cloned()), ("method", Some(method.into())), ("params", params)];
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn capabilities(apps: bool) -> Value {
    if apps { wire::apps::client_capabilities() } else { json!({}) }
}

fn identity() -> Value {
    json!({"name": "mcp-apps-test", "version": env!("CARGO_PKG_VERSION")})
}

/// Adds the keys that a stateless request needs, except those that `params` sets, or sets to null.
fn add_request_meta(params: &mut Value, apps: bool) {
    let meta = params.as_object_mut().and_then(|params| params.entry("_meta").or_insert(json!({})).as_object_mut());
    let Some(meta) = meta else { return };
    meta.entry(mcp::META_VERSION).or_insert(mcp::STATELESS_VERSION.into());
    meta.entry(mcp::META_CAPABILITIES).or_insert(capabilities(apps));
    meta.entry(mcp::META_CLIENT_INFO).or_insert(identity());
    meta.retain(|_, value| !value.is_null());
}
