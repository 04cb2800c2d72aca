//! Pure functions from a transcript to verdicts, in a file for each topic of the specification.

pub mod gateway;
pub mod host;
pub mod manifest;
mod scenarios;
pub mod server;
mod thrown;
pub mod view;

use wire::Transcript;

use crate::report::CheckResult;

/// The subjects of results that stand in where there is no view, or no scenario, to judge.
pub(crate) const NO_VIEW: &str = "views";
pub(crate) const NO_SCENARIO: &str = "scenarios";

/// The id of every requirement that has a check.
pub fn ids() -> impl Iterator<Item = &'static str> {
    server::ids()
        .chain(view::ids())
        .chain([scenarios::OF_SERVER, scenarios::OF_HOST])
        .chain(host::ids())
        .chain(gateway::ids())
        .chain(manifest::ids())
}

pub(crate) fn run(transcript: &Transcript) -> Vec<CheckResult> {
    if let Some(results) = gateway::run(transcript).or_else(|| manifest::run(transcript)) {
        return results;
    }
    let mut results = server::run(transcript);
    // A server that was never reached has no views or scenarios to speak of.
    if !results.is_empty() {
        results.extend(view::run(transcript));
        results.extend(scenarios::run(transcript, scenarios::OF_SERVER));
    }
    let of_host = host::run(transcript);
    if !of_host.is_empty() {
        results.extend(of_host.into_iter().chain(scenarios::run(transcript, scenarios::OF_HOST)));
    }
    results
}
