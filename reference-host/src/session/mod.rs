//! One visitor's page: the tool call in hand, its view, and a conversation with the model.
//!
//! All state is owned by one task. Whatever takes time runs beside it, and comes back as a step to apply.

mod calls;
mod chat;
mod remarks;
mod view;
mod view_tools;

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::ws::WebSocket;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use wire::bridge::notification;

use crate::page::Page;
use crate::sandbox::Sandbox;
use crate::{App, Apps, Change, Model};
use calls::Call;
use chat::Chat;
use view::View;

type Step = Box<dyn FnOnce(&mut Session) + Send>;
type Decision = Box<dyn FnOnce(&mut Session, bool) + Send>;

/// What the user did on the page.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    /// Members of the host context that the page decides: theme, locale, time zone, dimensions.
    Context(serde_json::Map<String, Value>),
    Call {
        app: Option<String>,
        tool: String,
        arguments: Value,
    },
    Cancel,
    Close,
    Reload,
    Mode(String),
    Chat(String),
    Decide {
        id: u64,
        allow: bool,
    },
}

struct Session {
    page: Page,
    apps: Arc<dyn Apps>,
    model: Option<Model>,
    steps: mpsc::UnboundedSender<Step>,
    tasks: JoinSet<()>,
    context: serde_json::Map<String, Value>,
    /// The call whose view is shown, or is about to be.
    call: Option<Call>,
    view: Option<View>,
    chat: Chat,
    undecided: HashMap<u64, Decision>,
    serial: u64,
}

pub(crate) async fn run(socket: WebSocket, sandbox: Arc<Sandbox>, apps: Arc<dyn Apps>, model: Option<Model>) {
    let (page, commands) = Page::new(sandbox);
    let (steps, mut due) = mpsc::unbounded_channel::<Step>();
    let mut changes = apps.changes();
    let mut session = Session::new(page.clone(), apps, model, steps.clone());
    session.show_apps();
    page.tell("model", session.model.as_ref().map(|model| model.name.as_str()).into());
    let relay = page.relay(socket, commands, |line| {
        if let Ok(action) = serde_json::from_str(line) {
            let _ = steps.send(Box::new(|session| session.act(action)));
        }
    });
    tokio::pin!(relay);
    loop {
        tokio::select! {
            () = &mut relay => return,
            Some(step) = due.recv() => step(&mut session),
            Some(event) = async { session.view.as_mut()?.frame.next().await } => session.frame_event(event),
            change = changes.recv() => session.apps_changed(change.unwrap_or(Change::States)),
            Some(_) = session.tasks.join_next() => {}
        }
    }
}

impl Session {
    fn new(page: Page, apps: Arc<dyn Apps>, model: Option<Model>, steps: mpsc::UnboundedSender<Step>) -> Self {
        let (tasks, context, call, view, chat, undecided, serial) = Default::default();
        Self { page, apps, model, steps, tasks, context, call, view, chat, undecided, serial }
    }

    /// Awaits `work` beside the session, then gives its outcome to `then`.
    fn after<T: Send + 'static>(
        &mut self,
        work: impl Future<Output = T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) -> AbortHandle {
        let steps = self.steps.clone();
        self.tasks.spawn(async move {
            let outcome = work.await;
            let _ = steps.send(Box::new(|session| then(session, outcome)));
        })
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn ask_user(&mut self, question: String, then: impl FnOnce(&mut Self, bool) + Send + 'static) {
        let id = self.next_serial();
        self.undecided.insert(id, Box::new(then));
        self.page.tell("consent", json!({"id": id, "question": question}));
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Context(mut changes) => {
                changes.retain(|key, value| self.context.get(key) != Some(value));
                self.context.extend(changes.clone());
                if !changes.is_empty() {
                    self.on_bridge(|bridge| bridge.change_context(changes.into()));
                }
            }
            Action::Call { app, tool, arguments } => self.call_for_user(app.as_deref(), &tool, arguments),
            Action::Cancel => self.cancel_call("the user stopped the call"),
            Action::Close => self.close_view("the user closed the view"),
            Action::Reload => self.reload_view(),
            Action::Mode(mode) => self.set_mode(mode.into()),
            Action::Chat(text) => self.say(text),
            Action::Decide { id, allow } => {
                if let Some(then) = self.undecided.remove(&id) {
                    then(self, allow);
                }
            }
        }
    }

    fn app(&self, id: &str) -> Option<App> {
        self.apps.list().into_iter().find(|app| app.id == id)
    }

    fn show_apps(&self) {
        self.page.tell("apps", json!(self.apps.list()));
    }

    fn apps_changed(&mut self, change: Change) {
        self.show_apps();
        let Some(App { id, tools, .. }) = self.view.as_ref().and_then(|view| self.app(&view.app)) else { return };
        self.on_bridge(|bridge| {
            bridge.set_tools(tools);
            match change {
                Change::List { app, method } if app == id => bridge.send(notification(&method, json!({}))),
                _ => Vec::new(),
            }
        });
    }

    fn complain(&self, text: impl Into<String>) {
        self.page.tell("problem", text.into().into());
    }
}
