//! The host as a program: a page for each visitor, over shared Apps.

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::net::TcpListener;

use crate::page::MAX_LINE_BYTES;
use crate::sandbox::{self, Sandbox, Token};
use crate::{Apps, Model, session};

pub struct Host {
    listener: TcpListener,
    sandbox: Arc<Sandbox>,
    proxies: BoxFuture<'static, std::io::Result<()>>,
}

#[derive(Clone)]
struct Shared {
    sandbox: Arc<Sandbox>,
    apps: Arc<dyn Apps>,
    model: Option<Model>,
}

impl Host {
    /// Listens on loopback. Without a token, it makes one.
    pub async fn bind(port: u16, token: Option<String>) -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let (sandbox, proxies) = Sandbox::bind(&listener, token).await?;
        Ok(Self { listener, sandbox, proxies: proxies.boxed() })
    }

    /// The page, with its token. Add `&tool=NAME&args=JSON` to call a tool on arrival, and `&app=ID` to say whose.
    pub fn url(&self) -> String {
        self.sandbox.page_url()
    }

    pub fn token(&self) -> &str {
        &self.sandbox.token
    }

    /// Serves until dropped. `more` shares the page's origin, and has to check the token itself.
    pub async fn serve(self, apps: Arc<dyn Apps>, model: Option<Model>, more: Router) -> std::io::Result<()> {
        let shared = Shared { sandbox: self.sandbox, apps, model };
        let routes = Router::new().route("/", get(page)).route("/control", get(control)).with_state(shared);
        tokio::try_join!(self.proxies, sandbox::serve(self.listener, routes.merge(more))).map(drop)
    }
}

async fn page(State(shared): State<Shared>) -> Response {
    shared.sandbox.host_page(include_str!("../assets/workbench.html"))
}

async fn control(
    State(Shared { sandbox, apps, model }): State<Shared>,
    Query(token): Query<Token>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if !sandbox.admits(&token, &headers) {
        return StatusCode::FORBIDDEN.into_response();
    }
    upgrade.max_frame_size(MAX_LINE_BYTES).on_upgrade(|socket| session::run(socket, sandbox, apps, model))
}
