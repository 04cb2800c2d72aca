//! Core MCP: resources.

use wire::mcp;
use wire::transcript::label;

use super::model::{entries, is_answered, pages};
use super::rpc::{collapse, had_its_chance};
use super::spot::Spot;
use super::traffic::Exchange;
use super::views::{NO_VIEW, link};
use super::{Check, Server, each};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.resources.capability", capability),
    ("server.resources.read-shape", read_shape),
    ("server.resources.uri-syntax", uri_syntax),
    ("server.resources.list-served", list_served),
    ("server.resources.not-found-legacy", not_found_legacy),
    ("server.resources.not-found", not_found),
    ("server.resources.validates-uri", validates_uri),
];

const NO_RESOURCES: &str = "the server has no resources";

fn capability(server: &Server, verdicts: &mut Verdicts) {
    let declared = server.greeting.at("capabilities").at("resources");
    match () {
        () if server.views.is_empty() => verdicts.not_applicable(NO_VIEW),
        () if declared.is_object() => verdicts.pass(),
        () if server.views.iter().all(|view| view.item.is_none()) => verdicts.blocked_by("server.resource.exists"),
        () => verdicts
            .violated(declared.expected("the server has views but does not declare resources", r#""resources": {}"#)),
    }
}

fn read_shape(server: &Server, verdicts: &mut Verdicts) {
    if server.views.is_empty() {
        return verdicts.not_applicable(NO_VIEW);
    }
    for view in &server.views {
        let Some(result) = view.read.map(Exchange::result).filter(|result| mcp::is_complete(result)) else {
            verdicts.blocked_by("server.resource.exists");
            continue;
        };
        let contents = result.about(view.uri).at("contents");
        let item_fault = |item: Spot| {
            // The view's own item has a rule of its own for this.
            let is_view = view.item.as_ref().is_some_and(|own| own.pointer == item.pointer);
            item.at("uri")
                .unless_string()
                .or_else(|| item.at("text").unless_string().filter(|_| !is_view && !item["blob"].is_string()))
        };
        verdicts.pass_unless(contents.unless_array().or_else(|| contents.items().find_map(item_fault)));
    }
}

fn uri_syntax(server: &Server, verdicts: &mut Verdicts) {
    let uris = server.views.iter().map(link).chain(server.resources.iter().map(|entry| entry.at("uri")));
    each(verdicts, NO_VIEW, uris.filter(|uri| uri.text().is_some_and(|uri| uri.starts_with("ui://"))), |uri| {
        let error = fluent_uri::Uri::parse(uri.text()?).err()?;
        Some(uri.expected(
            format!("the URI is malformed: {error}"),
            "only what RFC 3986 allows, with the rest percent-encoded",
        ))
    });
}

fn list_served(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NO_RESOURCES);
    if let Some(page) =
        pages(server.main, label::LIST, mcp::RESOURCES).first().filter(|page| is_answered(page, verdicts))
    {
        verdicts.pass_unless(match page.has_result() {
            true => page.result().at("resources").unless_array(),
            false => Some(page.got("the server declares resources, but resources/list", "a list, even if empty")),
        });
    }
}

fn judge_missing(server: &Server, verdicts: &mut Verdicts, codes: &[i64]) {
    if !server.declares("resources") && server.views.iter().all(|view| view.item.is_none()) {
        return verdicts.not_applicable(NO_RESOURCES);
    }
    let templates = entries(&pages(server.main, label::LIST, mcp::TEMPLATES), mcp::TEMPLATES);
    for exchange in server.answered("missing-resource", verdicts) {
        let uri = exchange.request["params"]["uri"].as_str().unwrap_or_default();
        let mut prefixes = templates.iter().filter_map(|template| template["uriTemplate"].as_str()?.split('{').next());
        match exchange.code() {
            Some(code) if codes.contains(&code) => verdicts.pass(),
            _ if prefixes.any(|prefix| uri.starts_with(prefix)) => {
                verdicts.not_exercised("a template may match any made-up URI")
            }
            _ => verdicts.violated(exchange.got("reading a made-up URI", format!("error {}", codes[0]))),
        }
    }
}

fn not_found_legacy(server: &Server, verdicts: &mut Verdicts) {
    judge_missing(server, verdicts, &[-32002, -32602]);
}

fn not_found(server: &Server, verdicts: &mut Verdicts) {
    judge_missing(server, verdicts, &[-32602]);
}

fn validates_uri(server: &Server, verdicts: &mut Verdicts) {
    if !server.declares("resources") {
        verdicts.not_applicable(NO_RESOURCES);
    }
    for (session, exchange) in server.labelled("invalid-uri") {
        let stimulus = format!("reading the URI {}", exchange.request["params"]["uri"]);
        match collapse(session, exchange, &stimulus) {
            Some(finding) => verdicts.violated(finding),
            None if exchange.is_client_error() || (exchange.is_error() && exchange.accepted()) => verdicts.pass(),
            None if had_its_chance(session, exchange, verdicts) => {
                verdicts.warn(exchange.got(&stimulus, "a JSON-RPC error"));
            }
            None => {}
        }
    }
}
