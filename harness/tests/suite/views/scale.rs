//! A run that is spread over shards, sessions or machines gives the verdicts of a plain one.

use std::process::Command;

use cases::Report;
use rstest::rstest;
use serde_json::json;

use super::cases::{Case, Cdn, server};
use crate::peers::launch::{tool, workspace};
use crate::scripted::Run;

fn verdicts(report: &Report) -> Vec<String> {
    let each =
        report.results.iter().map(|result| format!("{} {} [{}]", result.outcome.name(), result.id, result.subject));
    each.chain([format!("{:?} {:?}", report.maturity, report.obstacles)]).collect()
}

fn assert_same(one: &Report, other: &Report) {
    let (one, other) = (verdicts(one), verdicts(other));
    let only_in = |all: &[String], others: &[String]| {
        all.iter().filter(|line| !others.contains(line)).cloned().collect::<Vec<_>>()
    };
    assert!(
        one == other,
        "only in the first: {:#?}\nonly in the second: {:#?}",
        only_in(&one, &other),
        only_in(&other, &one)
    );
}

#[test]
fn shards_merged_and_sessions_side_by_side_equal_one_whole_run() {
    let script = |script: &str| Case { script: script.to_owned(), ..Case::default() };
    let cases = [
        script(""),
        script("on.shown = () => missing()"),
        Case { embedded: Some("text/html".to_owned()), html: Some("<p>Hello".to_owned()), ..Case::default() },
        script(r#"on.shown = () => request("tools/call", {name: "refresh"})"#),
    ];
    let server = server(&cases.each_ref(), "");
    let listening = server.http();
    let path = |name: &str| server.folder.path().join(name).display().to_string();
    std::fs::write(path("story.yaml"), "steps: [{open: {tool: show-0}}, {expect: {text: Sunny}}]").unwrap();
    let (story, baseline) = (path("story.yaml"), path("baseline.yaml"));
    let run = |flags: &[&str]| Run::of(&[&["server", &listening.url, "--scenario", &story], flags].concat());

    let whole = run(&["--write-baseline", &baseline]);
    assert!(whole.findings().contains("fail view.works.no-uncaught-error"), "{}", whole.output);
    assert_same(&whole.report, &run(&["--jobs", "2"]).report);

    let shards = ["1/3", "2/3", "3/3"].map(|shard| run(&["--shard", shard, "--baseline", &baseline]));
    for shard in &shards {
        assert_eq!(shard.code, 0, "{}", shard.output);
        assert!(shard.report.results.len() < whole.report.results.len());
    }
    let mut merge = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
    merge.args(["report", "--baseline", &baseline, "--json", &path("merged.json")]);
    assert!(
        merge
            .args(shards.iter().map(|shard| shard.folder.path().join("report.json")))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_same(&whole.report, &serde_json::from_slice(&std::fs::read(path("merged.json")).unwrap()).unwrap());
}

#[cfg(target_os = "linux")]
#[rstest]
fn a_driver_in_another_network_namespace_equals_a_local_one(#[values("chromium", "firefox")] browser: &str) {
    let driver = if browser == "firefox" { tool("bin/geckodriver") } else { "chromedriver".into() };
    let server = server(&[&Case { script: "on.shown = () => missing()".to_owned(), ..Case::default() }], "");
    let local = server.check("stdio", &["--browser", browser, "--driver", driver.to_str().unwrap()]);

    let folder = tempfile::tempdir().unwrap();
    let flags = [
        "server",
        "--browser",
        browser,
        "--webdriver",
        "http://10.99.0.2:4444",
        "--public-url",
        "http://10.99.0.1",
        "--",
    ];
    let check = Run::command(&flags, folder.path());
    let mut command = Command::new(workspace().join("scripts/loopback-only"));
    command.arg(workspace().join("harness/tests/suite/views/elsewhere.sh")).arg(driver).env("TMPDIR", folder.path());
    command.arg(check.get_program()).args(check.get_args()).args(server.stdio());
    let remote = Run::read(command.output().unwrap(), folder);
    assert_eq!(remote.code, 1, "{}", remote.output);
    assert_same(&local.report, &remote.report);
}

#[rstest]
fn offline_cuts_a_view_off_from_what_it_declares(#[values("chromium", "firefox")] browser: &str) {
    let cdn = Cdn::start();
    let ui = json!({"csp": {"resourceDomains": ["{cdn}"]}}).as_object().unwrap().clone();
    let case = Case { head: r#"<script src="{cdn}/library.js"></script>"#.to_owned(), ui, ..Case::default() };
    let server = server(&[&case], &cdn.origin);
    let driver = if browser == "firefox" { tool("bin/geckodriver") } else { "chromedriver".into() };
    let flags = ["--browser", browser, "--driver", driver.to_str().unwrap(), "--offline"];
    let runs = [&flags[..4], &flags].map(|flags| server.check("stdio", flags));
    assert_eq!(
        runs.each_ref().map(|run| run.result("view.works.loads-code").outcome.name()),
        ["pass", "not-exercised"]
    );
    assert_eq!(runs[1].result("view.handshake.completes").outcome.name(), "pass");
}
