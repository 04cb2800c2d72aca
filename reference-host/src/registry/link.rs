//! A connection to one App's server. It relays JSON as it is, since typed messages drop the members that they do not know.
//!
//! Its errors reach pages, so they never name an address, a header or a command.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{Notify, Semaphore, oneshot, watch};
use tokio_util::sync::CancellationToken;
use wire::manifest::Server;
use wire::rpc::{self, Kind};
use wire::{bridge, mcp};

use super::http::Http;
use super::stdio::Stdio;
use super::{Definition, Screen};
use crate::codes::METHOD_NOT_FOUND;
use crate::lock;

const MOST_UNREAD: usize = 256;

enum Transport {
    Stdio(Stdio),
    Http(Box<Http>),
}

pub struct Link {
    server: Server,
    limit: Duration,
    transport: OnceLock<Transport>,
    stateless: AtomicBool,
    next_id: AtomicU64,
    pending: Mutex<HashMap<u64, oneshot::Sender<Value>>>,
    telling: Arc<Semaphore>,
    changed: Changed,
    lost: watch::Sender<Option<String>>,
    pub screen: Screen,
    pub closing: CancellationToken,
}

/// Which of `tools`, `resources` and `prompts` have changed. Repeats merge, so a flood takes no room.
#[derive(Clone, Default)]
pub struct Changed(Arc<(Mutex<BTreeSet<&'static str>>, Notify)>);

impl Changed {
    pub async fn next(&self) -> BTreeSet<&'static str> {
        self.0.1.notified().await;
        std::mem::take(&mut lock(&self.0.0))
    }

    fn note(&self, method: &str) {
        let named = method.strip_circumfix("notifications/", "/list_changed");
        if let Some(feature) = ["tools", "resources", "prompts"].into_iter().find(|known| Some(*known) == named) {
            lock(&self.0.0).insert(feature);
            self.0.1.notify_one();
        }
    }
}

/// Tells the server when a request is given up.
struct InFlight<'a>(&'a Arc<Link>, u64);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let Self(link, id) = self;
        if lock(&link.pending).remove(id).is_some() {
            link.tell(bridge::notification("notifications/cancelled", json!({"requestId": id})));
        }
    }
}

impl Link {
    pub fn new(definition: &Definition, screen: Screen) -> (Arc<Self>, Changed) {
        let (transport, stateless, pending, changed, lost, closing) = Default::default();
        let (server, limit, next_id) = (definition.server.clone(), definition.request_limit, AtomicU64::new(1));
        let telling = Arc::new(Semaphore::new(MOST_UNREAD));
        let link =
            Self { server, limit, transport, stateless, next_id, pending, telling, changed, lost, screen, closing };
        let changed = link.changed.clone();
        (Arc::new(link), changed)
    }

    pub fn is_stateless(&self) -> bool {
        self.stateless.load(Ordering::Relaxed)
    }

    /// Gives the server's capabilities. It tries `initialize` first, as some older servers die of `server/discover`.
    pub async fn connect(self: &Arc<Self>) -> Result<Value, String> {
        let transport = match &self.server {
            Server::Http { url, headers } => Transport::Http(Box::new(Http::new(url, headers)?)),
            Server::Stdio { command, environment, directory } => {
                Transport::Stdio(Stdio::start(self, command, environment, directory.as_deref())?)
            }
        };
        let transport = self.transport.get_or_init(|| transport);
        let (version, capabilities) = (mcp::NEWEST_HANDSHAKE_VERSION, wire::apps::client_capabilities());
        let params =
            json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": crate::gateway::identity()});
        let mut greeting = self.request("initialize", params).await;
        if let Some(version) =
            greeting.as_ref().ok().and_then(|response| response["result"]["protocolVersion"].as_str())
        {
            if let Transport::Http(http) = transport {
                http.agree(version);
            }
            self.send(&bridge::notification("notifications/initialized", json!({}))).await?;
        } else {
            self.stateless.store(true, Ordering::Relaxed);
            let discovered = self.request("server/discover", json!({})).await.ok().filter(mcp::speaks_stateless);
            greeting =
                discovered.ok_or_else(|| greeting.err().unwrap_or("its server refused the handshake".to_owned()));
        }
        let link = self.clone();
        self.beside(async move {
            match link.transport.get() {
                Some(Transport::Http(http)) => http.watch(&link).await,
                _ if link.is_stateless() => drop(link.send(&link.subscription()).await),
                _ => {}
            }
        });
        Ok(greeting?["result"]["capabilities"].clone())
    }

    /// What asks a stateless server for its changes.
    pub fn subscription(&self) -> Value {
        let all = json!({"toolsListChanged": true, "resourcesListChanged": true, "promptsListChanged": true});
        self.message(0, "subscriptions/listen", json!({"notifications": all}))
    }

    fn message(&self, id: u64, method: &str, params: Value) -> Value {
        let mut params = if params.is_object() { params } else { json!({}) };
        if self.is_stateless() {
            if !params["_meta"].is_object() {
                params["_meta"] = json!({});
            }
            params["_meta"][mcp::META_VERSION] = mcp::STATELESS_VERSION.into();
            params["_meta"][mcp::META_CAPABILITIES] = wire::apps::client_capabilities();
            params["_meta"][mcp::META_CLIENT_INFO] = crate::gateway::identity();
        }
        bridge::request(id.into(), method, params)
    }

    /// An object with `result` or `error`, or why none came.
    pub async fn request(self: &Arc<Self>, method: &str, params: Value) -> Result<Value, String> {
        let (id, (answer, mut answered)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        lock(&self.pending).insert(id, answer);
        let (_in_flight, message) = (InFlight(self, id), self.message(id, method, params));
        tokio::select! {
            biased;
            Ok(response) = &mut answered => Ok(response),
            why = self.lost() => Err(why),
            () = self.closing.cancelled() => Err("it was stopped".to_owned()),
            Err(why) = self.send(&message) => answered.try_recv().map_err(|_| why),
            () = tokio::time::sleep(self.limit) => Err(format!("no answer came within {} s", self.limit.as_secs())),
        }
    }

    pub fn awaits(&self, id: &Value) -> bool {
        id.as_u64().is_some_and(|id| lock(&self.pending).contains_key(&id))
    }

    async fn send(self: &Arc<Self>, message: &Value) -> Result<(), String> {
        match self.transport.get().ok_or("it is not connected")? {
            Transport::Stdio(stdio) => stdio.send(message).await,
            Transport::Http(http) => http.send(self, message).await,
        }
    }

    /// Runs `work` until the link closes.
    pub fn beside(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.closing.clone().run_until_cancelled_owned(work));
    }

    /// Sends what needs no answer, unless the server has left too much of that unread.
    fn tell(self: &Arc<Self>, message: Value) {
        let (link, Ok(place)) = (self.clone(), self.telling.clone().try_acquire_owned()) else { return };
        let sending: futures::future::BoxFuture<()> =
            Box::pin(async move { drop((tokio::time::timeout(link.limit, link.send(&message)).await, place)) });
        self.beside(sending);
    }

    /// Takes one payload from the server. What is not JSON-RPC is passed over.
    pub fn receive(self: &Arc<Self>, payload: &[u8]) {
        for mut message in rpc::parse(&String::from_utf8_lossy(payload)).map_or_default(rpc::unbatch) {
            match rpc::kind(&message) {
                Kind::Response => {
                    let member = if message.get("result").is_some() { "result" } else { "error" };
                    if let Some(answer) = message["id"].as_u64().and_then(|id| lock(&self.pending).remove(&id)) {
                        let _ = answer.send([(member, message[member].take())].into_iter().collect());
                    }
                }
                Kind::Request if message["method"] == "ping" => self.tell(bridge::result(&message["id"], json!({}))),
                Kind::Request => self.tell(bridge::error(&message["id"], METHOD_NOT_FOUND, "Method not found")),
                Kind::Notification => self.changed.note(message["method"].as_str().unwrap_or_default()),
                Kind::Other => {}
            }
        }
    }

    /// Declares the server gone. The first cause stands.
    pub fn lose(&self, why: &str) -> String {
        self.lost.send_modify(|lost| _ = lost.get_or_insert_with(|| why.to_owned()));
        why.to_owned()
    }

    pub fn is_lost(&self) -> bool {
        self.lost.borrow().is_some()
    }

    pub async fn lost(&self) -> String {
        let mut lost = self.lost.subscribe();
        lost.wait_for(Option::is_some).await.ok().and_then(|why| why.clone()).unwrap_or_default()
    }

    /// Fails the requests in flight, and ends the process or the session.
    pub async fn close(&self) {
        self.closing.cancel();
        match self.transport.get() {
            Some(Transport::Http(http)) if !self.is_lost() => http.end_session().await,
            Some(Transport::Stdio(stdio)) => stdio.gone.cancelled().await,
            _ => {}
        }
    }
}
