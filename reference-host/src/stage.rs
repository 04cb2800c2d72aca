//! One bare host page, whose frames the embedder drives.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use crate::frame::{Document, Frame};
use crate::lock;
use crate::page::{MAX_LINE_BYTES, Page};
use crate::sandbox::{self, Sandbox, Token};

/// Dropping it stops both listeners.
pub struct Stage {
    shared: Arc<Shared>,
    _servers: JoinSet<std::io::Result<()>>,
}

struct Shared {
    page: Page,
    /// Taken by the one page that connects.
    commands: Mutex<Option<mpsc::UnboundedReceiver<String>>>,
    connected: watch::Sender<bool>,
}

impl Stage {
    /// Listens on two free loopback ports.
    pub async fn start() -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (sandbox, proxies) = Sandbox::bind(&listener, None).await?;
        let (page, commands) = Page::new(sandbox);
        let shared =
            Arc::new(Shared { page, commands: Mutex::new(Some(commands)), connected: watch::Sender::new(false) });
        let routes = Router::new().route("/", get(host_page)).route("/control", get(control));
        let mut servers = JoinSet::new();
        servers.spawn(proxies);
        servers.spawn(sandbox::serve(listener, routes.with_state(shared.clone())));
        Ok(Self { shared, _servers: servers })
    }

    /// The page to open in a browser.
    pub fn url(&self) -> String {
        self.shared.page.sandbox.page_url()
    }

    /// The hosts, with ports, that a browser has to reach.
    pub fn hosts(&self) -> [String; 2] {
        let sandbox = &self.shared.page.sandbox;
        [sandbox.host_origin.replace("http://", ""), format!("*.localhost:{}", sandbox.port)]
    }

    /// Resolves once the page is open.
    pub async fn connected(&self) {
        // The sender lives as long as `self`.
        let _ = self.shared.connected.subscribe().wait_for(|connected| *connected).await;
    }

    pub fn mount(&self, document: Document) -> Frame {
        self.shared.page.mount(document, &Value::Null)
    }
}

async fn host_page(State(shared): State<Arc<Shared>>) -> Response {
    shared.page.sandbox.host_page(include_str!("../assets/frames.html"))
}

async fn control(
    State(shared): State<Arc<Shared>>,
    Query(token): Query<Token>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if !shared.page.sandbox.admits(&token, &headers) {
        return StatusCode::FORBIDDEN.into_response();
    }
    let Some(commands) = lock(&shared.commands).take() else {
        return StatusCode::CONFLICT.into_response();
    };
    upgrade.max_frame_size(MAX_LINE_BYTES).on_upgrade(async move |socket| {
        shared.connected.send_replace(true);
        shared.page.relay(socket, commands, |_| {}).await;
    })
}
