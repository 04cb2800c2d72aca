//! Core MCP from 2026-07-28: requests that stand alone.

use wire::mcp::{self, META_SERVER_INFO};
use wire::transcript::label;

use super::model::is_answered;
use super::rpc::requests;
use super::spot::Spot;
use super::traffic::Exchange;
use super::{Check, Server};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.discover.implemented", discover_implemented),
    ("server.stateless.unsupported-version", unsupported_version),
    ("server.stateless.initialize-names-versions", initialize_names_versions),
    ("server.stateless.meta-required", meta_required),
    ("server.stateless.client-info-optional", client_info_optional),
    ("server.stateless.missing-capability", missing_capability),
    ("server.stateless.server-info", server_info),
    ("server.stateless.result-type", result_type),
    ("server.stateless.reserved-codes", reserved_codes),
    ("server.stateless.legacy-codes", legacy_codes),
    ("server.stateless.no-server-requests", no_server_requests),
    ("server.stateless.input-required-shape", input_required_shape),
];

/// The exchanges that were plainly in this era. A server that speaks both may give any other to its older side.
fn in_era<'a>(server: &Server<'a>) -> impl Iterator<Item = &'a Exchange<'a>> {
    server.exchanges().filter(|exchange| {
        exchange.request["params"]["_meta"][mcp::META_VERSION] == mcp::STATELESS_VERSION
            && !["version-mismatch", "no-capabilities"].contains(&exchange.probe)
            && exchange.method() != "ping"
    })
}

pub fn results<'a>(server: &Server<'a>) -> impl Iterator<Item = Spot<'a>> {
    in_era(server).filter(|exchange| exchange.has_result()).map(Exchange::result)
}

/// Whether it got this error, with status 400 if it went over HTTP.
pub fn is_refusal(exchange: &Exchange, code: i64) -> bool {
    exchange.code() == Some(code) && exchange.status.is_none_or(|status| status == 400)
}

fn refusal(exchange: &Exchange, code: i64) -> String {
    format!("{}error {code}", if exchange.status.is_some() { "HTTP 400 with " } else { "" })
}

/// The handshake attempt of a server that does not speak that era.
pub fn refused_handshake<'a>(server: &Server<'a>) -> Option<&'a Exchange<'a>> {
    let attempts = || server.others.iter().filter_map(|session| session.probe(label::INITIALIZE));
    attempts().next().filter(|_| !attempts().any(Exchange::has_result))
}

fn discover_implemented(server: &Server, verdicts: &mut Verdicts) {
    let (greeting, versions) = (&server.greeting, server.greeting.at("supportedVersions"));
    verdicts.pass_unless(match greeting.is_object() {
        true => versions
            .unless_array()
            .or_else(|| versions.item(0).unless_string())
            .or_else(|| greeting.at("capabilities").unless_object()),
        false => Some(greeting.exchange.got("server/discover", "supportedVersions and capabilities")),
    });
}

fn unsupported_version(server: &Server, verdicts: &mut Verdicts) {
    let checks_first = server.labelled("unsupported-version-first").any(|(_, first)| is_refusal(first, -32022));
    for exchange in server.answered("unsupported-version", verdicts) {
        if exchange.has_result() && checks_first {
            let words = "a made-up version is refused as a connection's first request, but served later";
            verdicts.warn(exchange.finding(words, refusal(exchange, -32022)));
            continue;
        }
        let data = Spot::of(exchange).at("error").at("data");
        verdicts.pass_unless(match is_refusal(exchange, -32022) {
            true => data.at("supported").unless_array().or_else(|| data.at("requested").unless_string()),
            false => Some(exchange.got("a request in a made-up version", refusal(exchange, -32022))),
        });
    }
}

fn initialize_names_versions(server: &Server, verdicts: &mut Verdicts) {
    let Some(attempt) = refused_handshake(server) else {
        return verdicts.not_applicable("the server also takes a handshake");
    };
    if is_answered(attempt, verdicts) {
        let named = attempt.response().to_string().contains(mcp::STATELESS_VERSION);
        let words = "initialize is refused without a word of which versions would do";
        verdicts.pass_unless(
            (!named).then(|| attempt.finding(words, format!("an error that names {}", mcp::STATELESS_VERSION))),
        );
    }
}

fn meta_required(server: &Server, verdicts: &mut Verdicts) {
    for exchange in server.answered("no-capabilities", verdicts) {
        let finding = || exchange.got("a request without clientCapabilities", refusal(exchange, -32602));
        verdicts.pass_unless((!is_refusal(exchange, -32602)).then(finding));
    }
}

fn client_info_optional(server: &Server, verdicts: &mut Verdicts) {
    server.expect(verdicts, "no-client-info", "a request without clientInfo", "a result", |exchange| {
        exchange.has_result()
    });
}

fn missing_capability(server: &Server, verdicts: &mut Verdicts) {
    for exchange in in_era(server).filter(|exchange| exchange.code() == Some(-32021)) {
        verdicts.pass_unless(match is_refusal(exchange, -32021) {
            true => Spot::of(exchange).at("error").at("data").at("requiredCapabilities").unless_object(),
            false => Some(exchange.finding("error -32021 came with another HTTP status than 400", "HTTP 400")),
        });
    }
}

fn server_info(server: &Server, verdicts: &mut Verdicts) {
    for result in results(server) {
        let identity = result.at("_meta").at(META_SERVER_INFO);
        let words = format!("the result of {} does not name the server", result.exchange.method());
        verdicts.pass_unless(
            (!identity.is_object()).then(|| identity.expected(words, format!("_meta[{META_SERVER_INFO:?}]"))),
        );
    }
}

fn result_type(server: &Server, verdicts: &mut Verdicts) {
    let extensions = server.greeting.at("capabilities").at("extensions");
    let extended = extensions.members().any(|(name, _)| name != wire::apps::EXTENSION);
    for kind in results(server).map(|result| result.at("resultType")) {
        let fault = kind.unless_among("resultType", &["complete", "input_required"]);
        verdicts.pass_unless(fault.filter(|_| !(extended && kind.is_string())));
    }
}

fn judge_codes(server: &Server, verdicts: &mut Verdicts, is_barred: fn(i64) -> bool, why: &str) {
    for (exchange, code) in in_era(server).filter_map(|exchange| Some((exchange, exchange.code()?))) {
        let words = format!("{} got error {code}, {why}", exchange.name());
        verdicts.pass_unless(
            is_barred(code).then(|| exchange.finding(words, "a standard code, or one outside -32768 to -32000")),
        );
    }
}

fn reserved_codes(server: &Server, verdicts: &mut Verdicts) {
    judge_codes(server, verdicts, |code| matches!(code, -32002 | -32099..=-32023), "which this revision reserves");
}

fn legacy_codes(server: &Server, verdicts: &mut Verdicts) {
    judge_codes(
        server,
        verdicts,
        |code| code != -32002 && (-32019..=-32000).contains(&code),
        "from the range kept for older servers",
    );
}

fn no_server_requests(server: &Server, verdicts: &mut Verdicts) {
    for (payload, request) in server.sessions.iter().flat_map(|session| requests(session)) {
        verdicts.violated(payload.finding(request, "/method", "the server sent a request of its own"));
    }
    if results(server).next().is_some() {
        verdicts.pass();
    }
}

fn input_required_shape(server: &Server, verdicts: &mut Verdicts) {
    for result in results(server).filter(|result| result["resultType"] == "input_required") {
        let asked = result.at("inputRequests");
        let undeclared = |(_, request): (_, Spot)| -> Finding {
            request.at("method").finding("the server asks for input of a kind that the client did not declare")
        };
        let empty = asked.is_null() && !result["requestState"].is_string();
        let nothing = || {
            empty.then(|| asked.expected("an input_required result asks for nothing", "inputRequests or requestState"))
        };
        verdicts.pass_unless(asked.members().next().map(undeclared).or_else(nothing));
    }
}
