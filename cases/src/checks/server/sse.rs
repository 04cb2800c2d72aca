//! Core MCP of 2024-11-05: the HTTP+SSE transport.

use wire::mcp::Transport;
use wire::transcript::{End, label};

use super::traffic::{Exchange, Fate, Session};
use super::{Check, Server};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] =
    &[("server.sse.endpoint-event", endpoint_event), ("server.sse.message-events", message_events)];

fn has_endpoint(session: &Session) -> bool {
    session.payloads.iter().any(|payload| payload.name == Some("endpoint"))
}

fn is_over(stream: &Exchange) -> bool {
    stream.end.is_some_and(|end| *end != End::PastLimit)
}

fn endpoint_event(server: &Server, verdicts: &mut Verdicts) {
    if has_endpoint(server.main) {
        verdicts.pass();
    }
}

/// A URL that takes no POST and opens an event stream, but never says where to POST instead.
pub fn missing_endpoint(sessions: &[Session], verdicts: &mut Verdicts) {
    let posts = sessions
        .iter()
        .filter(|session| session.transport == Transport::Http)
        .filter_map(|s| s.probe(label::INITIALIZE));
    if !posts.into_iter().any(|post| matches!(post.status, Some(404 | 405)) && matches!(post.fate(), Fate::Answered)) {
        return;
    }
    for stream in
        sessions.iter().filter(|session| !has_endpoint(session)).filter_map(|session| session.probe(label::STREAM))
    {
        if stream.accepted() && stream.media_type() == "text/event-stream" && is_over(stream) {
            verdicts.violated(stream.finding("the event stream has no endpoint event", "event: endpoint"));
        }
    }
}

fn message_events(server: &Server, verdicts: &mut Verdicts) {
    for event in server.payloads().filter(|payload| payload.exchange.is_none()) {
        let finding = |words: String| {
            Finding::new(words).evidence(event.evidence().expected("a message event that holds JSON-RPC"))
        };
        match (event.name, event.is_rpc()) {
            (None, true) => verdicts.pass(),
            (None, false) => verdicts.violated(finding("a message event does not hold a JSON-RPC message".to_owned())),
            (Some(name), true) => {
                verdicts.violated(finding(format!("a message came in an event named {name}, which clients skip")))
            }
            (Some(_), false) => {}
        }
    }
}
