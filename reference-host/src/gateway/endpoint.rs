//! `/mcp`: Streamable HTTP, in the revisions that begin with `initialize`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::Notify;
use wire::rpc::{self, Kind};
use wire::{bridge, mcp};

use super::methods;
use crate::codes::{INVALID_REQUEST, PARSE_ERROR};
use crate::registry::Registry;
use crate::{Apps, Change, lock};

const SESSION: &str = "mcp-session-id";
/// It ends the session id of a client that advertised MCP Apps, so that nothing has to be stored.
const SHOWS_APPS: &str = "-apps";

struct Endpoint {
    registry: Registry,
    /// By session and request id. A session is no more than the scope of these ids, and so never ends.
    in_flight: Mutex<HashMap<(String, String), Weak<Notify>>>,
}

pub fn routes(registry: Registry) -> Router {
    let endpoint = Arc::new(Endpoint { registry, in_flight: Mutex::default() });
    Router::new().route("/mcp", post(receive).get(changes)).with_state(endpoint)
}

fn refusal(code: i64, message: &str) -> Response {
    (StatusCode::BAD_REQUEST, Json(bridge::error(&Value::Null, code, message))).into_response()
}

async fn receive(State(endpoint): State<Arc<Endpoint>>, headers: HeaderMap, body: Bytes) -> Response {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    if text("mcp-protocol-version").is_some_and(|version| !mcp::HANDSHAKE_VERSIONS.contains(&version)) {
        return refusal(INVALID_REQUEST, "this endpoint speaks only the revisions that begin with initialize");
    }
    let Ok(payload) = rpc::parse(&String::from_utf8_lossy(&body)) else { return refusal(PARSE_ERROR, "Parse error") };
    let (is_batch, opens) = (payload.is_array(), payload["method"] == "initialize");
    let shows_apps = payload["params"]["capabilities"]["extensions"][wire::apps::EXTENSION].is_object();
    let messages = rpc::unbatch(payload);
    if messages.iter().any(|message| rpc::kind(message) == Kind::Other) {
        return refusal(INVALID_REQUEST, "Invalid request");
    }
    let session = text(SESSION).unwrap_or_default();
    let handling = messages.into_iter().map(|message| endpoint.handle(session, message));
    let mut responses: Vec<_> = futures::future::join_all(handling).await.into_iter().flatten().collect();
    match responses.len() {
        0 => StatusCode::ACCEPTED.into_response(),
        _ if is_batch => Json(responses).into_response(),
        _ if opens => (
            [(SESSION, uuid::Uuid::new_v4().to_string() + if shows_apps { SHOWS_APPS } else { "" })],
            Json(responses.pop()),
        )
            .into_response(),
        _ => Json(responses.pop()).into_response(),
    }
}

impl Endpoint {
    async fn handle(&self, session: &str, mut message: Value) -> Option<Value> {
        let key = |id: &Value| (session.to_owned(), id.to_string());
        if rpc::kind(&message) != Kind::Request {
            if message["method"] == "notifications/cancelled" && !session.is_empty() {
                lock(&self.in_flight).get(&key(&message["params"]["requestId"]))?.upgrade()?.notify_one();
            }
            return None;
        }
        let (id, params, cancelled) = (message["id"].take(), message["params"].take(), Arc::new(Notify::new()));
        {
            let mut all = lock(&self.in_flight);
            all.retain(|_, request| request.strong_count() > 0);
            all.insert(key(&id), Arc::downgrade(&cancelled));
        }
        let mut response = tokio::select! {
            response = methods::answer(&self.registry, session.ends_with(SHOWS_APPS), message["method"].as_str()?, params) => response,
            () = cancelled.notified() => crate::upstream::failure("the request was cancelled"),
        };
        (response["jsonrpc"], response["id"]) = ("2.0".into(), id);
        Some(response)
    }
}

async fn changes(State(endpoint): State<Arc<Endpoint>>) -> Response {
    let changes = stream::unfold(endpoint.registry.changes(), async |mut changes| {
        let methods = match changes.recv().await {
            Ok(Change::List { method, .. }) => vec![method],
            _ => {
                // One round of notices covers all that has happened so far.
                changes = changes.resubscribe();
                ["tools", "resources", "prompts"].map(|list| format!("notifications/{list}/list_changed")).into()
            }
        };
        Some((stream::iter(methods), changes))
    });
    let event =
        |method: String| Ok::<_, !>(Event::default().data(bridge::notification(&method, json!({})).to_string()));
    Sse::new(changes.flatten().map(event)).keep_alive(KeepAlive::default()).into_response()
}
