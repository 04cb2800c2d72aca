//! `ui://` URIs, media types, `_meta.ui` and the policy built from it. The input is `{app, tool, listed, contents}`: an
//! App's id, a tool, and its view as listed and as read.

use base64::prelude::{BASE64_STANDARD, Engine};
use reference_host::gateway::uris;
use serde_json::{Value, json};
use url::Url;
use wire::csp::{self, DomainList};
use wire::{apps, legacy, mcp};

pub fn check(input: &[u8]) {
    let Ok(input) = serde_json::from_slice::<Value>(input) else { return };
    let uri = apps::view_uri(&input["tool"]).unwrap_or_default();
    uri_survives_a_gateway(input["app"].as_str().unwrap_or_default(), uri);
    if let Some(other) = apps::with_other_hash(uri) {
        assert!(other.len() == uri.len() && !apps::same_uri(&other, uri), "{uri} became {other}");
    }

    let items = input["contents"].as_array().map_or_default(Vec::as_slice);
    let is_named = |item: &Value| item["uri"].as_str().is_some_and(|own| apps::same_uri(uri, own));
    match apps::content_index(&input, uri) {
        Some(shown) => assert_eq!(is_named(&items[shown]), items.iter().any(is_named)),
        None => assert!(items.is_empty()),
    }
    for item in items {
        item["mimeType"].as_str().into_iter().for_each(spelling_does_not_matter);
        document_survives(item);
        let ui = apps::effective_ui(item, Some(&input["listed"]));
        let own = &item["_meta"]["ui"];
        assert_eq!(ui, if own.is_null() { &input["listed"]["_meta"]["ui"] } else { own });
        policy_opens_only_what_is_declared(&ui["csp"]);
        declared_origins_are_admitted(&ui["csp"]);
    }
}

fn uri_survives_a_gateway(app: &str, uri: &str) {
    let mut entry = json!({"uri": uri});
    uris::rewrite_entry(app, &mut entry);
    let outside = entry["uri"].as_str().unwrap();
    assert_eq!(outside.starts_with("ui://"), uri.starts_with("ui://"));
    assert_eq!(uris::inward(outside), Some((app.to_owned(), uri.to_owned())));
}

fn spelling_does_not_matter(media_type: &str) {
    let is_app = apps::is_app_type(media_type);
    assert_eq!(apps::is_app_type(&format!(" \t{} ", media_type.to_ascii_uppercase())), is_app, "{media_type:?}");
    assert!(!is_app || mcp::media_type(media_type) == "text/html", "{media_type:?}");
}

fn document_survives(item: &Value) {
    let Some(document) = apps::document(item) else { return };
    assert_eq!(apps::document(&json!({"blob": BASE64_STANDARD.encode(&document)})).as_ref(), Some(&document));
    assert!(legacy::first_url(&document).is_none_or(|url| Url::parse(url).unwrap().scheme().starts_with("http")));
    let page = reference_host::legacy_document(&json!({"mimeType": legacy::REMOTE_DOM, "text": document})).unwrap();
    let script = page.split_once("<script>").unwrap().1;
    assert_eq!(script.matches('<').count(), 1, "a remote DOM script can end its own element");
}

/// The policy is split as a browser splits a header.
fn policy_opens_only_what_is_declared(declared: &Value) {
    let policy = csp::policy(declared);
    assert!(!policy.contains(|c: char| c == ',' || c.is_control() || !c.is_ascii()), "it is not one policy: {policy}");
    let mut seen = Vec::new();
    for directive in policy.split(';') {
        let mut words = directive.split_ascii_whitespace();
        let name = words.next().unwrap();
        let (list, keywords): (_, &[_]) = match name {
            "default-src" | "object-src" => (None, &["'none'"]),
            "script-src" | "style-src" => (Some("resourceDomains"), &["'self'", "'unsafe-inline'"]),
            "img-src" | "media-src" => (Some("resourceDomains"), &["'self'", "data:"]),
            "font-src" => (Some("resourceDomains"), &["'self'"]),
            "connect-src" => (Some("connectDomains"), &["'self'", "'none'"]),
            "frame-src" => (Some("frameDomains"), &["'none'"]),
            "base-uri" => (Some("baseUriDomains"), &["'self'"]),
            _ => panic!("{name} was added: {policy}"),
        };
        let entries = list.and_then(|list| declared[list].as_array()).map_or_default(Vec::as_slice);
        for source in words.filter(|source| !keywords.contains(source)) {
            assert!(!source.contains('\'') && entries.contains(&source.into()), "{name} has {source}");
        }
        assert!(!seen.contains(&name), "{name} comes twice: {policy}");
        seen.push(name);
    }
    assert!(["default-src", "object-src", "base-uri"].iter().all(|name| seen.contains(name)), "{policy}");
}

fn declared_origins_are_admitted(declared: &Value) {
    for list in DomainList::ALL {
        for entry in list.entries(declared) {
            let Some(url) = Url::parse(entry).ok().filter(|url| url.domain().is_some()) else { continue };
            if url.origin().ascii_serialization() == entry {
                assert!(list.admits(declared, &format!("{entry}/a.js")), "{entry}");
                let is_open = url.domain().is_some_and(|domain| domain.starts_with('*'));
                assert!(is_open || !list.admits(&json!({list.key(): [entry]}), &entry.replacen("://", "://x", 1)));
            }
        }
    }
}
