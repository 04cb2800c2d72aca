//! Users' own scenarios.

use wire::Transcript;
use wire::transcript::{RunFact, ScenarioStop};

use crate::evidence::Evidence;
use crate::report::CheckResult;
use crate::verdict::{self, Finding, Verdicts};

pub const OF_SERVER: &str = "view.scenario.steps-met";
pub const OF_HOST: &str = "host.scenario.steps-met";

pub(crate) fn run(transcript: &Transcript, id: &str) -> Vec<CheckResult> {
    let judged = transcript.run_facts().filter_map(|fact| match fact {
        RunFact::Scenario { name, file, stop } => {
            Some(verdict::collect(id, &format!("scenario {name}"), |verdicts| judge(file, stop.as_ref(), verdicts)))
        }
        _ => None,
    });
    let results: Vec<_> = judged.flatten().collect();
    match results.is_empty() {
        true => {
            verdict::collect(id, super::NO_SCENARIO, |verdicts| verdicts.not_applicable("no --scenario was played"))
        }
        false => results,
    }
}

fn judge(file: &str, stop: Option<&ScenarioStop>, verdicts: &mut Verdicts) {
    let Some(stop) = stop else { return verdicts.pass() };
    let finding = Finding::new(&stop.message).evidence(Evidence::line(file, stop.line, &stop.source));
    if stop.unmet { verdicts.violated(finding) } else { verdicts.not_exercised(finding.help(&stop.message)) }
}
