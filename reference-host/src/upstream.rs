//! A client of one MCP server, which advertises the Apps extension.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use rmcp::model::{ClientConfig, ClientRequest, ProtocolVersion, ServerNotification};
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions, RunningService, ServiceError,
};
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, Peer, RoleClient};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use wire::mcp::{self, List};

const CONNECT_LIMIT: Duration = Duration::from_secs(30);
const MOST_PAGES: usize = 1000;
const INTERNAL_ERROR: i64 = -32603;
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";

#[derive(Clone, Debug)]
pub enum Address {
    Http(String),
    /// A program and its arguments.
    Stdio(Vec<String>),
}

/// Dropping it ends the connection, and the process if there is one.
pub struct Upstream {
    service: RunningService<RoleClient, Handler>,
}

/// Takes the method of each list change.
#[derive(Clone)]
struct Handler(mpsc::UnboundedSender<&'static str>);

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let config = json!({
            "protocolVersion": mcp::NEWEST_HANDSHAKE_VERSION,
            "capabilities": wire::apps::client_capabilities(),
            "clientInfo": {"name": "mcp-apps-reference-host", "version": env!("CARGO_PKG_VERSION")},
        });
        serde_json::from_value(config).expect("this is a client's configuration")
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        let _ = self.0.send(TOOLS_CHANGED);
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        let _ = self.0.send(RESOURCES_CHANGED);
    }
}

impl Upstream {
    /// Tries `initialize` first, since some older servers die of `server/discover`. `changed` is sent the method of
    /// each list change.
    pub async fn connect(address: &Address, changed: mpsc::UnboundedSender<&'static str>) -> anyhow::Result<Self> {
        let handler = Handler(changed);
        let first_error = match Self::open(address, handler.clone(), ClientLifecycleMode::Initialize).await {
            Ok(upstream) => return Ok(upstream),
            Err(error) => error,
        };
        let stateless = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        let upstream = Self::open(address, handler.clone(), stateless).await.map_err(|_| first_error)?;
        tokio::spawn(listen(upstream.peer(), handler));
        Ok(upstream)
    }

    async fn open(address: &Address, handler: Handler, mode: ClientLifecycleMode) -> anyhow::Result<Self> {
        let opening = async {
            anyhow::Ok(match address {
                Address::Http(url) => {
                    handler.serve_with_lifecycle(StreamableHttpClientTransport::from_uri(url.as_str()), mode).await?
                }
                Address::Stdio(words) => {
                    let (program, arguments) = words.split_first().context("the command is empty")?;
                    let mut command = tokio::process::Command::new(program);
                    command.args(arguments).kill_on_drop(true);
                    let process = TokioChildProcess::new(command).context("cannot start the command")?;
                    handler.serve_with_lifecycle(process, mode).await?
                }
            })
        };
        let service = tokio::time::timeout(CONNECT_LIMIT, opening).await.context("the server did not answer")??;
        Ok(Self { service })
    }

    pub fn peer(&self) -> Peer<RoleClient> {
        self.service.peer().clone()
    }

    /// Resolves when the server goes.
    pub async fn ended(self) {
        let _ = self.service.waiting().await;
    }
}

/// A stateless server sends changes only to those who ask.
async fn listen(peer: Peer<RoleClient>, Handler(changed): Handler) -> Option<()> {
    let filter = serde_json::from_value(json!({"toolsListChanged": true, "resourcesListChanged": true})).ok()?;
    let mut subscription = peer.listen(filter).await.ok()?;
    loop {
        match subscription.next().await.ok()?? {
            ServerNotification::ToolListChangedNotification(_) => changed.send(TOOLS_CHANGED).ok()?,
            ServerNotification::ResourceListChangedNotification(_) => changed.send(RESOURCES_CHANGED).ok()?,
            _ => {}
        }
    }
}

/// The answer to a request that could not be made.
pub fn failure(message: impl Into<String>) -> Value {
    json!({"error": {"code": INTERNAL_ERROR, "message": message.into()}})
}

/// An object with `result` or `error`. Dropping the future tells the server that the request is cancelled.
pub async fn request(peer: Peer<RoleClient>, method: String, params: Value) -> Value {
    let Ok(request) = serde_json::from_value::<ClientRequest>(json!({"method": method, "params": params})) else {
        return failure("the request is malformed");
    };
    let (mut answer, answered) = oneshot::channel();
    tokio::spawn(async move {
        let mut handle = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await.ok()?;
        tokio::select! {
            response = &mut handle.rx => answer.send(response.ok()?).ok(),
            () = answer.closed() => handle.cancel(None).await.ok(),
        }
    });
    match answered.await {
        Ok(Ok(result)) => json!({"result": result}),
        Ok(Err(ServiceError::McpError(error))) => json!({"error": error}),
        // A transport's own words would give away the server's address.
        _ => failure("the server did not answer"),
    }
}

/// Every entry of a list. `ask` makes one request, given its method and params.
pub async fn list_all<F: Future<Output = Value>>(
    list: List,
    ask: impl Fn(&'static str, Value) -> F,
) -> anyhow::Result<Arc<[Value]>> {
    let (mut entries, mut params) = (Vec::new(), json!({}));
    for _ in 0..MOST_PAGES {
        let response = ask(list.method, params).await;
        let page = response["result"][list.member].as_array();
        entries.extend_from_slice(page.with_context(|| format!("{}: {}", list.method, response["error"]["message"]))?);
        match response["result"]["nextCursor"].as_str() {
            Some(cursor) => params = json!({"cursor": cursor}),
            None => return Ok(entries.into()),
        }
    }
    bail!("{} has more than {MOST_PAGES} pages", list.method)
}
