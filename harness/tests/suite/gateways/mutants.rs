use std::collections::BTreeSet;

use cases::report::Outcome;
use rstest::rstest;

use super::{BINARY, URL, said};
use crate::peers::launch::{tool, workspace};
use crate::scripted::{Run, for_all};

#[derive(serde::Deserialize)]
struct Mutant {
    fault: String,
    only: Option<String>,
    finds: BTreeSet<String>,
}

fn mutants() -> Vec<Mutant> {
    cases::input::from_yaml("mutants.yaml", include_str!("mutants.yaml")).unwrap().remove(0)
}

fn check(fault: &str, flags: &[&str]) -> Run {
    let (node, script) = (tool("bin/node"), workspace().join("harness/tests/suite/gateways/gateway.mjs"));
    let command = ["--", node.to_str().unwrap(), script.to_str().unwrap(), "{port}", "{manifests}", fault];
    Run::of(&[&["gateway", "--url", URL], flags, &command].concat())
}

fn assert_all_passed(run: &Run) {
    let passed = run.report.results.iter().filter(|result| result.outcome == Outcome::Pass).map(|result| &*result.id);
    assert_eq!(passed.collect::<BTreeSet<_>>(), cases::checks::gateway::ids().collect(), "{}", run.output);
    assert_eq!((run.code, run.report.count(Outcome::Pass)), (0, run.report.results.len()), "{}", run.output);
}

#[rstest]
fn the_reference_passes_every_check(#[values("http", "stdio")] upstream: &str) {
    let host = ["--", BINARY, "serve", "host", "--apps", "{manifests}", "--port", "{port}"];
    assert_all_passed(&Run::of(&[&["gateway", "--url", URL, "--upstream", upstream], &host[..]].concat()));
}

#[test]
fn a_gateway_that_is_right_in_an_unusual_way_passes_every_check() {
    assert_all_passed(&check("none", &["--require", "*"]));
}

#[test]
fn each_mutant_trips_its_own_checks_and_no_other() {
    for_all(&mutants(), |Mutant { fault, only, finds }| {
        let run = match only {
            None => check(fault, &["--no-browser", "--skip", "gateway.lifecycle.*"]),
            Some(only) => {
                check(fault, &["--timeout", "4s", "--patience", "1500ms", "--only", &format!("gateway.{only}")])
            }
        };
        let code = i32::from(finds.iter().any(|found| found.starts_with("fail")));
        let replayed = Run::of(&["replay", run.transcript().to_str().unwrap()]);
        let is_right = said(&run) == *finds && run.code == code && replayed.report.results == run.report.results;
        if is_right { Ok(()) } else { Err(format!("{fault}: exit {}, {:?}\n{}", run.code, said(&run), run.output)) }
    });
}

#[test]
fn every_check_has_a_mutant() {
    let finds = mutants().into_iter().flat_map(|mutant| mutant.finds);
    let tripped: BTreeSet<_> = finds.map(|found| format!("gateway.{}", &found[5..])).collect();
    assert_eq!(tripped, cases::checks::gateway::ids().map(str::to_owned).collect());
}

#[test]
fn a_server_that_ignores_the_fixtures_cannot_be_judged() {
    let run = Run::of(&["gateway", "--timeout", "2s", "--", BINARY, "serve", "server", "--stdio"]);
    assert!(run.code == 3 && run.report.results.is_empty() && run.output.contains("no App found"), "{}", run.output);
}
