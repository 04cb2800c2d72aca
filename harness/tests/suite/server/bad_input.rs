//! What cannot be checked gets one clear message, the right exit status, and its reports.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::scripted::{Run, Scripted};

#[track_caller]
fn assert_obstacle(run: &Run, words: &[&str]) {
    assert_eq!((run.code, run.report.obstacles.len(), run.findings().len()), (3, 1, 0), "{}", run.output);
    assert!(words.iter().all(|words| run.output.contains(words)), "{words:?} are not all in:\n{}", run.output);
}

fn answering(reply: Value) -> Scripted {
    Scripted::new(json!({"faults": [{"set": reply}]}))
}

#[test]
fn a_wrong_path() {
    let server = Scripted::new(json!({}));
    let listening = server.http();
    assert_obstacle(
        &Run::of(&["server", "--no-browser", &listening.url.replace("/mcp", "/api")]),
        &["HTTP 404", "/mcp"],
    );
}

#[test]
fn a_refused_connection() {
    // The port stays ours, but nothing listens on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/mcp", socket.local_addr().unwrap());
    assert_obstacle(&Run::of(&["server", "--no-browser", &url]), &["cannot connect to", "refused"]);
}

#[test]
fn a_401() {
    assert_obstacle(
        &Scripted::new(json!({"token": "letmein"})).check("http", &["--no-browser"]),
        &["HTTP 401", "--bearer-env"],
    );
}

#[test]
fn an_html_page() {
    let page =
        answering(json!({"status": 200, "headers/content-type": "text/html", "body": "<!DOCTYPE html><p>Welcome"}));
    assert_obstacle(&page.check("http", &["--no-browser"]), &["an HTML page", "Welcome"]);
}

#[test]
fn a_command_that_does_not_exist_or_dies() {
    assert_obstacle(
        &Run::of(&["server", "--no-browser", "--", "./no-such-program"]),
        &["cannot start `./no-such-program`"],
    );
    assert_obstacle(&answering(json!({"exit": 7})).check("stdio", &["--no-browser"]), &["exit status: 7", "TypeError"]);
    assert_obstacle(&Run::of(&["server", "--no-browser", "--", "echo", "usage"]), &["ended"]);
}

#[test]
fn a_server_that_never_answers() {
    for transport in ["stdio", "http"] {
        assert_obstacle(
            &answering(json!({"hang": true})).check(transport, &["--no-browser", "--timeout", "1s"]),
            &["within 1s"],
        );
    }
}

#[test]
fn a_server_without_an_app() {
    let plain = Scripted::new(json!({"tools": [{"name": "add", "inputSchema": {"type": "object"}}], "views": {}}));
    assert_obstacle(&plain.check("http", &["--no-browser"]), &["no App found"]);
}

#[test]
fn a_url_with_a_command_starts_it_and_refuses_a_port_that_is_taken() {
    let server = Scripted::new(json!({}));
    let taken = TcpListener::bind(("127.0.0.1", reference_host::free_port().unwrap())).unwrap();
    let (address, command) = (taken.local_addr().unwrap(), server.command());
    let url = format!("http://{address}/mcp");
    let words: Vec<_> =
        ["server", "--no-browser", &url, "--"].into_iter().chain(command.iter().map(String::as_str)).collect();
    let run = || Run::with(&words, |command| _ = command.env("PORT", address.port().to_string()));
    assert_obstacle(&run(), &["already listens"]);
    drop(taken);
    assert_eq!(run().code, 0);
    assert!(std::net::TcpStream::connect(address).is_err());
}

#[test]
fn wrong_usage_is_status_2() {
    for (words, message) in [
        (&["localhost:3001/mcp"][..], "http://"),
        (&[], "give the server's URL"),
        (&["--call", "a={b}", "--", "true"], "not JSON"),
        (&["--only", "server.nothing.*", "--", "true"], "matches no id"),
        (&["--timeout", "5", "--", "true"], "unit"),
        (&["--redact", "email", "--", "true"], "JSONPath"),
        (&["--header", "no colon", "http://server.invalid/mcp"], "Name: value"),
        (&["--bearer-env", "UNSET_VARIABLE", "http://server.invalid/mcp"], "environment variable"),
        (&["--ca-cert", "/dev/null", "https://server.invalid/mcp"], "no PEM certificate"),
    ] {
        let run = Run::of(&[&["server", "--no-browser"], words].concat());
        assert!(run.code == 2 && run.output.contains(message), "{words:?}: {}", run.output);
    }
}
