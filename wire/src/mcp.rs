//! The vocabulary of core MCP.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The revisions that open with `initialize`, oldest first.
pub const HANDSHAKE_VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
pub const NEWEST_HANDSHAKE_VERSION: &str = HANDSHAKE_VERSIONS[3];
pub const STATELESS_VERSION: &str = "2026-07-28";

pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const META_CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub const META_SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Era {
    /// A session begins with `initialize`.
    Handshake,
    /// Each request carries its own version and capabilities.
    Stateless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    /// Streamable HTTP.
    Http,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
}

/// A paginated list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List {
    pub method: &'static str,
    /// The member of a result that holds the entries.
    pub member: &'static str,
}

pub const TOOLS: List = List { method: "tools/list", member: "tools" };
pub const RESOURCES: List = List { method: "resources/list", member: "resources" };
pub const TEMPLATES: List = List { method: "resources/templates/list", member: "resourceTemplates" };
pub const PROMPTS: List = List { method: "prompts/list", member: "prompts" };
pub const LISTS: [List; 4] = [TOOLS, RESOURCES, TEMPLATES, PROMPTS];

/// Whether a response to `server/discover` comes from a server that speaks the stateless revision.
/// Some older servers answer any method with `{}`, and a server may list only older versions.
pub fn speaks_stateless(response: &Value) -> bool {
    let result = &response["result"];
    match result["supportedVersions"].as_array() {
        Some(versions) => versions.is_empty() || versions.iter().any(|version| version == STATELESS_VERSION),
        None => {
            ["supportedVersions", "resultType", "capabilities"].iter().any(|member| result.get(member).is_some())
                || matches!(response["error"]["code"].as_i64(), Some(-32021 | -32020))
        }
    }
}

/// Whether a result is final, rather than a request for more input or a task.
pub fn is_complete(result: &Value) -> bool {
    result.is_object() && !matches!(result["resultType"].as_str(), Some("input_required" | "task"))
}

pub fn is_read_only(tool: &Value) -> bool {
    tool["annotations"]["readOnlyHint"] == true
}

/// The `=?base64?…?=` form of a header value.
pub fn encoded_header(value: &str) -> String {
    format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
}

/// A value for `Mcp-Name` or `Mcp-Param-*`, encoded only if a header cannot carry it as it is.
pub fn header_value(value: &str) -> String {
    let plain = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    if plain { value.to_owned() } else { encoded_header(value) }
}

/// The `Mcp-Param-*` headers that mirror `arguments`, as the `x-mcp-header` keywords of `schema` ask.
pub fn parameter_headers(schema: &Value, arguments: &Value) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        match (property["x-mcp-header"].as_str(), &arguments[name]) {
            (_, Value::Null | Value::Array(_)) => {}
            (_, nested @ Value::Object(_)) => headers.extend(parameter_headers(property, nested)),
            (Some(header), value) if is_token(header) => {
                let text = value.as_str().map_or_else(|| value.to_string(), header_value);
                headers.push((format!("Mcp-Param-{header}"), text));
            }
            _ => {}
        }
    }
    headers
}

/// Whether `text` is an HTTP token, as a header name must be.
pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

/// For a view's request that is relayed: each view numbers its tokens from the start, and they share one connection.
pub fn drop_progress_token(params: &mut Value) {
    if let Some(meta) = params.get_mut("_meta").and_then(Value::as_object_mut) {
        meta.remove("progressToken");
    }
}

/// The `type/subtype` of a Content-Type, in lower case.
pub fn media_type(content_type: &str) -> String {
    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn is_loopback(url: &url::Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(url::Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(url::Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn encodes_only_what_a_header_cannot_carry() {
        assert_eq!(header_value("ui://a/b c"), "ui://a/b c");
        assert_eq!(header_value(" a"), "=?base64?IGE=?=");
        assert_eq!(header_value("é"), "=?base64?w6k=?=");
        assert_ne!(header_value("=?base64?YQ==?="), "=?base64?YQ==?=");
    }

    #[test]
    fn mirrors_nested_arguments_but_not_nulls() {
        let schema = json!({"properties": {
            "a": {"x-mcp-header": "A"},
            "b": {"properties": {"c": {"x-mcp-header": "C"}}},
        }});
        let headers = parameter_headers(&schema, &json!({"a": null, "b": {"c": 7}}));
        assert_eq!(headers, [("Mcp-Param-C".to_owned(), "7".to_owned())]);
    }
}
