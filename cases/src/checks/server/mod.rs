//! Checks of what a server said on the wire.

mod assets;
mod cache;
mod http;
mod http_stateless;
mod legacy;
mod lifecycle;
mod links;
mod lists;
mod markup;
pub mod model;
mod negotiation;
mod profiles;
mod resource_meta;
mod resources;
mod results;
mod rpc;
pub mod spot;
mod sse;
mod stateless;
mod stdio;
mod survival;
mod tools;
pub mod traffic;
mod views;

use std::collections::HashMap;

use wire::Transcript;
use wire::mcp::Transport::{self, Http, Sse, Stdio};
use wire::transcript::RunFact;

use crate::catalogue;
use crate::report::{CheckResult, Outcome};
use crate::selection::Selector;
use crate::verdict::{Verdicts, collect};
pub use model::Server;

pub type Check = (&'static str, fn(&Server, &mut Verdicts));

/// The subject of findings that are about no one tool or resource.
const SERVER: &str = "server";
const NO_TOOLS: &str = "the server has no tools";
const ANY: &[Transport] = &[Stdio, Http, Sse];

/// Each table of checks, with the transports that it applies to.
const TABLES: &[(&[Transport], &[Check])] = &[
    (ANY, views::CHECKS),
    (ANY, views::PROBED_CHECKS),
    (ANY, resource_meta::CHECKS),
    (ANY, assets::CHECKS),
    (ANY, links::CHECKS),
    (ANY, results::CHECKS),
    (ANY, negotiation::CHECKS),
    (ANY, rpc::CHECKS),
    (ANY, lifecycle::CHECKS),
    (ANY, lists::CHECKS),
    (ANY, tools::CHECKS),
    (ANY, resources::CHECKS),
    (ANY, stateless::CHECKS),
    (ANY, cache::CHECKS),
    (ANY, survival::CHECKS),
    (ANY, legacy::CHECKS),
    (ANY, profiles::CHECKS),
    (&[Stdio], stdio::CHECKS),
    (&[Http, Sse], http::ACCESS_CHECKS),
    (&[Http], http::CHECKS),
    (&[Http], http_stateless::CHECKS),
    (&[Sse], sse::CHECKS),
];

/// One cause gives one finding: a finding of the first check takes the place of the second's.
const ABSORBS: &[(&str, &str)] = &[
    ("server.resource.uri-scheme", "server.resource.exists"),
    ("server.resources.uri-syntax", "server.resource.exists"),
    ("server.resource.mime-type", "server.resource.listing-mime-type"),
    ("server.meta.csp-shape", "server.meta.csp-covers-markup"),
    ("server.meta.csp-key-names", "server.meta.csp-covers-markup"),
    ("server.meta.placement", "server.meta.csp-covers-markup"),
    ("server.tools.result-shape", "server.result.meaningful-content"),
    ("server.result.meaningful-content", "server.fallback.text-only"),
    ("server.tools.result-shape", "server.fallback.text-only"),
    ("server.tools.structured-object", "server.result.structured-object"),
    ("server.tools.structured-object", "server.tools.output-conforms"),
    ("server.tools.input-schema", "server.tools.schema-valid"),
    ("server.pagination.stable", "server.tools.name-unique"),
    ("server.stdio.one-line", "server.stdio.stdout-pure"),
    ("server.stdio.one-line", "server.works.survives-input"),
    ("server.stdio.stdout-pure", "server.works.survives-input"),
    ("server.rpc.envelope", "server.works.survives-input"),
    ("server.stdio.one-line", "server.rpc.answers-requests"),
    ("server.rpc.envelope", "server.rpc.answers-requests"),
    ("server.http.response-type", "server.rpc.envelope"),
    ("server.rpc.no-reply-to-notification", "server.http.notification-202"),
    ("server.resources.not-found", "server.stateless.reserved-codes"),
    ("server.http.unknown-method-404", "server.rpc.unknown-method"),
    ("server.stateless.unsupported-version", "server.http.bad-version-400"),
];

pub fn ids() -> impl Iterator<Item = &'static str> {
    TABLES.iter().flat_map(|(_, checks)| *checks).map(|(id, _)| *id)
}

/// Whether a chosen check reads more than the lists and the views, which every run fetches.
pub fn needs_probes(selector: &Selector) -> bool {
    let surveyed = [views::CHECKS, resource_meta::CHECKS, assets::CHECKS].concat();
    let probed = ids().filter(|id| surveyed.iter().all(|(own, _)| own != id));
    probed.filter_map(catalogue::find).any(|requirement| selector.selects(requirement))
}

pub(crate) fn run(transcript: &Transcript) -> Vec<CheckResult> {
    run_chosen(transcript, |_| true)
}

/// Runs only the checks whose ids `chosen` accepts.
pub fn run_chosen(transcript: &Transcript, chosen: impl Fn(&str) -> bool) -> Vec<CheckResult> {
    let sessions = traffic::sessions(transcript);
    let mut servers = model::servers(&sessions, &transcript.header.target);
    let browserless = transcript.run_facts().any(|fact| matches!(fact, RunFact::NoBrowser { .. }));
    servers.iter_mut().for_each(|server| server.browserless = browserless);
    let mut results: Vec<_> = servers.iter().flat_map(|server| judge(server, &chosen)).collect();
    if servers.is_empty() {
        // Faults of framing can keep a server from being reached at all, and are then the cause to report.
        results.extend(collect("server.stdio.one-line", SERVER, |v| stdio::split_messages(&sessions, v)));
        results.extend(collect("server.stdio.stdout-pure", SERVER, |v| stdio::buried_messages(&sessions, v)));
        results.extend(collect("server.sse.endpoint-event", SERVER, |v| sse::missing_endpoint(&sessions, v)));
        results.retain(|result| result.outcome.is_finding());
    }
    absorb(&mut results);
    results
}

fn judge(server: &Server, chosen: impl Fn(&str) -> bool) -> Vec<CheckResult> {
    let mut results = Vec::new();
    for (transports, checks) in TABLES {
        for (id, check) in checks.iter().filter(|(id, _)| chosen(id)) {
            results.extend(collect(id, SERVER, |verdicts| match catalogue::find(id) {
                _ if !transports.contains(&server.transport) => {
                    verdicts.not_applicable("it is about another transport")
                }
                Some(row) if !row.applies_to(server.revision) => {
                    verdicts.not_applicable(format!("it is not a rule of {}", server.revision));
                }
                _ => check(server, verdicts),
            }));
        }
    }
    results.iter_mut().for_each(|result| result.revisions = vec![server.revision.to_owned()]);
    results
}

fn absorb(results: &mut [CheckResult]) {
    let findings = results.iter().filter(|result| result.outcome.is_finding());
    let found: HashMap<_, _> = findings.rev().map(|r| ((r.id.clone(), r.subject.clone()), r.outcome)).collect();
    for result in results.iter_mut().filter(|result| result.outcome.is_finding()) {
        // A warning never stands in for a failure.
        let tells = |cause: &str, subject: &str| {
            found.get(&(cause.to_owned(), subject.to_owned())).is_some_and(|outcome| *outcome <= result.outcome)
        };
        let mut causes = ABSORBS.iter().filter(|(_, twin)| *twin == result.id).map(|(cause, _)| *cause);
        if let Some(cause) = causes.find(|cause| tells(cause, &result.subject) || tells(cause, SERVER)) {
            (result.outcome, result.message) = (Outcome::NotExercised, format!("see {cause}"));
            (result.blocked_by, result.evidence, result.help, result.spec) = (Some(cause.to_owned()), None, None, None);
        }
    }
}

/// Judges each of `things` by `fault`. With none, the rule does not apply, as `absence` says.
fn each<T>(
    verdicts: &mut Verdicts,
    absence: &str,
    things: impl IntoIterator<Item = T>,
    mut fault: impl FnMut(T) -> Option<crate::verdict::Finding>,
) {
    verdicts.not_applicable(absence);
    things.into_iter().for_each(|thing| verdicts.pass_unless(fault(thing)));
}
