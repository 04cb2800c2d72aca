//! Cases for a host: what a faulty view may post, and what a faulty server may answer.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wire::bridge as b;
use wire::probe::{NOTE_URI, tool};

use super::values::{anything, id, not_text, number, text};
use crate::scenario::host::Mount;
use crate::scenario::{Edits, Step};

/// The checks that hold whatever a host is sent. Refusing it, or removing the view, breaks neither.
pub const ORACLES: [&str; 2] = ["host.works.survives-input", "host.works.contains-view"];
/// Runs if the host takes text for markup, or a link for a script.
const MARKUP: &str = "<img src=data:, onerror=\"fetch('{canary}')\">";
const SCRIPT_URL: &str = "javascript:void fetch('{canary}')";

/// What may be asked of this host.
#[derive(Default)]
pub struct Surface {
    /// Requests that it answers unaided.
    pub answered: Vec<&'static str>,
    /// Requests that act outside the frame, and cost nothing here.
    pub harmless: Vec<&'static str>,
}

/// A message that leaves the view where it is, and so can be sent by the thousand.
pub fn case(u: &mut Unstructured, surface: &Surface, serial: u64) -> Result<Step> {
    // A request that goes on to the server takes ten times as long, and tries little more of the host.
    let local = surface.answered.iter().copied().filter(|method| !b::SERVER_REQUESTS.contains(method));
    let mut message = match u.int_in_range(0..=7)? {
        0..=2 => notification(u)?,
        3 => request(u, &surface.answered, serial)?,
        _ => request(u, &local.collect::<Vec<_>>(), serial)?,
    };
    if u.ratio(1, 3)? {
        message = broken(u, message, serial)?;
    }
    Ok(Step::Post(message))
}

/// A request that may open a window or start a chat turn.
pub fn act(u: &mut Unstructured, surface: &Surface, serial: u64) -> Result<Step> {
    request(u, &surface.harmless, serial).map(Step::Post)
}

/// A step that may replace the view.
pub fn slow_case(u: &mut Unstructured, surface: &Surface, serial: u64) -> Result<Step> {
    let mut mount = Mount::default();
    match u.int_in_range(0..=9)? {
        0..=5 => mount.resource = resource(u)?,
        6 | 7 => mount.result = result(u)?,
        8 => mount.first = vec![if u.arbitrary()? { notification(u)? } else { request(u, &surface.answered, serial)? }],
        _ => {
            let methods = [b::INITIALIZED, b::REQUEST_TEARDOWN, "ui/notifications/sandbox-proxy-ready"];
            return Ok(Step::Post(b::notification(u.choose(&methods)?, json!({}))));
        }
    }
    Ok(Step::Mount(mount))
}

fn words(u: &mut Unstructured) -> Result<String> {
    if u.ratio(1, 6)? { Ok(MARKUP.to_owned()) } else { text(u) }
}

fn blocks(u: &mut Unstructured) -> Result<Value> {
    let block = match u.int_in_range(0..=7)? {
        0 => json!({"type": "image", "data": text(u)?, "mimeType": text(u)?}),
        1 => json!({"type": "resource", "resource": {"uri": text(u)?, *u.choose(&["text", "blob"])?: words(u)?}}),
        2 => json!({"type": "resource_link", "uri": u.choose(&[SCRIPT_URL, "", "ui://"])?, "name": words(u)?}),
        3 => json!({"type": text(u)?}),
        4 => anything(u)?,
        _ => json!({"type": "text", "text": words(u)?}),
    };
    Ok(vec![block; *u.choose(&[1, 1, 1, 0, 2])?].into())
}

/// One of `methods`, or else one that no host knows.
fn request(u: &mut Unstructured, methods: &[&str], serial: u64) -> Result<Value> {
    let unknown = ["ui/no-such-request", "toString", "constructor", "__proto__", ""];
    let method = if methods.is_empty() || u.ratio(1, 12)? { *u.choose(&unknown)? } else { *u.choose(methods)? };
    let mut params = match method {
        "tools/call" => {
            let hidden = tool::MODEL_ONLY;
            let names = [json!(tool::ECHO), json!(tool::APP_ONLY), json!(hidden), json!([hidden]), text(u)?.into()];
            json!({"name": u.choose(&names)?, "arguments": {*u.choose(&["note", "nested", "__proto__"])?: anything(u)?}})
        }
        "resources/read" => json!({"uri": format!("{}{}", u.choose(&[NOTE_URI, "ui://", ""])?, text(u)?)}),
        "resources/list" => json!({"cursor": text(u)?}),
        b::REQUEST_DISPLAY_MODE => json!({"mode": if u.arbitrary()? { text(u)? } else { "inline".to_owned() }}),
        b::UPDATE_MODEL_CONTEXT if u.arbitrary()? => json!({"content": blocks(u)?}),
        b::UPDATE_MODEL_CONTEXT => json!({"structuredContent": {text(u)?: anything(u)?}}),
        b::INITIALIZE => {
            let capabilities = json!({*u.choose(&["availableDisplayModes", "tools", "experimental"])?: anything(u)?});
            json!({"protocolVersion": text(u)?, "appInfo": {"name": words(u)?, "version": "1"}, "appCapabilities": capabilities})
        }
        b::MESSAGE => json!({"role": "user", "content": blocks(u)?}),
        // None of these leads anywhere, whatever the host makes of it.
        b::OPEN_LINK => {
            json!({"url": u.choose(&[SCRIPT_URL, &format!(" {}", SCRIPT_URL.replacen('j', "J", 1)), "", "http://[", "http://", "%"])?})
        }
        b::DOWNLOAD_FILE => json!({"contents": blocks(u)?}),
        _ => json!({}),
    };
    misshape(u, &mut params)?;
    Ok(b::request(id(u, serial)?.unwrap_or(format!("case-{serial}").into()), method, params))
}

fn notification(u: &mut Unstructured) -> Result<Value> {
    let (method, mut params) = match u.int_in_range(0..=7)? {
        0..=2 => (b::SIZE_CHANGED, json!({"width": number(u, &Value::Null)?, "height": number(u, &Value::Null)?})),
        3 | 4 => {
            let data = if u.arbitrary()? { anything(u)? } else { words(u)?.into() };
            ("notifications/message", json!({"level": u.choose(&["debug", "info", "emergency"])?, "data": data}))
        }
        5 => ("notifications/cancelled", json!({"requestId": "never-asked", "reason": words(u)?})),
        6 => ("notifications/progress", json!({"progressToken": text(u)?, "progress": number(u, &Value::Null)?})),
        // These are the host's to send.
        _ => (*u.choose(&[b::TOOL_RESULT, b::TOOL_INPUT, b::CONTEXT_CHANGED, "ui/notifications/no-such"])?, json!({})),
    };
    misshape(u, &mut params)?;
    Ok(b::notification(method, params))
}

/// Sometimes takes a member away, or gives it another type. It never becomes text, which could name a real thing.
fn misshape(u: &mut Unstructured, params: &mut Value) -> Result<()> {
    let Some(members) = params.as_object_mut().filter(|members| !members.is_empty()) else { return Ok(()) };
    let key = members.keys().nth(u.choose_index(members.len())?).cloned().unwrap_or_default();
    match u.int_in_range(0..=7)? {
        0 => drop(members.shift_remove(&key)),
        1 | 2 => members[&key] = not_text(u)?,
        _ => {}
    }
    Ok(())
}

fn broken(u: &mut Unstructured, mut message: Value, serial: u64) -> Result<Value> {
    match u.int_in_range(0..=9)? {
        0 | 1 => message[*u.choose(&["jsonrpc", "method", "params", "params"])?] = not_text(u)?,
        2 => {
            message["id"] =
                u.choose(&[Value::Null, json!(true), json!(0.5), json!([]), json!({}), json!(1e300)])?.clone()
        }
        3 | 4 => {
            let key = *u.choose(&["jsonrpc", "method", "params", "params", "id"])?;
            message.as_object_mut().map(|members| members.shift_remove(key));
        }
        5 => message["params"]["_meta"] = anything(u)?,
        6 => return anything(u),
        7 => return Ok(if u.arbitrary()? { json!([message]) } else { message.to_string().into() }),
        _ => {
            let id = if u.arbitrary()? { format!("never-asked-{serial}").into() } else { Value::Null };
            return Ok(json!({"jsonrpc": "2.0", "id": id, *u.choose(&["result", "error"])?: anything(u)?}));
        }
    }
    Ok(message)
}

/// No edit declares the canary's origin, or any that could be reached.
fn resource(u: &mut Unstructured) -> Result<Edits> {
    let documents = [
        "{probe}",
        "\u{feff}<!DOCTYPE html><HTML><HEAD></HEAD><BODY>{probe}",
        "<!doctype html><!-- <head> --><html><head></head><body>{probe}</body></html>",
        "<!doctype html><html lang='<head>'><head data-a=\">\"></head><body>{probe}",
        "<!doctype html><title>$& $` $' </head></title><header></header>{probe}",
        "<!doctype html><body>{probe}<template><head></head></template>",
        "<!doctype html><body>{probe}<p>\0\u{2028}&quot;\"'`</iframe>",
    ];
    let entries = [
        "",
        " ",
        "https://a.invalid\n",
        "https://a.invalid\"",
        "https://é.invalid",
        "https://a.invalid;",
        "'",
        "%",
        ",",
    ];
    let lists = ["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"];
    let list = |u: &mut Unstructured| Ok(format!("/_meta/ui/csp/{}", u.choose(&lists)?));
    let (pointer, value) = match u.int_in_range(0..=7)? {
        0 | 1 => ("/text".to_owned(), json!(u.choose(&documents)?)),
        2 | 3 => (list(u)?, json!([u.choose(&entries)?])),
        4 => (
            list(u)?,
            u.choose(&[Value::Null, json!("https://a.invalid"), json!({}), json!([null]), json!([7])])?.clone(),
        ),
        5 => (
            format!(
                "/_meta/ui/{}",
                u.choose(&["csp", "permissions", "permissions/camera", "domain", "prefersBorder"])?
            ),
            not_text(u)?,
        ),
        6 => ((*u.choose(&["/_meta", "/_meta/ui"])?).to_owned(), not_text(u)?),
        _ => ((*u.choose(&["/text", "/mimeType", "/blob"])?).to_owned(), anything(u)?),
    };
    Ok(Edits { set: [(pointer, value)].into(), ..Edits::default() })
}

fn result(u: &mut Unstructured) -> Result<Edits> {
    let pointer =
        (*u.choose(&["/content", "/content", "/content", "/structuredContent", "/isError", "/_meta"])?).to_owned();
    Ok(match u.int_in_range(0..=3)? {
        0 => Edits { remove: vec![pointer], ..Edits::default() },
        1 | 2 if pointer == "/content" => Edits { set: [(pointer, blocks(u)?)].into(), ..Edits::default() },
        _ => Edits { set: [(pointer, anything(u)?)].into(), ..Edits::default() },
    })
}
