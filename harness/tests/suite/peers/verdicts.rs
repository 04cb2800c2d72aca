//! What we say of other people's servers. Each fail and warn in the snapshots has been confirmed on the wire.

use cases::report::Outcome;
use rstest::rstest;

use super::launch::{Peer, tool};
use crate::scripted::Run;

fn check(name: &str, transport: &str, flags: &[&str]) -> Run {
    let peer = Peer::named(name);
    let listening = match transport {
        "http" => Some(peer.http()),
        "sse" => Some(peer.sse()),
        _ => None,
    };
    let target = listening
        .as_ref()
        .map_or_else(|| [vec!["--".to_owned()], peer.stdio()].concat(), |server| vec![server.url.clone()]);
    let words = ["server", "--call-all", "--offline"]
        .into_iter()
        .chain(flags.iter().copied())
        .chain(target.iter().map(String::as_str));
    Run::of(&words.collect::<Vec<_>>())
}

/// The findings, and the passes which show that each view really ran.
fn verdicts(run: &Run) -> String {
    let proofs = ["view.handshake.completes", "view.works.not-blank", "view.works.not-stuck"];
    let shown =
        run.report.results.iter().filter(|result| result.outcome.is_finding() || proofs.contains(&result.id.as_str()));
    let line = |result: &cases::report::CheckResult| {
        let why = if result.outcome == Outcome::Pass { String::new() } else { format!(": {}", result.message) };
        format!("{} {} [{}]{why}\n", result.outcome.name(), result.id, result.subject)
    };
    format!(
        "exit {}, MCP {}, {:?}\n{}",
        run.code,
        run.report.revisions.join(" and "),
        run.report.obstacles,
        shown.map(line).collect::<String>()
    )
}

#[rstest]
#[case("basic-vanillajs", "stdio")]
#[case("basic-vanillajs", "http")]
#[case("basic-react", "stdio")]
#[case("basic-react", "http")]
#[case("debug", "stdio")]
#[case("debug", "http")]
#[case("budget-allocator", "stdio")]
#[case("budget-allocator", "http")]
#[case("basic-vue", "stdio")]
#[case("cohort-heatmap", "stdio")]
#[case("system-monitor", "stdio")]
#[case("threejs", "stdio")]
#[case("basic-vanillajs-v1", "stdio")]
#[case("basic-vanillajs-v1", "http")]
#[case("fastmcp", "stdio")]
#[case("fastmcp", "http")]
#[case("mcp-ui-app", "http")]
#[case("mcp-ui-legacy", "stdio")]
#[case("mcp-ui-legacy", "sse")]
fn a_real_server_gets_its_reviewed_verdicts(#[case] name: &str, #[case] transport: &str) {
    insta::assert_snapshot!(format!("{name}-{transport}"), verdicts(&check(name, transport, &[])));
}

#[rstest]
fn firefox_gives_the_same_verdicts(#[values("basic-react", "debug", "mcp-ui-app")] name: &str) {
    let driver = tool("bin/geckodriver");
    let firefox = check(name, "stdio", &["--browser", "firefox", "--driver", driver.to_str().unwrap()]);
    assert_eq!(verdicts(&firefox), verdicts(&check(name, "stdio", &[])));
}
