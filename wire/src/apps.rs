//! The vocabulary of MCP Apps, read the way a conforming host reads it.

use serde_json::{Value, json};

pub const EXTENSION: &str = "io.modelcontextprotocol/ui";
pub const MIME_TYPE: &str = "text/html;profile=mcp-app";
pub const FLAT_LINK_KEY: &str = "ui/resourceUri";
pub const BRIDGE_VERSION: &str = "2026-01-26";
pub const DISPLAY_MODES: [&str; 3] = ["inline", "fullscreen", "pip"];

/// The client capabilities of a host that shows Apps.
pub fn client_capabilities() -> Value {
    json!({"extensions": {EXTENSION: {"mimeTypes": [MIME_TYPE]}}})
}

/// The URI of a tool's view. The nested key wins over the deprecated flat one.
pub fn view_uri(tool: &Value) -> Option<&str> {
    let meta = &tool["_meta"];
    meta["ui"]["resourceUri"].as_str().or(meta[FLAT_LINK_KEY].as_str())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Model,
    App,
}

pub fn visible_to(tool: &Value, audience: Audience) -> bool {
    let name = match audience {
        Audience::Model => "model",
        Audience::App => "app",
    };
    tool["_meta"]["ui"]["visibility"].as_array().is_none_or(|audiences| audiences.iter().any(|entry| entry == name))
}

/// The index in a `resources/read` result of the item that a host shows for `uri`.
pub fn content_index(result: &Value, uri: &str) -> Option<usize> {
    let contents = result["contents"].as_array().filter(|contents| !contents.is_empty())?;
    Some(contents.iter().position(|item| item["uri"] == uri).unwrap_or(0))
}

/// A content item's document: its `text`, or its `blob` decoded as a browser's `atob` would and read as UTF-8.
pub fn document(item: &Value) -> Option<String> {
    if let Some(text) = item["text"].as_str() {
        return Some(text.to_owned());
    }
    let bytes = data_url::forgiving_base64::decode_to_vec(item["blob"].as_str()?.as_bytes()).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Whether a document has an element at all, unlike a URL, a path, JSON or base64.
pub fn has_markup(document: &str) -> bool {
    let opens_tag = |(at, _)| document.as_bytes().get(at + 1).is_some_and(u8::is_ascii_alphabetic);
    document.match_indices('<').any(opens_tag) && crate::rpc::parse(document).is_err()
}

/// The URI under the Apps SDK's key, which only ChatGPT reads.
pub fn output_template(tool: &Value) -> Option<&str> {
    tool["_meta"]["openai/outputTemplate"].as_str()
}

/// The `ui://` resources that a tool result embeds, as mcp-ui did before MCP Apps.
pub fn embedded_views(result: &Value) -> impl Iterator<Item = &Value> {
    let resources = result["content"].as_array().into_iter().flatten().map(|block| &block["resource"]);
    resources.filter(|resource| resource["uri"].as_str().is_some_and(|uri| uri.starts_with("ui://")))
}

/// The `_meta.ui` that a host applies: the content item's, or else the listing entry's, never a blend.
pub fn effective_ui<'a>(item: &'a Value, listed: Option<&'a Value>) -> &'a Value {
    match (&item["_meta"]["ui"], listed) {
        (Value::Null, Some(entry)) => &entry["_meta"]["ui"],
        (own, _) => own,
    }
}
