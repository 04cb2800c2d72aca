//! Stands in for the end-to-end tests under cargo-mutants, which would otherwise take minutes for each mutant.

use std::collections::BTreeSet;
use std::fs::read_to_string;
use std::path::PathBuf;

use mcp_apps_test_cases::report::Outcome;
use mcp_apps_test_cases::{Report, judge, merge};
use wire::Transcript;

/// What the end-to-end tests pin of every run: which checks fail, warn or note. Many cases share a run, each as a subject.
fn findings(report: Report) -> BTreeSet<(String, String, Outcome)> {
    let found = report.results.into_iter().filter(|result| result.outcome <= Outcome::Note);
    found.map(|result| (result.id, result.subject, result.outcome)).collect()
}

#[test]
#[ignore = "scripts/mutants records the runs that it needs"]
fn recorded_runs_get_the_same_findings() {
    let folder = PathBuf::from(std::env::var_os("RECORDED_RUNS").unwrap());
    let runs: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!runs.is_empty());
    for run in runs {
        let transcript = Transcript::from_json_lines(&read_to_string(run.join("run.jsonl")).unwrap()).unwrap();
        let report = merge::read(&read_to_string(run.join("report.json")).unwrap()).unwrap();
        assert_eq!(findings(judge(&transcript).unwrap()), findings(report), "{}", run.display());
    }
}
