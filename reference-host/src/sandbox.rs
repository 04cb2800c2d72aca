//! What every page of one host shares: its origin and token, and the sandbox proxies on origins of their own.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use axum::Router;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::frame::FrameEvent;
use crate::lock;

const SCRIPTS: &[(&str, &str)] = &[
    ("frames.js", include_str!("../assets/frames.js")),
    ("encode.js", include_str!("../assets/encode.js")),
    ("workbench.js", include_str!("../assets/workbench.js")),
    ("tool-form.js", include_str!("../assets/tool-form.js")),
    ("dom.js", include_str!("../assets/dom.js")),
];

/// The proxy with its modules joined into one inline script. Every mount has an origin, and so a cache, of its
/// own, and would otherwise fetch each of them again.
static PROXY_PAGE: LazyLock<String> = LazyLock::new(|| {
    let modules = [
        include_str!("../assets/encode.js"),
        include_str!("../assets/activity.js"),
        include_str!("../assets/watch.js"),
        include_str!("../assets/look.js"),
        include_str!("../assets/inspect.js"),
        include_str!("../assets/lock.js"),
        include_str!("../assets/proxy.js"),
    ];
    let lines: Vec<_> = modules.into_iter().flat_map(str::lines).filter(|line| !line.starts_with("import ")).collect();
    include_str!("../assets/proxy.html").replace("{modules}", &lines.join("\n").replace("</script", "<\\/script"))
});

pub(crate) struct Sandbox {
    /// The origin of the host's page.
    pub host_origin: String,
    pub port: u16,
    pub token: String,
    frames: Mutex<Frames>,
}

#[derive(Default)]
pub(crate) struct Frames {
    pub mounted: u64,
    pub open: HashMap<u64, OpenFrame>,
}

pub(crate) struct OpenFrame {
    pub policy: String,
    pub events: mpsc::UnboundedSender<FrameEvent>,
    /// The commands of the page that holds it.
    pub page: mpsc::UnboundedSender<String>,
}

#[derive(Deserialize)]
pub(crate) struct Token {
    token: String,
}

impl Sandbox {
    /// For a page served on `page`. The future serves the proxies.
    pub async fn bind(
        page: &TcpListener,
        token: Option<String>,
    ) -> std::io::Result<(Arc<Self>, impl Future<Output = std::io::Result<()>> + use<>)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let sandbox = Arc::new(Self {
            host_origin: format!("http://{}", page.local_addr()?),
            port: listener.local_addr()?.port(),
            token: token.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()),
            frames: Mutex::default(),
        });
        let routes = Router::new().route("/", get(proxy_page)).with_state(sandbox.clone());
        Ok((sandbox, serve(listener, routes)))
    }

    pub fn frames(&self) -> MutexGuard<'_, Frames> {
        lock(&self.frames)
    }

    pub fn page_url(&self) -> String {
        let token: String = url::form_urlencoded::byte_serialize(self.token.as_bytes()).collect();
        format!("{}/?token={token}", self.host_origin)
    }

    /// Untrusted HTML shares the browser, so a control socket needs both the token and the page's origin.
    pub fn admits(&self, Token { token }: &Token, headers: &HeaderMap) -> bool {
        *token == self.token && headers.get(header::ORIGIN).is_some_and(|origin| *origin == self.host_origin)
    }

    /// A host page, which may frame the proxies and nothing else.
    pub fn host_page(&self, html: &'static str) -> Response {
        let policy = format!(
            "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; \
             frame-src http://*.localhost:{}",
            self.port
        );
        let headers = [(header::CONTENT_SECURITY_POLICY, policy), (header::REFERRER_POLICY, "origin".to_owned())];
        (headers, Html(html)).into_response()
    }
}

/// Serves `routes` and the scripts.
pub(crate) async fn serve(listener: TcpListener, routes: Router) -> std::io::Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, routes.route("/.host/{script}", get(script))).await
}

#[derive(Deserialize)]
struct FrameId {
    frame: u64,
}

/// The policy goes on the proxy, from which the view inherits it. A view can reach its parent, so
/// a policy on the view alone could be sidestepped.
async fn proxy_page(State(sandbox): State<Arc<Sandbox>>, Query(FrameId { frame }): Query<FrameId>) -> Response {
    let Some(policy) = sandbox.frames().open.get(&frame).map(|open| open.policy.clone()) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let page = PROXY_PAGE.replacen("{host}", &sandbox.host_origin, 1);
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response()
}

async fn script(Path(name): Path<String>) -> Response {
    match SCRIPTS.iter().find(|(known, _)| *known == name) {
        Some((_, source)) => ([(header::CONTENT_TYPE, "text/javascript; charset=utf-8")], *source).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
