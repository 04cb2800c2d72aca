//! The messages between a view and its host.

use serde_json::{Value, json};

use crate::apps::DISPLAY_MODES;

pub const INITIALIZE: &str = "ui/initialize";
pub const INITIALIZED: &str = "ui/notifications/initialized";
pub const OPEN_LINK: &str = "ui/open-link";
pub const MESSAGE: &str = "ui/message";
pub const REQUEST_DISPLAY_MODE: &str = "ui/request-display-mode";
pub const UPDATE_MODEL_CONTEXT: &str = "ui/update-model-context";
pub const DOWNLOAD_FILE: &str = "ui/download-file";
pub const SET_VIEW_STATE: &str = "ui/set-view-state";
pub const SAMPLING: &str = "sampling/createMessage";
pub const SIZE_CHANGED: &str = "ui/notifications/size-changed";
pub const REQUEST_TEARDOWN: &str = "ui/notifications/request-teardown";
pub const TOOL_INPUT_PARTIAL: &str = "ui/notifications/tool-input-partial";
pub const TOOL_INPUT: &str = "ui/notifications/tool-input";
pub const TOOL_RESULT: &str = "ui/notifications/tool-result";
pub const TOOL_CANCELLED: &str = "ui/notifications/tool-cancelled";
pub const CONTEXT_CHANGED: &str = "ui/notifications/host-context-changed";
pub const TEARDOWN: &str = "ui/resource-teardown";
pub const SANDBOX_PREFIX: &str = "ui/notifications/sandbox-";

/// What a view may ask of the host itself.
pub const HOST_REQUESTS: [&str; 9] = [
    INITIALIZE,
    OPEN_LINK,
    MESSAGE,
    REQUEST_DISPLAY_MODE,
    UPDATE_MODEL_CONTEXT,
    DOWNLOAD_FILE,
    SET_VIEW_STATE,
    SAMPLING,
    "ping",
];

/// What a view may ask of its server, through the host.
pub const SERVER_REQUESTS: [&str; 6] =
    ["tools/call", "tools/list", "resources/read", "resources/list", "resources/templates/list", "prompts/list"];

pub const VIEW_NOTIFICATIONS: [&str; 7] = [
    INITIALIZED,
    SIZE_CHANGED,
    REQUEST_TEARDOWN,
    "notifications/message",
    "notifications/cancelled",
    "notifications/progress",
    "notifications/tools/list_changed",
];

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub fn request(id: Value, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn result(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub fn error(id: &Value, code: i64, message: impl Into<String>) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message.into()}})
}

/// Whether `message` answers a request: it has an id and no method.
pub fn is_response(message: &Value) -> bool {
    message.get("id").is_some() && message.get("method").is_none()
}

/// A member of a message that does not have its documented type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// A JSON Pointer into the whole message.
    pub pointer: String,
    pub expected: &'static str,
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is not {}", self.pointer[1..].replace('/', "."), self.expected)
    }
}

const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// The first member of a view's message that no reading of the specification allows. The single
/// block that it shows for `ui/message` is as good as the SDK's array.
pub fn misfit(message: &Value) -> Option<Misfit> {
    let required = |pointer: &str, expected, fits: &dyn Fn(&Value) -> bool| {
        (!message.pointer(pointer).is_some_and(fits)).then(|| Misfit { pointer: pointer.to_owned(), expected })
    };
    let optional = |pointer: &str, expected, fits: &dyn Fn(&Value) -> bool| {
        message.pointer(pointer).and_then(|_| required(pointer, expected, fits))
    };
    let one_of = |names: &'static [&str]| move |value: &Value| value.as_str().is_some_and(|name| names.contains(&name));
    let all = |fits: fn(&Value) -> bool| move |value: &Value| value.as_array().is_some_and(|all| all.iter().all(fits));
    match message["method"].as_str()? {
        OPEN_LINK => required("/params/url", "a string", &Value::is_string),
        MESSAGE => required("/params/role", "\"user\"", &one_of(&["user"])).or_else(|| {
            required("/params/content", "an array of content blocks", &|value| is_block(value) || all(is_block)(value))
        }),
        REQUEST_DISPLAY_MODE => required("/params/mode", "inline, fullscreen or pip", &one_of(&DISPLAY_MODES)),
        UPDATE_MODEL_CONTEXT => optional("/params/content", "an array of content blocks", &all(is_block))
            .or_else(|| optional("/params/structuredContent", "an object", &Value::is_object)),
        SIZE_CHANGED => optional("/params/width", "a number", &Value::is_number)
            .or_else(|| optional("/params/height", "a number", &Value::is_number)),
        DOWNLOAD_FILE => required("/params/contents", "an array of resource and resource_link blocks", &all(is_file)),
        SET_VIEW_STATE => required("/params/state", "an object or null", &|state| state.is_object() || state.is_null()),
        SAMPLING => required("/params/messages", "an array", &Value::is_array)
            .or_else(|| required("/params/maxTokens", "a number", &Value::is_number)),
        "tools/call" => required("/params/name", "a string", &Value::is_string)
            .or_else(|| optional("/params/arguments", "an object", &Value::is_object)),
        "resources/read" => required("/params/uri", "a string", &Value::is_string),
        "notifications/message" => required("/params/level", "a log level such as \"info\"", &one_of(&LOG_LEVELS)),
        _ => None,
    }
}

fn is_block(block: &Value) -> bool {
    let has = |keys: &[&str]| keys.iter().all(|key| block[key].is_string());
    match block["type"].as_str() {
        Some("text") => has(&["text"]),
        Some("image" | "audio") => has(&["data", "mimeType"]),
        Some("resource_link") => has(&["uri", "name"]),
        Some("resource") => {
            let resource = &block["resource"];
            resource["uri"].is_string() && (resource["text"].is_string() || resource["blob"].is_string())
        }
        _ => false,
    }
}

fn is_file(block: &Value) -> bool {
    is_block(block) && (block["type"] == "resource" || block["type"] == "resource_link")
}
