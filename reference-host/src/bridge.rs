//! The host's side of the bridge to one view: input in, effects out.

use std::sync::Arc;

use serde_json::{Value, json};
use wire::apps::{self, Audience};
use wire::bridge::{self as b, error, notification, result};

use crate::codes::{INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::offer::Offer;

/// What the embedder is to do next.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    ToView(Value),
    /// Relay this to the view's own server, and pass the response to [`Bridge::server_answered`].
    ToServer {
        id: Value,
        method: String,
        params: Value,
    },
    /// Put this `sampling/createMessage` to the model, and pass on its response likewise.
    ToModel {
        id: Value,
        params: Value,
    },
    /// Give the frame this height, in pixels.
    Resize(f64),
    /// The view asked for something that shows outside its frame (a link, a message, model context,
    /// a download, a log line, a display mode, its own removal), and the request was accepted.
    ToUser {
        method: String,
        params: Value,
    },
}

pub struct Bridge {
    offer: Offer,
    tools: Arc<[Value]>,
    /// The display modes that the view supports, from its resource or else its handshake.
    view_modes: Value,
    view_has_tools: bool,
    answered_initialize: bool,
    heard_initialized: bool,
    /// What is held back until the handshake is done.
    queued: Vec<Value>,
}

impl Bridge {
    /// `tools` are those of the view's own server, and `ui` is its resource's `_meta.ui`.
    pub fn new(offer: Offer, tools: Arc<[Value]>, ui: &Value) -> Self {
        let view_modes = ui["availableDisplayModes"].clone();
        Self {
            offer,
            tools,
            view_modes,
            view_has_tools: false,
            answered_initialize: false,
            heard_initialized: false,
            queued: Vec::new(),
        }
    }

    pub fn is_ready(&self) -> bool {
        self.answered_initialize && self.heard_initialized
    }

    /// The host context as it now stands, saved view state included.
    pub fn context(&self) -> &Value {
        &self.offer.context
    }

    /// Sends a request or notification, once the view can take it.
    pub fn send(&mut self, message: Value) -> Vec<Effect> {
        self.queued.push(message);
        self.flush()
    }

    /// Takes the server's tools again, after their list has changed.
    pub fn set_tools(&mut self, tools: Arc<[Value]>) {
        self.tools = tools;
    }

    /// Whether the view said that it has tools of its own.
    pub fn has_tools(&self) -> bool {
        self.view_has_tools
    }

    /// Whether both sides can do this display mode.
    pub fn allows_mode(&self, mode: &Value) -> bool {
        self.offer.context["availableDisplayModes"].as_array().is_some_and(|all| all.contains(mode))
            && self.view_modes.as_array().is_none_or(|all| all.contains(mode))
    }

    pub fn change_context(&mut self, changes: Value) -> Vec<Effect> {
        for (key, value) in changes.as_object().into_iter().flatten() {
            self.offer.context[key] = value.clone();
        }
        self.send(notification(b::CONTEXT_CHANGED, changes))
    }

    pub fn server_answered(&self, id: &Value, response: &Value) -> Vec<Effect> {
        let member = if response.get("error").is_some() { "error" } else { "result" };
        vec![Effect::ToView(json!({"jsonrpc": "2.0", "id": id, member: response[member]}))]
    }

    /// Takes anything that the view posted. What is not JSON-RPC is dropped.
    pub fn receive(&mut self, message: &Value) -> Vec<Effect> {
        let Some(method) = message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0") else {
            return Vec::new();
        };
        let params = message.get("params").filter(|params| !params.is_null()).cloned().unwrap_or_else(|| json!({}));
        let mut effects = match (message.get("id"), b::misfit(message)) {
            (None, None) => self.notified(method, params),
            (Some(id), None) if id.is_string() || id.is_number() => self.requested(id, method, params),
            (Some(id), Some(misfit)) => refuse(id, format!("{} must be {}", misfit.pointer, misfit.expected)),
            _ => Vec::new(),
        };
        effects.extend(self.flush());
        effects
    }

    fn flush(&mut self) -> Vec<Effect> {
        if self.is_ready() { self.queued.drain(..).map(Effect::ToView).collect() } else { Vec::new() }
    }

    fn notified(&mut self, method: &str, params: Value) -> Vec<Effect> {
        match method {
            b::INITIALIZED => self.heard_initialized = true,
            b::SIZE_CHANGED => return self.resize(&params).into_iter().collect(),
            b::REQUEST_TEARDOWN | "notifications/message" => {
                return vec![Effect::ToUser { method: method.to_owned(), params }];
            }
            _ => {}
        }
        Vec::new()
    }

    fn resize(&self, params: &Value) -> Option<Effect> {
        let container = &self.offer.context["containerDimensions"];
        let height = params["height"].as_f64().filter(|_| container.get("height").is_none())?;
        Some(Effect::Resize(height.min(container["maxHeight"].as_f64().unwrap_or(f64::MAX)).max(0.0)))
    }

    fn requested(&mut self, id: &Value, method: &str, params: Value) -> Vec<Effect> {
        let answer = |value| Effect::ToView(result(id, value));
        let offers = |capability: &str| self.offer.capabilities.get(capability).is_some();
        match method {
            "ping" => vec![answer(json!({}))],
            b::INITIALIZE => vec![answer(self.initialize(&params))],
            b::OPEN_LINK if !is_openable(&params["url"]) => vec![answer(json!({"isError": true}))],
            b::OPEN_LINK | b::MESSAGE | b::UPDATE_MODEL_CONTEXT | b::DOWNLOAD_FILE => {
                vec![Effect::ToUser { method: method.to_owned(), params }, answer(json!({}))]
            }
            b::REQUEST_DISPLAY_MODE => self.switch_mode(id, params),
            b::SET_VIEW_STATE if offers("viewState") => self.save_state(id, &params["state"]),
            b::SAMPLING if offers("sampling") => vec![Effect::ToModel { id: id.clone(), params }],
            "tools/call" => match self.tools.iter().find(|tool| tool["name"] == params["name"]) {
                None => refuse(id, format!("the server has no tool {}", params["name"])),
                Some(tool) if !apps::visible_to(tool, Audience::App) => {
                    refuse(id, format!("the visibility of tool {} does not include \"app\"", params["name"]))
                }
                Some(_) => vec![Effect::ToServer { id: id.clone(), method: method.to_owned(), params }],
            },
            _ if b::SERVER_REQUESTS.contains(&method) => {
                vec![Effect::ToServer { id: id.clone(), method: method.to_owned(), params }]
            }
            _ => vec![Effect::ToView(error(id, METHOD_NOT_FOUND, "Method not found"))],
        }
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.answered_initialize = true;
        self.view_has_tools = params["appCapabilities"]["tools"].is_object();
        if !self.view_modes.is_array() {
            self.view_modes = params["appCapabilities"]["availableDisplayModes"].clone();
        }
        json!({
            "protocolVersion": apps::BRIDGE_VERSION,
            "hostInfo": {"name": "mcp-apps-test", "version": env!("CARGO_PKG_VERSION")},
            "hostCapabilities": self.offer.capabilities,
            "hostContext": self.offer.context,
        })
    }

    fn switch_mode(&mut self, id: &Value, params: Value) -> Vec<Effect> {
        let mode = params["mode"].clone();
        let current = self.offer.context.get("displayMode").cloned().unwrap_or_else(|| "inline".into());
        if mode == current || !(self.offer.grants_modes && self.allows_mode(&mode)) {
            return vec![Effect::ToView(result(id, json!({"mode": current})))];
        }
        let mut effects = vec![
            Effect::ToUser { method: b::REQUEST_DISPLAY_MODE.to_owned(), params },
            Effect::ToView(result(id, json!({"mode": mode}))),
        ];
        effects.extend(self.change_context(json!({"displayMode": mode})));
        effects
    }

    fn save_state(&mut self, id: &Value, state: &Value) -> Vec<Effect> {
        let limits = &self.offer.capabilities["viewState"];
        if limits["readOnly"] == true {
            return refuse(id, "the view state is read-only".to_owned());
        }
        if limits["maxBytes"].as_u64().is_some_and(|limit| state.to_string().len() as u64 > limit) {
            return refuse(id, format!("the view state is over {} bytes", limits["maxBytes"]));
        }
        self.offer.context["viewState"] = state.clone();
        vec![Effect::ToView(result(id, json!({})))]
    }
}

fn refuse(id: &Value, why: String) -> Vec<Effect> {
    vec![Effect::ToView(error(id, INVALID_PARAMS, why))]
}

/// Other schemes run code or start programs.
pub(crate) fn is_openable(url: &Value) -> bool {
    let parsed = url.as_str().and_then(|url| url::Url::parse(url).ok());
    parsed.is_some_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bridge() -> Bridge {
        let tools = [json!({"name": "both"}), json!({"name": "hidden", "_meta": {"ui": {"visibility": ["model"]}}})];
        Bridge::new(Offer::full(&tools[0]), tools.into(), &Value::Null)
    }

    fn ask(bridge: &mut Bridge, method: &str, params: Value) -> Vec<Effect> {
        bridge.receive(&b::request(1.into(), method, params))
    }

    #[test]
    fn says_nothing_until_the_view_is_initialized() {
        let mut bridge = bridge();
        let input = notification(b::TOOL_INPUT, json!({}));
        assert_eq!(bridge.send(input.clone()), []);
        assert_eq!(ask(&mut bridge, b::INITIALIZE, json!({})).len(), 1);
        assert_eq!(bridge.receive(&notification(b::INITIALIZED, json!({}))), [Effect::ToView(input)]);
    }

    #[test]
    fn relays_only_calls_to_tools_that_views_may_use() {
        let relayed =
            |name| matches!(ask(&mut bridge(), "tools/call", json!({"name": name}))[0], Effect::ToServer { .. });
        assert_eq!(["both", "hidden", "absent"].map(relayed), [true, false, false]);
    }

    #[test]
    fn keeps_a_view_out_of_modes_that_it_did_not_list() {
        let mut bridge = bridge();
        ask(&mut bridge, b::INITIALIZE, json!({"appCapabilities": {"availableDisplayModes": ["inline", "pip"]}}));
        ask(&mut bridge, b::REQUEST_DISPLAY_MODE, json!({"mode": "fullscreen"}));
        assert_eq!(bridge.context()["displayMode"], "inline");
        ask(&mut bridge, b::REQUEST_DISPLAY_MODE, json!({"mode": "pip"}));
        assert_eq!(bridge.context()["displayMode"], "pip");
    }

    #[test]
    fn opens_no_link_that_could_run_code() {
        let effects = ask(&mut bridge(), b::OPEN_LINK, json!({"url": "javascript:alert(1)"}));
        assert_eq!(effects, [Effect::ToView(result(&1.into(), json!({"isError": true})))]);
    }
}
