//! The task that takes one App through its states.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use wire::manifest::Server;
use wire::mcp::{self, List};

use super::link::Link;
use super::{Definition, Live, Registry, State};
use crate::Change;
use crate::upstream::{failure, list_all};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub enum Order {
    Load(Box<Result<Definition, String>>),
    Start,
    Stop,
    Remove,
}

type Inbox = mpsc::UnboundedReceiver<(Order, oneshot::Sender<State>)>;

pub struct Keeper {
    registry: Registry,
    id: String,
    inbox: Inbox,
    /// `None` while the manifest is unsound or removed, or the App is disabled.
    definition: Option<Definition>,
    /// Those who wait for a start to end, one way or the other.
    waiting: Vec<oneshot::Sender<State>>,
    /// How long until a failed HTTP App is looked for again.
    retry: Option<Duration>,
}

impl Keeper {
    pub fn new(registry: Registry, id: &str, inbox: Inbox) -> Self {
        Self { registry, id: id.to_owned(), inbox, definition: None, waiting: Vec::new(), retry: None }
    }

    fn state(&self) -> State {
        self.registry.status(&self.id).map_or(State::Stopped, |(state, _)| state)
    }

    fn shift(&self, to: State, cause: &str) {
        self.registry.shift(&self.id, to, cause);
    }

    fn answer(&mut self) {
        let state = self.state();
        self.waiting.drain(..).for_each(|done| _ = done.send(state));
    }

    pub async fn run(mut self) {
        let mut interrupting = None;
        loop {
            let next = match interrupting.take() {
                Some(order) => Some(order),
                None => self.next_order().await,
            };
            let removed = matches!(next, Some(Order::Remove));
            self.obey(next);
            if let Some(definition) = self.definition.clone().filter(|_| self.state() == State::Validated) {
                interrupting = self.serve(&definition).await;
            } else if removed && self.leave() {
                return;
            } else {
                self.answer();
            }
        }
    }

    /// `None` when the server of a failed HTTP App listens again.
    async fn next_order(&mut self) -> Option<Order> {
        let returned = async {
            match (&self.definition, &mut self.retry) {
                (Some(Definition { server: Server::Http { url, .. }, .. }), Some(pause)) => loop {
                    tokio::time::sleep(*pause).await;
                    *pause = LONGEST_RETRY.min(*pause * 2);
                    if super::http::accepts(url).await {
                        return;
                    }
                },
                _ => std::future::pending().await,
            }
        };
        tokio::select! {
            Some((order, done)) = self.inbox.recv() => {
                self.waiting.push(done);
                Some(order)
            }
            () = returned => None,
        }
    }

    /// Ends in `Validated` if the server is to be reached.
    fn obey(&mut self, order: Option<Order>) {
        let Some(order) = order else { return self.shift(State::Validated, "its server listens again") };
        self.retry = None;
        match order {
            Order::Load(definition) => {
                if self.state() != State::Discovered {
                    self.shift(State::Discovered, "its manifest changed");
                }
                self.definition = None;
                let definition = match *definition {
                    Ok(definition) => definition,
                    Err(why) => return self.shift(State::Failed, &why),
                };
                self.shift(State::Validated, "its manifest is sound");
                match self.registry.0.filter.objection(&self.id) {
                    Some(why) => self.shift(State::Disabled, why),
                    None => self.definition = Some(definition),
                }
            }
            Order::Start if self.definition.is_some() => self.shift(State::Validated, "it was told to start"),
            Order::Stop if self.state() == State::Failed && self.definition.is_some() => {
                self.shift(State::Stopped, "it was told to stop");
            }
            Order::Remove => self.definition = None,
            Order::Start | Order::Stop => {}
        }
    }

    /// Leaves the table, unless a later order has to be taken first.
    fn leave(&mut self) -> bool {
        let mut table = self.registry.table();
        if !self.inbox.is_empty() {
            // Whatever follows, a removal has to be the last word unless the App is loaded again.
            let later: Vec<_> = std::iter::from_fn(|| self.inbox.try_recv().ok()).collect();
            let kept: Vec<_> = later.into_iter().skip_while(|(order, _)| !matches!(order, Order::Load(_))).collect();
            if let Some(entry) = table.apps.get(&self.id).filter(|_| !kept.is_empty()) {
                kept.into_iter().for_each(|order| drop(entry.orders.send(order)));
                return false;
            }
        }
        let state = table.apps.remove(&self.id).map_or(State::Stopped, |entry| entry.state);
        self.waiting.drain(..).for_each(|done| _ = done.send(state));
        self.registry.announce(Change::States);
        true
    }

    /// Runs the App until it fails or an order ends it. Its process has gone by the time that this returns.
    async fn serve(&mut self, definition: &Definition) -> Option<Order> {
        let (link, changed) = Link::new(definition, (self.registry.0.screen)(&definition.server));
        let (running, mut is_running) = tokio::sync::watch::channel(false);
        let (registry, id) = (self.registry.clone(), self.id.clone());
        let mut life = Box::pin(live(&registry, &id, definition, &link, changed, &running));
        let interruption = loop {
            tokio::select! {
                Ok(()) = is_running.changed() => self.retry = None,
                Some((order, done)) = self.inbox.recv() => {
                    let cause = match order {
                        Order::Start => "",
                        Order::Stop => "it was told to stop",
                        Order::Load(_) => "its manifest changed",
                        Order::Remove => "it was removed",
                    };
                    if !cause.is_empty() {
                        self.shift(State::Stopped, cause);
                        break Some((order, done));
                    }
                    self.waiting.push(done);
                }
                Err(why) = &mut life => {
                    // A name that is taken, or a refusal, would only come again.
                    self.retry = link.is_lost().then(|| self.retry.unwrap_or(FIRST_RETRY));
                    self.shift(State::Failed, &why);
                    break None;
                }
            }
            if *is_running.borrow() {
                self.answer();
            }
        };
        drop(life);
        link.close().await;
        self.answer();
        interruption.map(|(order, done)| {
            self.waiting.push(done);
            order
        })
    }
}

/// Connects, and then follows the App's lists. It ends only with the cause of a failure.
async fn live(
    registry: &Registry,
    id: &str,
    definition: &Definition,
    link: &Arc<Link>,
    changed: super::link::Changed,
    running: &tokio::sync::watch::Sender<bool>,
) -> Result<!, String> {
    let publish = |lists: &[Arc<[Value]>; 4]| {
        let (id, prefix) = (id.to_owned(), definition.prefix.clone());
        registry.publish(Live { id, prefix, lists: lists.clone(), link: link.clone() })
    };
    let starting = async {
        let capabilities = link.connect().await?;
        registry.shift(id, State::Loaded, "the handshake is done");
        let offered = async |list| match capabilities[feature(list)].is_null() {
            true => Ok(Arc::default()),
            false => read(link, list).await,
        };
        let [tools, resources, templates, prompts] = mcp::LISTS.map(offered);
        let (tools, resources, templates, prompts) = tokio::join!(tools, resources, templates, prompts);
        // Many servers that have resources answer no list of templates.
        let [resources, templates, prompts] = [resources, templates, prompts].map(Result::unwrap_or_default);
        Ok::<_, String>([tools?, resources, templates, prompts])
    };
    let slow = |_| format!("it did not start within {} s", definition.startup_limit.as_secs());
    let mut lists = timeout(definition.startup_limit, starting).await.map_err(slow)??;
    publish(&lists)?;
    running.send_replace(true);
    let following = async {
        loop {
            for changed in changed.next().await {
                for (list, entries) in mcp::LISTS.into_iter().zip(&mut lists).filter(|(l, _)| feature(*l) == changed) {
                    if let Ok(fresh) = read(link, list).await {
                        *entries = fresh;
                    }
                }
                publish(&lists)?;
                let method = format!("notifications/{changed}/list_changed");
                registry.announce(Change::List { app: id.to_owned(), method });
            }
        }
    };
    tokio::select! { why = link.lost() => Err(why), failed = following => failed }
}

/// The capability that a list belongs to.
fn feature(list: List) -> &'static str {
    list.method.split('/').next().unwrap_or_default()
}

async fn read(link: &Arc<Link>, list: List) -> Result<Arc<[Value]>, String> {
    let ask = |method, params| async move { link.request(method, params).await.unwrap_or_else(failure) };
    let entries =
        list_all(list, ask).await.map_err(|error| (link.screen)(&wire::text::clip(&error.to_string(), 200)))?;
    Ok(entries.iter().filter(|entry| entry.is_object()).cloned().collect())
}
