//! Core MCP: the handshake, and the utilities of a session.

use std::collections::HashMap;

use wire::mcp::HANDSHAKE_VERSIONS;
use wire::rpc::{self, Kind};
use wire::transcript::label;

use super::rpc::{collapse, had_its_chance, requests};
use super::traffic::{Exchange, Fate};
use super::{Check, Server};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.init.result", result),
    ("server.init.known-version", known_version),
    ("server.init.quiet-until-initialized", quiet_until_initialized),
    ("server.init.version-echo", version_echo),
    ("server.init.version-fallback", version_fallback),
    ("server.init.negotiated-only", negotiated_only),
    ("server.ping.answers", ping_answers),
    ("server.cancel.ignores-unknown", ignores_unknown),
    ("server.progress.valid", progress_valid),
];

fn handshakes<'a>(server: &Server<'a>) -> impl Iterator<Item = &'a Exchange<'a>> {
    server.labelled(label::INITIALIZE).map(|(_, exchange)| exchange)
}

fn result(server: &Server, verdicts: &mut Verdicts) {
    // An HTTP error may only mean that the server takes one session at a time.
    for exchange in handshakes(server).filter(|exchange| !exchange.apps && exchange.is_error() && exchange.accepted()) {
        verdicts.violated(exchange.got("initialize without the Apps capability", "a result"));
    }
    for result in handshakes(server).filter(|exchange| exchange.has_result()).map(Exchange::result) {
        let identity = result.at("serverInfo");
        let objects = [result.at("capabilities"), identity.clone()];
        let strings = [result.at("protocolVersion"), identity.at("name"), identity.at("version")];
        let fault = objects.iter().find_map(|member| member.unless_object());
        verdicts.pass_unless(fault.or_else(|| strings.iter().find_map(|member| member.unless_string())));
    }
}

fn known_version(server: &Server, verdicts: &mut Verdicts) {
    match server.greeting.at("protocolVersion") {
        version if version.is_string() => {
            verdicts.pass_unless(version.unless_among("protocolVersion", &HANDSHAKE_VERSIONS))
        }
        _ => verdicts.blocked_by("server.init.result"),
    }
}

fn quiet_until_initialized(server: &Server, verdicts: &mut Verdicts) {
    for session in &server.sessions {
        let ready = session.probe(label::INITIALIZED).map_or(u64::MAX, |exchange| exchange.sent.seq);
        for (payload, request) in
            requests(session).filter(|(payload, request)| payload.event.seq < ready && request["method"] != "ping")
        {
            verdicts.violated(payload.finding(
                request,
                "/method",
                "the server sent a request before notifications/initialized",
            ));
        }
    }
    if !server.answered("early-ping", verdicts).is_empty() {
        verdicts.pass();
    }
}

fn version_echo(server: &Server, verdicts: &mut Verdicts) {
    let offered = &server.greeting["protocolVersion"];
    for exchange in handshakes(server).filter(|e| e.has_result() && e.request["params"]["protocolVersion"] == *offered)
    {
        let answered = exchange.result().at("protocolVersion");
        let words = "asked for the version that it had offered, the server answered with another";
        verdicts.pass_unless((*answered != *offered).then(|| answered.expected(words, offered)));
    }
}

fn version_fallback(server: &Server, verdicts: &mut Verdicts) {
    let takes_more_sessions = handshakes(server).filter(|exchange| exchange.has_result()).count() > 1;
    for exchange in server.answered("unknown-version", verdicts) {
        let (answered, expected) = (exchange.result().at("protocolVersion"), "a version that the server supports");
        let refusal = exchange.got("initialize with an unknown version", expected);
        let names_versions =
            HANDSHAKE_VERSIONS.iter().any(|version| exchange.response()["error"].to_string().contains(version));
        match () {
            () if *answered == exchange.request["params"]["protocolVersion"] => {
                verdicts.violated(answered.expected("the server claims to speak a made-up version", expected));
            }
            () if exchange.has_result() => verdicts.pass(),
            () if names_versions => verdicts.warn(refusal),
            () if takes_more_sessions => verdicts.violated(refusal),
            () => verdicts.not_exercised("the server takes no second session"),
        }
    }
}

fn negotiated_only(server: &Server, verdicts: &mut Verdicts) {
    for (payload, request) in server.sessions.iter().flat_map(|session| requests(session)) {
        let feature = request["method"].as_str().and_then(|method| method.split('/').next()).unwrap_or_default();
        if ["sampling", "roots", "elicitation"].contains(&feature) {
            let finding = payload.finding(
                request,
                "/method",
                format!("the server used {feature}, which the client did not offer"),
            );
            if server.revision < "2025-06-18" { verdicts.warn(finding) } else { verdicts.violated(finding) }
        }
    }
    if server.labelled(label::LIST).any(|(_, exchange)| exchange.has_result()) {
        verdicts.pass();
    }
}

fn ping_answers(server: &Server, verdicts: &mut Verdicts) {
    for (_, ping) in server.labelled(label::PING) {
        match ping.fate() {
            Fate::Inconclusive(why) => verdicts.not_exercised(why),
            _ if ping.is_error() || ping.responses.is_empty() => verdicts.violated(ping.got("ping", "an empty result")),
            _ if !ping.has_result() => verdicts.blocked_by("server.rpc.result-object"),
            _ => {
                let extra = ping.result().members().find(|(key, _)| !["_meta", "resultType"].contains(key));
                verdicts.pass_unless(extra.map(|(_, extra)| extra.expected("the result of ping is not empty", "{}")));
            }
        }
    }
}

fn ignores_unknown(server: &Server, verdicts: &mut Verdicts) {
    let stimulus = "a cancellation that names no request in flight";
    verdicts.not_applicable("under this revision, HTTP requests are cancelled by closing their stream");
    for (session, exchange) in server.labelled("cancel") {
        let answered = (exchange.accepted() && !exchange.responses.is_empty()) || exchange.status == Some(500);
        match collapse(session, exchange, stimulus).or_else(|| answered.then(|| exchange.got(stimulus, "no answer"))) {
            Some(finding) => verdicts.violated(finding),
            None if had_its_chance(session, exchange, verdicts) => verdicts.pass(),
            None => verdicts.not_exercised("no later request was answered"),
        }
    }
}

fn progress_valid(server: &Server, verdicts: &mut Verdicts) {
    for session in &server.sessions {
        let mut by_token: HashMap<_, Vec<_>> = HashMap::new();
        for exchange in &session.exchanges {
            if let Some(token) = exchange.request["params"]["_meta"].get("progressToken") {
                by_token.entry(token.to_string()).or_default().push(exchange);
            }
        }
        let mut reached = HashMap::new();
        let is_progress = |message: &serde_json::Value| {
            rpc::kind(message) == Kind::Notification && message["method"] == "notifications/progress"
        };
        for (payload, message) in session.messages().filter(|(_, message)| is_progress(message)) {
            let (params, now) = (&message["params"], payload.event.seq);
            let is_active =
                |e: &&&Exchange| e.sent.seq < now && e.responses.first().is_none_or(|(end, _)| now <= end.seq);
            let active: Vec<_> =
                by_token.get(&params["progressToken"].to_string()).into_iter().flatten().filter(is_active).collect();
            let fault = match (&active[..], params["progress"].as_f64()) {
                ([], _) => Some(("/params/progressToken", "a progress notification names no active request")),
                (_, None) => Some(("/params/progress", "a progress notification has no number in progress")),
                ([request], Some(progress)) => {
                    let stalled = reached.insert(request.sent.seq, progress).is_some_and(|before| progress <= before);
                    stalled.then_some(("/params/progress", "progress did not rise"))
                }
                // Two views may use one token at once.
                _ => None,
            };
            verdicts.pass_unless(fault.map(|(pointer, words)| payload.finding(message, pointer, words)));
        }
    }
}
