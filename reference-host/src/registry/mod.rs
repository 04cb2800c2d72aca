//! Many Apps at once: their states, their connections, and the names of their tools.
//!
//! Each App has one task, which takes its orders in turn and alone changes its state. So no two orders can race, and
//! an App that is slow or dead holds up no other.

mod definition;
pub mod discovery;
mod http;
mod keeper;
mod link;
mod state;
mod stdio;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::{broadcast, mpsc, oneshot};
use wire::manifest::{Server, sanitised_name};
use wire::mcp::{self, List};

use crate::upstream::failure;
use crate::{App, Apps, Change, lock};
pub use definition::{Definition, Filter};
use keeper::{Keeper, Order};
use link::Link;
pub use state::{State, Transition};

#[derive(Clone)]
pub struct Registry(Arc<Shared>);

struct Shared {
    table: Mutex<Table>,
    filter: Filter,
    log: Box<dyn Fn(&Transition) + Send + Sync>,
    screen: fn(&Server) -> Screen,
    changes: broadcast::Sender<Change>,
}

/// Makes an App's own words fit for a log.
pub type Screen = Box<dyn Fn(&str) -> String + Send + Sync>;

#[derive(Default)]
struct Table {
    closed: bool,
    apps: BTreeMap<String, Entry>,
    /// The tools of running Apps, by the name that a model is given.
    names: HashMap<String, Name>,
    /// The App and the bare name behind each prefixed name.
    routes: HashMap<String, (String, String)>,
}

struct Name {
    app: String,
    prefixed: String,
}

struct Entry {
    state: State,
    cause: String,
    orders: mpsc::UnboundedSender<(Order, oneshot::Sender<State>)>,
    /// Set while it is running, and only then.
    live: Option<Arc<Live>>,
}

/// A running App.
pub struct Live {
    pub id: String,
    pub prefix: String,
    /// In the order of [`mcp::LISTS`].
    lists: [Arc<[Value]>; 4],
    link: Arc<Link>,
}

impl Live {
    pub fn list(&self, list: List) -> &Arc<[Value]> {
        &self.lists[mcp::LISTS.iter().position(|known| *known == list).unwrap_or_default()]
    }

    /// An object with `result` or `error`. Dropping the future cancels the request.
    pub async fn request(&self, method: &str, params: Value) -> Value {
        self.link.request(method, params).await.unwrap_or_else(|why| failure(format!("App `{}`: {why}", self.id)))
    }

    fn names(&self) -> impl Iterator<Item = (&str, String)> {
        let bare = self.list(mcp::TOOLS).iter().filter_map(|tool| tool["name"].as_str());
        bare.map(|name| (name, format!("{}{name}", self.prefix)))
    }
}

impl Registry {
    /// `log` is given each transition, in order, and must not call the registry.
    pub fn new(filter: Filter, log: impl Fn(&Transition) + Send + Sync + 'static) -> Self {
        Self::screening(filter, log, |_| Box::new(str::to_owned))
    }

    /// What an App writes to stderr, or gives as an error, goes through the `screen` that is made for its server.
    pub fn screening(
        filter: Filter,
        log: impl Fn(&Transition) + Send + Sync + 'static,
        screen: fn(&Server) -> Screen,
    ) -> Self {
        let table = Mutex::default();
        Self(Arc::new(Shared { table, filter, log: Box::new(log), screen, changes: broadcast::Sender::new(1024) }))
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        lock(&self.0.table)
    }

    /// Adds an App or replaces its definition, and starts it. An `Err` is why its manifest is unsound.
    ///
    /// This and the other orders are given at once. The future only waits for the state that they lead to.
    pub fn load(&self, id: &str, definition: Result<Definition, String>) -> BoxFuture<'static, Option<State>> {
        let mut table = self.table();
        if !table.apps.contains_key(id) && !table.closed {
            let (orders, inbox) = mpsc::unbounded_channel();
            let (app, to, cause) = (id.to_owned(), State::Discovered, "it was found".to_owned());
            table.apps.insert(app.clone(), Entry { state: to, cause: cause.clone(), orders, live: None });
            (self.0.log)(&Transition { app, from: None, to, cause });
            tokio::spawn(Keeper::new(self.clone(), id, inbox).run());
        }
        table.order(id, Order::Load(Box::new(definition)))
    }

    pub fn start(&self, id: &str) -> BoxFuture<'static, Option<State>> {
        self.table().order(id, Order::Start)
    }

    pub fn stop(&self, id: &str) -> BoxFuture<'static, Option<State>> {
        self.table().order(id, Order::Stop)
    }

    pub fn remove(&self, id: &str) -> BoxFuture<'static, Option<State>> {
        self.table().order(id, Order::Remove)
    }

    /// Removes every App for good, and waits until their processes have gone.
    pub async fn close(&self) {
        let removals: Vec<_> = {
            let mut table = self.table();
            table.closed = true;
            table.apps.keys().map(|id| table.order(id, Order::Remove)).collect()
        };
        futures::future::join_all(removals).await;
    }

    /// An App's state, and its cause.
    pub fn status(&self, id: &str) -> Option<(State, String)> {
        self.table().apps.get(id).map(|entry| (entry.state, entry.cause.clone()))
    }

    pub fn live(&self, id: &str) -> Option<Arc<Live>> {
        self.table().apps.get(id)?.live.clone()
    }

    pub fn running(&self) -> Vec<Arc<Live>> {
        self.table().apps.values().filter_map(|entry| entry.live.clone()).collect()
    }

    /// The App that has the tool with this prefixed name, and its own name for it.
    pub fn route(&self, prefixed: &str) -> Option<(Arc<Live>, String)> {
        let table = self.table();
        let (app, bare) = table.routes.get(prefixed)?;
        Some((table.apps.get(app)?.live.clone()?, bare.clone()))
    }

    /// Any state but `Running`, which [`Self::publish`] gives.
    fn shift(&self, id: &str, to: State, cause: &str) {
        self.enter(&mut self.table(), id, to, cause);
    }

    fn enter(&self, table: &mut Table, id: &str, to: State, cause: &str) {
        if to != State::Running {
            table.withdraw(id);
        }
        let Some(entry) = table.apps.get_mut(id) else { return };
        assert!(entry.state.leads_to(to), "{id} may not go from {:?} to {to:?}", entry.state);
        let transition = Transition { app: id.to_owned(), from: Some(entry.state), to, cause: cause.to_owned() };
        (self.0.log)(&transition);
        (entry.state, entry.cause) = (to, transition.cause);
        self.announce(Change::States);
    }

    fn announce(&self, change: Change) {
        // It fails only when nobody listens.
        let _ = self.0.changes.send(change);
    }

    /// Gives an App's tools their names, unless another App holds one of them.
    fn publish(&self, live: Live) -> Result<(), String> {
        let table = &mut *self.table();
        for (_, prefixed) in live.names() {
            if let Some(held) = table.names.get(&sanitised_name("", &prefixed)).filter(|held| held.app != live.id) {
                return Err(format!(
                    "the tool `{prefixed}` of `{}` collides with `{}` of `{}`; give one another toolNamePrefix",
                    live.id, held.prefixed, held.app
                ));
            }
        }
        let id = live.id.clone();
        let was_running = table.withdraw(&id);
        for (bare, prefixed) in live.names() {
            table.routes.insert(prefixed.clone(), (id.clone(), bare.to_owned()));
            table.names.insert(sanitised_name("", &prefixed), Name { app: id.clone(), prefixed });
        }
        let cause = format!("it has {}", wire::text::count(live.names().count(), "tool"));
        table.apps.entry(id.clone()).and_modify(|entry| entry.live = Some(Arc::new(live)));
        if !was_running {
            self.enter(table, &id, State::Running, &cause);
        }
        Ok(())
    }
}

impl Table {
    fn order(&self, id: &str, order: Order) -> BoxFuture<'static, Option<State>> {
        let (done, outcome) = oneshot::channel();
        if let Some(entry) = self.apps.get(id) {
            let _ = entry.orders.send((order, done));
        }
        outcome.map(Result::ok).boxed()
    }

    /// Frees the names of an App's tools, and says whether it was running.
    fn withdraw(&mut self, id: &str) -> bool {
        let Some(live) = self.apps.get_mut(id).and_then(|entry| entry.live.take()) else { return false };
        for (_, prefixed) in live.names() {
            self.names.remove(&sanitised_name("", &prefixed));
            self.routes.remove(&prefixed);
        }
        true
    }
}

impl Apps for Registry {
    fn list(&self) -> Vec<App> {
        let app = |(id, entry): (&String, &Entry)| App {
            id: id.clone(),
            state: format!("{:?}", entry.state),
            detail: entry.live.is_none().then(|| entry.cause.clone()),
            prefix: entry.live.as_ref().map_or_default(|live| live.prefix.clone()),
            tools: entry.live.as_ref().map_or_default(|live| live.list(mcp::TOOLS).clone()),
        };
        self.table().apps.iter().map(app).collect()
    }

    fn request(&self, app: &str, method: &str, params: Value) -> BoxFuture<'static, Value> {
        let (live, method) = (self.live(app).ok_or_else(|| format!("App `{app}` is not running")), method.to_owned());
        Box::pin(async move {
            match live {
                Ok(live) => live.request(&method, params).await,
                Err(why) => failure(why),
            }
        })
    }

    fn changes(&self) -> broadcast::Receiver<Change> {
        self.0.changes.subscribe()
    }
}
