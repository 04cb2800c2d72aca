//! What the servers behind a gateway say. They share names and URIs, and differ only in their markers.

use serde_json::{Value, json};
use wire::apps::{FLAT_LINK_KEY, MIME_TYPE};

/// It is never disturbed.
pub const STEADY: &str = "alpha";
/// It changes, hangs, crashes and starts late.
pub const TROUBLED: &str = "beta";
/// Its manifest comes and goes.
pub const NEWCOMER: &str = "gamma";
pub const PAIR: [&str; 2] = [STEADY, TROUBLED];

pub const VIEW_URI: &str = "ui://fixture/view.html";
const UNLISTED_URI: &str = "ui://fixture/unlisted.html";
pub const NOTES_URI: &str = "notes://fixture/second-page";

/// The parts that a fixture has.
pub mod part {
    /// A tool with a view, under a name that all fixtures share.
    pub const SHOW: &str = "show";
    /// A tool for views alone, under a shared name.
    pub const REFRESH: &str = "refresh";
    pub const REFUSE: &str = "refuse";
    /// A tool that no other fixture has, which its view calls.
    pub const OWN: &str = "own";
    /// The tool on the second page, which links the unlisted view.
    pub const LAST: &str = "last";
    pub const ADDED: &str = "added";
    pub const VIEW: &str = "view";
    pub const UNLISTED: &str = "unlisted";
    pub const NOTES: &str = "notes";
}
use part::*;

pub const FIRST_PAGE: [&str; 4] = [SHOW, REFRESH, REFUSE, OWN];

/// It holds nothing that a gateway would escape or rename.
pub fn marker(fixture: &str, part: &str) -> String {
    format!("MARK{fixture}X{part}END")
}

pub fn bears(value: &Value, fixture: &str, part: &str) -> bool {
    value.to_string().contains(&marker(fixture, part))
}

/// Whether a response holds the result of that tool.
pub fn answers(response: &Value, fixture: &str, part: &str) -> bool {
    bears(&response["result"], fixture, part)
}

pub fn name(fixture: &str, part: &str) -> String {
    if [OWN, LAST, ADDED].contains(&part) { format!("{part}-{fixture}") } else { part.to_owned() }
}

pub fn tool(fixture: &str, part: &str) -> Value {
    let marker = marker(fixture, part);
    let mut tool = json!({
        "name": name(fixture, part),
        "description": format!("A fixture of mcp-apps-test. {marker}"),
        "inputSchema": {"type": "object", "properties": {"note": {"type": "string", "description": marker}}},
        "annotations": {"readOnlyHint": true, "openWorldHint": false},
    });
    match part {
        SHOW => {
            tool["title"] = "Show the fixture".into();
            tool["outputSchema"] = json!({"type": "object", "properties": {"marker": {"type": "string"}}});
            tool["icons"] = json!([{"src": "https://icons.invalid/show.png", "mimeType": "image/png"}]);
            tool["_meta"] =
                json!({"ui": {"resourceUri": VIEW_URI}, FLAT_LINK_KEY: VIEW_URI, "invalid.example/kept": 7});
        }
        REFRESH => tool["_meta"] = json!({"ui": {"visibility": ["app"]}}),
        LAST => tool["_meta"] = json!({"ui": {"resourceUri": UNLISTED_URI}}),
        _ => {}
    }
    tool
}

pub fn arguments() -> Value {
    json!({"note": "é \"quoted\" ✓"})
}

pub fn result(fixture: &str, part: &str, arguments: &Value) -> Value {
    let text = json!({"type": "text", "text": marker(fixture, part)});
    match part {
        SHOW => json!({
            "content": [
                text,
                {"type": "image", "data": "R0lGODlhAQABAAAAACw=", "mimeType": "image/gif"},
                {"type": "resource_link", "uri": VIEW_URI, "name": "view"},
            ],
            "structuredContent": {"marker": marker(fixture, part), "echo": arguments, "rows": [1, 2.5, null]},
            "_meta": {"invalid.example/for-the-view": {"kept": true}},
        }),
        REFUSE => json!({"content": [text], "isError": true}),
        _ => json!({"content": [text]}),
    }
}

fn view_meta() -> Value {
    json!({"ui": {"csp": {"connectDomains": ["https://api.invalid"]}, "permissions": {"clipboardWrite": {}}, "prefersBorder": true}})
}

pub fn listing(fixture: &str, part: &str) -> Value {
    let marker = marker(fixture, part);
    match part {
        VIEW => json!({
            "uri": VIEW_URI, "name": marker, "title": "The fixture's view", "description": marker, "mimeType": MIME_TYPE,
            "annotations": {"priority": 0.5}, "_meta": view_meta(),
        }),
        _ => json!({"uri": NOTES_URI, "name": marker, "description": marker, "mimeType": "text/plain"}),
    }
}

pub fn contents(fixture: &str, uri: &str) -> Option<Value> {
    let part = match uri {
        VIEW_URI => VIEW,
        UNLISTED_URI => UNLISTED,
        NOTES_URI => return Some(json!({"uri": uri, "mimeType": "text/plain", "text": marker(fixture, NOTES)})),
        _ => return None,
    };
    let html =
        include_str!("view.html").replace("{marker}", &marker(fixture, part)).replace("{tool}", &name(fixture, OWN));
    Some(json!({"uri": uri, "mimeType": MIME_TYPE, "text": html, "_meta": view_meta()}))
}
