//! `fuzz host`, and the scenarios that a host is put through.

use super::{Planted, find_shrink_and_show_again, fuzz};
use crate::hosts::{REFERENCE, check, path, read};
use crate::peers::launch::workspace;
use crate::scripted::{Run, for_all};

/// The bugs of planted-host.mjs, each with the check that it trips.
pub const PLANTED: [(&str, &str); 8] = [
    ("null params", "host.works.survives-input"),
    ("text taken for granted", "host.works.survives-input"),
    ("error not passed on", "host.works.survives-input"),
    ("listener lost", "host.works.survives-input"),
    ("endless loop", "host.works.survives-input"),
    ("log shown as markup", "host.works.contains-view"),
    ("name checked before it is made text", "host.works.contains-view"),
    ("policy put after the first <head>", "host.works.contains-view"),
];

pub const SCENARIO_CHECK: &str = "host.scenario.steps-met";

fn adapter(bug: &str) -> String {
    format!(
        r#"start: [node, harness/tests/suite/fuzzing/planted-host.mjs, "{bug}", "{{port}}"]
open: [{{goto: "http://127.0.0.1:{{port}}/?server={{server_url}}&tool={{tool}}&args={{args}}"}}]"#
    )
}

fn fuzz_host(adapter: &str, flags: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, adapter).unwrap();
    let words = [&["--adapter", file.path().to_str().unwrap()], flags].concat();
    fuzz("host", &words, |command| _ = command.current_dir(workspace()).env("PATH", path()))
}

struct Bug((&'static str, &'static str));

impl Planted for Bug {
    const FRAME: usize = 0;

    fn name(&self) -> String {
        self.0.0.to_owned()
    }

    fn finding(&self) -> String {
        format!("fail {}", self.0.1)
    }

    fn fuzz(&self, flags: &[&str]) -> Run {
        fuzz_host(&adapter(self.0.0), &[flags, &["--timeout", "15s"]].concat())
    }

    fn check(&self, flags: &[&str]) -> Run {
        check(&adapter(self.0.0), &[flags, &["--timeout", "15s"]].concat())
    }
}

#[test]
fn each_planted_bug_is_found_shrunk_and_shown_again() {
    find_shrink_and_show_again(&PLANTED.map(Bug));
}

#[test]
fn a_host_that_refuses_bad_input_gives_no_finding() {
    for_all(&[adapter("none"), read(REFERENCE)], |adapter| {
        let run = fuzz_host(adapter, &["--seed", "1", "--cases", "800", "--deny-warnings"]);
        if (run.code, run.report.cases) == (0, Some(800)) { Ok(()) } else { Err(run.output) }
    });
}

#[test]
fn a_host_that_never_read_an_altered_resource_does_not_pass() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "name: altered\nsteps:\n  - mount: {resource: {set: {/_meta: 7}}}\n").unwrap();
    let (id, scenario) = ("host.works.survives-input", file.path().to_str().unwrap());
    for (host, outcome) in [("none", "pass"), ("none, but reads ahead", "not-exercised")] {
        let run = check(&adapter(host), &["--scenario", scenario, "--only", id]);
        assert_eq!(run.result(id).outcome.name(), outcome, "{}", run.output);
    }
}

#[test]
fn a_crash_is_traced_to_the_mount_that_caused_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mount = |list| format!("  - mount: {{resource: {{set: {{/_meta/ui/csp/{list}: text}}}}}}\n");
    std::fs::write(&file, format!("steps:\n{}{}", mount("connectDomains"), mount("frameDomains"))).unwrap();
    let (id, scenario) = ("host.works.survives-input", file.path().to_str().unwrap());
    let flags = ["--scenario", scenario, "--only", id, "--timeout", "15s"];
    let run = check(&adapter("server takes a list for granted"), &flags);
    assert_eq!(run.result(id).message, "the host crashed");
    assert!(run.result(id).evidence.as_ref().unwrap().text.contains("connectDomains"), "{}", run.output);
}

#[test]
fn a_host_elsewhere_is_refused_before_anything_is_opened() {
    let run = fuzz("host", &["--open", "https://chat.invalid/?server={server_url}&tool={tool}"], |_| {});
    assert!(run.code == 2 && run.output.contains("--allow-remote"), "{}", run.output);
}

#[test]
fn a_scenario_expects_things_of_the_hosts_response() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let scenario = |name: &str, mode: &str| {
        format!(
            "---\nname: {name}\nsteps:\n  - post: {{jsonrpc: '2.0', id: 1, method: ui/request-display-mode, params: {{mode: pip}}}}
  - expect: {{path: $.result.mode, equals: {mode}}}\n"
        )
    };
    std::fs::write(&file, scenario("right", "inline") + &scenario("wrong", "pip")).unwrap();
    let flags = ["--scenario", file.path().to_str().unwrap(), "--only", SCENARIO_CHECK];
    let run = check(&adapter("none"), &flags);
    let told: Vec<_> = run.report.results.iter().map(|result| (result.outcome.name(), &*result.subject)).collect();
    assert_eq!(told, [("pass", "scenario right"), ("fail", "scenario wrong")], "{}", run.output);
    let misplaced = Run::of(&["server", flags[0], flags[1], "--", "no-such-command"]);
    assert!(
        misplaced.code == 2 && misplaced.output.contains(":4: this step is played by `host`"),
        "{}",
        misplaced.output
    );
}
