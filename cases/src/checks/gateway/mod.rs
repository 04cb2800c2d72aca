//! Checks of a gateway, with our fixtures behind it. No check assumes how it renames anything.

pub mod fixture;
mod lifecycle;
mod losses;
mod resources;
mod tools;

use wire::transcript::{Fact, GatewayFact, label};
use wire::{Transcript, mcp};

use super::server::model::{entries, is_answered};
use super::server::spot::Spot;
use super::server::traffic::{self, Exchange, Session};
use crate::report::CheckResult;
use crate::verdict::{Verdicts, collect};
pub use lifecycle::{fits, stage};

type Check = (&'static str, fn(&Gateway, &mut Verdicts));

const TABLES: [&[Check]; 3] = [tools::CHECKS, resources::CHECKS, lifecycle::CHECKS];

/// What a run asks of each fixture. With the fixture's name, each labels an exchange.
pub mod probe {
    pub const SHOW: &str = "show";
    pub const REFUSE: &str = "refuse";
    pub const LINKED: &str = "linked";
    pub const LISTED: &str = "listed";
    pub const UNLISTED: &str = "unlisted";
    pub const RESULT_LINK: &str = "result-link";
    pub const BARE_OWN: &str = "bare-own";
    pub const BARE_SHARED: &str = "bare-shared";

    pub fn of(probe: &str, fixture: &str) -> String {
        format!("{probe} {fixture}")
    }
}

struct Gateway<'a> {
    /// The connection that made the survey.
    main: &'a Session<'a>,
    facts: Vec<&'a GatewayFact>,
    /// The result of `initialize` or `server/discover`.
    greeting: Spot<'a>,
    tools: Vec<Spot<'a>>,
    resources: Vec<Spot<'a>>,
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    TABLES.into_iter().flatten().map(|(id, _)| *id)
}

/// `None` unless the run was about a gateway.
pub(crate) fn run(transcript: &Transcript) -> Option<Vec<CheckResult>> {
    let facts = transcript.events.iter().filter_map(|event| match &event.fact {
        Fact::Gateway(fact) => Some(fact),
        _ => None,
    });
    let facts: Vec<_> = facts.collect();
    facts.first()?;
    let sessions = traffic::sessions(transcript);
    let Some(gateway) = Gateway::new(&sessions, facts) else { return Some(Vec::new()) };
    let judge = |(id, check): &Check| collect(id, "gateway", |verdicts| check(&gateway, verdicts));
    Some(TABLES.into_iter().flatten().flat_map(judge).collect())
}

impl<'a> Gateway<'a> {
    fn new(sessions: &'a [Session<'a>], facts: Vec<&'a GatewayFact>) -> Option<Self> {
        let main = sessions.iter().find(|session| session.probe(label::LIST).is_some())?;
        let greeting = main.probe(label::INITIALIZE).or(main.probe(label::DISCOVER))?.result();
        let listed = |list| entries(&super::server::model::pages(main, label::LIST, list), list);
        Some(Self { main, facts, greeting, tools: listed(mcp::TOOLS), resources: listed(mcp::RESOURCES) })
    }

    /// A field that the gateway's revision lacks may be dropped.
    fn revision(&self) -> &str {
        self.greeting.at("protocolVersion").text().unwrap_or(mcp::STATELESS_VERSION)
    }

    fn tool(&self, fixture: &str, part: &str) -> Option<Spot<'a>> {
        find(&self.tools, fixture, part)
    }

    /// Each fixture's copy of a tool. For one that is not listed, the check defers to the finding that says so.
    fn each_tool(&self, part: &str, verdicts: &mut Verdicts) -> Vec<(&'static str, Spot<'a>)> {
        let found: Vec<_> = fixture::PAIR.into_iter().filter_map(|name| Some((name, self.tool(name, part)?))).collect();
        if found.len() < fixture::PAIR.len() {
            verdicts.blocked_by(if part == fixture::part::LAST {
                "gateway.tools.all-pages"
            } else {
                "gateway.tools.all-listed"
            });
        }
        found
    }

    /// Each fixture's exchange with this label that was answered.
    fn answered(&self, probe: &str, verdicts: &mut Verdicts) -> Vec<(&'static str, &'a Exchange<'a>)> {
        let made = fixture::PAIR.into_iter().filter_map(|name| Some((name, self.main.probe(&probe::of(probe, name))?)));
        made.filter(|(_, exchange)| is_answered(exchange, verdicts)).collect()
    }
}

fn find<'a>(entries: &[Spot<'a>], fixture: &str, part: &str) -> Option<Spot<'a>> {
    entries
        .iter()
        .find(|entry| fixture::bears(entry, fixture, part))
        .map(|entry| entry.clone().about(&subject(fixture)))
}

fn subject(fixture: &str) -> String {
    format!("upstream {fixture}")
}

fn other(fixture: &str) -> &'static str {
    if fixture == fixture::STEADY { fixture::TROUBLED } else { fixture::STEADY }
}
