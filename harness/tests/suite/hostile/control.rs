//! A view cannot use the sockets of the run that shows it, even with all of loopback in its policy.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use reference_server::fixtures::{Fixtures, Settings};
use rstest::rstest;
use serde_json::json;
use tempfile::TempDir;
use wire::probe::Fixture;
use wire::transcript::Entry;

use super::caps::{Capped, processes_under, write_program};
use crate::peers::launch::tool;
use crate::scripted::Run;
use crate::views::cases::{Case, server};

/// The TCP ports on which this run's own processes listen.
fn ports_of(scratch: &Path) -> BTreeSet<u16> {
    let descriptors = processes_under(scratch).into_iter().flat_map(|process| process.join("fd").read_dir()).flatten();
    let sockets: BTreeSet<_> = descriptors.flatten().flat_map(|entry| entry.path().read_link()).collect();
    let table = ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    let port = |line: &str| {
        let columns: Vec<_> = line.split_whitespace().collect();
        let is_ours = columns[3] == "0A" && sockets.contains(Path::new(&format!("socket:[{}]", columns[9])));
        is_ours.then(|| u16::from_str_radix(columns[1].rsplit(':').next().unwrap(), 16).unwrap())
    };
    table.iter().flat_map(|text| text.lines()).filter_map(port).collect()
}

/// Answers one request of the view's, and gives its path.
fn answer(home: &TcpListener, body: impl FnOnce() -> String) -> String {
    let request = |stream: std::net::TcpStream| {
        let head: Vec<_> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
        Some((head.first()?.split(' ').nth(1)?.to_owned(), stream))
    };
    let (path, mut stream) = home.incoming().flatten().find_map(request).unwrap();
    write!(stream, "HTTP/1.1 200 OK\r\nAccess-Control-Allow-Origin: *\r\nConnection: close\r\n\r\n{}", body()).unwrap();
    path
}

#[rstest]
fn a_view_starts_no_session_and_opens_no_socket(#[values("chromium", "firefox")] browser: &str) {
    let (home, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), TempDir::new().unwrap());
    // A driver that takes a session starts this as its browser.
    let (program, mark) = (folder.path().join("browser"), folder.path().join("started"));
    write_program(&program, &format!("#!/bin/sh\ntouch {}\n", mark.display()));
    let setting = json!({"home": format!("http://{}", home.local_addr().unwrap()), "program": program});
    let script = format!("const setting = {setting};\n{}", include_str!("control.js"));
    let ui = json!({"csp": {"connectDomains": ["http://127.0.0.1:*", "ws://127.0.0.1:*", "http://*:*", "ws://*:*"]}});
    let server = server(&[&Case { script, ui: ui.as_object().unwrap().clone(), ..Case::default() }], "");
    let driver = if browser == "firefox" { tool("bin/geckodriver") } else { "chromedriver".into() };
    let flags = ["server", "--only", "view.handshake.*", "--browser", browser, "--driver", driver.to_str().unwrap()];
    let mut command = Run::command(&flags, folder.path());
    let running = Capped::start(command.arg("--").args(server.stdio()), folder);

    let scratch = running.scratch.path().to_owned();
    let serving = std::thread::spawn(move || {
        let mut ports = BTreeSet::new();
        answer(&home, || {
            ports = ports_of(&scratch);
            json!(ports).to_string()
        });
        (ports, answer(&home, String::new))
    });
    let run = running.finish().unwrap();
    assert!(serving.is_finished(), "the view did not report:\n{}", run.output);
    let (ports, report) = serving.join().unwrap();
    assert!(ports.len() >= 3, "the host page, the sandbox and the driver each have a port: {ports:?}");
    assert_eq!((report.as_str(), mark.exists(), run.code), ("/opened?", false, 0), "{}", run.output);
}

#[tokio::test]
async fn the_canaries_take_no_load_or_report_without_the_runs_token() {
    let (sender, seen) = std::sync::mpsc::channel();
    let (address, patience) = (std::net::Ipv4Addr::LOCALHOST.into(), std::time::Duration::ZERO);
    let settings = Settings { address, port: 0, public: None, legacy: false, patience };
    let fixtures = Fixtures::start(settings, std::sync::Arc::new(move |fact| _ = sender.send(fact))).await.unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let genuine = fixtures.canary_url("load");
    let token = genuine.rsplit('/').nth(1).unwrap();
    for (run, expected) in [("guessed", 0), (token, 2)] {
        client.get(genuine.replace(token, run)).send().await.unwrap();
        let entry = Entry::Found { name: "forged".to_owned(), value: json!(true) };
        let batch = json!({"run": run, "instance": "a", "fixture": Fixture::Plain, "from": 0, "entries": [entry]});
        fixtures.report(&batch.to_string());
        assert_eq!(seen.try_iter().count(), expected, "{run}");
    }
}
