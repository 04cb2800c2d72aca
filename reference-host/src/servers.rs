//! The simplest [`Apps`]: a fixed set of servers, each connected once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{broadcast, mpsc};
use tokio::task::JoinSet;
use wire::mcp::TOOLS;

use crate::apps::{App, Apps, Change};
use crate::upstream::{self, Address, Upstream};

pub struct Servers {
    servers: Vec<Arc<Server>>,
    changes: broadcast::Sender<Change>,
    _followers: JoinSet<()>,
}

struct Server {
    app: Mutex<App>,
    peer: Peer<RoleClient>,
}

impl Servers {
    /// Connects to each server, under its name. With more than one, the model sees tools as `NAME_tool`.
    pub async fn connect(addresses: &[(String, Address)]) -> anyhow::Result<Self> {
        let (changes, mut servers, mut followers) = (broadcast::Sender::new(64), Vec::new(), JoinSet::new());
        for (id, address) in addresses {
            let named = |error: anyhow::Error| error.context(format!("cannot use the server `{id}`"));
            let (sender, changed) = mpsc::unbounded_channel();
            let upstream = Upstream::connect(address, sender).await.map_err(named)?;
            let tools = tools_of(&upstream.peer()).await.map_err(named)?;
            let prefix = if addresses.len() > 1 { format!("{id}_") } else { String::new() };
            let app = App { id: id.clone(), state: "Running".to_owned(), detail: None, prefix, tools };
            let server = Arc::new(Server { app: Mutex::new(app), peer: upstream.peer() });
            followers.spawn(server.clone().follow(upstream, changed, changes.clone()));
            servers.push(server);
        }
        Ok(Self { servers, changes, _followers: followers })
    }
}

async fn tools_of(peer: &Peer<RoleClient>) -> anyhow::Result<Arc<[Value]>> {
    upstream::list_all(TOOLS, |method, params| upstream::request(peer.clone(), method.to_owned(), params)).await
}

impl Server {
    fn app(&self) -> MutexGuard<'_, App> {
        self.app.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn follow(
        self: Arc<Self>,
        upstream: Upstream,
        mut changed: mpsc::UnboundedReceiver<&'static str>,
        changes: broadcast::Sender<Change>,
    ) {
        let relaying = async {
            while let Some(method) = changed.recv().await {
                if method == upstream::TOOLS_CHANGED
                    && let Ok(tools) = tools_of(&self.peer).await
                {
                    self.app().tools = tools;
                }
                let _ = changes.send(Change::List { app: self.app().id.clone(), method: method.to_owned() });
            }
        };
        tokio::select! { () = upstream.ended() => {}, () = relaying => {} }
        let mut app = self.app();
        (app.state, app.detail, app.tools) = ("Failed".to_owned(), Some("the server went away".to_owned()), [].into());
        let _ = changes.send(Change::States);
    }
}

impl Apps for Servers {
    fn list(&self) -> Vec<App> {
        self.servers.iter().map(|server| server.app().clone()).collect()
    }

    fn request(&self, app: &str, method: &str, params: Value) -> BoxFuture<'static, Value> {
        match self.servers.iter().find(|server| server.app().id == app) {
            Some(server) => upstream::request(server.peer.clone(), method.to_owned(), params).boxed(),
            None => std::future::ready(upstream::failure(format!("there is no App `{app}`"))).boxed(),
        }
    }

    fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }
}
