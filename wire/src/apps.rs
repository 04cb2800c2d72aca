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
    let named = |item: &Value| item["uri"].as_str().is_some_and(|own| same_uri(own, uri));
    let is_view = |item: &Value| named(item) && item["mimeType"].as_str().is_some_and(is_app_type);
    Some(contents.iter().position(is_view).or_else(|| contents.iter().position(named)).unwrap_or(0))
}

/// Whether two URIs differ only as URL libraries make them differ.
pub fn same_uri(a: &str, b: &str) -> bool {
    let normal = |uri| url::Url::parse(uri).map(|url| url.as_str().trim_end_matches('/').to_ascii_lowercase()).ok();
    a == b || (normal(a).is_some() && normal(a) == normal(b))
}

/// Whether a media type is that of an App, however it is spaced, cased or quoted.
pub fn is_app_type(media_type: &str) -> bool {
    media_type.parse::<data_url::mime::Mime>().is_ok_and(|mime| {
        mime.matches("text", "html") && mime.get_parameter("profile").is_some_and(|p| p.eq_ignore_ascii_case("mcp-app"))
    })
}

/// `uri` as an earlier build might have had it, if it holds what looks like a content hash.
pub fn with_other_hash(uri: &str) -> Option<String> {
    let is_hash = |word: &&str| {
        let bytes = || word.bytes();
        word.len() >= 8
            && bytes().all(|b| b.is_ascii_hexdigit())
            && bytes().any(|b| b > b'9')
            && bytes().any(|b| b <= b'9')
    };
    let hash = uri.split(|c: char| !c.is_ascii_alphanumeric()).find(is_hash)?;
    let digits = if hash.starts_with('0') { "1a" } else { "0a" };
    Some(uri.replace(hash, &digits.repeat(hash.len())[..hash.len()]))
}

/// A content item's document: its `text`, or its `blob` decoded as a browser's `atob` would and read as UTF-8.
pub fn document(item: &Value) -> Option<String> {
    item["text"].as_str().map(str::to_owned).or_else(|| decode_blob(item["blob"].as_str()?))
}

pub fn decode_blob(blob: &str) -> Option<String> {
    let bytes = data_url::forgiving_base64::decode_to_vec(blob.as_bytes()).ok()?;
    Some(String::from_utf8_lossy_owned(bytes))
}

/// Whether a document has an element at all, unlike a URL, a path, JSON or base64.
pub fn has_markup(document: &str) -> bool {
    let opens_tag = |(at, _)| document.as_bytes().get(at + 1).is_some_and(u8::is_ascii_alphabetic);
    document.match_indices('<').any(opens_tag) && crate::rpc::parse(document).is_err()
}

/// Whether `name` is one of the 76 standard style variables.
pub fn is_style_variable(name: &str) -> bool {
    const RINGS: [&str; 7] = ["primary", "secondary", "inverse", "info", "danger", "success", "warning"];
    const STEPS: [&str; 7] = ["xs", "sm", "md", "lg", "xl", "2xl", "3xl"];
    match name.strip_prefix("--").unwrap_or_default().split('-').collect::<Vec<_>>()[..] {
        ["color", "background" | "text" | "border", "tertiary" | "ghost" | "disabled"] => true,
        ["color", "background" | "text" | "border" | "ring", role] => RINGS.contains(&role),
        ["font", "sans" | "mono"] | ["font", "weight", "normal" | "medium" | "semibold" | "bold"] => true,
        ["font", "text", step, "size"] | ["font", "text", step, "line", "height"] => STEPS[..4].contains(&step),
        ["font", "heading", step, "size"] | ["font", "heading", step, "line", "height"] => STEPS.contains(&step),
        ["border", "radius", "xs" | "sm" | "md" | "lg" | "xl" | "full"] | ["border", "width", "regular"] => true,
        ["shadow", "hairline" | "sm" | "md" | "lg"] => true,
        _ => false,
    }
}

/// Each key of `_meta.ui.permissions`, and its feature in a permissions policy.
pub const PERMISSIONS: [(&str, &str); 4] = [
    ("camera", "camera"),
    ("microphone", "microphone"),
    ("geolocation", "geolocation"),
    ("clipboardWrite", "clipboard-write"),
];

/// The URI under the Apps SDK's key, which only ChatGPT reads.
pub fn output_template(tool: &Value) -> Option<&str> {
    tool["_meta"]["openai/outputTemplate"].as_str()
}

/// The `_meta.ui` that a host applies: the content item's, or else the listing entry's, never a blend.
pub fn effective_ui<'a>(item: &'a Value, listed: Option<&'a Value>) -> &'a Value {
    match (&item["_meta"]["ui"], listed) {
        (Value::Null, Some(entry)) => &entry["_meta"]["ui"],
        (own, _) => own,
    }
}
