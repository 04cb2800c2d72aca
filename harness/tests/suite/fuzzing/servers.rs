//! `fuzz server`.

use super::{Planted, find_shrink_and_show_again};
use crate::peers::launch::{tool, workspace};
use crate::scripted::{Run, for_all};

/// The bugs of planted-server.mjs, each with the check that it trips.
pub const PLANTED: [(&str, &str); 12] = [
    ("empty string", "server.works.survives-input"),
    ("pattern from input", "server.works.survives-input"),
    ("empty list", "server.works.survives-input"),
    ("endless loop", "server.works.survives-input"),
    ("debug print", "server.stdio.stdout-pure"),
    ("division by zero", "server.tools.output-conforms"),
    ("long input", "server.tools.result-shape"),
    ("unsigned id", "server.rpc.echoes-id"),
    ("forgotten branch", "server.works.survives-input"),
    ("null message", "server.works.survives-input"),
    ("percent in a URI", "server.works.survives-input"),
    ("state left by a cancellation", "server.works.survives-input"),
];

fn planted(bug: &str) -> [String; 4] {
    let script = workspace().join("harness/tests/suite/fuzzing/planted-server.mjs");
    ["--".to_owned(), tool("bin/node").display().to_string(), script.display().to_string(), bug.to_owned()]
}

fn fuzz(flags: &[&str], target: &[String], adjust: impl FnOnce(&mut std::process::Command)) -> Run {
    super::fuzz("server", &[flags, &target.iter().map(String::as_str).collect::<Vec<_>>()].concat(), adjust)
}

struct Bug((&'static str, &'static str));

impl Planted for Bug {
    const FRAME: usize = 1;

    fn name(&self) -> String {
        self.0.0.to_owned()
    }

    fn finding(&self) -> String {
        format!("fail {}", self.0.1)
    }

    fn fuzz(&self, flags: &[&str]) -> Run {
        fuzz(&[flags, &["--timeout", "1s"]].concat(), &planted(self.0.0), |_| {})
    }

    fn check(&self, flags: &[&str]) -> Run {
        let target = planted(self.0.0);
        Run::of(
            &[&["server", "--no-browser", "--timeout", "5s"], flags, &target.each_ref().map(String::as_str)].concat(),
        )
    }
}

#[test]
fn each_planted_bug_is_found_shrunk_and_shown_again() {
    find_shrink_and_show_again(&PLANTED.map(Bug));
}

#[test]
fn the_suite_alone_misses_each_planted_bug() {
    for_all(&PLANTED.map(Bug), |bug| {
        Some(bug.check(&[])).filter(|run| run.code != 0).map_or(Ok(()), |run| Err(run.output))
    });
}

#[test]
fn a_seed_sends_the_same_cases_and_only_to_read_only_tools() {
    let received = |seed: &str| {
        let run = fuzz(&["--seed", seed, "--cases", "2000"], &planted("none"), |command| {
            _ = command.env("RECEIVED", "received")
        });
        assert_eq!((run.code, run.report.cases, run.report.seed), (0, Some(2000), seed.parse().ok()), "{}", run.output);
        let text = std::fs::read_to_string(run.folder.path().join("received")).unwrap();
        assert!(!text.contains(r#""name":"order""#));
        // The two eras are surveyed at once, and take their ids from one counter.
        let without_id =
            |line: &str| line.split(',').filter(|member| !member.starts_with("\"id\":")).collect::<String>();
        let mut lines: Vec<_> = text.lines().filter(|line| !line.contains("\"ping\"")).map(without_id).collect();
        lines.sort();
        lines
    };
    let first = received("7");
    assert!(first == received("7") && first != received("8"));
}

#[test]
fn the_reference_server_gives_no_finding() {
    let target = ["--", env!("CARGO_BIN_EXE_mcp-apps-test"), "serve", "server", "--stdio"].map(str::to_owned);
    let run = fuzz(&["--seed", "1", "--cases", "4000", "--fuzz-tool", "*", "--deny-warnings"], &target, |_| {});
    assert_eq!((run.code, run.report.cases, run.report.revisions.len()), (0, Some(4000), 2), "{}", run.output);
}

#[test]
fn a_server_is_kept_from_part_to_part_and_its_late_answers_are_not_pursued() {
    let starts = |cases: &str| {
        let run = fuzz(&["--seed", "1", "--cases", cases], &planted("none, but slow on garbage"), |command| {
            _ = command.env("RECEIVED", "received")
        });
        assert_eq!((run.code, run.report.cases), (0, cases.parse().ok()), "{}", run.output);
        let received = std::fs::read_to_string(run.folder.path().join("received")).unwrap();
        received.matches(r#""method":"initialize""#).count()
    };
    assert_eq!(starts("9500"), starts("600"));
}

#[test]
fn a_server_elsewhere_is_refused_before_anything_is_sent() {
    let run = fuzz(&[], &["https://mcp.invalid/mcp".to_owned()], |_| {});
    assert!(run.code == 2 && run.output.contains("--allow-remote"), "{}", run.output);
}

#[test]
fn a_call_that_brings_the_server_down_fails_a_users_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("story.yaml");
    std::fs::write(&path, "steps: [{call: {tool: show, arguments: {city: ''}}}]").unwrap();
    let target = planted("empty string");
    let run = Run::of(
        &[
            &["server", "--no-browser", "--scenario", path.to_str().unwrap()][..],
            &target.each_ref().map(String::as_str),
        ]
        .concat(),
    );
    assert_eq!(Vec::from_iter(run.findings()), ["fail server.rpc.answers-requests", "fail view.scenario.steps-met"]);
    assert!(run.output.contains("TypeError"), "{}", run.output);
}
