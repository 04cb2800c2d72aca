//! Core MCP: JSON-RPC messages.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use wire::json::{is_integer, same};
use wire::mcp::Transport;
use wire::rpc::{self, Kind};
use wire::transcript::{End, Flaw, label};

use super::model::is_answered;
use super::spot::Spot;
use super::traffic::{Exchange, Fate, Session};
use super::{Check, Server};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.rpc.envelope", envelope),
    ("server.rpc.unique-keys", unique_keys),
    ("server.rpc.answers-requests", answers_requests),
    ("server.rpc.unknown-method", unknown_method),
    ("server.rpc.malformed-input", malformed_input),
    ("server.rpc.echoes-id", echoes_id),
    ("server.rpc.result-object", result_object),
    ("server.rpc.error-shape", error_shape),
    ("server.rpc.no-reply-to-notification", no_reply_to_notification),
    ("server.rpc.notification-no-id", notification_no_id),
    ("server.rpc.request-id", request_id),
    ("server.rpc.batch", batch),
    ("server.meta.key-syntax", key_syntax),
];

/// Whether it is a valid request that nothing excuses the server from answering.
pub fn is_plain_request(exchange: &Exchange) -> bool {
    let survey = [label::LIST, label::READ, label::CALL, "list-again", "list-swapped"];
    let probes = ["unknown-method", "unknown-tool", "missing-resource", "invalid-cursor"];
    // What a view or a scenario asks for has no label.
    let is_use = exchange.probe.is_empty() && ["tools/call", "resources/read"].contains(&exchange.method());
    survey.contains(&exchange.probe) || probes.contains(&exchange.probe) || exchange.probe == label::FUZZ || is_use
}

/// The sign that the server exited or stopped answering after `exchange`.
pub fn collapse(session: &Session, exchange: &Exchange, stimulus: &str) -> Option<Finding> {
    if matches!(exchange.end, Some(End::Unsent(_))) {
        return None;
    }
    let why = match session.barrier_after(exchange)? {
        Exchange { end: Some(End::Unsent(why)), .. } => why.clone(),
        barrier => match barrier.fate() {
            Fate::Lost(why) => why,
            _ => return None,
        },
    };
    let sent = Evidence::text(exchange.source(), exchange.text).label("the last thing sent");
    Some(Finding::new(format!("the server stopped answering after {stimulus}: {why}")).evidence(sent))
}

/// Whether the server has had its chance to refuse `exchange`, having answered a later request. If not, the check is
/// told why.
pub fn had_its_chance(session: &Session, exchange: &Exchange, verdicts: &mut Verdicts) -> bool {
    let is_unread = exchange.end == Some(&End::PastLimit) || (exchange.status.is_some() && exchange.end.is_none());
    session.barrier_after(exchange).is_some_and(|barrier| is_answered(barrier, verdicts))
        && (!is_unread || is_answered(exchange, verdicts))
}

fn envelope(server: &Server, verdicts: &mut Verdicts) {
    for (session, payload) in
        server.sessions.iter().flat_map(|session| session.payloads.iter().map(move |p| (session, p)))
    {
        let carrier = payload.exchange.map(|at| &session.exchanges[at]);
        let is_due = match session.transport {
            Transport::Stdio => {
                payload.is_rpc() || payload.messages.iter().any(|message| message.get("jsonrpc").is_some())
            }
            Transport::Sse => carrier.is_none() && payload.is_rpc(),
            Transport::Http => carrier.is_some_and(|e| e.accepted() && rpc::kind(&e.request) == Kind::Request),
        };
        let quoted = |words: &str| Finding::new(words).evidence(payload.evidence().expected("a JSON-RPC 2.0 message"));
        match payload.messages.iter().find(|message| message["jsonrpc"] != "2.0" || rpc::kind(message) == Kind::Other) {
            _ if !is_due || (payload.name.is_some() && !payload.is_rpc()) => {}
            _ if !payload.is_rpc() => {
                verdicts.violated(quoted("the server sent something that is not a JSON-RPC message"))
            }
            _ if payload.flaw == Some(Flaw::NotUtf8) && session.transport != Transport::Stdio => {
                verdicts.violated(quoted("a message is not UTF-8"));
            }
            Some(message) => {
                let evidence =
                    Evidence::json(payload.event.place(), message, "/jsonrpc").expected(r#""jsonrpc": "2.0""#);
                verdicts.violated(Finding::new("a message is not marked as JSON-RPC 2.0").evidence(evidence));
            }
            None if payload.name.is_some() && session.transport == Transport::Http => {
                verdicts.warn(
                    "a message came in an SSE event that is not named `message`, which the official clients skip",
                );
            }
            None => verdicts.pass(),
        }
    }
}

fn unique_keys(server: &Server, verdicts: &mut Verdicts) {
    for payload in server.payloads().filter(|payload| payload.is_rpc()) {
        verdicts.pass_unless(rpc::duplicate_key(payload.text).map(|key| {
            let evidence =
                Evidence::text(payload.event.place(), &format!("{key:?}: …, {key:?}: …")).expected("each key once");
            Finding::new(format!("an object has the key {key:?} twice, and parsers differ on which counts"))
                .evidence(evidence)
        }));
    }
}

fn answers_requests(server: &Server, verdicts: &mut Verdicts) {
    for (session, exchange) in server.traffic().filter(|(_, exchange)| is_plain_request(exchange)) {
        let members = ["result", "error"].iter().filter(|member| exchange.response().get(member).is_some()).count();
        // A second process may fail only because the first holds a port or a lock.
        let never_ran = session.exited && !session.payloads.iter().any(|payload| payload.is_rpc());
        let name = exchange.name();
        match (exchange.fate(), exchange.responses.len()) {
            _ if never_ran => {}
            (Fate::Lost(_), _) if exchange.probe == label::FUZZ => {}
            (Fate::Lost(_), _) if exchange.method() == "tools/call" && exchange.end == Some(&End::Expired) => {
                verdicts.not_exercised(Finding::new(format!("{name} outlasted the timeout")).help("raise --timeout"));
            }
            (Fate::Lost(why), _) => {
                let finding = exchange.finding(format!("{name} was not answered: {why}"), "a response");
                verdicts.violated(last_words(session).into_iter().fold(finding, Finding::evidence));
            }
            (Fate::Inconclusive(_), _) | (_, 0) => {}
            (_, 1) if members == 1 => verdicts.pass(),
            (_, 1) => {
                let words = format!(
                    "the response to {name} has {} result and error",
                    if members == 0 { "neither of" } else { "both" }
                );
                verdicts.violated(Spot::of(exchange).at("*").expected(words, "exactly one of them"));
            }
            (_, count) => verdicts.violated(exchange.finding(format!("{name} got {count} responses"), "one")),
        }
    }
}

/// What a server that exited said on stderr: from its last error on, or else the end.
pub fn last_words(session: &Session) -> Option<Evidence> {
    let stderr = session.stderr.filter(|_| session.exited)?;
    let error = ["Error: ", "panicked at"].iter().filter_map(|mark| stderr.rfind(mark)).max();
    let line_start = error.map(|at| stderr[..at].rfind('\n').map_or(0, |end| end + 1));
    Some(Evidence::text(
        "stderr",
        &stderr[line_start.unwrap_or(stderr.ceil_char_boundary(stderr.len().saturating_sub(300)))..],
    ))
}

fn unknown_method(server: &Server, verdicts: &mut Verdicts) {
    server.expect(verdicts, "unknown-method", "a made-up method", "error -32601", |e| e.code() == Some(-32601));
}

fn malformed_input(server: &Server, verdicts: &mut Verdicts) {
    for (probe, stimulus) in [("bad-json", "unparsable JSON"), ("bad-request", "a request without a method")] {
        for (session, exchange) in server.labelled(probe) {
            let silent = session.transport != Transport::Http && exchange.responses.is_empty() && exchange.accepted();
            // On a shared stream an error without an id cannot be tied to one of the two.
            let refused = exchange.is_client_error() || matches!(exchange.code(), Some(-32700 | -32600));
            match collapse(session, exchange, stimulus) {
                Some(finding) => verdicts.violated(finding),
                None if !had_its_chance(session, exchange, verdicts) => {}
                None if silent || refused => verdicts.pass(),
                None => verdicts.violated(
                    exchange.got(stimulus, if probe == "bad-json" { "error -32700" } else { "error -32600" }),
                ),
            }
        }
    }
}

fn echoes_id(server: &Server, verdicts: &mut Verdicts) {
    for exchange in server.exchanges().filter(|exchange| exchange.probe == "id" || is_plain_request(exchange)) {
        let (id, echoed) = (&exchange.request["id"], Spot::of(exchange).at("id"));
        let dropped = matches!(exchange.fate(), Fate::Lost(_)) && !matches!(exchange.end, Some(End::Broken(_)));
        if !exchange.responses.is_empty() && exchange.accepted() {
            let words = "a response does not repeat its request's id";
            verdicts.pass_unless((!same(id, &echoed)).then(|| echoed.expected(words, id)));
        } else if exchange.probe == "id" && (dropped || exchange.status == Some(400)) {
            verdicts.violated(exchange.got(&format!("a request with the id {id}"), "a response with that id"));
        }
    }
}

fn result_object(server: &Server, verdicts: &mut Verdicts) {
    for exchange in server.exchanges().filter(|exchange| !exchange.is_error() && exchange.request.get("id").is_some()) {
        Spot::of(exchange).member("result").into_iter().for_each(|result| verdicts.pass_unless(result.unless_object()));
    }
}

fn error_shape(server: &Server, verdicts: &mut Verdicts) {
    for exchange in
        server.exchanges().filter(|e| e.is_error() && (e.accepted() || e.response().get("jsonrpc").is_some()))
    {
        let error = Spot::of(exchange).at("error");
        let code = || error.at("code").unless(is_integer, "an integer");
        verdicts.pass_unless(error.unless_object().or_else(code).or_else(|| error.at("message").unless_string()));
    }
}

fn no_reply_to_notification(server: &Server, verdicts: &mut Verdicts) {
    for (session, exchange) in server.labelled("unknown-notification").chain(server.labelled(label::INITIALIZED)) {
        if exchange.accepted() && !exchange.responses.is_empty() {
            verdicts.violated(exchange.got(&format!("the notification {}", exchange.method()), "no response"));
        } else if exchange.probe != label::INITIALIZED {
            match collapse(session, exchange, "an unknown notification") {
                Some(finding) => verdicts.warn(finding),
                None if had_its_chance(session, exchange, verdicts) => verdicts.pass(),
                None => {}
            }
        }
    }
}

fn is_notification(message: &Value) -> bool {
    message["method"].as_str().is_some_and(|method| method.starts_with("notifications/"))
}

/// The server's own requests, without the notifications that only look like them.
pub fn requests<'a>(session: &'a Session<'a>) -> impl Iterator<Item = (&'a super::traffic::Payload<'a>, &'a Value)> {
    session.messages().filter(|(_, message)| rpc::kind(message) == Kind::Request && !is_notification(message))
}

fn notification_no_id(server: &Server, verdicts: &mut Verdicts) {
    for (payload, message) in server.messages(Kind::Request).chain(server.messages(Kind::Notification)) {
        if is_notification(message) {
            verdicts
                .pass_unless(message.get("id").map(|_| payload.finding(message, "/id", "a notification has an id")));
        }
    }
}

fn request_id(server: &Server, verdicts: &mut Verdicts) {
    for session in &server.sessions {
        // Over HTTP without a session id, each POST stands alone.
        let has_id = session.exchanges.iter().any(|exchange| exchange.header("mcp-session-id").is_some());
        let mut used: HashMap<_, HashSet<_>> = HashMap::new();
        for (payload, request) in requests(session) {
            let id = &request["id"];
            let fault = match used.entry(payload.exchange.filter(|_| !has_id)).or_default().insert(id.to_string()) {
                _ if !rpc::is_request_id(id) => Some("a request's id is neither a string nor an integer"),
                fresh => (!fresh).then_some("the server used a request id twice in one session"),
            };
            verdicts.pass_unless(fault.map(|words| payload.finding(request, "/id", words)));
        }
    }
}

fn batch(server: &Server, verdicts: &mut Verdicts) {
    for (_, exchange) in server.labelled("batch") {
        match exchange.responses.iter().filter(|(_, response)| response["id"].is_string()).count() {
            2.. => verdicts.pass(),
            _ if matches!(exchange.fate(), Fate::Inconclusive(_)) => {}
            _ => verdicts.violated(exchange.got("a batch of two pings", "two responses")),
        }
    }
}

fn key_syntax(server: &Server, verdicts: &mut Verdicts) {
    let results = server.exchanges().filter(|exchange| exchange.has_result()).map(Exchange::result);
    let holders = results.flat_map(|result| {
        let entries = ["tools", "resources", "contents", "content"].map(|key| result.at(key).items());
        entries.into_iter().flatten().chain([result])
    });
    verdicts.not_applicable("the server sent no _meta");
    for (key, member) in holders.filter_map(|holder| holder.member("_meta")).flat_map(|meta| meta.members()) {
        let finding = || {
            let evidence = Evidence::text(member.exchange.source(), &format!("{key:?}"))
                .expected("a key such as com.example/name");
            Finding::new(format!("the _meta key {key:?} is malformed")).evidence(evidence)
        };
        match () {
            () if is_meta_key(key) => verdicts.pass(),
            // ChatGPT documents keys with two slashes, so their users have no choice.
            () if key.starts_with("openai/") => verdicts.warn(finding()),
            () => verdicts.violated(finding()),
        }
    }
}

fn is_meta_key(key: &str) -> bool {
    let is_word = |word: &str, inner: &str| {
        word.ends_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || inner.contains(c))
    };
    let is_label = |label: &str| label.starts_with(|c: char| c.is_ascii_alphabetic()) && is_word(label, "-");
    let is_name =
        |name: &str| name.is_empty() || (name.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_word(name, "-_."));
    key.split_once('/').map_or(is_name(key), |(prefix, name)| prefix.split('.').all(is_label) && is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meta_keys() {
        assert!(["ui", "ui/resourceUri", "io.example-1.x/a_b.c", "a/", ""].into_iter().all(is_meta_key));
        assert!(!["_private", "a b", "a/b/c", "1a/b", "a./b", "a-", "/a"].into_iter().any(is_meta_key));
    }
}
