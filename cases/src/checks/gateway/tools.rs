//! Tools, calls and capabilities.

use std::collections::HashSet;

use wire::apps::{self, EXTENSION};
use wire::transcript::GatewayFact;

use super::fixture::{self, PAIR, answers, part};
use super::losses::compare;
use super::{Check, Gateway, other, probe, subject};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("gateway.tools.all-listed", all_listed),
    ("gateway.tools.all-pages", all_pages),
    ("gateway.tools.unique", unique),
    ("gateway.tools.link-kept", link_kept),
    ("gateway.tools.fields", fields),
    ("gateway.calls.routed", routed),
    ("gateway.calls.bare-name", bare_name),
    ("gateway.calls.bare-name-own", bare_name_own),
    ("gateway.results.fields", result_fields),
    ("gateway.capabilities.upstream", capabilities_upstream),
    ("gateway.capabilities.downstream", capabilities_downstream),
];

fn greetings<'a>(gateway: &'a Gateway, name: &'a str) -> impl Iterator<Item = &'a serde_json::Value> {
    gateway.facts.iter().filter_map(move |fact| match fact {
        GatewayFact::Greeted { fixture, capabilities } if fixture == name => Some(capabilities),
        _ => None,
    })
}

fn all_listed(gateway: &Gateway, verdicts: &mut Verdicts) {
    for name in PAIR {
        let missing: Vec<_> =
            fixture::FIRST_PAGE.into_iter().filter(|part| gateway.tool(name, part).is_none()).collect();
        let names = missing.iter().map(|part| fixture::name(name, part)).collect::<Vec<_>>().join(", ");
        let finding = Finding::new(format!("these tools of {name} are not listed: {names}")).about(subject(name));
        match missing.iter().find(|part| **part != part::OWN).and_then(|part| gateway.tool(other(name), part)) {
            _ if missing.is_empty() => verdicts.pass(),
            _ if greetings(gateway, name).next().is_none() => {
                verdicts.not_exercised(
                    finding.and("the gateway never connected to it").help("put both fixtures behind the gateway"),
                );
            }
            Some(twin) if !missing.contains(&part::OWN) => {
                verdicts.violated(
                    finding.and(&format!("those of {} hide them", other(name))).evidence(twin.at("name").evidence()),
                );
            }
            _ => verdicts.violated(finding),
        }
    }
}

fn all_pages(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (name, first) in gateway.each_tool(part::OWN, verdicts) {
        let message = format!("{}, on the second page of {name}, is not listed", fixture::name(name, part::LAST));
        verdicts.pass_unless(gateway.tool(name, part::LAST).is_none().then(|| first.remark(message)));
    }
}

fn repeated_name(gateway: &Gateway) -> Option<Finding> {
    let mut seen = HashSet::new();
    let name = gateway.tools.iter().map(|tool| tool.at("name")).find(|name| !seen.insert(name.text()))?;
    Some(name.finding(format!("more than one tool is called {}", name.value())))
}

fn unique(gateway: &Gateway, verdicts: &mut Verdicts) {
    match gateway.tools.is_empty() {
        true => verdicts.blocked_by("gateway.tools.all-listed"),
        false => verdicts.pass_unless(repeated_name(gateway)),
    }
}

fn link_kept(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (_, tool) in gateway.each_tool(part::SHOW, verdicts) {
        let lost = || {
            tool.within("/_meta/ui/resourceUri")
                .expected("the tool has lost its link, so hosts show only text", "a ui:// URI")
        };
        verdicts.pass_unless(apps::view_uri(&tool).is_none().then(lost));
    }
}

fn fields(gateway: &Gateway, verdicts: &mut Verdicts) {
    let has_lost_links =
        PAIR.iter().filter_map(|name| gateway.tool(name, part::SHOW)).any(|tool| tool["_meta"].is_null());
    for part in [part::REFRESH, part::SHOW] {
        for (name, tool) in gateway.each_tool(part, verdicts) {
            let mut sent = fixture::tool(name, part);
            if has_lost_links && let Some(sent) = sent.as_object_mut() {
                sent.remove("_meta");
            }
            compare(
                &sent,
                &tool,
                gateway.revision(),
                &["/_meta/ui/", "/inputSchema/type", "/inputSchema/properties/note/type"],
                verdicts,
            );
        }
    }
}

fn routed(gateway: &Gateway, verdicts: &mut Verdicts) {
    if repeated_name(gateway).is_some() {
        return verdicts.blocked_by("gateway.tools.unique");
    }
    for (name, call) in gateway.answered(probe::SHOW, verdicts) {
        let message = match answers(call.response(), other(name), part::SHOW) {
            true => format!("{} is a tool of {name}, and {} answered", call.name(), other(name)),
            false => format!("{} got {}, and not the answer of {name}", call.name(), call.answer()),
        };
        let wrong = !answers(call.response(), name, part::SHOW);
        verdicts.pass_unless(wrong.then(|| call.finding(message, "its own upstream's result").about(subject(name))));
    }
}

fn bare_name(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (name, call) in gateway.answered(probe::BARE_OWN, verdicts) {
        let finding =
            || call.got(&format!("{}, as its view sends it,", call.name()), "the tool's result").about(subject(name));
        verdicts.pass_unless((!answers(call.response(), name, part::OWN)).then(finding));
    }
}

fn bare_name_own(gateway: &Gateway, verdicts: &mut Verdicts) {
    if gateway.each_tool(part::REFRESH, verdicts).len() < PAIR.len() {
        return;
    }
    if repeated_name(gateway).is_some() {
        return verdicts.blocked_by("gateway.tools.unique");
    }
    for (name, call) in gateway.answered(probe::BARE_SHARED, verdicts) {
        let message = format!("{}, as the view of {name} sends it, reached {}", call.name(), other(name));
        let strayed = answers(call.response(), other(name), part::REFRESH);
        verdicts
            .pass_unless(strayed.then(|| call.finding(message, "its own server, or a refusal").about(subject(name))));
    }
}

fn result_fields(gateway: &Gateway, verdicts: &mut Verdicts) {
    for (probe, part) in [(probe::SHOW, part::SHOW), (probe::REFUSE, part::REFUSE)] {
        for (name, call) in gateway.answered(probe, verdicts) {
            let result = call.result().about(&subject(name));
            if answers(call.response(), name, part) {
                let (sent, vital) = (
                    fixture::result(name, part, &fixture::arguments()),
                    ["/content/0", "/content/1", "/structuredContent", "/_meta", "/isError"],
                );
                compare(&sent, &result, gateway.revision(), &vital, verdicts);
            } else if fixture::bears(call.response(), name, part) {
                verdicts.warn(call.got("a tool's error result", "a result with isError").about(subject(name)));
            } else {
                verdicts.blocked_by("gateway.calls.routed");
            }
        }
    }
}

fn capabilities_upstream(gateway: &Gateway, verdicts: &mut Verdicts) {
    let advertises = |capabilities: &serde_json::Value| {
        let mut types = capabilities["extensions"][EXTENSION]["mimeTypes"].as_array().into_iter().flatten();
        types.any(|media_type| media_type.as_str().is_some_and(apps::is_app_type))
    };
    for name in PAIR {
        // A gateway may first connect on its own behalf, and again for each client.
        let Some(last) = greetings(gateway, name).last() else { continue };
        let message = format!("the upstream was told the capabilities {last}, without {EXTENSION} and its mimeTypes");
        verdicts.pass_unless((!greetings(gateway, name).any(advertises)).then(|| Finding::new(message)));
    }
}

fn capabilities_downstream(gateway: &Gateway, verdicts: &mut Verdicts) {
    let extension = gateway.greeting.at("capabilities").at("extensions").at(EXTENSION);
    let message = format!("the upstreams declare {EXTENSION}, and the gateway does not");
    verdicts.pass_unless(
        (!extension.is_object()).then(|| extension.expected(message, format!("extensions[{EXTENSION:?}]"))),
    );
}
