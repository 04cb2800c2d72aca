//! A server as it showed itself in one era.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use scraper::Html;
use serde_json::Value;
use wire::apps;
use wire::mcp::{self, Era, List, Transport};
use wire::rpc::{self, Kind};
use wire::transcript::label;

use super::spot::Spot;
use super::traffic::{Exchange, Fate, Payload, Session};
use crate::arguments;
use crate::verdict::{Finding, Verdicts};

pub struct Server<'a> {
    /// Its URL or command.
    pub target: &'a str,
    pub era: Era,
    /// The core revision that it is judged at.
    pub revision: &'a str,
    pub transport: Transport,
    /// Whether no newer era was spoken.
    pub newest: bool,
    /// Whether no view was opened in a browser.
    pub browserless: bool,
    /// The connection that advertised Apps and made the survey.
    pub main: &'a Session<'a>,
    /// Every connection in this era.
    pub sessions: Vec<&'a Session<'a>>,
    /// The connections of the other era, even if the server refused them.
    pub others: Vec<&'a Session<'a>>,
    /// The result of `initialize` or `server/discover`.
    pub greeting: Spot<'a>,
    /// The tools that a client with Apps is offered. Findings on them are about `tool NAME`.
    pub tools: Vec<Spot<'a>>,
    /// The entries of `resources/list`. Findings on them are about their URI.
    pub resources: Vec<Spot<'a>>,
    /// What tools link with an MCP Apps key.
    pub views: Vec<View<'a>>,
    /// What tools link only with `openai/outputTemplate`.
    pub templates: Vec<View<'a>>,
    /// The calls of listed tools by the survey, a view or a user's scenario, with Apps or without.
    pub calls: Vec<ToolCall<'a>>,
}

pub struct View<'a> {
    pub uri: &'a str,
    /// The first tool that links it.
    pub tool: Spot<'a>,
    pub read: Option<&'a Exchange<'a>>,
    /// The content item that a host would show.
    pub item: Option<Spot<'a>>,
    pub listed: Option<Spot<'a>>,
    pub html: Option<String>,
    parsed: OnceCell<Result<Html, String>>,
}

pub struct ToolCall<'a> {
    pub tool: Spot<'a>,
    pub exchange: &'a Exchange<'a>,
    /// The completed result, which may have `isError`.
    pub result: Option<Spot<'a>>,
}

impl<'a> ToolCall<'a> {
    /// The completed result, unless it has `isError`.
    pub fn success(&self) -> Option<&Spot<'a>> {
        self.result.as_ref().filter(|result| result["isError"] != true)
    }
}

impl<'a> View<'a> {
    /// The parsed document. If there is too much of it to parse, the check is told so.
    pub fn document(&self, verdicts: &mut Verdicts) -> Option<&Html> {
        let html = self.html.as_deref()?;
        let parsed = self.parsed.get_or_init(|| super::markup::parse(html)).as_ref();
        parsed.map_err(|why| verdicts.not_exercised(Finding::new(why).about(self.uri))).ok()
    }

    /// The `_meta.ui` that a host applies.
    pub fn ui(&self) -> Option<Spot<'a>> {
        self.item.iter().chain(&self.listed).filter_map(Spot::ui).find(|ui| !ui.is_null())
    }
}

pub fn tool_name<'a>(tool: &Spot<'a>) -> &'a str {
    tool.value()["name"].as_str().unwrap_or_default()
}

pub fn has_view(tool: &Value) -> bool {
    apps::view_uri(tool).is_some()
}

/// The server in each era that it speaks, oldest first.
pub fn servers<'a>(sessions: &'a [Session<'a>], target: &'a str) -> Vec<Server<'a>> {
    let stateless = Server::new(sessions, target, Era::Stateless, true);
    Server::new(sessions, target, Era::Handshake, stateless.is_none()).into_iter().chain(stateless).collect()
}

/// The pages of one walk over a list.
pub fn pages<'a>(session: &'a Session<'a>, probe: &str, list: List) -> Vec<&'a Exchange<'a>> {
    session.exchanges.iter().filter(|exchange| exchange.probe == probe && exchange.method() == list.method).collect()
}

pub fn entries<'a>(pages: &[&'a Exchange<'a>], list: List) -> Vec<Spot<'a>> {
    pages.iter().flat_map(|page| page.result().at(list.member).items()).collect()
}

impl<'a> Server<'a> {
    fn new(all: &'a [Session<'a>], target: &'a str, era: Era, newest: bool) -> Option<Self> {
        let greeted = |session: &'a Session<'a>| {
            let greeting = match era {
                Era::Stateless => session.probe(label::DISCOVER).filter(|e| mcp::speaks_stateless(e.response())),
                Era::Handshake => session.probe(label::INITIALIZE).filter(|e| e.apps && e.has_result()),
            };
            Some((session, greeting.filter(|_| session.era == Some(era))?.result()))
        };
        let (main, greeting) =
            all.iter().filter_map(greeted).find(|(session, _)| session.probe(label::LIST).is_some())?;
        let offered = greeting.at("protocolVersion").text();
        let revision = match era {
            Era::Stateless => mcp::STATELESS_VERSION,
            Era::Handshake => {
                offered.filter(|v| mcp::HANDSHAKE_VERSIONS.contains(v)).unwrap_or(mcp::NEWEST_HANDSHAKE_VERSION)
            }
        };
        let (sessions, others): (Vec<_>, Vec<_>) =
            all.iter().filter(|session| session.transport == main.transport).partition(|s| s.era == Some(era));
        let listed = |list: List, key: &'static str, prefix: &'static str| {
            let named = move |entry: Spot<'a>| Some(entry.clone().about(&format!("{prefix}{}", entry.at(key).text()?)));
            entries(&pages(main, label::LIST, list), list).into_iter().filter_map(named).collect::<Vec<_>>()
        };
        let (tools, resources) = (listed(mcp::TOOLS, "name", "tool "), listed(mcp::RESOURCES, "uri", ""));
        let mut linked = HashSet::new();
        let mut views_by = |link| views(main, &tools, &resources, link, &mut linked);
        let (views, templates) = (views_by(apps::view_uri), views_by(apps::output_template));
        let (transport, calls) = (main.transport, calls(&sessions, &tools));
        Some(Self {
            target,
            era,
            revision,
            transport,
            newest,
            browserless: false,
            main,
            sessions,
            others,
            greeting,
            tools,
            resources,
            views,
            templates,
            calls,
        })
    }

    pub fn declares(&self, capability: &str) -> bool {
        !self.greeting["capabilities"][capability].is_null()
    }

    pub fn exchanges(&self) -> impl Iterator<Item = &'a Exchange<'a>> {
        self.sessions.iter().flat_map(|session| &session.exchanges)
    }

    /// Each exchange, with its connection.
    pub fn traffic(&self) -> impl Iterator<Item = (&'a Session<'a>, &'a Exchange<'a>)> {
        self.sessions.iter().flat_map(|session| session.exchanges.iter().map(move |exchange| (*session, exchange)))
    }

    pub fn payloads(&self) -> impl Iterator<Item = &'a Payload<'a>> {
        self.sessions.iter().flat_map(|session| &session.payloads)
    }

    /// Every JSON-RPC message of one kind that the server sent.
    pub fn messages(&self, kind: Kind) -> impl Iterator<Item = (&'a Payload<'a>, &'a Value)> {
        self.sessions
            .iter()
            .flat_map(|session| session.messages())
            .filter(move |(_, message)| rpc::kind(message) == kind)
    }

    pub fn labelled(&self, probe: &str) -> impl Iterator<Item = (&'a Session<'a>, &'a Exchange<'a>)> {
        self.traffic().filter(move |(_, exchange)| exchange.probe == probe)
    }

    /// The exchanges with this label that were answered. Why any other cannot be judged is said for the check.
    pub fn answered(&self, probe: &str, verdicts: &mut Verdicts) -> Vec<&'a Exchange<'a>> {
        self.labelled(probe).map(|(_, exchange)| exchange).filter(|exchange| is_answered(exchange, verdicts)).collect()
    }

    /// Passes each answered probe that `fits`, and holds the others against the server.
    pub fn expect(
        &self,
        verdicts: &mut Verdicts,
        probe: &str,
        stimulus: &str,
        expected: &str,
        fits: impl Fn(&Exchange) -> bool,
    ) {
        for exchange in self.answered(probe, verdicts) {
            verdicts.pass_unless((!fits(exchange)).then(|| exchange.got(stimulus, expected)));
        }
    }

    /// The connection that listed the tools without advertising Apps, and its pages.
    pub fn plain_list(&self) -> Option<(&'a Session<'a>, Vec<&'a Exchange<'a>>)> {
        let (session, _) = self.labelled(label::LIST).find(|(_, exchange)| !exchange.apps)?;
        Some((session, pages(session, label::LIST, mcp::TOOLS)))
    }

    /// Every completed tool result. If there is none, the check is told what would bring one.
    pub fn results(&self, verdicts: &mut Verdicts) -> Vec<(&Spot<'a>, &Spot<'a>)> {
        let results: Vec<_> = self.calls.iter().filter_map(|call| Some((&call.tool, call.result.as_ref()?))).collect();
        match self.tools.iter().find(|tool| has_view(tool)).or(self.tools.first()) {
            None => verdicts.not_applicable(super::NO_TOOLS),
            Some(tool) if results.is_empty() => {
                let help = format!("permit a call with {}", arguments::call_flag(tool));
                verdicts.not_exercised(Finding::new("no tool gave a result").help(help));
            }
            Some(_) => {}
        }
        results
    }

    /// The calls of each tool, by its name.
    pub fn calls_by_tool(&self, apps: bool) -> HashMap<&'a str, Vec<&ToolCall<'a>>> {
        let mut by_tool: HashMap<_, Vec<_>> = HashMap::new();
        for call in self.calls.iter().filter(|call| call.exchange.apps == apps) {
            by_tool.entry(tool_name(&call.tool)).or_default().push(call);
        }
        by_tool
    }
}

/// Whether `exchange` can be judged. If not, the check is told why.
pub fn is_answered(exchange: &Exchange, verdicts: &mut Verdicts) -> bool {
    let (Fate::Inconclusive(why) | Fate::Lost(why)) = exchange.fate() else { return true };
    verdicts.not_exercised(format!("{}: {why}", exchange.name()));
    false
}

/// Why none of these calls of `tool` succeeded, with the flag that would bring one that does.
pub fn why_no_success(tool: &Spot, calls: &[&ToolCall]) -> Finding {
    if tool["execution"]["taskSupport"] == "required" {
        return tool.remark("the tool runs only as a task, and tasks are not started");
    }
    let Some(call) = calls.first() else {
        let help = format!("permit the call with {}", arguments::call_flag(tool));
        return tool.remark("the tool was not called, as it may have side effects").help(help);
    };
    if let Fate::Inconclusive(why) | Fate::Lost(why) = call.exchange.fate() {
        return tool.remark(format!("the call gave no result: {why}"));
    }
    let (response, sent) = (call.exchange.response(), &call.exchange.request["params"]["arguments"]);
    let words = response["error"]["message"].as_str().or(response["result"]["content"][0]["text"].as_str());
    let words = wire::text::clip(words.unwrap_or("it has no completed result"), 200);
    let help =
        format!("give arguments that it accepts, in the form {}", arguments::exact_call_flag(tool_name(tool), sent));
    tool.remark(format!("the call got {}: {words}", call.exchange.answer())).help(help)
}

fn views<'a>(
    main: &'a Session<'a>,
    tools: &[Spot<'a>],
    resources: &[Spot<'a>],
    link: fn(&Value) -> Option<&str>,
    linked: &mut HashSet<&'a str>,
) -> Vec<View<'a>> {
    let reads = main.exchanges.iter().filter(|exchange| exchange.probe == label::READ);
    let reads: HashMap<_, _> = reads.map(|read| (read.request["params"]["uri"].as_str(), read)).collect();
    let listed: HashMap<_, _> = resources.iter().map(|entry| (entry.at("uri").text(), entry)).collect();
    let view = |tool: &Spot<'a>| {
        let uri = link(tool.value()).filter(|uri| linked.insert(uri))?;
        let read = reads.get(&Some(uri)).copied();
        let item = read.map(Exchange::result).and_then(|result| {
            let index = apps::content_index(&result, uri)?;
            Some(result.at("contents").item(index).about(uri))
        });
        let html = item.as_deref().and_then(apps::document);
        Some(View {
            uri,
            tool: tool.clone(),
            read,
            item,
            listed: listed.get(&Some(uri)).copied().cloned(),
            html,
            parsed: OnceCell::new(),
        })
    };
    tools.iter().filter_map(view).collect()
}

fn calls<'a>(sessions: &[&'a Session<'a>], tools: &[Spot<'a>]) -> Vec<ToolCall<'a>> {
    let by_name: HashMap<_, _> = tools.iter().rev().map(|tool| (tool_name(tool), tool)).collect();
    let exchanges = sessions.iter().flat_map(|session| &session.exchanges);
    let call = |exchange: &'a Exchange<'a>| {
        let name = exchange.request["params"]["name"].as_str()?;
        let result = Some(exchange.result().about(&format!("tool {name}"))).filter(|result| mcp::is_complete(result));
        Some(ToolCall { tool: (*by_name.get(name)?).clone(), exchange, result })
    };
    exchanges
        .filter(|e| e.method() == "tools/call" && [label::CALL, label::FUZZ, ""].contains(&e.probe))
        .filter_map(call)
        .collect()
}
