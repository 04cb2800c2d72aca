//! `fuzz server`.

use std::process::Command;

use crate::peers::launch::{tool, workspace};
use crate::scripted::{Run, for_all};

/// The bugs of planted.mjs, each with the check that it trips.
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
    let script = workspace().join("harness/tests/suite/fuzzing/planted.mjs");
    ["--".to_owned(), tool("bin/node").display().to_string(), script.display().to_string(), bug.to_owned()]
}

/// `Run` puts its own flags after the first word, which for `fuzz` is too early.
fn fuzz(flags: &[&str], target: &[String], adjust: impl FnOnce(&mut Command)) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
    command.args(["fuzz", "server", "--json", "report.json"]).args(flags).args(target).current_dir(folder.path());
    adjust(&mut command);
    Run::read(command.output().unwrap(), folder)
}

/// `SEEDS=5` tries more seeds than one.
#[test]
fn each_planted_bug_is_found_shrunk_and_shown_again_by_its_scenario() {
    let seeds = 1..=std::env::var("SEEDS").map_or(1, |seeds| seeds.parse::<u32>().unwrap());
    let trials: Vec<_> = seeds.flat_map(|seed| PLANTED.map(|(bug, id)| (seed.to_string(), bug, id))).collect();
    for_all(&trials, |(seed, bug, id)| {
        let complain = |what: &str, run: &Run| Err(format!("{bug}, seed {seed}: {what}\n{}", run.output));
        let check = |flags: &[&str]| {
            let target = planted(bug);
            Run::of(
                &[&["server", "--no-browser", "--timeout", "2s"], flags, &target.each_ref().map(String::as_str)]
                    .concat(),
            )
        };
        let found = fuzz(
            &["--seed", seed, "--cases", "100000", "--timeout", "1s", "--max-findings", "1"],
            &planted(bug),
            |_| {},
        );
        let finding = found.report.results.iter().find(|result| result.id == *id && result.outcome.is_finding());
        let Some(scenario) = finding.and_then(|finding| finding.scenario.as_ref()).filter(|_| found.code == 1) else {
            return complain("not found", &found);
        };
        let path = found.folder.path().join(scenario);
        // The last step is the barrier.
        if std::fs::read_to_string(&path).unwrap().matches("\n  - ").count() > 4 {
            return complain("not shrunk", &found);
        }
        let (plain, again) = (check(&[]), check(&["--scenario", path.to_str().unwrap()]));
        match (plain.code, again.findings().contains(&format!("fail {id}"))) {
            (0, true) => Ok(()),
            (0, false) => complain("not shown again", &again),
            _ => complain("the suite finds it without fuzzing", &plain),
        }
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
