//! Cases as the text that a target reads, for fuzzing a parser in process.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wire::bridge::{self, notification};
use wire::mcp::{self, Era};

use super::{host, server, view};
use crate::arguments;
use crate::scenario::view::{Alter, Delivery};
use crate::scenario::{Edits, Step};

/// What a client might send to a server that has these tools. It need not be JSON.
pub fn to_server(u: &mut Unstructured, tools: &[Value]) -> Result<String> {
    let era = *u.choose(&[Era::Handshake, Era::Stateless])?;
    let uris = tools.iter().filter_map(wire::apps::view_uri).map(str::to_owned).collect();
    let mut message = match server::case(u, &server::Surface { era, tools: tools.to_vec(), uris }, 1)? {
        Step::Raw(raw) => return Ok(raw.text),
        Step::Request(request) => envelope(request.id.or(Some(1.into())), &request.method, request.params),
        Step::Notify(notify) => envelope(None, &notify.method, notify.params),
        _ => return Err(arbitrary::Error::IncorrectFormat),
    };
    if era == Era::Stateless && message.get("id").is_some() {
        message["params"]["_meta"] = json!({mcp::META_VERSION: mcp::STATELESS_VERSION, mcp::META_CAPABILITIES: {}});
    }
    Ok(message.to_string())
}

/// What a host might post to the view of one of these tools, as JSON.
pub fn to_view(u: &mut Unstructured, tools: &[Value]) -> Result<String> {
    let tool = u.choose(tools)?;
    let arguments = arguments::generate(tool);
    let delivered = |delivery, edits: Edits| {
        let (method, mut params) = match delivery {
            Delivery::PartialInput => (bridge::TOOL_INPUT_PARTIAL, json!({"arguments": arguments})),
            Delivery::Input => (bridge::TOOL_INPUT, json!({"arguments": arguments})),
            Delivery::NoArguments => (bridge::TOOL_INPUT, json!({})),
            Delivery::Result => (bridge::TOOL_RESULT, view::stand_in(tool)),
            Delivery::ErrorResult => (bridge::TOOL_RESULT, json!({"content": [], "isError": true})),
            Delivery::Cancellation => (bridge::TOOL_CANCELLED, json!({})),
        };
        edits.apply(&mut params);
        notification(method, params)
    };
    let message = match view::case(u, &view::Surface::new(tool, &arguments, None, false), 1)? {
        Step::Deliver(delivery) => delivered(delivery, Edits::default()),
        Step::Alter(Alter { deliver, with }) => delivered(deliver, with),
        Step::Context(changes) => notification(bridge::CONTEXT_CHANGED, changes.into()),
        Step::Send(send) => envelope(send.id, &send.method, send.params),
        _ => return Err(arbitrary::Error::IncorrectFormat),
    };
    Ok(message.to_string())
}

/// What a faulty view might post to its host, as JSON.
pub fn to_host(u: &mut Unstructured) -> Result<String> {
    let answered = [&bridge::HOST_REQUESTS[..], &bridge::SERVER_REQUESTS].concat();
    match host::case(u, &host::Surface { answered, ..host::Surface::default() }, 1)? {
        Step::Post(message) => Ok(message.to_string()),
        _ => Err(arbitrary::Error::IncorrectFormat),
    }
}

fn envelope(id: Option<Value>, method: &str, params: Option<Value>) -> Value {
    let members = [("jsonrpc", Some("2.0".into())), ("id", id), ("method", Some(method.into())), ("params", params)];
    members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
