//! Calling a tool, and finding the view that goes with it.

use std::sync::Arc;

use anyhow::Context;
use serde_json::{Value, json};
use tokio::task::AbortHandle;
use wire::bridge::{self as b, notification};
use wire::{apps, legacy};

use super::Session;
use super::view::Source;
use crate::upstream::{failure, list_all};
use crate::{App, Apps};

/// Takes the response to a call.
pub type Caller = Box<dyn FnOnce(&mut Session, Value) + Send>;

pub struct Call {
    pub serial: u64,
    pub app: String,
    pub tool: Value,
    pub source: Option<Source>,
    /// What a view of this call is owed so far, in order.
    pub news: Vec<Value>,
    pub saved_state: Value,
    /// False while the model is still writing the arguments.
    pub sent: bool,
    running: Option<(AbortHandle, Caller)>,
}

impl Session {
    pub fn call_for_user(&mut self, app: Option<&str>, name: &str, arguments: Value) {
        let own = |candidate: App| {
            let tool = candidate.tools.iter().find(|tool| tool["name"] == name)?.clone();
            app.is_none_or(|id| id == candidate.id).then_some((candidate.id, tool))
        };
        let Some((app, tool)) = self.apps.list().into_iter().find_map(own) else {
            return self.complain(format!("No running App has the tool {name}."));
        };
        // Cancelling a call of the model's starts its next, which this one would replace with nobody told.
        self.chat.is_overruled |= self.call.as_ref().is_some_and(|call| call.running.is_some());
        self.begin_call(app, tool);
        self.send_call(arguments, Box::new(|_, _| {}));
    }

    /// Makes this the call in hand, and starts on its view, which loads while the tool runs.
    pub fn begin_call(&mut self, app: String, tool: Value) {
        self.cancel_call("another call took its place");
        self.close_view("another call took its place");
        let serial = self.next_serial();
        self.page.tell("call", json!({"app": app, "tool": tool["name"]}));
        if let Some(uri) = apps::view_uri(&tool) {
            let reading = read_view(self.apps.clone(), app.clone(), uri.to_owned());
            self.after(reading, move |session, source| match source {
                Ok(source) => session.found_view(serial, source),
                Err(error) => session.complain(format!("The view cannot be shown: {error:#}.")),
            });
        }
        let (source, news, saved_state, running) = Default::default();
        self.call = Some(Call { serial, app, tool, source, news, saved_state, sent: false, running });
    }

    pub fn send_call(&mut self, arguments: Value, caller: Caller) {
        let Some(Call { serial, app, tool, .. }) = &self.call else { return };
        let serial = *serial;
        let request = self.apps.request(app, "tools/call", json!({"name": tool["name"], "arguments": arguments}));
        self.tell_view(b::TOOL_INPUT, json!({"arguments": arguments}));
        let task = self.after(request, move |session, response| session.call_ended(serial, response));
        if let Some(call) = &mut self.call {
            (call.sent, call.running) = (true, Some((task, caller)));
        }
    }

    pub fn cancel_call(&mut self, reason: &str) {
        if let Some(Call { serial, running: Some((task, _)), .. }) = &self.call {
            task.abort();
            self.call_ended(*serial, failure(reason));
        }
    }

    fn call_ended(&mut self, serial: u64, response: Value) {
        let Some(call) = self.call.as_mut().filter(|call| call.serial == serial) else { return };
        let Some((_, caller)) = call.running.take() else { return };
        let has_linked_view = apps::view_uri(&call.tool).is_some();
        match response.get("result") {
            Some(result) => self.tell_view(b::TOOL_RESULT, result.clone()),
            None => self.tell_view(b::TOOL_CANCELLED, json!({"reason": response["error"]["message"]})),
        }
        if !has_linked_view && let Some(source) = embedded_view(&response["result"]) {
            self.found_view(serial, source);
        }
        self.page.tell("result", response.clone());
        caller(self, response);
    }

    pub fn tell_view(&mut self, method: &str, params: Value) {
        let Some(call) = &mut self.call else { return };
        let message = notification(method, params);
        call.news.retain(|earlier| earlier["method"] != b::TOOL_INPUT_PARTIAL);
        call.news.push(message.clone());
        if self.view.as_ref().is_some_and(|view| view.call == call.serial && !view.closing) {
            self.on_bridge(|bridge| bridge.send(message));
        }
    }

    fn found_view(&mut self, serial: u64, source: Source) {
        if let Some(call) = self.call.as_mut().filter(|call| call.serial == serial) {
            call.source = Some(source);
            self.mount_when_free();
        }
    }
}

pub fn embedded_view(result: &Value) -> Option<Source> {
    legacy::embedded(result).find_map(|(_, resource)| Source::legacy(resource))
}

async fn read_view(servers: Arc<dyn Apps>, app: String, uri: String) -> anyhow::Result<Source> {
    let response = servers.request(&app, "resources/read", json!({"uri": uri})).await;
    let index = apps::content_index(&response["result"], &uri);
    let index = index.with_context(|| format!("resources/read of {uri} gave no contents ({})", response["error"]))?;
    let item = &response["result"]["contents"][index];
    let is_app = item["mimeType"].as_str().is_some_and(apps::is_app_type);
    anyhow::ensure!(is_app, "{uri} has the type {}, not {}", item["mimeType"], apps::MIME_TYPE);
    let html = apps::document(item).with_context(|| format!("{uri} has neither text nor a base64 blob"))?;
    let mut listed = Arc::default();
    if item["_meta"]["ui"].is_null() {
        let listing = list_all(wire::mcp::RESOURCES, |method, params| servers.request(&app, method, params));
        listed = listing.await.unwrap_or_default();
    }
    let ui = apps::effective_ui(item, listed.iter().find(|entry| entry["uri"] == uri)).clone();
    Ok(Source { uri, html, policy: wire::csp::policy(&ui["csp"]), ui, legacy: None })
}
