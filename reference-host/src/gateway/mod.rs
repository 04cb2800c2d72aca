//! The registry over HTTP: states and controls, one MCP endpoint for all Apps, and their HTML.

mod endpoint;
mod methods;
pub mod uris;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use wire::{apps, mcp};

use crate::Apps;
use crate::page::MAX_LINE_BYTES;
use crate::registry::{self, Live, Registry};

/// The environment variable that sets the host's token.
pub const TOKEN_VARIABLE: &str = "MCP_APPS_TEST_TOKEN";

pub(crate) fn identity() -> Value {
    json!({"name": "mcp-apps-reference-host", "version": env!("CARGO_PKG_VERSION")})
}

/// Every route needs `token` as a bearer.
pub fn routes(registry: Registry, token: &str) -> Router {
    Router::new()
        .route("/apps", get(states))
        .route("/apps/{id}/start", post(start))
        .route("/apps/{id}/stop", post(stop))
        .route("/mcpapp/{id}/ui/{*path}", get(document))
        .with_state(registry.clone())
        .merge(endpoint::routes(registry))
        .route_layer(middleware::from_fn_with_state(Arc::<str>::from(token), guard))
        .layer(DefaultBodyLimit::max(MAX_LINE_BYTES))
}

async fn guard(State(token): State<Arc<str>>, headers: HeaderMap, request: Request, next: Next) -> Response {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let is_own = |origin: &str| origin.strip_prefix("http://") == text(header::HOST);
    if !text(header::ORIGIN).is_none_or(is_own) {
        return (StatusCode::FORBIDDEN, "pages of other origins may not call this host\n").into_response();
    }
    let given = text(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    // Some hosts take only a URL. A view could read its own URL, so no other route has this.
    let query = request.uri().query().filter(|_| request.uri().path() == "/mcp").unwrap_or_default();
    let in_url = url::form_urlencoded::parse(query.as_bytes()).any(|(key, given)| key == "token" && *given == *token);
    if !in_url && !given.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case("bearer") && *given == *token) {
        let help = "send the token of the printed URL, as Authorization: Bearer TOKEN\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], help).into_response();
    }
    next.run(request).await
}

async fn states(State(registry): State<Registry>) -> Json<Value> {
    let row = |app: crate::App| {
        let members = [("id", Some(app.id)), ("state", Some(app.state)), ("cause", app.detail)];
        members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Value>()
    };
    Json(registry.list().into_iter().map(row).collect())
}

async fn start(State(registry): State<Registry>, Path(id): Path<String>) -> Response {
    outcome(&registry, &id, registry.start(&id).await, registry::State::Running)
}

async fn stop(State(registry): State<Registry>, Path(id): Path<String>) -> Response {
    outcome(&registry, &id, registry.stop(&id).await, registry::State::Stopped)
}

fn outcome(registry: &Registry, id: &str, reached: Option<registry::State>, wanted: registry::State) -> Response {
    match reached {
        None => (StatusCode::NOT_FOUND, "there is no such App\n").into_response(),
        Some(state) if state == wanted => Json(json!({"id": id, "state": state})).into_response(),
        Some(state) => {
            let cause = registry.status(id).map(|(_, cause)| cause);
            (StatusCode::CONFLICT, Json(json!({"id": id, "state": state, "cause": cause}))).into_response()
        }
    }
}

async fn document(State(registry): State<Registry>, Path((id, path)): Path<(String, String)>) -> Response {
    let Some(app) = registry.live(&id) else {
        return (StatusCode::NOT_FOUND, "no such App is running\n").into_response();
    };
    let uri = view_named(&app, &path);
    let response = app.request("resources/read", json!({"uri": uri})).await;
    let item = apps::content_index(&response["result"], &uri).map(|index| &response["result"]["contents"][index]);
    let Some((item, html)) = item.and_then(|item| Some((item, apps::document(item)?))) else {
        return (StatusCode::NOT_FOUND, "the App gave no such view\n").into_response();
    };
    let ui = apps::effective_ui(item, app.list(mcp::RESOURCES).iter().find(|entry| entry["uri"] == uri));
    let headers = [
        (header::CONTENT_TYPE, item["mimeType"].as_str().unwrap_or(apps::MIME_TYPE).to_owned()),
        // Without allow-same-origin, the document has an origin of its own wherever it is opened.
        (header::CONTENT_SECURITY_POLICY, format!("sandbox allow-scripts; {}", wire::csp::policy(&ui["csp"]))),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (header::CACHE_CONTROL, "no-store".to_owned()),
    ];
    (headers, html).into_response()
}

/// `path` is what follows `ui://`, or an end of it that only one view has.
fn view_named(app: &Live, path: &str) -> String {
    let linked = app.list(mcp::TOOLS).iter().filter_map(apps::view_uri);
    let known = linked.chain(app.list(mcp::RESOURCES).iter().filter_map(|entry| entry["uri"].as_str()));
    let (whole, end) = (format!("ui://{path}"), format!("/{path}"));
    let fitting: std::collections::BTreeSet<_> =
        known.filter(|uri| uri.starts_with("ui://") && uri.ends_with(&end)).collect();
    fitting.first().filter(|_| fitting.len() == 1).map_or(whole, |uri| (*uri).to_owned())
}
