//! Serving over stdio and Streamable HTTP.

use std::sync::Arc;

use axum::{Router, http::HeaderName, serve::ListenerExt};
use rmcp::{
    ServiceExt,
    service::ServerInitializeError,
    transport::{
        StreamableHttpServerConfig, StreamableHttpService, stdio,
        streamable_http_server::session::local::LocalSessionManager,
    },
};
use tokio::net::TcpListener;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use crate::GroceryServer;

pub const MCP_PATH: &str = "/mcp";

/// Pages on these origins, at any port, may call the server, which lets a host under development do so from a browser.
const LOCAL_ORIGINS: [&str; 3] = ["http://localhost", "http://127.0.0.1", "http://[::1]"];

/// Serves one client on stdin and stdout, until stdin closes.
pub async fn serve_stdio() -> anyhow::Result<()> {
    match GroceryServer::default().serve(stdio()).await {
        Ok(running) => drop(running.waiting().await?),
        // A client may leave after `server/discover`, which rmcp counts as before the start.
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// Serves [`router`] until the future is dropped.
pub async fn serve_http(listener: TcpListener) -> anyhow::Result<()> {
    // An event stream is several small writes, and Nagle's algorithm would hold each reply back for an ACK.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, router()).await?)
}

/// The endpoint at [`MCP_PATH`], with an inventory of its own. A `Host` or `Origin` that is not loopback gets 403.
pub fn router() -> Router {
    let server = GroceryServer::default();
    // rmcp checks `Host` by default, but `Origin` only when it is given a list.
    let config =
        StreamableHttpServerConfig::default().with_allowed_origins(LOCAL_ORIGINS.map(|origin| format!("{origin}:*")));
    let mcp = StreamableHttpService::new(move || Ok(server.clone()), Arc::new(LocalSessionManager::default()), config);
    Router::new().route_service(MCP_PATH, mcp).layer(cors())
}

fn cors() -> CorsLayer {
    let is_local = |origin: &str| {
        let mut ports = LOCAL_ORIGINS.iter().filter_map(|local| origin.strip_prefix(local));
        ports.any(|port| port.is_empty() || port.starts_with(':'))
    };
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| origin.to_str().is_ok_and(is_local)))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([HeaderName::from_static("mcp-session-id")])
}
