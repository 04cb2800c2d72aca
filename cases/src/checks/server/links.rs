//! Apps: how a tool names its view and its audience.

use std::collections::HashSet;

use serde_json::json;
use wire::apps::{self, FLAT_LINK_KEY};

use super::model::has_view;
use super::spot::Spot;
use super::views::NO_VIEW;
use super::{Check, Server, each};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.tool.ui-meta-shape", ui_meta_shape),
    ("server.tool.visibility-values", visibility_values),
    ("server.tool.nested-resource-uri", nested_resource_uri),
    ("server.tool.link-on-definition", link_on_definition),
    ("server.tool.no-csp-on-tool", no_csp_on_tool),
    ("server.tool.entrypoints-shape", entrypoints_shape),
    ("server.tool.entrypoints-usable", entrypoints_usable),
];

const NO_META: &str = "no tool has _meta.ui";

fn metas<'a>(server: &Server<'a>) -> impl Iterator<Item = Spot<'a>> {
    server.tools.iter().filter_map(Spot::ui)
}

fn ui_meta_shape(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_META, metas(server), |ui| {
        ui.unless_object().or_else(|| ui.member("resourceUri")?.unless_string())
    });
}

fn visibility_values(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no tool sets its visibility");
    for visibility in metas(server).filter_map(|ui| ui.member("visibility")) {
        let unknown =
            || visibility.items().find_map(|audience| audience.unless_among("an audience", &["model", "app"]));
        verdicts.pass_unless(visibility.unless_array().or_else(unknown));
        if *visibility == json!([]) {
            verdicts.warn(
                visibility.expected("neither the model nor a view may call the tool", "\"model\", \"app\" or both"),
            );
        }
    }
}

fn nested_resource_uri(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_VIEW, server.tools.iter().filter(|tool| has_view(tool)), |tool| {
        let flat = tool.at("_meta").member(FLAT_LINK_KEY)?;
        match tool["_meta"]["ui"]["resourceUri"].as_str() {
            None => Some(flat.expected("the view is linked only by the deprecated flat key", "_meta.ui.resourceUri")),
            Some(nested) if flat.text() == Some(nested) => None,
            Some(nested) => Some(flat.expected("the two keys link different views", format!("{nested:?}"))),
        }
    });
}

/// A `ui://` URI within `spot`, under a key that reads like a link to a view.
fn stray_link<'a>(spot: &Spot<'a>, under_link_key: bool) -> Option<Spot<'a>> {
    if under_link_key && spot.text().is_some_and(|text| text.starts_with("ui://")) {
        return Some(spot.clone());
    }
    let mut members = spot.members().filter(|(key, _)| !["inputSchema", "outputSchema"].contains(key));
    members.find_map(|(key, member)| {
        let key = key.to_lowercase().replace(['_', '-'], "");
        let reads_as_link = key.split(['/', '.']).any(|word| word == "ui" || word.starts_with("resourceur"));
        stray_link(&member, under_link_key || reads_as_link)
    })
}

fn link_on_definition(server: &Server, verdicts: &mut Verdicts) {
    let linked: HashSet<_> = server.views.iter().map(|view| view.uri).collect();
    let unlinked = |tool: &Spot| {
        !has_view(tool)
            && apps::output_template(tool).is_none()
            && apps::visible_to(tool, apps::Audience::Model)
            && tool.ui().is_none_or(|ui| ui.is_object() && ui.member("resourceUri").is_none())
    };
    let on_tools = server.tools.iter().filter(|tool| unlinked(tool)).filter_map(|tool| stray_link(tool, false));
    let on_results = server.calls.iter().filter(|call| call.exchange.apps && unlinked(&call.tool)).filter_map(|call| {
        let result = call.result.as_ref().filter(|result| wire::legacy::embedded(result).next().is_none())?;
        stray_link(&result.at("_meta"), false)
    });
    let on_tools = on_tools.map(|link| (link, "the link to the view is under a key that hosts do not read"));
    let on_results =
        on_results.map(|link| (link, "the view is linked only on the tool's result, where hosts do not look"));
    for (link, words) in on_tools.chain(on_results) {
        let finding = link.expected(words, "_meta.ui.resourceUri on the tool in tools/list");
        // Where another tool shows that view, this may be a hint for the view's own use.
        match link.text().is_some_and(|uri| linked.contains(uri)) {
            true => verdicts.warn(finding),
            false => verdicts.violated(finding),
        }
    }
    if linked.is_empty() { verdicts.not_applicable(NO_VIEW) } else { verdicts.pass() }
}

fn no_csp_on_tool(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_META, metas(server), |ui| {
        let (key, misplaced) = ui.members().find(|(key, _)| ["csp", "permissions"].contains(key))?;
        Some(
            misplaced.expected(format!("{key} is on the tool, where hosts ignore it"), "it in the resource's _meta.ui"),
        )
    });
}

fn entrypoints_shape(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no tool has entrypoints", metas(server).filter_map(|ui| ui.member("entrypoints")), |entrypoints| {
        let misshapen = |entry: Spot| entry.unless_object().or_else(|| entry.at("type").unless_string());
        entrypoints.unless_array().or_else(|| entrypoints.items().find_map(misshapen))
    });
}

fn entrypoints_usable(server: &Server, verdicts: &mut Verdicts) {
    let entrypoints =
        |tool: &Spot| tool.at("_meta").at("ui").at("entrypoints").value().as_array().cloned().unwrap_or_default();
    let launched =
        |tool: &&Spot| entrypoints(tool).iter().any(|entry| entry["type"] == "global" || entry["type"] == "thread");
    verdicts.not_applicable("no tool has a global or thread entrypoint");
    for tool in server.tools.iter().filter(launched) {
        match wire::schema::misfit(&tool["inputSchema"], &json!({})) {
            _ if !has_view(tool) => verdicts.violated(
                tool.at("_meta").at("ui").expected("the tool has an entrypoint but no view", "a resourceUri"),
            ),
            Ok(misfit) => verdicts.pass_unless(misfit.map(|(_, misfit)| {
                let words = format!("hosts call an entrypoint with {{}}, which this tool refuses: {misfit}");
                tool.at("inputSchema").at("required").expected(words, "no required argument")
            })),
            Err(why) => verdicts.not_exercised(why),
        }
    }
}
