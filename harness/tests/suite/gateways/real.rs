//! Real gateways behind the suite, and a real host in front of the reference.

use std::process::Command;

use rstest::rstest;

use super::{BINARY, URL, said};
use crate::peers::launch::{tool, workspace};
use crate::scripted::Run;

/// These peers listen on every interface or look for updates, so they get a network of their own.
fn isolated(words: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let inner = Run::command(&[&["gateway", "--skip", "gateway.lifecycle.*"], words].concat(), folder.path());
    let mut command = Command::new(workspace().join("scripts/loopback-only"));
    command.arg(BINARY).args(inner.get_args()).current_dir(folder.path());
    command.envs([("FASTMCP_CHECK_FOR_UPDATES", "off"), ("FASTMCP_TELEMETRY_MODE", "off")]);
    Run::read(command.output().unwrap(), folder)
}

fn assert_said(run: &Run, expected: &[&str]) {
    assert_eq!(
        (run.code, said(run).iter().map(String::as_str).collect::<Vec<_>>()),
        (1, expected.into()),
        "{}",
        run.output
    );
}

#[rstest]
fn fastmcp_breaks_links_when_it_prefixes(#[values("http", "stdio")] upstream: &str) {
    let run = isolated(&["--upstream", upstream, "--", tool("bin/fastmcp").to_str().unwrap(), "run", "{config}"]);
    assert_said(&run, &["fail links.resolve", "warn calls.bare-name", "warn capabilities.upstream"]);
}

#[test]
fn fastmcp_hides_the_second_app_without_a_namespace() {
    let (python, script) = (tool("bin/python"), workspace().join("peers/fastmcp_gateway.py"));
    let run = isolated(&["--", python.to_str().unwrap(), script.to_str().unwrap(), "{config}"]);
    assert_said(&run, &["fail tools.all-listed", "warn capabilities.upstream", "warn links.unlisted"]);
    assert!(run.result("gateway.tools.all-listed").message.contains("those of alpha hide them"));
}

#[test]
fn mcp_hub_breaks_links_and_their_scheme() {
    let (template, script) =
        (tempfile::NamedTempFile::with_suffix(".json").unwrap(), workspace().join("peers/mcp-hub.sh"));
    std::fs::write(&template, r#"{"mcpServers": {"one": {"url": "{alpha_url}"}, "two": {"url": "{beta_url}"}}}"#)
        .unwrap();
    let flags = ["--url", URL, "--template", template.path().to_str().unwrap()];
    let run = isolated(&[&flags[..], &["--", script.to_str().unwrap(), "{port}", "{config}"]].concat());
    assert_said(
        &run,
        &[
            "fail links.resolve",
            "fail links.scheme",
            "fail tools.all-pages",
            "warn calls.bare-name",
            "warn capabilities.downstream",
            "warn capabilities.upstream",
            "warn resources.all-listed",
            "warn resources.read-uri",
        ],
    );
}
