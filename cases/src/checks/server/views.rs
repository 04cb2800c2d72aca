//! Apps: the resource that holds a view.

use base64::prelude::{BASE64_STANDARD, Engine};
use wire::apps::{self, MIME_TYPE, is_app_type};

use super::model::{Server, View};
use super::spot::Spot;
use super::traffic::Fate;
use super::{Check, each};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.resource.uri-scheme", uri_scheme),
    ("server.resource.exists", exists),
    ("server.resource.listing-mime-type", listing_mime_type),
    ("server.resource.listing-name", listing_name),
    ("server.resource.listing-optional", listing_optional),
    ("server.resource.scheme-reserved", scheme_reserved),
    ("server.resource.read-uri-matches", read_uri_matches),
    ("server.resource.mime-type", mime_type),
    ("server.resource.text-or-blob", text_or_blob),
    ("server.resource.blob-base64", blob_base64),
    ("server.resource.valid-html", valid_html),
];
pub const PROBED_CHECKS: &[Check] = &[("server.resource.outlives-deploy", outlives_deploy)];

pub const NO_VIEW: &str = "no tool links a view";

/// The views that could be read, each with its content item.
pub fn readable<'s, 'a>(server: &'s Server<'a>, verdicts: &mut Verdicts) -> Vec<(&'s View<'a>, &'s Spot<'a>)> {
    if server.views.is_empty() {
        verdicts.not_applicable(NO_VIEW);
    } else if server.views.iter().any(|view| view.item.is_none()) {
        verdicts.blocked_by("server.resource.exists");
    }
    server.views.iter().filter_map(|view| Some((view, view.item.as_ref()?))).collect()
}

/// Where a view's first tool names it.
pub fn link<'a>(view: &View<'a>) -> Spot<'a> {
    let nested = view.tool.at("_meta").at("ui").at("resourceUri");
    if nested.is_string() { nested } else { view.tool.at("_meta").at(apps::FLAT_LINK_KEY) }.about(view.uri)
}

fn is_ui(entry: &Spot) -> bool {
    entry.at("uri").text().is_some_and(|uri| uri.starts_with("ui://"))
}

fn has_app_type(entry: &Spot) -> bool {
    entry.at("mimeType").text().is_some_and(is_app_type)
}

fn uri_scheme(server: &Server, verdicts: &mut Verdicts) {
    let listed = server.resources.iter().filter(|entry| has_app_type(entry)).map(|entry| entry.at("uri"));
    each(verdicts, NO_VIEW, server.views.iter().map(link).chain(listed), |uri| {
        let fits = uri.text()?.starts_with("ui://");
        (!fits).then(|| uri.expected("the view's URI does not begin with ui://, so hosts will not show it", "ui://…"))
    });
}

fn exists(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NO_VIEW);
    for view in &server.views {
        let about = |words: String| Finding::new(words).about(view.uri);
        let Some(read) = view.read else {
            verdicts.not_exercised(about("the run ended before it was read".to_owned()));
            continue;
        };
        match read.fate() {
            Fate::Inconclusive(why) => verdicts.not_exercised(about(format!("it could not be read: {why}"))),
            Fate::Lost(_) => verdicts.blocked_by("server.rpc.answers-requests"),
            Fate::Answered if view.item.is_some() => verdicts.pass(),
            Fate::Answered if read.has_result() && !wire::mcp::is_complete(&read.result()) => {
                verdicts.not_exercised(about("reading it asks for more input".to_owned()));
            }
            Fate::Answered if read.has_result() && !read.result()["contents"].is_array() => {
                verdicts.blocked_by("server.resources.read-shape");
            }
            Fate::Answered => {
                let answer = if read.has_result() { "no contents".to_owned() } else { read.answer() };
                let listed =
                    server.resources.iter().filter_map(|entry| entry.at("uri").text()).filter(|uri| *uri != view.uri);
                let meant =
                    crate::input::nearest(view.uri, listed.take(200)).map(|uri| format!("; the server lists {uri}"));
                let name = super::model::tool_name(&view.tool);
                let words = format!("{name} links a view, but reading it gives {answer}{}", meant.unwrap_or_default());
                let finding = read.finding(words, "the view's document").about(view.uri);
                let is_embedded = super::legacy::embedded(server).any(|(_, resource)| resource["uri"] == view.uri);
                verdicts.violated(if is_embedded {
                    finding.and("it is only embedded in a result, as in legacy mcp-ui")
                } else {
                    finding
                });
            }
        }
    }
}

fn listing_mime_type(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no view is listed", server.views.iter().filter_map(|view| view.listed.as_ref()), |entry| {
        let words = "the view is not listed as an MCP App";
        (!has_app_type(entry)).then(|| entry.at("mimeType").expected(words, format!("{MIME_TYPE:?}")))
    });
}

fn listing_name(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no view is listed", server.resources.iter().filter(|entry| is_ui(entry)), |entry| {
        entry.at("name").unless_string().or_else(|| entry.member("description")?.unless_string())
    });
}

fn listing_optional(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no view is left out of the list");
    for view in server.views.iter().filter(|view| view.listed.is_none() && view.item.is_some()) {
        verdicts.note(Finding::new("the view can be read, and is left out of resources/list").about(view.uri));
    }
}

fn scheme_reserved(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no ui:// resource is listed");
    let linked: std::collections::HashSet<_> =
        server.views.iter().chain(&server.templates).map(|view| view.uri).collect();
    for entry in server.resources.iter().filter(|entry| is_ui(entry)) {
        match has_app_type(entry) || entry.at("uri").text().is_some_and(|uri| linked.contains(uri)) {
            true => verdicts.pass(),
            false => verdicts.note(entry.at("mimeType").finding("this ui:// resource is not an MCP App")),
        }
    }
}

fn read_uri_matches(server: &Server, verdicts: &mut Verdicts) {
    for (view, item) in readable(server, verdicts) {
        match item.at("uri").text() {
            None => verdicts.blocked_by("server.resources.read-shape"),
            Some(uri) if apps::same_uri(uri, view.uri) => verdicts.pass(),
            Some(_) => {
                let words = "no content item has the URI that was read";
                verdicts.violated(item.at("uri").expected(words, format!("{:?}", view.uri)));
            }
        }
    }
}

fn mime_type(server: &Server, verdicts: &mut Verdicts) {
    for (_, item) in readable(server, verdicts) {
        let (found, expected) = (item.at("mimeType"), format!("{MIME_TYPE:?}"));
        match (found.text(), item.member("mime_type")) {
            (Some(MIME_TYPE), _) => verdicts.pass(),
            (Some(_), _) if has_app_type(item) => {
                verdicts.warn(
                    found.expected("the type is spelt in a way that hosts which compare strings refuse", expected),
                );
            }
            (None, Some(snake)) => {
                verdicts.violated(snake.expected("the view's type is under mime_type", "the key mimeType"))
            }
            (mime, _) => {
                let finding = found.expected("the view is not served as an MCP App", expected);
                let origin = mime.and_then(super::legacy::origin_of_type);
                verdicts.violated(
                    origin.into_iter().fold(finding, |finding, origin| finding.and(&format!("it has {origin}"))),
                );
            }
        }
    }
}

fn text_or_blob(server: &Server, verdicts: &mut Verdicts) {
    for (_, item) in readable(server, verdicts) {
        match (item["text"].is_string(), item["blob"].is_string()) {
            (false, false) => {
                let words = "the content item has no string in text or blob";
                verdicts.violated(item.at("text").expected(words, "the HTML, as a string in text"));
            }
            (true, true) => {
                verdicts.warn(item.at("blob").expected("the content item has both text and blob", "only one"))
            }
            _ => verdicts.pass(),
        }
    }
}

fn blob_base64(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no view is served as a blob");
    for (_, item) in readable(server, verdicts) {
        let blob = item.at("blob");
        match blob.text() {
            None => {}
            Some(text) if BASE64_STANDARD.decode(text).is_ok() => verdicts.pass(),
            Some(text) if apps::decode_blob(text).is_some() => {
                let words = "the blob has white space or wrong padding, which strict decoders refuse";
                verdicts.warn(blob.expected(words, "padded base64 on one line"));
            }
            Some(_) => {
                verdicts.violated(blob.expected("the blob is not base64, so no host can decode it", "standard base64"))
            }
        }
    }
}

fn valid_html(server: &Server, verdicts: &mut Verdicts) {
    for (view, item) in readable(server, verdicts) {
        let Some(html) = &view.html else {
            verdicts.blocked_by(if item["blob"].is_string() {
                "server.resource.blob-base64"
            } else {
                "server.resource.text-or-blob"
            });
            continue;
        };
        let shown = Evidence::text(item.exchange.source(), html.trim_start().lines().next().unwrap_or_default());
        let finding = |words: String, expected| item.remark(words).evidence(shown.clone().expected(expected));
        if !apps::has_markup(html) {
            verdicts.violated(finding(format!("the view is {}, not HTML", what_it_is(html)), "an HTML document"));
        } else if !has_doctype(html) {
            verdicts.warn(finding(
                "the view has no doctype, so browsers may lay it out in quirks mode".into(),
                "<!DOCTYPE html>",
            ));
        } else if let Some(document) = view.document(verdicts) {
            match parse_error(document, html) {
                Some(error) => verdicts.warn(item.remark(format!("the view's HTML has a parse error: {error}"))),
                None => verdicts.pass(),
            }
        }
    }
}

fn what_it_is(content: &str) -> &'static str {
    match content.trim() {
        "" => "blank",
        text if wire::rpc::parse(text).is_ok() => "JSON",
        text if text.starts_with("&lt;") => "escaped markup",
        text if text.starts_with("http") => "a URL",
        text if apps::decode_blob(text).is_some_and(|decoded| apps::has_markup(&decoded)) => "base64",
        text if text.ends_with(".html") => "a path",
        _ => "plain text",
    }
}

fn has_doctype(html: &str) -> bool {
    let mut rest = html.trim_start_matches('\u{feff}').trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        rest = after.trim_start();
    }
    rest.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype"))
}

fn parse_error(document: &scraper::Html, html: &str) -> Option<String> {
    // html5ever reports this for white space beside a row in a <template>, which the standard allows.
    let has_template = html.contains("<template");
    let is_real = |error: &&_| *error != "Unexpected characters in table" || !has_template;
    document.errors.iter().find(is_real).map(ToString::to_string)
}

fn outlives_deploy(server: &Server, verdicts: &mut Verdicts) {
    let Some(view) = server.views.iter().find(|view| apps::with_other_hash(view.uri).is_some()) else {
        return verdicts.not_applicable("no view's URI holds a content hash");
    };
    for stale in server.answered("stale-uri", verdicts) {
        let words = "the URI holds a hash, and one with another hash is not served: after a deploy, hosts that still \
                     have the old tool list fail unless the old URI is kept";
        match stale.has_result() {
            true => verdicts.pass(),
            false => verdicts.note(link(view).finding(words)),
        }
    }
}
