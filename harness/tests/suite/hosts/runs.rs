//! Whole runs against hosts that are unusual, broken or badly described.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use cases::report::Outcome;
use tempfile::TempDir;

use super::workbench::Workbench;
use super::{REFERENCE, altered, check, read};
use crate::scripted::Run;

/// A run of `host --manual`, killed on drop.
pub struct Manual {
    pub url: String,
    running: Option<(Child, TempDir)>,
}

impl Manual {
    pub fn start(flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Run::command(&[&["host", "--manual"], flags].concat(), folder.path());
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { url, running: Some((child, folder)) }
    }
}

impl Drop for Manual {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.running {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[test]
fn a_stricter_host_gets_no_fail() {
    let run = check(&altered("strict"), &[]);
    assert_eq!((run.code, run.report.count(Outcome::Fail)), (0, 0), "{}", run.output);
    for id in ["host.csp.connect-undeclared", "host.sandbox.distinct-origin", "host.lifecycle.tool-result"] {
        assert_eq!(run.result(id).outcome, Outcome::Pass, "{id}");
    }
    assert_eq!(run.result("host.visibility.reject-app-call").outcome, Outcome::NotExercised);
}

#[test]
fn the_fixtures_serve_a_stateless_host() {
    let ids =
        ["host.negotiation.*", "host.proxy.list-changed", "host.lifecycle.tool-cancelled", "host.proxy.tools-call"];
    let run = check(&altered("stateless"), &ids.iter().flat_map(|id| ["--only", id]).collect::<Vec<_>>());
    assert_eq!(run.report.count(Outcome::Pass), 5, "{}", run.output);
    assert!(!std::fs::read_to_string(run.transcript()).unwrap().contains(r#""method":"initialize""#));
}

#[rstest::rstest]
fn a_host_that_breaks_down_does_not_spoil_the_next_fixture(#[values("crashing", "hanging")] variant: &str) {
    let run = check(
        &altered(variant),
        &["--timeout", "8s", "--only", "host.resource.accepts-blob", "--only", "host.resource.unlisted"],
    );
    let outcomes = ["host.resource.accepts-blob", "host.resource.unlisted"].map(|id| run.result(id).outcome);
    assert_eq!((run.code, outcomes), (3, [Outcome::NotExercised, Outcome::Pass]), "{}", run.output);
}

#[test]
fn a_selector_that_matches_nothing_gives_its_line_a_screenshot_and_the_console() {
    let steps = "}\"},\n  {script: \"console.error('from the page')\"},\n  {click: \"#absent\"}]\nclose:";
    let adapter = read(REFERENCE).replace("}\"}]\nclose:", steps);
    let line = 1 + adapter.lines().position(|line| line.contains("#absent")).unwrap();
    let run = check(&adapter, &["--timeout", "4s"]);
    let detail = run.report.obstacles[0].detail.as_deref().unwrap();
    assert!(
        run.code == 3 && detail.contains(&format!(".yaml:{line}: ")) && detail.contains("from the page"),
        "{}",
        run.output
    );
    let screenshot = detail.lines().find_map(|line| line.strip_prefix("screenshot: ")).unwrap();
    assert!(std::fs::read(screenshot).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn no_screenshot_is_taken_of_a_secret() {
    let adapter = r#"
        env: {API_TOKEN: letmeinplease}
        setup:
          - script: |
              const frame = Object.assign(document.createElement("iframe"), {srcdoc: "<input value=letmeinplease>"});
              await new Promise((loaded) => document.body.append(Object.assign(frame, {onload: loaded})));
              throw new Error("stop");
        open: [{goto: "about:blank"}]"#;
    let run = check(adapter, &[]);
    assert!(run.output.contains("may show a secret") && !run.output.contains("screenshot: "), "{}", run.output);
}

#[test]
fn a_host_that_shows_nothing_stops_the_run_with_the_likely_cause() {
    let run = Run::with(&["host", "--open", "about:blank#{tool}", "--timeout", "3s"], |command| {
        command.env("TMPDIR", env!("CARGO_TARGET_TMPDIR"));
    });
    assert!(run.code == 3 && run.output.contains("never contacted the server"), "{}", run.output);
    assert!(
        run.report
            .results
            .iter()
            .all(|result| [Outcome::NotExercised, Outcome::NotApplicable].contains(&result.outcome))
    );
}

#[test]
fn a_remote_driver_and_a_public_url_are_used() {
    let (_driver, url) = crate::programs::chromedriver();
    // Nothing else listens on this address, so its ports are free.
    let flags = ["--webdriver", &url, "--public-url", "http://127.0.0.77:7700", "--only", "host.csp.image-*"];
    let run = check(&read(REFERENCE), &flags);
    assert_eq!(run.report.count(Outcome::Pass), 2, "{}", run.output);
    assert!(std::fs::read_to_string(run.transcript()).unwrap().contains("http://127.0.0.77:7702"));
}

/// The test plays the person. With no policy the view has no socket, so its log comes through the bridge.
#[tokio::test]
async fn a_person_can_work_a_host_that_speaks_only_stdio() {
    let mut manual = Manual::start(&["--only", "host.csp.default-connect-none", "--only", "host.lifecycle.tool-input"]);
    let workbench =
        Workbench::start(&["--", env!("CARGO_BIN_EXE_mcp-apps-test"), "host", "--stdio", &manual.url]).await;
    let stderr = manual.running.as_mut().unwrap().0.stderr.take().unwrap();
    for line in BufReader::new(stderr).lines().map(Result::unwrap) {
        let Some(order) = line.trim().strip_prefix("Call the tool ") else { continue };
        let (tool, arguments) = order.split_once(" with the arguments ").unwrap();
        workbench.open(&[("tool", tool), ("args", arguments)]).await;
    }
    let (child, folder) = manual.running.take().unwrap();
    let run = Run::read(child.wait_with_output().unwrap(), folder);
    workbench.close().await;
    assert_eq!((run.code, run.report.count(Outcome::Pass)), (0, 2), "{}", run.output);
}
