//! Legacy mcp-ui resources, which ride in tool results, and metadata that mixes the generations.

use serde_json::Value;
use wire::apps::{self, is_app_type};
use wire::legacy::{self, FRAME_SIZE_KEY, RENDER_DATA_KEY};

use super::model::has_view;
use super::spot::Spot;
use super::views::{NO_VIEW, readable};
use super::{Check, Server, each};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.legacy.mime-type", mime_type),
    ("server.legacy.body", body),
    ("server.legacy.framework", framework),
    ("server.legacy.meta-shape", meta_shape),
    ("server.legacy.embedded-only", embedded_only),
    ("server.legacy.both-generations", both_generations),
    ("server.legacy.no-legacy-meta", no_legacy_meta),
    ("server.legacy.apps-sdk-only", apps_sdk_only),
    ("server.legacy.apps-sdk-csp", apps_sdk_csp),
];

const NONE_EMBEDDED: &str = "no tool result that was seen embeds a ui:// resource";

/// Each embedded resource, with its tool.
pub fn embedded<'s, 'a>(server: &'s Server<'a>) -> impl Iterator<Item = (&'s Spot<'a>, Spot<'a>)> {
    server.calls.iter().filter_map(|call| Some((&call.tool, call.result.as_ref()?))).flat_map(|(tool, result)| {
        legacy::embedded(result.value()).map(move |(index, _)| (tool, result.at("content").item(index).at("resource")))
    })
}

fn is_legacy_type(mime: &str) -> bool {
    [legacy::HTML, legacy::URI_LIST].contains(&mime) || mime.starts_with(legacy::REMOTE_DOM)
}

fn of_legacy_type<'s, 'a>(server: &'s Server<'a>) -> impl Iterator<Item = (&'s Spot<'a>, Spot<'a>)> {
    embedded(server).filter(|(_, resource)| resource["mimeType"].as_str().is_some_and(is_legacy_type))
}

/// What a type that belongs to another generation gives away.
pub fn origin_of_type(mime: &str) -> Option<&'static str> {
    match mime {
        "text/html+skybridge" => Some("the type of ChatGPT's Apps SDK"),
        "text/html+mcp" => Some("a type from before MCP Apps was published"),
        mime if mime != legacy::HTML && is_legacy_type(mime) => Some("a legacy mcp-ui type"),
        _ => None,
    }
}

fn mime_type(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NONE_EMBEDDED);
    for (tool, resource) in embedded(server) {
        let found = resource.at("mimeType");
        let mime = found.text().unwrap_or_default();
        let has_adapter = || apps::document(&resource).is_some_and(|html| html.contains(legacy::APPS_ADAPTER_MARK));
        let finding = |words: &str| found.expected(words, "\"text/html\", \"text/uri-list\" or the remote DOM type");
        let link_it = "serve it as a resource, and link it with _meta.ui.resourceUri on the tool";
        match mime {
            _ if is_legacy_type(mime) => verdicts.pass(),
            // A host takes the linked view, so the embedded copy does no harm.
            _ if has_view(tool) || apps::output_template(tool).is_some() => {
                verdicts.note(found.finding("legacy hosts cannot show this embedded copy"));
            }
            _ if has_adapter() => verdicts.violated(
                finding("the output of the MCP Apps adapter is embedded, where no host shows it").help(link_it),
            ),
            _ if is_app_type(mime) => verdicts
                .violated(finding("an MCP App is only embedded in the result, where no host shows it").help(link_it)),
            _ if mime.is_empty() || mime.to_lowercase().starts_with("text/") && !mime.starts_with("text/plain") => {
                verdicts.violated(finding("legacy hosts compare the type exactly, and do not know this one"));
            }
            _ => verdicts.warn(finding("legacy hosts take any ui:// resource for a view, and cannot show this one")),
        }
    }
}

fn body_fault(resource: &Spot) -> Option<Finding> {
    let place = if resource["text"].is_string() { resource.at("text") } else { resource.at("blob") };
    let Some(body) = apps::document(resource) else {
        return Some(match place.is_string() {
            true => place.expected("the embedded blob is not base64", "standard base64"),
            false => place.expected("the embedded resource has neither text nor blob", "one of them"),
        });
    };
    match resource["mimeType"].as_str()? {
        _ if body.trim().is_empty() => Some(place.finding("the embedded resource is empty")),
        legacy::URI_LIST if legacy::first_url(&body).is_none() => {
            Some(place.expected("the URI list has no http or https URL", "one URL a line"))
        }
        legacy::HTML if !apps::has_markup(&body) && legacy::first_url(&body).is_some() => {
            Some(place.expected("a URL is labelled as HTML, so hosts show it as text", "the type text/uri-list"))
        }
        _ => None,
    }
}

fn body(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NONE_EMBEDDED);
    for (_, resource) in of_legacy_type(server) {
        verdicts.pass_unless(body_fault(&resource));
        if resource["text"].is_string() && resource["blob"].is_string() {
            verdicts.warn(resource.at("blob").expected("the embedded resource has both text and blob", "only one"));
        }
    }
}

fn framework(server: &Server, verdicts: &mut Verdicts) {
    let types = embedded(server).map(|(_, resource)| resource.at("mimeType"));
    let scripts = types.filter(|mime| mime.text().is_some_and(|mime| mime.starts_with(legacy::REMOTE_DOM)));
    each(verdicts, "no tool result that was seen embeds a remote DOM script", scripts, |mime| {
        let named = mime.text()?.split(';').find_map(|parameter| parameter.trim().strip_prefix("framework="));
        let words = "the type names no known framework, so hosts take the script for web components";
        (!matches!(named, Some("react" | "webcomponents")))
            .then(|| mime.expected(words, "framework=react or framework=webcomponents"))
    });
}

fn meta_shape(server: &Server, verdicts: &mut Verdicts) {
    let is_size =
        |size: &Value| size.as_array().is_some_and(|axes| axes.len() == 2 && axes.iter().all(Value::is_string));
    each(verdicts, NONE_EMBEDDED, embedded(server).map(|(_, resource)| resource.at("_meta")), |meta| {
        let size = meta.member(FRAME_SIZE_KEY).and_then(|size| size.unless(is_size, "a pair of CSS lengths"));
        size.or_else(|| meta.member(RENDER_DATA_KEY)?.unless_object())
    });
}

fn embedded_only(server: &Server, verdicts: &mut Verdicts) {
    // A client without the extension is rightly given the legacy form alone.
    let for_apps = of_legacy_type(server).filter(|(_, resource)| resource.exchange.apps);
    each(verdicts, NONE_EMBEDDED, for_apps, |(tool, resource)| {
        let words = "the view is only embedded in the result, as in legacy mcp-ui, so MCP Apps hosts show no UI";
        (!has_view(tool) && apps::visible_to(tool, apps::Audience::Model)).then(|| resource.at("uri").finding(words))
    });
}

fn both_generations(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no tool that was seen both links and embeds a view");
    for (_, resource) in of_legacy_type(server).filter(|(tool, _)| has_view(tool)) {
        verdicts.note(resource.remark("the tool serves both generations: a linked view, and an embedded legacy one"));
    }
}

fn no_legacy_meta(server: &Server, verdicts: &mut Verdicts) {
    for (_, item) in readable(server, verdicts) {
        let legacy = item.at("_meta").members().find(|(key, _)| key.starts_with("mcpui.dev/ui-"));
        verdicts.pass_unless(
            legacy.map(|(key, value)| value.outlined(format!("MCP Apps hosts ignore the legacy key {key}"))),
        );
    }
}

fn apps_sdk_only(server: &Server, verdicts: &mut Verdicts) {
    let templated = server.tools.iter().filter(|tool| apps::output_template(tool).is_some());
    each(verdicts, "no tool has openai/outputTemplate", templated, |tool| {
        let words = "the view is linked only by the Apps SDK's key, so only ChatGPT shows it";
        (!has_view(tool))
            .then(|| tool.at("_meta").at("openai/outputTemplate").expected(words, "_meta.ui.resourceUri too"))
    });
}

fn apps_sdk_csp(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_VIEW, &server.views, |view| {
        let widget =
            view.item.iter().chain(&view.listed).find_map(|entry| entry.at("_meta").member("openai/widgetCSP"))?;
        let declares = widget.members().any(|(key, list)| key != "redirect_domains" && list.items().next().is_some());
        let words = "origins are declared only under the Apps SDK's key, so other hosts apply the default policy";
        (declares && view.ui().is_none_or(|ui| ui.member("csp").is_none()))
            .then(|| widget.expected(words, "_meta.ui.csp too"))
    });
}
