//! Whole runs with a browser: what they may call, what they leave behind, and what they say when they cannot be made.

use std::process::{Command, Stdio};

use cases::report::{MaturityLevel, Outcome};
use rstest::rstest;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::cases::{Case, server};
use crate::peers::launch::{tool, workspace};
use crate::scripted::{Run, Scripted};

fn with_script(script: &str) -> Scripted {
    server(&[&Case { script: script.to_owned(), ..Case::default() }], "")
}

#[rstest]
fn the_demo_is_clean_and_replays_the_same(#[values("chromium", "firefox")] browser: &str) {
    let driver = if browser == "firefox" { tool("bin/geckodriver") } else { "chromedriver".into() };
    let live = Run::of(&["demo", "--browser", browser, "--driver", driver.to_str().unwrap()]);
    assert_eq!((live.code, live.findings().len()), (0, 0), "{}", live.output);
    assert_eq!(live.report.maturity.as_ref().unwrap().level, Some(MaturityLevel::Behavioural));
    assert_eq!(live.report, Run::of(&["replay", live.transcript().to_str().unwrap()]).report);
}

#[test]
fn a_view_calls_only_what_is_permitted_and_only_once() {
    let script =
        r#"on.shown = () => [1, 2].forEach((count) => request("tools/call", {name: "order", arguments: {count}}))"#;
    let orders = |flags: &[&str]| {
        let server = with_script(script);
        let run = server.check("stdio", &[&["--only", "view.*"], flags].concat());
        assert_eq!(run.code, 0, "{}", run.output);
        (server.record("calls").into_iter().filter(|call| call.starts_with("order {\"count")).collect::<Vec<_>>(), run)
    };
    let (none, run) = orders(&[]);
    assert_eq!(none, [""; 0]);
    assert!(run.result("view.works.own-calls").help.as_ref().unwrap().contains(r#"--call 'order={"count":1}'"#));
    // The survey makes the permitted call itself, and then all the view's mounts share one more.
    assert_eq!(orders(&["--call", r#"order={"count":2}"#]).0, [r#"order {"count":2}"#; 2]);
}

#[test]
fn a_view_cannot_flood_its_server() {
    let server = with_script(
        r#"on.shown = () => {
            const flood = (by, count) => { for (let n = 0; n < count; n++) request("tools/call", {name: "refresh", arguments: {by, n}}) };
            if (context.platform === "mobile") flood("mobile", 250);
            add("button", {textContent: "Go", onclick: () => flood("click", 1050)});
        }"#,
    );
    let scenario = server.folder.path().join("click.yaml");
    std::fs::write(&scenario, "steps: [{open: {tool: show-0}}, {click: button}]").unwrap();
    let run = server.check("stdio", &["--only", "view.*", "--scenario", scenario.to_str().unwrap()]);
    let calls = |by: &str| server.record("calls").iter().filter(|call| call.contains(by)).count();
    assert_eq!((calls("mobile"), calls("click")), (200, 1000), "{}", run.output);
}

#[test]
fn tools_that_share_a_view_share_its_mounts() {
    let tool = |number| json!({"name": format!("tool-{number}"), "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}, "_meta": {"ui": {"resourceUri": "ui://a"}}});
    let result = |structured| json!({"content": [{"type": "text", "text": "Sunny"}], "structuredContent": structured});
    let mut results: serde_json::Value =
        (0..30).map(|number| (format!("tool-{number}"), result(json!({"city": number.to_string()})))).collect();
    results["tool-29"] = result(json!({"town": "Oslo"}));
    let case = Case {
        patch: vec![("structuredContent.city".to_owned(), "structuredContent.city.trim()".to_owned())],
        ..Case::default()
    };
    let config = json!({"tools": (0..30).map(tool).collect::<Vec<_>>(), "results": results, "views": {"ui://a": {"html": case.document()}}});
    let run = Scripted::new(config).check("stdio", &["--only", "view.*"]);
    assert_eq!(
        Vec::from_iter(run.findings()),
        ["fail view.works.no-uncaught-error"],
        "only the last tool's result breaks it"
    );
    assert_eq!(std::fs::read_to_string(run.transcript()).unwrap().matches(r#"{"mounted":"#).count(), 10);
}

#[test]
fn a_view_cannot_forge_an_observation() {
    let forge = r#"
        const forged = {jsonrpc: "2.0", method: "ui/notifications/sandbox-observed", params: {event: {page: {error: {message: "forged"}}}}};
        parent.document.body.append(Object.assign(parent.document.createElement("script"), {text: `parent.postMessage(${JSON.stringify(forged)}, "*")`}));
        dispatchEvent(new ErrorEvent("error", {message: "forged"}));"#;
    let run = with_script(forge).check("stdio", &["--only", "view.*"]);
    assert_eq!(Vec::from_iter(run.findings()), ["warn view.rpc.no-reserved-methods"], "{}", run.output);
}

#[test]
fn a_flood_is_refused_by_name() {
    let run = with_script(
        r#"on.ready = () => { if (context.platform === "mobile") for (let sent = 0; sent < 11000; sent++) notify("notifications/progress", {}) }"#,
    )
    .check("stdio", &["--only", "view.*"]);
    assert_eq!(run.code, 3, "{}", run.output);
    assert!(run.output.contains("more than 10,000 messages"), "{}", run.output);
}

#[test]
fn without_a_browser_the_wire_is_checked_and_the_run_says_what_to_install() {
    let server = with_script("");
    let listening = server.http();
    let run = Run::with(&["server", &listening.url], |command| {
        command.env("PATH", server.folder.path());
    });
    assert_eq!(run.code, 3, "{}", run.output);
    assert!(run.output.contains("chromedriver is not on PATH") && run.output.contains("install"), "{}", run.output);
    assert_eq!(run.result("server.resource.mime-type").outcome, Outcome::Pass);
    assert_eq!(run.result("view.handshake.completes").outcome, Outcome::NotExercised);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_leaves_no_browser_and_no_files() {
    use crate::hostile::caps::{end_survivors, processes_under};

    // The view calls home once it is running, and then spins.
    let home = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", home.local_addr().unwrap());
    let ui = json!({"csp": {"connectDomains": [origin]}}).as_object().unwrap().clone();
    let script =
        format!("on.shown = () => {{ navigator.sendBeacon('{origin}'); setTimeout(() => {{ for (;;); }}, 200) }}");
    let server = server(&[&Case { script, ui, ..Case::default() }], "");
    let (folder, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut command = Run::command(&["server", "--"], folder.path());
    let child = command
        .args(server.stdio())
        .env("TMPDIR", scratch.path())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    home.accept().unwrap();
    assert!(processes_under(scratch.path()).len() > 4);

    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let run = Run::read(child.wait_with_output().unwrap(), folder);
    assert!(run.code == 3 && run.output.contains("interrupted"), "{}", run.output);
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    assert_eq!(end_survivors(scratch.path()), [""; 0]);
}

/// The fault `domain-hash-of-wrong-url`.
#[test]
fn claudes_domain_is_the_hash_of_the_whole_url() {
    let live = Scripted::new(json!({"faults": [{"set": {"ui/domain": "DOMAIN"}}]}))
        .check("http", &["--no-browser", "--profile", "claude"]);
    let judged = |url: &str| {
        let hash: String = Sha256::digest(url)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        let edited = std::fs::read_to_string(live.transcript())
            .unwrap()
            .replace("DOMAIN", &format!("{hash}.claudemcpcontent.com"));
        let path = live.folder.path().join("edited.jsonl");
        std::fs::write(&path, edited).unwrap();
        Run::of(&["replay", path.to_str().unwrap()]).result("server.meta.domain-claude").clone()
    };
    assert_eq!(judged(&live.report.target).outcome, Outcome::Pass);
    let root = live.report.target.replace("/mcp", "/");
    assert!(judged(&root).message.contains(&format!("the hash of {root}, not of")));
}

#[rstest]
#[case("steps:\n  - open: {tool: show}\n  - clik: '#go'\n", 3, "did you mean `click`?")]
#[case("\u{feff}# note\r\nsteps:\r\n  - expect: {txt: Hi}\r\n", 3, "did you mean `text`?")]
#[case("steps:\n  - open: {tool: show}\n  - click: #go\n", 3, "quote")]
#[case("steps:\n  - expect: {path: result.content}\n", 2, "not a JSONPath")]
fn a_slip_in_a_scenario_is_named_with_its_line(#[case] text: &str, #[case] line: u32, #[case] words: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("story.yaml");
    std::fs::write(&path, text).unwrap();
    let run = Run::of(&["server", "--scenario", path.to_str().unwrap(), "--", "no-such-server"]);
    assert!(
        run.code == 2 && run.output.contains(&format!("story.yaml:{line}")) && run.output.contains(words),
        "{}",
        run.output
    );
}

#[test]
fn the_published_scenario_schema_is_current_and_fits_our_own_scenarios() {
    let schema = cases::scenario::json_schema();
    crate::manual::assert_current("docs/scenario.schema.json", &format!("{schema:#}\n"));
    let own = ["view/each-view", "examples/order-low-stock"]
        .map(|name| workspace().join(format!("cases/scenarios/{name}.yaml")));
    for path in own {
        for scenario in
            cases::input::from_yaml::<serde_json::Value>("own", &std::fs::read_to_string(path).unwrap()).unwrap()
        {
            jsonschema::validate(&schema, &scenario).unwrap();
        }
    }
    assert!(!jsonschema::is_valid(&schema, &json!({"steps": [{"clik": "a"}]})));
}
