//! Checks of what a view did in the browser.

mod appearance;
mod blocked;
mod causes;
mod context;
mod display;
mod handshake;
mod legacy;
mod loads;
mod messages;
mod model;
mod profiles;
mod rpc;
pub(crate) mod survival;
mod tools;
mod works;

use wire::Transcript;
use wire::transcript::{Generation, RunFact};

use crate::report::{CheckResult, Outcome};
use crate::verdict::{self, Finding, Verdicts};
use model::View;

type Check = fn(&View, &mut Verdicts);

/// Which views a check is about, and what they must have done for it to mean anything.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    AnyView,
    LegacyView,
    App,
    /// An App that completed its handshake.
    Connected,
}

/// Causes come before their effects, since a check may defer to the finding of an earlier one.
const TABLES: &[&[(&str, Needs, Check)]] = &[
    rpc::ENVELOPE,
    handshake::OPENING,
    legacy::CHECKS,
    works::CHECKS,
    handshake::CHECKS,
    appearance::CHECKS,
    handshake::COMPLETION,
    loads::CHECKS,
    rpc::CHECKS,
    messages::CHECKS,
    display::CHECKS,
    context::CHECKS,
    tools::CHECKS,
    survival::CHECKS,
    profiles::CHECKS,
];

fn checks() -> impl Iterator<Item = (&'static str, Needs, Check)> {
    TABLES.iter().copied().flatten().copied()
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    checks().map(|(id, ..)| id)
}

pub(crate) fn run(transcript: &Transcript) -> Vec<CheckResult> {
    run_chosen(transcript, |_| true)
}

pub fn run_chosen(transcript: &Transcript, is_chosen: impl Fn(&str) -> bool) -> Vec<CheckResult> {
    let mut views = model::views(transcript);
    let mut results = Vec::new();
    for (id, needs, check) in checks().filter(|(id, ..)| is_chosen(id)) {
        let wanted = |view: &&mut View| match needs {
            Needs::AnyView => true,
            Needs::LegacyView => view.generation == Generation::Legacy,
            Needs::App | Needs::Connected => view.generation == Generation::Apps,
        };
        let (before, none_opened) = (results.len(), views.is_empty());
        for view in views.iter_mut().filter(wanted) {
            let own = verdict::collect(id, view.subject, |verdicts| match needs {
                Needs::Connected if !view.connected() => view.defer_to_handshake(verdicts),
                _ => check(view, verdicts),
            });
            let gravest = own.iter().map(|result| result.outcome).min();
            view.findings
                .extend(gravest.filter(|outcome| outcome.is_finding()).map(|outcome| (id, outcome == Outcome::Fail)));
            view.told.extend(
                own.iter().filter(|result| result.outcome == Outcome::Fail).map(|result| (id, result.message.clone())),
            );
            results.extend(own);
        }
        if results.len() == before {
            results.extend(verdict::collect(id, super::NO_VIEW, |verdicts| match needs {
                _ if none_opened => verdicts.not_exercised(why_none_opened(transcript)),
                Needs::LegacyView => verdicts.not_applicable("no legacy mcp-ui view was seen"),
                _ => verdicts.not_applicable("the server has only legacy mcp-ui views"),
            }));
        }
    }
    results
}

fn why_none_opened(transcript: &Transcript) -> Finding {
    let finding = Finding::new("no view was opened");
    let reason = transcript.run_facts().find_map(|fact| match fact {
        RunFact::NoBrowser { reason } => Some(reason),
        _ => None,
    });
    finding.help(reason.map_or("fix what keeps the server from serving a view", String::as_str))
}
