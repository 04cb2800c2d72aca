//! The first generation of mcp-ui: a UI that rides in a tool result and posts `{type, payload}`.

use serde_json::Value;

use crate::bridge::Misfit;

pub const HTML: &str = "text/html";
pub const URI_LIST: &str = "text/uri-list";
pub const REMOTE_DOM: &str = "application/vnd.mcp-ui.remote-dom";
pub const FRAME_SIZE_KEY: &str = "mcpui.dev/ui-preferred-frame-size";
pub const RENDER_DATA_KEY: &str = "mcpui.dev/ui-initial-render-data";
pub const APPS_ADAPTER_MARK: &str = "[MCP Apps Adapter]";
pub const APPS_SDK_ADAPTER_MARK: &str = "[MCPUI-Apps SDK Adapter]";

pub const READY: &str = "ui-lifecycle-iframe-ready";
pub const REQUEST_RENDER_DATA: &str = "ui-request-render-data";
pub const SIZE_CHANGE: &str = "ui-size-change";
pub const REQUEST_DATA: &str = "ui-request-data";
pub const RESPONSE: &str = "ui-message-response";
pub const ACTIONS: [&str; 5] = ["tool", "prompt", "link", "intent", "notify"];

/// The `ui://` resources embedded in a tool result, each with its index in `content`.
pub fn embedded(result: &Value) -> impl Iterator<Item = (usize, &Value)> {
    let blocks = result["content"].as_array().into_iter().flatten().enumerate();
    blocks
        .filter(|(_, block)| block["type"] == "resource")
        .map(|(index, block)| (index, &block["resource"]))
        .filter(|(_, resource)| resource["uri"].as_str().is_some_and(|uri| uri.starts_with("ui://")))
}

/// The type of a legacy message, if `data` is one.
pub fn message_type(data: &Value) -> Option<&str> {
    let known =
        |kind: &&str| ACTIONS.contains(kind) || [READY, REQUEST_RENDER_DATA, SIZE_CHANGE, REQUEST_DATA].contains(kind);
    data["type"].as_str().filter(known).filter(|_| data.get("jsonrpc").is_none())
}

/// The URL that a renderer loads from a `text/uri-list` body.
pub fn first_url(list: &str) -> Option<&str> {
    let is_web = |line: &&str| url::Url::parse(line).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    list.lines().map(str::trim).find(is_web)
}

/// The first member of a legacy message that does not have its documented type.
pub fn misfit(data: &Value) -> Option<Misfit> {
    let wrong = |pointer: &str, expected| Some(Misfit { pointer: pointer.to_owned(), expected });
    let payload = &data["payload"];
    let text_member = match message_type(data)? {
        "tool" => "toolName",
        "prompt" => "prompt",
        "link" => "url",
        "intent" => "intent",
        "notify" => "message",
        REQUEST_DATA => "requestType",
        SIZE_CHANGE => {
            let axis =
                ["width", "height"].into_iter().find(|axis| payload.get(axis).is_some_and(|v| !v.is_number()))?;
            return wrong(&format!("/payload/{axis}"), "a number");
        }
        _ => return None,
    };
    if !payload[text_member].is_string() {
        return wrong(&format!("/payload/{text_member}"), "a string");
    }
    payload.get("params").filter(|params| !params.is_object()).and_then(|_| wrong("/payload/params", "an object"))
}
