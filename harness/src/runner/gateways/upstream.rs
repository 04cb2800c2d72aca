//! A fixture server that can change, hang, crash and return.
//!
//! It lives in our own process. Over stdio, the gateway's child process only relays to it, and ends when it crashes.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use cases::checks::gateway::fixture::{self, part};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};
use wire::limits::{Amount, FIXTURES};
use wire::transcript::{Fact, GatewayFact};
use wire::{bridge, mcp};

use crate::recorder::Observer;

pub struct Upstream {
    pub port: u16,
    core: Arc<Core>,
    /// Where its HTTP is served. The public port is in front of it, so that a crash can cut every connection.
    inner: Option<SocketAddr>,
    accepting: Option<JoinHandle<()>>,
    /// While it is down, this keeps the port, and refuses connections.
    reserved: Option<TcpSocket>,
}

struct Core {
    name: &'static str,
    observer: Observer,
    hung: watch::Sender<bool>,
    has_added: watch::Sender<bool>,
    /// How many calls have come while it hung.
    held: watch::Sender<usize>,
}

fn reserve(port: u16) -> std::io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    Ok(socket)
}

impl Upstream {
    pub async fn start(name: &'static str, port: u16, over_http: bool, observer: Observer) -> std::io::Result<Self> {
        let (hung, has_added, held) = Default::default();
        let (core, mut inner) = (Arc::new(Core { name, observer, hung, has_added, held }), None);
        if over_http {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
            inner = Some(listener.local_addr()?);
            let routes = Router::new().route("/mcp", axum::routing::post(post).get(get).delete(async || ()));
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            tokio::spawn(axum::serve(listener, routes.with_state(core.clone())).into_future());
        }
        let socket = reserve(port)?;
        let mut upstream =
            Self { port: socket.local_addr()?.port(), core, inner, accepting: None, reserved: Some(socket) };
        upstream.up()?;
        Ok(upstream)
    }

    pub fn up(&mut self) -> std::io::Result<()> {
        self.core.hung.send_replace(false);
        let Some(socket) = self.reserved.take() else { return Ok(()) };
        let (listener, core, inner) = (socket.listen(128)?, self.core.clone(), self.inner);
        self.accepting = Some(tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(serve(core.clone(), stream, inner));
            }
        }));
        Ok(())
    }

    pub async fn crash(&mut self) -> std::io::Result<()> {
        if let Some(accepting) = self.accepting.take() {
            accepting.abort();
            let _ = accepting.await;
            self.reserved = Some(reserve(self.port)?);
        }
        Ok(())
    }

    /// From now on it answers nothing. The future resolves once it holds one more call.
    pub fn hang(&self) -> impl Future<Output = ()> + use<> {
        self.core.hung.send_replace(true);
        let mut held = self.core.held.subscribe();
        async move { drop(held.changed().await) }
    }

    pub fn add_tool(&self) {
        self.core.has_added.send_replace(true);
    }
}

async fn serve(core: Arc<Core>, mut stream: TcpStream, inner: Option<SocketAddr>) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    if let Some(inner) = inner {
        let mut inner = TcpStream::connect(inner).await?;
        inner.set_nodelay(true)?;
        return tokio::io::copy_bidirectional(&mut stream, &mut inner).await.map(drop);
    }
    let (reader, mut writer) = stream.split();
    let (mut lines, mut added, mut answers) = (
        BufReader::new(reader.take(FIXTURES.bytes as u64 + 1)).lines(),
        core.has_added.subscribe(),
        FuturesUnordered::new(),
    );
    loop {
        let message = tokio::select! {
            line = lines.next_line() => {
                let Some(line) = line? else { return Ok(()) };
                let message = wire::rpc::parse(&line).unwrap_or_default();
                if !core.observer.admits(|| Amount { bytes: line.len() + 1, ..Amount::of(&message) }) {
                    return Ok(());
                }
                answers.push(core.answer(message));
                None
            }
            Some(answer) = answers.next() => answer,
            Ok(()) = added.changed() => Some(list_changed()),
        };
        if let Some(message) = message {
            writer.write_all(format!("{message}\n").as_bytes()).await?;
        }
    }
}

/// Joins stdin and stdout to the fixture on `port`, until either side ends.
pub async fn relay(port: u16) -> std::io::Result<()> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    stream.set_nodelay(true)?;
    let ((mut reader, mut writer), mut stdin, mut stdout) = (stream.split(), tokio::io::stdin(), tokio::io::stdout());
    tokio::select! {
        sent = tokio::io::copy(&mut stdin, &mut writer) => sent.map(drop),
        _ = tokio::io::copy(&mut reader, &mut stdout) => Err(std::io::Error::other("the fixture has gone")),
    }
}

fn list_changed() -> Value {
    bridge::notification("notifications/tools/list_changed", json!({}))
}

async fn post(State(core): State<Arc<Core>>, Json(message): Json<Value>) -> Response {
    if !core.observer.admits(|| Amount::of(&message)) {
        return StatusCode::TOO_MANY_REQUESTS.into_response();
    }
    match core.answer(message).await {
        // Some clients open a stream only when they have a session.
        Some(response) => ([("mcp-session-id", core.name)], Json(response)).into_response(),
        None => StatusCode::ACCEPTED.into_response(),
    }
}

/// A stream that opens after the change is told of it too, so that a slow gateway misses nothing.
async fn get(State(core): State<Arc<Core>>) -> Response {
    let changed = async move {
        let _ = core.has_added.subscribe().wait_for(|added| *added).await;
        Event::default().data(list_changed().to_string())
    };
    let opening = futures::stream::iter([Event::default().comment("open")]);
    let events = opening.chain(futures::stream::once(changed)).chain(futures::stream::pending());
    Sse::new(events.map(Ok::<_, !>)).into_response()
}

impl Core {
    async fn answer(&self, message: Value) -> Option<Value> {
        let (id, method, params) = (message.get("id")?, message["method"].as_str()?, &message["params"]);
        if *self.hung.borrow() {
            self.held.send_if_modified(|held| {
                *held += usize::from(method == "tools/call");
                method == "tools/call"
            });
            return std::future::pending().await;
        }
        Some(match self.result(method, params) {
            Ok(result) => bridge::result(id, result),
            Err((code, message)) => bridge::error(id, code, message),
        })
    }

    fn result(&self, method: &str, params: &Value) -> Result<Value, (i64, &'static str)> {
        let (name, is_first) = (self.name, params["cursor"].is_null());
        let added = self.has_added.borrow().then_some(part::ADDED);
        let first_page = || fixture::FIRST_PAGE.into_iter().chain(added);
        Ok(match method {
            "initialize" => {
                let greeted =
                    GatewayFact::Greeted { fixture: name.to_owned(), capabilities: params["capabilities"].clone() };
                self.observer.record(Fact::Gateway(greeted));
                let asked =
                    params["protocolVersion"].as_str().filter(|version| mcp::HANDSHAKE_VERSIONS.contains(version));
                let mut capabilities = wire::apps::client_capabilities();
                (capabilities["tools"], capabilities["resources"]) = (json!({"listChanged": true}), json!({}));
                json!({
                    "protocolVersion": asked.unwrap_or(mcp::NEWEST_HANDSHAKE_VERSION),
                    "capabilities": capabilities,
                    "serverInfo": {"name": name, "version": env!("CARGO_PKG_VERSION")},
                })
            }
            "ping" => json!({}),
            "tools/list" if is_first => {
                json!({"tools": first_page().map(|part| fixture::tool(name, part)).collect::<Value>(), "nextCursor": "2"})
            }
            "tools/list" => json!({"tools": [fixture::tool(name, part::LAST)]}),
            "tools/call" => {
                let part = first_page().chain([part::LAST]).find(|part| params["name"] == fixture::name(name, part));
                fixture::result(name, part.ok_or((-32602, "Unknown tool"))?, &params["arguments"])
            }
            "resources/list" if is_first => {
                json!({"resources": [fixture::listing(name, part::VIEW)], "nextCursor": "2"})
            }
            "resources/list" => json!({"resources": [fixture::listing(name, part::NOTES)]}),
            "resources/templates/list" => json!({"resourceTemplates": []}),
            "resources/read" => {
                let item = fixture::contents(name, params["uri"].as_str().unwrap_or_default());
                json!({"contents": [item.ok_or((-32002, "Resource not found"))?]})
            }
            _ => return Err((-32601, "Method not found")),
        })
    }
}
