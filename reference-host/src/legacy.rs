//! The host's side of a legacy mcp-ui view.

use std::sync::Arc;

use serde_json::{Value, json};
use wire::legacy;

use crate::bridge::{Effect, is_openable};
use crate::codes::INVALID_PARAMS;

/// Legacy hosts set no policy, and their views count on that.
pub const POLICY: &str = "default-src * data: blob: 'unsafe-inline' 'unsafe-eval'";

pub struct LegacyBridge {
    render_data: Value,
    tools: Arc<[Value]>,
}

impl LegacyBridge {
    pub fn new(resource: &Value, tools: Arc<[Value]>) -> Self {
        Self { render_data: resource["_meta"][legacy::RENDER_DATA_KEY].clone(), tools }
    }

    /// What a renderer sends once the frame has loaded.
    pub fn loaded(&self) -> Vec<Effect> {
        if self.render_data.is_null() { Vec::new() } else { vec![self.render_data(&Value::Null)] }
    }

    fn render_data(&self, id: &Value) -> Effect {
        reply("ui-lifecycle-iframe-render-data", id, json!({"renderData": self.render_data}))
    }

    pub fn receive(&self, data: &Value) -> Vec<Effect> {
        let (id, payload) = (&data["messageId"], &data["payload"]);
        let respond = |payload| reply(legacy::RESPONSE, id, payload);
        let Some(kind) = legacy::message_type(data) else { return Vec::new() };
        let outcome = match (kind, legacy::misfit(data)) {
            (legacy::READY, _) => return self.loaded(),
            (legacy::REQUEST_RENDER_DATA, _) => return vec![self.render_data(id)],
            (legacy::SIZE_CHANGE, _) => return payload["height"].as_f64().map(Effect::Resize).into_iter().collect(),
            (_, Some(misfit)) => {
                vec![respond(json!({"error": format!("{} must be {}", misfit.pointer, misfit.expected)}))]
            }
            ("link", _) if !is_openable(&payload["url"]) => {
                vec![respond(json!({"error": "this link cannot be opened"}))]
            }
            ("tool", _) if !self.tools.iter().any(|tool| tool["name"] == payload["toolName"]) => {
                let message = format!("the server has no tool {}", payload["toolName"]);
                vec![respond(json!({"error": {"code": INVALID_PARAMS, "message": message}}))]
            }
            ("tool", _) => {
                let params =
                    json!({"name": payload["toolName"], "arguments": payload.get("params").unwrap_or(&json!({}))});
                vec![Effect::ToServer { id: id.clone(), method: "tools/call".to_owned(), params }]
            }
            // What such a request means is between the view and the one host it was written for.
            (legacy::REQUEST_DATA, _) => vec![Effect::ToModel { id: id.clone(), params: payload.clone() }],
            _ => vec![
                Effect::ToUser { method: kind.to_owned(), params: payload.clone() },
                respond(json!({"response": {}})),
            ],
        };
        [vec![reply("ui-message-received", id, json!({}))], outcome].concat()
    }

    pub fn server_answered(&self, id: &Value, response: &Value) -> Vec<Effect> {
        let payload = match response.get("error") {
            Some(error) => json!({"error": error}),
            None => json!({"response": response["result"]}),
        };
        vec![reply(legacy::RESPONSE, id, payload)]
    }
}

fn reply(kind: &str, id: &Value, payload: Value) -> Effect {
    let mut message = json!({"type": kind, "payload": payload});
    if !id.is_null() {
        message["messageId"] = id.clone();
    }
    Effect::ToView(message)
}

/// A JavaScript string that cannot end the `<script>` around it.
fn script_literal(text: impl Into<Value>) -> String {
    text.into().to_string().replace('<', "\\u003c")
}

/// The HTML that shows an embedded resource. A remote DOM script builds under `root`, as it does in
/// the renderer's hidden frame. A URI list has no document of its own.
pub fn legacy_document(resource: &Value) -> Option<String> {
    let body = wire::apps::document(resource)?;
    match resource["mimeType"].as_str()? {
        legacy::HTML => Some(body),
        mime if mime.starts_with(legacy::REMOTE_DOM) => {
            let source = script_literal(body);
            Some(format!(
                "<!doctype html><style>#root *{{display:block;min-height:8px;border:1px solid}}\
                 [label]::before{{content:attr(label)}}[content]::before{{content:attr(content)}}</style>\
                 <div id=root></div><script>new Function('root', {source})(document.getElementById('root'))</script>"
            ))
        }
        _ => None,
    }
}

/// A document that frames the first URL of a URI list, and relays between it and the host.
pub(crate) fn url_document(resource: &Value) -> Option<String> {
    let list = wire::apps::document(resource).filter(|_| resource["mimeType"] == legacy::URI_LIST)?;
    let url = script_literal(legacy::first_url(&list)?);
    Some(format!(
        "<!doctype html><style>html,body,iframe{{display:block;width:100%;height:100%;margin:0;border:0}}</style>\
         <iframe></iframe><script>const frame = document.querySelector('iframe'); frame.src = {url};\
         addEventListener('message', ({{source, data}}) => {{\
           if (source === parent) frame.contentWindow.postMessage(data, '*');\
           else if (source === frame.contentWindow) parent.postMessage(data, '*');\
         }})</script>"
    ))
}
