//! What MCP Apps adds to a server. rmcp has no helpers for it, and these few are all that one needs.

use rmcp::model::{ClientCapabilities, ExtensionCapabilities, JsonObject, MetaObject, Tool};
use serde_json::{Value, json};

pub const EXTENSION: &str = "io.modelcontextprotocol/ui";
pub const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// The server's `capabilities.extensions`. The spec asks this only of clients, but some hosts look for it.
pub fn extensions() -> ExtensionCapabilities {
    let settings = JsonObject::from_iter([("mimeTypes".to_owned(), json!([MIME_TYPE]))]);
    ExtensionCapabilities::from([(EXTENSION.to_owned(), settings)])
}

/// A `_meta` object that holds `ui`, for a tool or a resource.
pub fn ui_meta(ui: Value) -> MetaObject {
    MetaObject(JsonObject::from_iter([("ui".to_owned(), ui)]))
}

/// Whether the client says that it can show HTML views.
pub fn shows_views(client: &ClientCapabilities) -> bool {
    let mime_types = client.extensions.as_ref().and_then(|all| all.get(EXTENSION)?.get("mimeTypes")?.as_array());
    mime_types.is_some_and(|types| types.contains(&json!(MIME_TYPE)))
}

/// The tool as a client without Apps should see it, if at all: such a client knows nothing of `visibility`, and would
/// hand an app-only tool to its model.
pub fn text_only(mut tool: Tool) -> Option<Tool> {
    let ui = tool.meta.as_mut().and_then(|meta| meta.0.remove("ui")).unwrap_or_default();
    tool.meta.take_if(|meta| meta.0.is_empty());
    let for_model = ui["visibility"].as_array().is_none_or(|audiences| audiences.contains(&json!("model")));
    for_model.then_some(tool)
}
