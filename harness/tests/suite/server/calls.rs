//! Which tools are called, what a run leaves behind, and what its transcript is good for.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use cases::report::Outcome;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::scripted::{Run, Scripted};

/// A server whose one tool has a view and may have side effects.
fn ordering() -> Scripted {
    let schema =
        json!({"type": "object", "properties": {"count": {"type": "integer", "default": 5}}, "required": ["count"]});
    let link = json!({"ui": {"resourceUri": "ui://test/view.html"}});
    Scripted::new(json!({"eras": ["handshake"], "tools": [{"name": "order", "inputSchema": schema, "_meta": link}]}))
}

fn distinct(lines: Vec<String>) -> Vec<String> {
    BTreeSet::from_iter(lines).into_iter().collect()
}

#[test]
fn a_tool_with_side_effects_is_not_called_and_the_flag_is_named() {
    let server = ordering();
    let run = server.check("stdio", &["--no-browser"]);
    assert_eq!((run.code, server.record("calls").len()), (0, 0), "{}", run.output);
    let result = run.result("server.result.meaningful-content");
    assert_eq!(result.outcome, Outcome::NotExercised);
    assert!(result.help.as_ref().unwrap().contains(r#"--call 'order={"count":5}'"#), "{result:?}");
    assert_eq!(server.check("http", &["--no-browser", "--require", "server.result.meaningful-*"]).code, 3);
}

#[test]
fn a_permitted_tool_is_called_once_with_apps_and_once_without() {
    for (flags, call) in [
        (&["--call", r#"order={"count": 2}"#][..], r#"order {"count":2}"#),
        (&["--call", "order"], r#"order {"count":5}"#),
        (&["--call-all"], r#"order {"count":5}"#),
    ] {
        let server = ordering();
        let run = server.check("http", &[&["--no-browser"], flags].concat());
        assert_eq!((run.code, server.record("calls")), (0, vec![call.to_owned(); 2]), "{}", run.output);
    }
}

#[test]
fn an_entrypoint_whose_schema_cannot_be_evaluated_does_not_pass() {
    let schema = json!({"type": "object", "$ref": "https://schemas.invalid/order"});
    let link = json!({"ui": {"resourceUri": "ui://test/view.html", "entrypoints": [{"type": "global"}]}});
    let server = Scripted::new(json!({"tools": [{"name": "order", "inputSchema": schema, "_meta": link}]}));
    let run = server.check("stdio", &["--no-browser"]);
    assert_eq!(run.result("server.tool.entrypoints-usable").outcome, Outcome::NotExercised);
}

#[test]
fn by_default_only_read_only_tools_are_called() {
    let server = Scripted::new(json!({}));
    server.check("http", &["--no-browser"]);
    assert_eq!(distinct(server.record("calls")), [r#"show {"city":"test"}"#]);
}

#[test]
fn refused_arguments_are_no_failure_and_come_with_the_flag_to_correct() {
    let refusal = json!({"content": [{"type": "text", "text": "No such city"}], "isError": true});
    let run = Scripted::new(json!({"results": {"show": refusal}})).check("http", &["--no-browser"]);
    let result = run.result("server.result.meaningful-content");
    assert_eq!((run.code, result.outcome), (0, Outcome::NotExercised));
    assert!(
        result.message.contains("No such city") && result.help.as_ref().unwrap().contains("--call 'show={"),
        "{result:?}"
    );
}

#[test]
fn a_misspelt_call_is_wrong_usage() {
    let run = ordering().check("http", &["--no-browser", "--call", "ordre"]);
    assert!(run.code == 2 && run.output.contains("did you mean order?"), "{}", run.output);
}

#[test]
fn replay_gives_the_results_of_the_live_run() {
    for transport in ["stdio", "http", "sse"] {
        let faults = json!([{"set": {"item/mimeType": "text/html", "call/isError": null}}]);
        let live =
            Scripted::new(json!({"faults": faults, "banner": "\u{1b}[2J\0"})).check(transport, &["--no-browser"]);
        let replayed = Run::of(&["replay", live.transcript().to_str().unwrap()]);
        assert_eq!((live.code, replayed.code), (1, 1));
        assert_eq!(replayed.report, live.report);
    }
}

#[test]
fn a_users_scenario_drives_the_server() {
    let server = ordering();
    let file = server.folder.path().join("order.yaml");
    let steps = "steps:
  - call: {tool: order, arguments: {count: 7}}
  - capture: {sent: $.result.structuredContent.given.count}
  - call: {tool: order, arguments: {count: '{sent}', again: true}}
";
    std::fs::write(&file, steps).unwrap();
    let run = server.check("stdio", &["--no-browser", "--scenario", file.to_str().unwrap()]);
    assert_eq!(server.record("calls"), [r#"order {"count":7}"#, r#"order {"count":7,"again":true}"#], "{}", run.output);
}

#[cfg(target_os = "linux")]
fn survivors(server: &Scripted) -> Vec<String> {
    let pids = server.record("pids");
    assert!(!pids.is_empty());
    pids.into_iter()
        .filter(|pid| std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty()))
        .collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_starts_few_processes_and_leaves_none() {
    let server = Scripted::new(json!({"eras": ["handshake"], "lingers": true}));
    assert_eq!(server.check("stdio", &["--no-browser"]).code, 0);
    assert_eq!((server.record("pids").len(), survivors(&server)), (3, vec![]));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_stops_the_server_and_still_writes_the_reports() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let stall = json!({"when": {"method": "tools/call"}, "set": {"hang": listener.local_addr().unwrap().port()}});
    let server = Scripted::new(json!({"lingers": true, "faults": [stall]}));
    let (folder, command) = (TempDir::new().unwrap(), server.stdio());
    let words: Vec<_> =
        ["server", "--no-browser", "--"].into_iter().chain(command.iter().map(String::as_str)).collect();
    let child = Run::command(&words, folder.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The server connects once the call that it will never answer has come.
    let (stalled, _) = listener.accept().unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let run = Run::read(child.wait_with_output().unwrap(), folder);
    assert_eq!((run.code, run.findings()), (3, BTreeSet::new()), "{}", run.output);
    assert_eq!(run.report.obstacles[0].message, "the run was interrupted");
    assert_eq!((BufReader::new(stalled).lines().count(), survivors(&server)), (0, vec![]));
}

#[test]
fn five_hundred_tools_and_twenty_large_views_are_all_judged() {
    let uri = |number: usize| format!("ui://test/{}.html", number % 20);
    let tool = |number| {
        let (link, hint) = (json!({"ui": {"resourceUri": uri(number)}}), json!({"readOnlyHint": true}));
        json!({"name": format!("tool-{number}"), "inputSchema": {"type": "object"}, "annotations": hint, "_meta": link})
    };
    let views: Value =
        (0..20).map(|number| (uri(number), json!({"html": "<!DOCTYPE html><p>a", "padding": 100_000}))).collect();
    let faults = json!([{"when": {"params/name": "tool-499"}, "set": {"call/content": []}}]);
    let config = json!({"eras": ["handshake"], "pageSize": 100, "tools": (0..500).map(tool).collect::<Value>(), "views": views, "faults": faults});
    let run = Scripted::new(config).check("stdio", &["--no-browser"]);
    assert_eq!(run.findings(), ["fail server.result.meaningful-content".to_owned()].into());
    assert_eq!(run.result("server.result.meaningful-content").subject, "tool tool-499");
}

#[test]
fn checks_of_a_views_resource_alone_need_no_probe() {
    let server = Scripted::new(json!({"faults": [{"set": {"item/mimeType": "text/html"}}]}));
    let probed = |id: &str| {
        let run = server.check("http", &["--no-browser", "--only", "server.resource.mime-type", "--only", id]);
        assert_eq!(Vec::from_iter(run.findings()), ["fail server.resource.mime-type"], "{}", run.output);
        (std::fs::read_to_string(run.transcript()).unwrap().contains("made-up"), run.report.maturity.is_some())
    };
    assert_eq!(["server.meta.csp-shape", "server.rpc.envelope"].map(probed), [(false, false), (true, true)]);
}
