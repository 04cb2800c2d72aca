//! Each check has a fault that trips it and nothing unrelated, and unusual but legal views trip nothing, in both browsers.

use std::collections::BTreeSet;

use cases::report::{CheckResult, Outcome};
use rstest::rstest;

use super::cases::{Case, check, findings, load, results, short};
use crate::scripted::for_all;

/// How many views share a browser.
const BATCH: usize = 20;

/// The faults that the browser itself has to bring to light.
fn page_mutants() -> Vec<Case> {
    load(include_str!("mutants-page.yaml"))
}

fn mutants() -> Vec<Case> {
    let files = [include_str!("mutants-bridge.yaml"), include_str!("mutants-hosts.yaml")];
    files.into_iter().flat_map(load).chain(page_mutants()).collect()
}

/// Runs the cases in batches. `CASE=text` narrows them to those whose `trips` holds the text.
fn judge_all(cases: &[Case], browser: &str, complaint: impl Fn(&Case, &[&CheckResult]) -> Option<String> + Sync) {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let (alone, shared): (Vec<_>, Vec<_>) =
        cases.iter().filter(|case| case.trips.contains(&wanted)).partition(|case| case.alone);
    let batches: Vec<_> = shared.chunks(BATCH).chain(alone.chunks(1)).collect();
    for_all(&batches, |batch| {
        let run = check(batch, browser);
        let each = batch.iter().enumerate().filter_map(|(index, case)| {
            let own = results(&run, index);
            let told: Vec<_> = own
                .iter()
                .filter(|result| result.outcome.is_finding())
                .map(|result| format!("\n    {}: {}", short(result), result.message))
                .collect();
            complaint(case, &own).map(|why| {
                format!(
                    "{} ({}): {why}{}",
                    case.trips,
                    case.shipped.as_ref().or(case.says.as_ref()).map_or_default(String::as_str),
                    told.concat()
                )
            })
        });
        let complaints: Vec<_> =
            each.chain(run.report.obstacles.iter().map(|obstacle| format!("{obstacle:?}"))).collect();
        if complaints.is_empty() { Ok(()) } else { Err(complaints.join("\n")) }
    });
}

#[rstest]
#[case::chromium("chromium", mutants())]
#[case::firefox("firefox", page_mutants())]
fn each_mutant_trips_its_check_and_nothing_unrelated(#[case] browser: &str, #[case] mutants: Vec<Case>) {
    judge_all(&mutants, browser, |case, results| {
        let Some(own) = results.iter().find(|result| short(result) == case.trips) else {
            return Some("not tripped".to_owned());
        };
        let expected: BTreeSet<_> =
            case.also.iter().chain([&case.trips]).filter(|short| !short.starts_with("note")).cloned().collect();
        let shown = format!(
            "{} {:?}",
            own.message,
            own.evidence.as_ref().map(|evidence| format!("{} {:?}", evidence.text, evidence.label))
        )
        .replace('\\', "");
        match () {
            () if findings(case, results) != expected => Some("other findings".to_owned()),
            () if case.says.as_ref().is_some_and(|words| !shown.contains(words)) => Some(format!("it says {shown}")),
            () if own.help.is_none() && own.outcome != Outcome::Note => Some("it gives no fix".to_owned()),
            () => None,
        }
    });
}

/// Mounts cover each other, and a browser that stops painting a covered one hides its loop.
#[test]
fn a_resize_loop_is_seen_in_each_of_many_views() {
    let mutants = page_mutants();
    let looping = mutants.iter().find(|case| case.says.as_deref() == Some("resizes without end")).unwrap();
    let run = check(&[looping; 6], "chromium");
    let tripped = run.report.results.iter().filter(|result| short(result) == looping.trips);
    assert_eq!(tripped.count(), 6, "{}", run.output);
}

#[rstest]
fn unusual_but_legal_views_get_no_finding(#[values("chromium", "firefox")] browser: &str) {
    judge_all(&load(include_str!("legal.yaml")), browser, |case, results| {
        let scenario = (!case.steps.is_empty()).then(|| "pass scenario.steps-met".to_owned());
        let missing = case
            .shows
            .iter()
            .cloned()
            .chain(scenario)
            .find(|shown| !results.iter().any(|result| short(result) == *shown));
        match findings(case, results).is_empty() && !results.is_empty() {
            true => missing.map(|shown| format!("no `{shown}`")),
            false => Some("findings".to_owned()),
        }
    });
}

#[test]
fn every_check_has_a_mutant() {
    let own = mutants().into_iter().map(|case| format!("view.{}", case.trips.split_once(' ').unwrap().1));
    let tripped: BTreeSet<_> = own.chain(crate::server::mutants::ids()).chain(crate::fuzzing::tripped()).collect();
    let judged_here = |id: &&str| id.starts_with("view.") || id.starts_with("server.");
    let missing: Vec<_> = cases::checks::ids().filter(judged_here).filter(|id| !tripped.contains(*id)).collect();
    assert_eq!(missing, [""; 0]);
}
