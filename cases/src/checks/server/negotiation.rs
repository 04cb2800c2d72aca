//! What a client without Apps is offered.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use wire::apps::{self, Audience};
use wire::mcp;

use super::model::{entries, has_view, is_answered, tool_name, why_no_success};
use super::results::has_text;
use super::spot::Spot;
use super::traffic::Fate;
use super::views::NO_VIEW;
use super::{Check, Server};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.negotiation.checks-capability", checks_capability),
    ("server.negotiation.variants", variants),
    ("server.negotiation.degrades", degrades),
    ("server.negotiation.advertises-extension", advertises_extension),
    ("server.discover.advertises-ui", advertises_ui),
    ("server.fallback.text-only", text_only),
];

/// The tools of a client without Apps. A JSON-RPC error offers none.
fn plain_tools<'a>(server: &Server<'a>, verdicts: &mut Verdicts) -> Option<Vec<Spot<'a>>> {
    if server.views.is_empty() {
        verdicts.not_applicable(NO_VIEW);
        return None;
    }
    let Some((_, pages)) = server.plain_list().filter(|(_, pages)| pages.iter().all(|page| !page.responses.is_empty()))
    else {
        verdicts.not_exercised("the tools could not be listed over a second connection, without Apps");
        return None;
    };
    Some(entries(&pages, mcp::TOOLS))
}

fn by_name<'a>(tools: &[Spot<'a>]) -> BTreeMap<&'a str, &'a Value> {
    tools.iter().filter(|tool| tool["name"].is_string()).map(|tool| (tool_name(tool), tool.value())).collect()
}

fn checks_capability(server: &Server, verdicts: &mut Verdicts) {
    let Some(plain) = plain_tools(server, verdicts) else { return };
    if by_name(&plain) != by_name(&server.tools) {
        return verdicts.pass();
    }
    let lacks_text =
        |call: &super::model::ToolCall| !call.exchange.apps && call.success().is_some_and(|result| !has_text(result));
    if server.calls.iter().any(lacks_text) {
        return verdicts.blocked_by("server.fallback.text-only");
    }
    let app_only = plain.iter().find(|tool| !apps::visible_to(tool, Audience::Model));
    let aside =
        app_only.map(|tool| format!(", and its model will see {}, which is meant only for views", tool_name(tool)));
    verdicts.note(format!("a client without Apps is offered the same tools{}", aside.unwrap_or_default()));
}

fn variants(server: &Server, verdicts: &mut Verdicts) {
    let Some(plain) = plain_tools(server, verdicts) else { return };
    let outline = |tools| {
        let outline =
            |(name, tool): (_, &Value)| (name, ["description", "inputSchema"].map(|key| tool[key].to_string()));
        by_name(tools).into_iter().map(outline).collect::<Vec<_>>()
    };
    match outline(&plain) == outline(&server.tools) {
        true => verdicts.not_applicable("the tools differ at most in their metadata"),
        false => verdicts.note("a client without Apps is offered other tools"),
    }
}

fn degrades(server: &Server, verdicts: &mut Verdicts) {
    let Some((session, _)) = server.plain_list() else { return };
    for exchange in
        session.exchanges.iter().filter(|exchange| !exchange.apps && exchange.method().starts_with("tools/"))
    {
        if is_answered(exchange, verdicts) {
            let stimulus = format!("without the Apps capability, {}", exchange.name());
            verdicts.pass_unless(
                exchange.responses.is_empty().then(|| exchange.got(&stimulus, "a result or a JSON-RPC error")),
            );
        }
    }
}

fn is_advertised(server: &Server) -> bool {
    server.greeting["capabilities"]["extensions"].get(apps::EXTENSION).is_some()
}

fn advertises_extension(server: &Server, verdicts: &mut Verdicts) {
    if server.views.is_empty() {
        return verdicts.not_applicable(NO_VIEW);
    }
    let words = "the server has views but does not advertise the Apps extension, which some hosts look for";
    let missing = server.greeting.at("capabilities").at("extensions").at(apps::EXTENSION);
    verdicts.pass_unless(
        (!is_advertised(server)).then(|| missing.expected(words, format!("extensions[{:?}]", apps::EXTENSION))),
    );
}

fn advertises_ui(server: &Server, verdicts: &mut Verdicts) {
    verdicts.pass_unless((!is_advertised(server)).then(|| "server/discover does not list the Apps extension".into()));
}

fn text_only(server: &Server, verdicts: &mut Verdicts) {
    if !server.newest {
        return verdicts.not_applicable("tools are called without Apps only in the newest era");
    }
    let Some(plain) = plain_tools(server, verdicts) else { return };
    let offered: HashSet<_> = plain.iter().map(tool_name).collect();
    let (with_apps, without) = (server.calls_by_tool(true), server.calls_by_tool(false));
    verdicts.not_applicable("no tool with a view is offered to the model of a client without Apps");
    for tool in server.tools.iter().filter(|tool| has_view(tool) && apps::visible_to(tool, Audience::Model)) {
        let name = tool_name(tool);
        let calls = without.get(name).map_or_default(Vec::as_slice);
        let works_with_apps =
            with_apps.get(name).is_some_and(|calls| calls.iter().any(|call| call.success().is_some()));
        let successes: Vec<_> = calls.iter().filter_map(|call| call.success()).collect();
        // A second call of a tool with side effects can fail for reasons of its own.
        let refused = calls.iter().map(|call| call.exchange).find(|exchange| {
            matches!(exchange.fate(), Fate::Answered) && (mcp::is_read_only(tool) || exchange.code() == Some(-32021))
        });
        match (successes.iter().find(|result| !has_text(result)), refused) {
            _ if !offered.contains(name) => {}
            (Some(result), _) => {
                let words = "a client without Apps is offered the tool, and gets no text from it";
                verdicts.violated(result.at("content").expected(words, "a text block"));
            }
            _ if !successes.is_empty() => verdicts.pass(),
            (None, Some(exchange)) if works_with_apps => {
                let finding: Finding =
                    exchange.got("the tool works with Apps, but without them the call", "a text result");
                verdicts.violated(finding.about(format!("tool {name}")));
            }
            _ => verdicts.not_exercised(why_no_success(tool, calls)),
        }
    }
}
