//! Core MCP from 2026-07-28: the headers that mirror a request.

use super::stateless::{is_refusal, refused_handshake};
use super::{Check, Server};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.http.header-required", header_required),
    ("server.http.header-mismatch", header_mismatch),
    ("server.http.header-base64", header_base64),
    ("server.http.header-case", header_case),
    ("server.http.unknown-method-404", unknown_method_404),
    ("server.http.no-sessions", no_sessions),
];

fn expect_refusals(server: &Server, verdicts: &mut Verdicts, probes: &[(&str, &str)]) {
    for (probe, stimulus) in probes {
        for exchange in server.answered(probe, verdicts) {
            let finding = exchange.got(stimulus, "HTTP 400 with error -32020");
            match () {
                () if is_refusal(exchange, -32020)
                    || (*probe == "version-mismatch" && is_refusal(exchange, -32022)) =>
                {
                    verdicts.pass()
                }
                // An intermediary may have sent it.
                () if exchange.responses.is_empty() => verdicts.warn(finding),
                () => verdicts.violated(finding),
            }
        }
    }
}

fn header_required(server: &Server, verdicts: &mut Verdicts) {
    let probes = [("no-method-header", "a request without Mcp-Method"), ("no-name-header", "a read without Mcp-Name")];
    expect_refusals(server, verdicts, &probes);
}

fn header_mismatch(server: &Server, verdicts: &mut Verdicts) {
    let probes = [
        ("version-mismatch", "an MCP-Protocol-Version that differs from the body"),
        ("method-mismatch", "an Mcp-Method that differs from the body"),
        ("name-mismatch", "an Mcp-Name that differs from the body"),
        ("parameter-mismatch", "an Mcp-Param header that differs from the body"),
    ];
    expect_refusals(server, verdicts, &probes);
}

fn header_base64(server: &Server, verdicts: &mut Verdicts) {
    server.expect(verdicts, "encoded-name", "a read with Mcp-Name in base64", "the resource", |exchange| {
        exchange.has_result()
    });
}

fn header_case(server: &Server, verdicts: &mut Verdicts) {
    server.expect(verdicts, "lowercase-headers", "a request with header names in lower case", "a result", |e| {
        e.has_result()
    });
}

fn unknown_method_404(server: &Server, verdicts: &mut Verdicts) {
    server.expect(verdicts, "unknown-method", "a made-up method", "HTTP 404 with error -32601", |exchange| {
        exchange.status == Some(404) && exchange.code() == Some(-32601)
    });
}

fn no_sessions(server: &Server, verdicts: &mut Verdicts) {
    if refused_handshake(server).is_none() {
        return verdicts.not_applicable("the server also takes a handshake");
    }
    for (probe, stimulus) in [("get", "a GET of the endpoint"), ("delete", "a DELETE of the endpoint")] {
        server.expect(verdicts, probe, stimulus, "HTTP 405", |exchange| exchange.status == Some(405));
    }
    if let Some(exchange) = server.exchanges().find(|exchange| exchange.header("mcp-session-id").is_some()) {
        verdicts.violated(format!("the response to {} has an Mcp-Session-Id header", exchange.method()));
    }
}
