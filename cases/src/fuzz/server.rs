//! Cases for a server.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wire::mcp::{self, Era};
use wire::transcript::label;

use super::values::{anything, id, near, not_text, text};
use crate::scenario::Step;
use crate::scenario::server::{Notify, Raw, Request};

/// The checks that hold whatever a server is sent. Refusing bad input breaks none of them.
pub const ORACLES: [&str; 11] = [
    "server.works.survives-input",
    "server.rpc.envelope",
    "server.rpc.answers-requests",
    "server.rpc.echoes-id",
    "server.rpc.result-object",
    "server.rpc.error-shape",
    "server.stdio.stdout-pure",
    "server.stdio.one-line",
    "server.tools.result-shape",
    "server.tools.structured-object",
    "server.tools.output-conforms",
];

/// What the server offers, and so what cases are made of.
pub struct Surface {
    pub era: Era,
    /// The tools that may be called.
    pub tools: Vec<Value>,
    pub uris: Vec<String>,
}

/// A request is well formed, and is owed an answer whatever its params. The rest may be ignored.
pub fn case(u: &mut Unstructured, surface: &Surface, number: u64) -> Result<Step> {
    let probe = |label: &str| Some(label.to_owned());
    Ok(match u.int_in_range(0..=15)? {
        0 => {
            let (method, params) = notification(u)?;
            Step::Notify(Notify { method, params: Some(params), probe: probe(label::GARBAGE) })
        }
        1 | 2 => Step::Raw(Raw { text: broken(u, surface, number)?, probe: probe(label::GARBAGE) }),
        _ => {
            let (method, params) = request(u, surface)?;
            Step::Request(Request {
                method,
                params,
                id: id(u, number)?,
                probe: probe(label::FUZZ),
                ..Request::default()
            })
        }
    })
}

/// Ends a sequence, to show that the server is still there.
pub fn barrier() -> Step {
    Step::Request(Request {
        method: mcp::TOOLS.method.to_owned(),
        probe: Some(label::FUZZ.to_owned()),
        ..Request::default()
    })
}

fn request(u: &mut Unstructured, surface: &Surface) -> Result<(String, Option<Value>)> {
    let (method, params) = match u.int_in_range(0..=19)? {
        0..=10 if !surface.tools.is_empty() => {
            let tool = u.choose(&surface.tools)?;
            let schema = &tool["inputSchema"];
            match u.int_in_range(0..=23)? {
                0 => ("tools/call", json!({"name": tool["name"]})),
                1 => ("tools/call", json!({"name": tool["name"], "arguments": anything(u)?})),
                _ => ("tools/call", json!({"name": tool["name"], "arguments": near(u, schema, schema, 0)?})),
            }
        }
        // The prefix keeps a made-up name from being that of a tool which may not be called.
        11 => ("tools/call", json!({"name": format!("no-such-tool{}", text(u)?), "arguments": {}})),
        12 => ("tools/call", json!({"name": not_text(u)?})),
        13 | 14 => (
            u.choose(&mcp::LISTS)?.method,
            json!({"cursor": if u.arbitrary()? { text(u)?.into() } else { anything(u)? }}),
        ),
        15 => {
            let methods = [
                "prompts/get",
                "completion/complete",
                "resources/unsubscribe",
                "server/discover",
                "ping",
                "no-such/method",
                "toString",
            ];
            (*u.choose(&methods)?, json!({*u.choose(&["name", "uri", "ref", "argument"])?: not_text(u)?}))
        }
        16 => {
            return Ok(((*u.choose(&["resources/read", "tools/call", "tools/list", "prompts/get"])?).to_owned(), None));
        }
        _ => ("resources/read", json!({"uri": uri(u, surface)?})),
    };
    Ok((method.to_owned(), Some(params)))
}

/// A real URI is always changed: reading it again would only measure how large the view is.
fn uri(u: &mut Unstructured, surface: &Surface) -> Result<Value> {
    let real = if surface.uris.is_empty() { "ui://a/b" } else { u.choose(&surface.uris)? };
    Ok(match u.int_in_range(0..=5)? {
        0 => anything(u)?,
        1 => format!("ui://{}", text(u)?).into(),
        2 => real[..real.floor_char_boundary(u.choose_index(real.len().max(1))?)].into(),
        _ => format!("{real}{}{}x", u.choose(&["", "/", "?", "#", "%"])?, text(u)?).into(),
    })
}

/// A cancellation names no request of ours, as that would excuse the server from answering it.
fn notification(u: &mut Unstructured) -> Result<(String, Value)> {
    let (method, key) = *u.choose(&[
        ("notifications/cancelled", "requestId"),
        ("notifications/progress", "progressToken"),
        ("notifications/roots/list_changed", "_meta"),
        ("notifications/no-such", "a"),
    ])?;
    let value = Some(anything(u)?).filter(|value| !value.is_number()).unwrap_or_default();
    Ok((method.to_owned(), json!({key: value})))
}

/// A message with a broken envelope, `_meta` or syntax. It stays one line, so that it spoils no other.
fn broken(u: &mut Unstructured, surface: &Surface, number: u64) -> Result<String> {
    let (method, params) = request(u, surface)?;
    let mut message = json!({"jsonrpc": "2.0", "id": format!("broken-{number}"), "method": method, "params": params.unwrap_or(json!({}))});
    if surface.era == Era::Stateless {
        message["params"]["_meta"] = json!({mcp::META_VERSION: mcp::STATELESS_VERSION, mcp::META_CAPABILITIES: {}});
    }
    match u.int_in_range(0..=9)? {
        0 | 1 => message[*u.choose(&["jsonrpc", "method", "params", "result", "error"])?] = not_text(u)?,
        2 => {
            message["id"] =
                u.choose(&[Value::Null, json!(true), json!(0.5), json!([]), json!({}), json!(1e300)])?.clone()
        }
        3 => drop(
            message.as_object_mut().map(|members| u.choose(&["jsonrpc", "method"]).map(|key| members.remove(*key))),
        ),
        4 => message["params"]["_meta"] = anything(u)?,
        5 => {
            let key =
                *u.choose(&["progressToken", mcp::META_VERSION, mcp::META_CAPABILITIES, mcp::META_CLIENT_INFO])?;
            message["params"]["_meta"][key] = anything(u)?;
        }
        6 => return Ok(anything(u)?.to_string()),
        7 => return Ok(json!([anything(u)?, message]).to_string()),
        8 => return Ok(message.to_string().replacen("\"method\":\"", "\"method\":\"\\ud800", 1)),
        _ => {
            let whole = message.to_string();
            return Ok(whole[..whole.floor_char_boundary(u.choose_index(whole.len())?)].to_owned());
        }
    }
    Ok(message.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use sha2::{Digest, Sha256};

    #[test]
    fn no_case_names_another_tool_or_spans_lines() {
        let schema =
            json!({"type": "object", "properties": {"a": {"$ref": "#"}, "b": {"type": "array", "maxItems": 1e18}}});
        let tools = vec![json!({"name": "safe", "inputSchema": schema})];
        let surface = Surface { era: Era::Stateless, tools, uris: vec!["ui://é".to_owned(), String::new()] };
        let mut calls = 0;
        for number in 0..3000u64 {
            let bytes: Vec<_> = (0..4u64).flat_map(|part| Sha256::digest((number * 4 + part).to_le_bytes())).collect();
            let message = match case(&mut Unstructured::new(&bytes), &surface, number).unwrap() {
                Step::Request(request) => json!({"method": request.method, "params": request.params}),
                Step::Raw(raw) if raw.text.contains('\n') => panic!("{:?}", raw.text),
                Step::Raw(raw) => serde_json::from_str(&raw.text).unwrap_or_default(),
                _ => continue,
            };
            let name = message["params"]["name"].as_str();
            assert!(name.is_none_or(|name| name == "safe" || name.starts_with("no-such-tool")), "{message}");
            calls += usize::from(name == Some("safe"));
        }
        assert!(calls > 1000);
    }
}
