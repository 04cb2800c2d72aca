//! The view on the page: mounting it, carrying out its bridge's effects, and taking it down.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde_json::{Value, json};
use wire::bridge as b;
use wire::csp::DomainList;
use wire::legacy;

use super::calls::Caller;
use super::{Session, remarks};
use crate::offer::Offer;
use crate::upstream::{TOOLS_CHANGED, failure};
use crate::{Bridge, Document, Effect, Frame, FrameEvent, LegacyBridge, legacy_document};

const TEARDOWN_LIMIT: Duration = Duration::from_secs(3);
const START_HEIGHT: f64 = 300.0;

/// A document to show.
#[derive(Clone)]
pub struct Source {
    pub uri: String,
    pub html: String,
    pub policy: String,
    pub ui: Value,
    /// The embedded resource, when the view is a legacy one.
    pub legacy: Option<Value>,
}

impl Source {
    pub fn legacy(resource: &Value) -> Option<Self> {
        let html = legacy_document(resource).or_else(|| crate::legacy::url_document(resource))?;
        let (uri, policy) = (resource["uri"].as_str()?.to_owned(), crate::legacy::POLICY.to_owned());
        Some(Self { uri, html, policy, ui: Value::Null, legacy: Some(resource.clone()) })
    }
}

enum Protocol {
    Apps(Box<Bridge>),
    Legacy(LegacyBridge),
}

pub struct View {
    pub serial: u64,
    /// The serial of the call that it shows.
    pub call: u64,
    pub app: String,
    pub frame: Frame,
    protocol: Protocol,
    pub closing: bool,
    /// Who waits for the answer to each of the host's requests.
    awaited: HashMap<u64, Caller>,
    /// The view's own tools.
    pub tools: Vec<Value>,
    /// Its latest `ui/update-model-context`.
    pub model_context: Option<Value>,
}

/// A DNS label that stands for `name`.
fn label(name: &str) -> String {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    format!("v{:x}", hasher.finish())
}

impl Session {
    /// Shows the view of the call in hand, unless an earlier one is still closing.
    pub fn mount_when_free(&mut self) {
        let serial = self.next_serial();
        let (None, Some(call)) = (&self.view, &self.call) else { return };
        let Some(Source { uri, html, policy, ui, legacy }) = &call.source else { return };
        let (site, name) = (label(&call.app), label(ui["domain"].as_str().unwrap_or_default()));
        let document =
            Document { html, policy: policy.clone(), site: &site, name: &name, width: 720.0, height: START_HEIGHT };
        let frame = self.page.mount(document, &ui["permissions"]);
        let tools = self.app(&call.app).map_or_default(|app| app.tools);
        let protocol = match legacy {
            Some(resource) => Protocol::Legacy(LegacyBridge::new(resource, tools)),
            None => {
                let mut bridge = Bridge::new(self.offer(&call.tool, ui, &call.saved_state), tools, ui);
                // Nothing comes of these until the handshake is done.
                call.news.iter().for_each(|message| drop(bridge.send(message.clone())));
                Protocol::Apps(Box::new(bridge))
            }
        };
        let origins: Vec<_> = DomainList::ALL.iter().flat_map(|list| list.entries(&ui["csp"])).collect();
        self.page.tell("view", json!({"uri": uri, "origins": origins, "border": ui["prefersBorder"] != false}));
        self.page.tell("mode", "inline".into());
        let (awaited, tools, model_context, closing) = Default::default();
        let (app, call) = (call.app.clone(), call.serial);
        self.view = Some(View { serial, call, app, frame, protocol, closing, awaited, tools, model_context });
    }

    fn offer(&self, tool: &Value, ui: &Value, saved_state: &Value) -> Offer {
        let mut offer = Offer::full(tool);
        self.context.iter().for_each(|(key, value)| offer.context[key] = value.clone());
        offer.context["viewState"] = saved_state.clone();
        offer.capabilities["serverTools"] = json!({"listChanged": true});
        offer.capabilities["serverResources"] = json!({"listChanged": true});
        let lists = DomainList::ALL.map(|list| (list.key().to_owned(), json!(list.entries(&ui["csp"]))));
        offer.capabilities["sandbox"] = json!({"csp": serde_json::Map::from_iter(lists)});
        if self.model.is_some() {
            offer.capabilities["sampling"] = json!({});
        }
        offer
    }

    pub fn bridge(&self) -> Option<&Bridge> {
        match &self.view.as_ref()?.protocol {
            Protocol::Apps(bridge) => Some(bridge),
            Protocol::Legacy(_) => None,
        }
    }

    pub fn on_bridge(&mut self, action: impl FnOnce(&mut Bridge) -> Vec<Effect>) {
        if let Some(View { protocol: Protocol::Apps(bridge), .. }) = &mut self.view {
            let effects = action(bridge);
            self.apply(effects);
        }
    }

    /// Sends the view a request. `then` gets its response, or an error once `limit` has passed or the view has gone.
    pub fn ask_view(&mut self, method: &str, params: Value, limit: Duration, then: Caller) {
        let id = self.next_serial();
        let Some(view) = &mut self.view else { return then(self, failure("the view is closed")) };
        view.awaited.insert(id, then);
        self.on_bridge(|bridge| bridge.send(b::request(id.into(), method, params)));
        self.after(tokio::time::sleep(limit), move |session, ()| {
            session.view_answered(id, failure("the view did not answer"));
        });
    }

    fn view_answered(&mut self, id: u64, response: Value) {
        if let Some(then) = self.view.as_mut().and_then(|view| view.awaited.remove(&id)) {
            then(self, response);
        }
    }

    pub fn close_view(&mut self, reason: &str) {
        if let Some(call) = &mut self.call {
            call.source = None;
        }
        self.tear_down(reason);
    }

    /// The call keeps its source, so the view is mounted again once it has gone.
    pub fn reload_view(&mut self) {
        self.tear_down("the user reloaded the view");
    }

    fn tear_down(&mut self, reason: &str) {
        let is_ready = self.bridge().is_some_and(Bridge::is_ready);
        let Some(view) = self.view.as_mut().filter(|view| !view.closing) else { return };
        view.closing = true;
        if !is_ready {
            return self.remove_view();
        }
        let serial = view.serial;
        let remove = move |session: &mut Self, _| {
            if session.shows(serial) {
                session.remove_view();
            }
        };
        self.ask_view(b::TEARDOWN, json!({"reason": reason}), TEARDOWN_LIMIT, Box::new(remove));
    }

    fn shows(&self, serial: u64) -> bool {
        self.view.as_ref().is_some_and(|view| view.serial == serial)
    }

    fn remove_view(&mut self) {
        let state = self.bridge().map(|bridge| bridge.context()["viewState"].clone());
        let Some(View { call: shown, awaited, .. }) = self.view.take() else { return };
        if let Some(call) = self.call.as_mut().filter(|call| call.serial == shown) {
            call.saved_state = state.unwrap_or_default();
        }
        self.page.tell("view", Value::Null);
        awaited.into_values().for_each(|then| then(self, failure("the view was closed")));
        self.mount_when_free();
    }

    pub fn set_mode(&mut self, mode: Value) {
        if self.bridge().is_some_and(|bridge| !bridge.allows_mode(&mode)) {
            return self.complain(format!("The view does not list {mode} among its display modes."));
        }
        self.page.tell("mode", mode.clone());
        self.on_bridge(|bridge| bridge.change_context(json!({"displayMode": mode})));
    }

    pub fn frame_event(&mut self, event: FrameEvent) {
        match event {
            FrameEvent::Started => {
                if let Some(View { protocol: Protocol::Legacy(legacy), .. }) = &self.view {
                    self.apply(legacy.loaded());
                }
            }
            FrameEvent::Posted(posted) => {
                let finding = remarks::on_post(&posted, self.bridge());
                self.page.tell("log", json!({"from": "view", "message": posted.data, "finding": finding}));
                // A host listens only to the frame that it made.
                if !posted.to_top {
                    self.receive(posted.data);
                }
            }
            FrameEvent::Page(event) => {
                if let Some(finding) = remarks::on_page(&event) {
                    self.page.tell("log", json!({"from": "browser", "message": event, "finding": finding}));
                }
            }
            FrameEvent::Flooded(limit) => {
                self.complain(format!("The view was closed, having sent {limit}."));
                self.close_view("the view went past a limit");
            }
            FrameEvent::Inspected(_) => {}
        }
    }

    fn receive(&mut self, message: Value) {
        if let Some(id) = message["id"].as_u64().filter(|_| b::is_response(&message)) {
            return self.view_answered(id, message);
        }
        let effects = match self.view.as_mut().map(|view| &mut view.protocol) {
            Some(Protocol::Apps(bridge)) => bridge.receive(&message),
            Some(Protocol::Legacy(legacy)) => legacy.receive(&message),
            None => return,
        };
        self.apply(effects);
        if message["method"] == b::INITIALIZED || message["method"] == TOOLS_CHANGED {
            self.list_view_tools();
        }
    }

    fn apply(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            let Some(view) = &self.view else { return };
            let serial = view.serial;
            match effect {
                Effect::ToView(message) => {
                    view.frame.post(&message);
                    let finding = remarks::on_answer(&message);
                    self.page.tell("log", json!({"from": "host", "message": message, "finding": finding}));
                }
                Effect::Resize(height) => view.frame.resize(height),
                Effect::ToServer { id, method, mut params } => {
                    wire::mcp::drop_progress_token(&mut params);
                    let request = self.apps.request(&view.app, &method, params);
                    self.after(request, move |session, response| session.answer_view(serial, &id, &response));
                }
                Effect::ToModel { id, params } => {
                    self.sample(params, Box::new(move |session, response| session.answer_view(serial, &id, &response)));
                }
                Effect::ToUser { method, params } => self.show_user(&method, params),
            }
        }
    }

    fn answer_view(&mut self, serial: u64, id: &Value, response: &Value) {
        let effects = match self.view.as_ref().filter(|view| view.serial == serial).map(|view| &view.protocol) {
            Some(Protocol::Apps(bridge)) => bridge.server_answered(id, response),
            Some(Protocol::Legacy(legacy)) => legacy.server_answered(id, response),
            None => return,
        };
        self.apply(effects);
    }

    fn show_user(&mut self, method: &str, params: Value) {
        match method {
            b::OPEN_LINK | "link" => self.page.tell("link", params["url"].clone()),
            b::MESSAGE => self.say(super::chat::text_of(&params["content"])),
            "prompt" => self.say(params["prompt"].as_str().unwrap_or_default().to_owned()),
            b::UPDATE_MODEL_CONTEXT => {
                self.page.tell("model-context", super::chat::context_text(&params).into());
                self.view.iter_mut().for_each(|view| view.model_context = Some(params.clone()));
            }
            b::DOWNLOAD_FILE => self.ask_user("The view wants to save a file.".to_owned(), move |session, allowed| {
                if allowed {
                    session.page.tell("download", params["contents"].clone());
                }
            }),
            b::REQUEST_DISPLAY_MODE => self.page.tell("mode", params["mode"].clone()),
            b::REQUEST_TEARDOWN => self.close_view("the view asked to be closed"),
            _ if legacy::ACTIONS.contains(&method) => {
                self.page.tell("chat", json!({"role": "view", "text": format!("{method}: {params}")}));
            }
            _ => {}
        }
    }
}
