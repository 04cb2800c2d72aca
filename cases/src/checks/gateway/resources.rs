//! Links, the resources that they lead to, and the views in a browser.

use wire::apps::{self, FLAT_LINK_KEY, MIME_TYPE};
use wire::transcript::GatewayFact;

use super::fixture::{self, PAIR, marker, part};
use super::losses::compare;
use super::{Check, Gateway, find, other, probe, stage, subject};
use crate::checks::server::spot::Spot;
use crate::checks::server::traffic::Exchange;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("gateway.links.scheme", scheme),
    ("gateway.links.resolve", resolve),
    ("gateway.links.own-view", own_view),
    ("gateway.links.keys-agree", keys_agree),
    ("gateway.links.unlisted", |gateway, verdicts| further(gateway, probe::UNLISTED, part::UNLISTED, verdicts)),
    ("gateway.results.links", |gateway, verdicts| further(gateway, probe::RESULT_LINK, part::VIEW, verdicts)),
    ("gateway.resources.all-listed", all_listed),
    ("gateway.resources.readable", readable),
    ("gateway.resources.read-uri", read_uri),
    ("gateway.resources.mime-type", mime_type),
    ("gateway.resources.fields", fields),
    ("gateway.views.work", views_work),
];

fn asked<'a>(read: &'a Exchange) -> &'a str {
    read.request["params"]["uri"].as_str().unwrap_or_default()
}

/// The item that a host would show.
fn item<'a>(read: &'a Exchange<'a>) -> Option<Spot<'a>> {
    let result = read.result();
    apps::content_index(&result, asked(read)).map(|index| result.at("contents").item(index))
}

fn gives(read: &Exchange, fixture: &str, part: &str) -> bool {
    item(read).and_then(|item| apps::document(&item)).is_some_and(|html| html.contains(&marker(fixture, part)))
}

/// Each fixture's view, by whichever URI brought it.
fn views<'a>(gateway: &Gateway<'a>, verdicts: &mut Verdicts) -> Vec<(&'static str, &'a Exchange<'a>, Spot<'a>)> {
    let view = |name: &'static str| {
        let mut reads =
            [probe::LINKED, probe::LISTED].into_iter().filter_map(|label| gateway.main.probe(&probe::of(label, name)));
        let read = reads.find(|read| gives(read, name, part::VIEW))?;
        Some((name, read, item(read)?.about(&subject(name))))
    };
    let found: Vec<_> = PAIR.into_iter().filter_map(view).collect();
    if found.is_empty() {
        verdicts.blocked_by("gateway.links.resolve");
    }
    found
}

fn scheme(gateway: &Gateway, verdicts: &mut Verdicts) {
    for name in PAIR {
        let link = gateway.tool(name, part::SHOW).map(|tool| tool.within("/_meta/ui/resourceUri"));
        let listed = find(&gateway.resources, name, part::VIEW).map(|entry| entry.at("uri"));
        for uri in link.into_iter().chain(listed) {
            let Some(text) = uri.text() else { continue };
            let finding = || uri.expected(format!("the view's URI became {text}, which hosts do not render"), "ui://…");
            verdicts.pass_unless((!text.starts_with("ui://")).then(finding));
        }
    }
}

fn resolve(gateway: &Gateway, verdicts: &mut Verdicts) {
    let reads = gateway.answered(probe::LINKED, verdicts);
    if gateway.each_tool(part::SHOW, verdicts).iter().any(|(_, tool)| apps::view_uri(tool).is_none()) {
        verdicts.blocked_by("gateway.tools.link-kept");
    }
    for (name, read) in reads {
        let listed = find(&gateway.resources, name, part::VIEW).and_then(|entry| entry.at("uri").text());
        let finding =
            read.got(&format!("the tool links {}, and reading that", asked(read)), "the view").about(subject(name));
        match listed {
            _ if item(read).is_some() => verdicts.pass(),
            Some(listed) if listed == asked(read) => verdicts.blocked_by("gateway.resources.readable"),
            Some(listed) => verdicts.violated(finding.and(&format!("the view is listed as {listed}"))),
            None => verdicts.violated(finding),
        }
    }
}

fn own_view(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (name, read) in gateway.answered(probe::LINKED, verdicts) {
        let whose = if gives(read, other(name), part::VIEW) {
            format!("the view of {}", other(name))
        } else {
            "other content".to_owned()
        };
        match item(read) {
            None => verdicts.blocked_by("gateway.links.resolve"),
            Some(_) if gives(read, name, part::VIEW) => verdicts.pass(),
            Some(item) => verdicts
                .violated(item.about(&subject(name)).at("uri").finding(format!("the tool of {name} leads to {whose}"))),
        }
    }
}

fn keys_agree(gateway: &Gateway, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no tool has both keys");
    for (_, tool) in gateway.each_tool(part::SHOW, verdicts) {
        let (nested, flat) = (tool.within("/_meta/ui/resourceUri"), tool.at("_meta").at(FLAT_LINK_KEY));
        if nested.is_string() && flat.is_string() {
            verdicts.pass_unless(
                (*nested != *flat).then(|| flat.expected("only one of the two link keys was rewritten", &*nested)),
            );
        }
    }
}

/// Whether the plain link works, without which no other is worth judging.
fn link_works(gateway: &Gateway, name: &str) -> bool {
    gateway.main.probe(&probe::of(probe::LINKED, name)).is_some_and(|read| gives(read, name, part::VIEW))
}

fn further(gateway: &Gateway, label: &str, part: &str, verdicts: &mut Verdicts) {
    for (name, read) in gateway.answered(label, verdicts) {
        let message = format!("{} got {}, and not the view of {name}", read.name(), read.answer());
        match gives(read, name, part) {
            true => verdicts.pass(),
            false if !link_works(gateway, name) => verdicts.blocked_by("gateway.links.resolve"),
            false => verdicts.violated(read.finding(message, "the view").about(subject(name))),
        }
    }
}

fn all_listed(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (name, tool) in gateway.each_tool(part::SHOW, verdicts) {
        // A gateway, like any server, may leave views out.
        let lacks = |part| find(&gateway.resources, name, part).is_none();
        let message = format!("{}, on the second page of {name}, is not listed", fixture::NOTES_URI);
        verdicts.pass_unless(lacks(part::NOTES).then(|| tool.remark(message)));
    }
}

fn readable(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (name, read) in gateway.answered(probe::LISTED, verdicts) {
        let is_the_link = gateway.tool(name, part::SHOW).is_some_and(|tool| apps::view_uri(&tool) == Some(asked(read)));
        let message =
            format!("{} is listed for {name}, and reading it got {} without that view", asked(read), read.answer());
        match gives(read, name, part::VIEW) {
            true => verdicts.pass(),
            false if is_the_link && item(read).is_some() => verdicts.blocked_by("gateway.links.own-view"),
            false => verdicts.violated(read.finding(message, "the view").about(subject(name))),
        }
    }
}

fn read_uri(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (_, read, item) in views(gateway, verdicts) {
        let (uri, message) = (item.at("uri"), format!("the contents of {} carry another URI", asked(read)));
        let same = uri.text().is_some_and(|uri| apps::same_uri(uri, asked(read)));
        verdicts.pass_unless((!same).then(|| uri.expected(message, asked(read))));
    }
}

fn mime_type(gateway: &Gateway, verdicts: &mut Verdicts) {
    let fault = |entry: &Spot, message| {
        let media_type = entry.at("mimeType");
        (!media_type.text().is_some_and(apps::is_app_type)).then(|| media_type.expected(message, MIME_TYPE))
    };
    for (name, _, item) in views(gateway, verdicts) {
        verdicts.pass_unless(fault(&item, "the view has lost its MIME type, so hosts do not render it"));
        if let Some(finding) = find(&gateway.resources, name, part::VIEW)
            .and_then(|entry| fault(&entry, "the listing has lost the view's MIME type"))
        {
            verdicts.warn(finding);
        }
    }
}

fn fields(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (name, _, item) in views(gateway, verdicts) {
        let listed = find(&gateway.resources, name, part::VIEW);
        let sent = fixture::contents(name, fixture::VIEW_URI).unwrap_or_default();
        // Hosts that follow the draft fall back to the listing.
        let falls_back = item["_meta"]["ui"].is_null()
            && listed.as_ref().is_some_and(|entry| entry["_meta"]["ui"] == sent["_meta"]["ui"]);
        let vital = if falls_back { &[][..] } else { &["/_meta/ui/csp", "/_meta/ui/permissions"] };
        compare(&serde_json::json!({"_meta": sent["_meta"]}), &item, gateway.revision(), vital, verdicts);
        if let Some(entry) = listed {
            let mut sent = fixture::listing(name, part::VIEW);
            sent["mimeType"] = entry["mimeType"].clone();
            compare(&sent, &entry, gateway.revision(), &[], verdicts);
        }
    }
}

fn views_work(gateway: &Gateway, verdicts: &mut Verdicts) {
    for fact in &gateway.facts {
        if let GatewayFact::Viewed { fixture, fault } = fact {
            verdicts.pass_unless(fault.as_ref().map(|fault| Finding::new(fault).about(subject(fixture))));
        }
    }
    if !PAIR.iter().all(|name| link_works(gateway, name)) {
        verdicts.blocked_by("gateway.links.resolve");
    }
    gateway.skipped(stage::VIEWS, verdicts);
}
