//! Serves the host page and, on origins of their own, the sandbox proxies.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use futures::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use crate::frame::{Document, Frame, FrameEvent};

const SCRIPTS: [(&str, &str); 7] = [
    ("frames.js", include_str!("../assets/frames.js")),
    ("encode.js", include_str!("../assets/encode.js")),
    ("proxy.js", include_str!("../assets/proxy.js")),
    ("watch.js", include_str!("../assets/watch.js")),
    ("activity.js", include_str!("../assets/activity.js")),
    ("inspect.js", include_str!("../assets/inspect.js")),
    ("look.js", include_str!("../assets/look.js")),
];

/// Dropping it stops both listeners.
pub struct Stage {
    shared: Arc<Shared>,
    _servers: JoinSet<std::io::Result<()>>,
}

pub(crate) struct Shared {
    origin: String,
    sandbox_port: u16,
    token: String,
    to_page: mpsc::UnboundedSender<String>,
    connected: watch::Sender<bool>,
    frames: Mutex<Frames>,
}

struct Frames {
    /// Taken by the one page that connects.
    commands: Option<mpsc::UnboundedReceiver<String>>,
    mounted: u64,
    open: HashMap<u64, OpenFrame>,
}

struct OpenFrame {
    policy: String,
    events: mpsc::UnboundedSender<FrameEvent>,
}

impl Stage {
    /// Listens on two free loopback ports.
    pub async fn start() -> std::io::Result<Self> {
        let page = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let sandbox = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (to_page, commands) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            origin: format!("http://{}", page.local_addr()?),
            sandbox_port: sandbox.local_addr()?.port(),
            token: uuid::Uuid::new_v4().simple().to_string(),
            to_page,
            connected: watch::Sender::new(false),
            frames: Mutex::new(Frames { commands: Some(commands), mounted: 0, open: HashMap::new() }),
        });
        let page_routes = Router::new().route("/", get(host_page)).route("/control", get(control));
        let sandbox_routes = Router::new().route("/", get(proxy_page));
        let mut servers = JoinSet::new();
        for (listener, routes) in [(page, page_routes), (sandbox, sandbox_routes)] {
            let routes = routes.route("/.host/{script}", get(script)).with_state(shared.clone());
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            servers.spawn(axum::serve(listener, routes).into_future());
        }
        Ok(Self { shared, _servers: servers })
    }

    /// The page to open in a browser.
    pub fn url(&self) -> String {
        format!("{}/?token={}", self.shared.origin, self.shared.token)
    }

    /// The hosts, with ports, that a browser has to reach.
    pub fn hosts(&self) -> [String; 2] {
        [self.shared.origin.replace("http://", ""), format!("*.localhost:{}", self.shared.sandbox_port)]
    }

    /// Resolves once the page is open.
    pub async fn connected(&self) {
        // The sender lives as long as `self`.
        let _ = self.shared.connected.subscribe().wait_for(|connected| *connected).await;
    }

    pub fn mount(&self, document: Document) -> Frame {
        let (sender, events) = mpsc::unbounded_channel();
        let mut frames = self.shared.frames();
        frames.mounted += 1;
        let id = frames.mounted;
        if !self.shared.to_page.is_closed() {
            frames.open.insert(id, OpenFrame { policy: document.policy, events: sender });
        }
        // Browsers resolve every name under `localhost` to loopback, and treat each as a site of its own.
        let origin = format!("http://{}.{}.localhost:{}", document.name, document.site, self.shared.sandbox_port);
        let url = format!("{origin}/?frame={id}");
        let frame = Frame { id, origin, shared: self.shared.clone(), events };
        frame.command(
            "mount",
            &json!({"url": url, "html": document.html, "width": document.width, "height": document.height}),
        );
        frame
    }
}

impl Shared {
    fn frames(&self) -> MutexGuard<'_, Frames> {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn send(&self, command: String) {
        // When the page has gone, frames learn it from the end of their events.
        let _ = self.to_page.send(command);
    }

    pub(crate) fn forget(&self, id: u64) {
        self.frames().open.remove(&id);
    }

    /// A line from the page is a frame's id, a space, and an event.
    fn route(&self, line: &str) -> Option<()> {
        let (id, event) = line.split_once(' ')?;
        let event = serde_json::from_str(event)
            .unwrap_or_else(|error| FrameEvent::Flooded(format!("a message that cannot be read ({error})")));
        self.frames().open.get(&id.parse().ok()?)?.events.send(event).ok()
    }
}

#[derive(Deserialize)]
struct Token {
    token: String,
}

async fn host_page(State(shared): State<Arc<Shared>>) -> Response {
    let policy = format!(
        "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; frame-src http://*.localhost:{}",
        shared.sandbox_port
    );
    let headers = [(header::CONTENT_SECURITY_POLICY, policy), (header::REFERRER_POLICY, "origin".to_owned())];
    (headers, Html(include_str!("../assets/frames.html"))).into_response()
}

#[derive(Deserialize)]
struct FrameId {
    frame: u64,
}

/// The policy goes on the proxy, from which the view inherits it. A view can reach its parent, so
/// a policy on the view alone could be sidestepped.
async fn proxy_page(State(shared): State<Arc<Shared>>, Query(FrameId { frame }): Query<FrameId>) -> Response {
    let Some(policy) = shared.frames().open.get(&frame).map(|open| open.policy.clone()) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let page = include_str!("../assets/proxy.html").replace("{host}", &shared.origin);
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response()
}

async fn script(Path(name): Path<String>) -> Response {
    match SCRIPTS.iter().find(|(known, _)| *known == name) {
        Some((_, source)) => ([(header::CONTENT_TYPE, "text/javascript; charset=utf-8")], *source).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// Untrusted HTML shares the browser, so the socket needs both the token and the page's origin.
async fn control(
    State(shared): State<Arc<Shared>>,
    Query(Token { token }): Query<Token>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if token != shared.token || headers.get(header::ORIGIN).is_none_or(|origin| *origin != shared.origin) {
        return StatusCode::FORBIDDEN.into_response();
    }
    let Some(commands) = shared.frames().commands.take() else { return StatusCode::CONFLICT.into_response() };
    upgrade.max_frame_size(64 << 20).on_upgrade(|socket| relay(socket, commands, shared))
}

async fn relay(socket: WebSocket, mut commands: mpsc::UnboundedReceiver<String>, shared: Arc<Shared>) {
    shared.connected.send_replace(true);
    let (mut sink, mut stream) = socket.split();
    let sending = async {
        while let Some(command) = commands.recv().await
            && sink.send(Message::text(command)).await.is_ok()
        {}
    };
    let receiving = async {
        while let Some(Ok(message)) = stream.next().await {
            if let Message::Text(line) = message {
                shared.route(&line);
            }
        }
    };
    tokio::select! { () = sending => {}, () = receiving => {} }
    commands.close();
    shared.frames().open.clear();
}
