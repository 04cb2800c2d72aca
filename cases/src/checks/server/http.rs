//! Core MCP: Streamable HTTP, and its sessions.

use wire::mcp::Era;
use wire::transcript::{End, label};

use super::model::is_answered;
use super::rpc::is_plain_request;
use super::traffic::Exchange;
use super::{Check, Server, each};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

/// These also apply to the HTTP+SSE transport.
pub const ACCESS_CHECKS: &[Check] = &[
    ("server.http.origin-validated", origin_validated),
    ("server.http.origin-403", origin_403),
    ("server.http.authenticates", authenticates),
];

pub const CHECKS: &[Check] = &[
    ("server.http.response-type", response_type),
    ("server.http.notification-202", notification_202),
    ("server.http.stream-has-response", stream_has_response),
    ("server.http.get-stream-or-405", get_stream_or_405),
    ("server.http.session-id-ascii", session_id_ascii),
    ("server.http.session-id-unique", session_id_unique),
    ("server.http.session-missing-400", session_missing_400),
    ("server.http.session-ended-404", session_ended_404),
    ("server.http.bad-version-400", bad_version_400),
    ("server.http.missing-version", missing_version),
];

const NO_SESSIONS: &str = "the server issues no session id";
const EVENT_STREAM: &str = "text/event-stream";

/// The first probe with this label that got an HTTP status. Here a 401 or 403 is an answer like any other.
fn with_status<'a>(server: &Server<'a>, probe: &str) -> Option<&'a Exchange<'a>> {
    server
        .labelled(probe)
        .map(|(_, exchange)| exchange)
        .find(|e| e.status.is_some_and(|status| status != 429 && status < 502))
}

fn origin_validated(server: &Server, verdicts: &mut Verdicts) {
    let Some(origin) = with_status(server, "foreign-origin") else { return };
    let served = |words: &str| {
        let evidence = Evidence::text(origin.source(), "Origin: http://attacker.invalid");
        Finding::new(words)
            .evidence(evidence.label(format!("got HTTP {}, expected 403", origin.status.unwrap_or_default())))
    };
    let rebound = with_status(server, "foreign-host").is_some_and(Exchange::accepted);
    match () {
        () if origin.is_client_error() => verdicts.pass(),
        () if !origin.accepted() => verdicts.warn(served("a request from a foreign Origin causes a server error")),
        () if rebound && server.main.local && !server.main.credentials => verdicts.violated(served(
            "a request with a foreign Origin and Host is served, so any web page can reach this server by DNS rebinding",
        )),
        () => verdicts.warn(served("a request from a foreign Origin is served")),
    }
}

fn origin_403(server: &Server, verdicts: &mut Verdicts) {
    match with_status(server, "foreign-origin") {
        Some(origin) if origin.status == Some(403) => verdicts.pass(),
        Some(origin) if origin.is_client_error() => {
            verdicts.violated(origin.got("a request from a foreign Origin", "HTTP 403"))
        }
        Some(_) => verdicts.blocked_by("server.http.origin-validated"),
        None => {}
    }
}

fn authenticates(server: &Server, verdicts: &mut Verdicts) {
    match with_status(server, "anonymous") {
        Some(anonymous) if anonymous.status >= Some(500) => {
            verdicts.note(format!("a request without the given headers or token got {}", anonymous.answer()))
        }
        Some(anonymous) if !anonymous.accepted() => verdicts.pass(),
        Some(_) => verdicts.note("a request without the given headers or token is served"),
        None if server.main.credentials => verdicts.not_exercised("the credentials are part of the URL"),
        None => verdicts.note("the server needs no credentials"),
    }
}

fn served_requests<'a>(server: &Server<'a>) -> impl Iterator<Item = &'a Exchange<'a>> {
    let is_greeting = |exchange: &Exchange| [label::INITIALIZE, label::DISCOVER].contains(&exchange.probe);
    server.exchanges().filter(move |e| e.status.is_some() && e.accepted() && (is_plain_request(e) || is_greeting(e)))
}

fn response_type(server: &Server, verdicts: &mut Verdicts) {
    for exchange in served_requests(server).filter(|exchange| exchange.body.is_some()) {
        let fits = ["application/json", EVENT_STREAM].contains(&exchange.media_type().as_str());
        verdicts.pass_unless((!fits).then(|| {
            let header = format!("Content-Type: {}", exchange.header("content-type").unwrap_or("(none)"));
            let evidence = Evidence::text(exchange.source(), &header).expected("application/json or text/event-stream");
            Finding::new("a response has a media type that clients refuse").evidence(evidence)
        }));
    }
}

fn notification_202(server: &Server, verdicts: &mut Verdicts) {
    let probe = if server.era == Era::Handshake { label::INITIALIZED } else { "unknown-notification" };
    for exchange in server.answered(probe, verdicts) {
        let fits = !exchange.accepted() || (exchange.status == Some(202) && exchange.body.is_none());
        let status = exchange.status.unwrap_or_default();
        let words =
            format!("a notification got HTTP {status}{}", if exchange.body.is_some() { " with a body" } else { "" });
        verdicts.pass_unless((!fits).then(|| exchange.finding(words, "HTTP 202 with no body")));
    }
}

fn stream_has_response(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("the server answers without event streams");
    for exchange in served_requests(server).filter(|exchange| exchange.media_type() == EVENT_STREAM) {
        match exchange.end {
            _ if exchange.responses.is_empty() => verdicts.blocked_by("server.rpc.answers-requests"),
            Some(End::Expired) if !exchange.resumed => {
                verdicts
                    .violated(format!("the stream that answered {} stayed open after its response", exchange.method()));
            }
            _ => verdicts.pass(),
        }
    }
}

fn get_stream_or_405(server: &Server, verdicts: &mut Verdicts) {
    if server.labelled("get").any(|(_, get)| get.status.is_none()) {
        return verdicts.not_exercised("the head of the response to a GET never came");
    }
    server.expect(verdicts, "get", "a GET of the endpoint", "text/event-stream or HTTP 405", |get| {
        get.status == Some(405) || (get.accepted() && get.media_type() == EVENT_STREAM)
    });
}

fn session_ids<'a>(server: &Server<'a>) -> Vec<(&'a Exchange<'a>, &'a str)> {
    let handshakes = server.exchanges().filter(|exchange| exchange.method() == "initialize" && exchange.has_result());
    handshakes.filter_map(|exchange| Some((exchange, exchange.header("mcp-session-id")?))).collect()
}

fn about_id(exchange: &Exchange, id: &str, words: &str, expected: &str) -> Finding {
    Finding::new(words).evidence(Evidence::text(exchange.source(), &format!("Mcp-Session-Id: {id}")).expected(expected))
}

fn session_id_ascii(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_SESSIONS, session_ids(server), |(exchange, id)| {
        let fits = id.chars().all(|c| c.is_ascii_graphic());
        (!fits)
            .then(|| about_id(exchange, id, "the session id has a character that is not visible ASCII", "0x21 to 0x7E"))
    });
}

fn session_id_unique(server: &Server, verdicts: &mut Verdicts) {
    let ids = session_ids(server);
    if ids.len() == 1 {
        return verdicts.not_exercised("only one session could be opened");
    }
    each(verdicts, NO_SESSIONS, ids.iter().zip(ids.iter().skip(1)), |((_, earlier), (exchange, id))| {
        let differing = earlier.chars().zip(id.chars()).filter(|(a, b)| a != b).count();
        let words = if earlier == id {
            "two sessions have the same id"
        } else {
            "one session's id can be guessed from another's"
        };
        (differing < 6).then(|| about_id(exchange, id, words, "a random id, such as a UUID"))
    });
}

fn session_missing_400(server: &Server, verdicts: &mut Verdicts) {
    if session_ids(server).is_empty() {
        return verdicts.not_applicable(NO_SESSIONS);
    }
    for exchange in server.answered("no-session", verdicts) {
        match exchange.status {
            Some(400) => verdicts.pass(),
            _ if exchange.has_result() => verdicts.not_applicable("the server does not need its session id"),
            _ => verdicts.violated(exchange.got("a request without the session id", "HTTP 400")),
        }
    }
}

fn session_ended_404(server: &Server, verdicts: &mut Verdicts) {
    if session_ids(server).is_empty() {
        return verdicts.not_applicable(NO_SESSIONS);
    }
    let Some(delete) = server.answered("delete", verdicts).pop() else { return };
    if !delete.accepted() {
        return verdicts.not_applicable("the server does not let a client end its session");
    }
    for exchange in server.answered("ended-session", verdicts) {
        let finding = exchange
            .got("a request in a session that DELETE had ended", "HTTP 404, which tells a client to start again");
        match exchange.status {
            Some(404) => verdicts.pass(),
            _ if exchange.accepted() => verdicts.warn(finding),
            _ => verdicts.violated(finding),
        }
    }
}

fn bad_version_400(server: &Server, verdicts: &mut Verdicts) {
    let probe = if server.era == Era::Handshake { "bad-version-header" } else { "unsupported-version" };
    server
        .expect(verdicts, probe, "a made-up MCP-Protocol-Version", "HTTP 400", |exchange| exchange.status == Some(400));
}

fn missing_version(server: &Server, verdicts: &mut Verdicts) {
    for (_, exchange) in server.labelled("no-version-header") {
        if is_answered(exchange, verdicts) {
            verdicts.pass_unless(
                (!exchange.has_result()).then(|| exchange.got("a request without MCP-Protocol-Version", "a result")),
            );
        }
    }
}
