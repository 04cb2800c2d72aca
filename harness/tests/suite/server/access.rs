//! Protected servers: headers, tokens, certificates and OAuth, and that none of it is recorded.

use std::net::TcpListener;
use std::process::Command;

use cases::report::Outcome;
use serde_json::json;

use crate::peers::launch::{Listening, tool, workspace};
use crate::scripted::{Run, Scripted};

#[track_caller]
fn assert_hidden(run: &Run, secrets: &[&str]) {
    let files = ["report.json", "run.jsonl"].map(|file| std::fs::read_to_string(run.folder.path().join(file)).unwrap());
    for (secret, text) in
        secrets.iter().flat_map(|secret| files.iter().chain([&run.output]).map(move |text| (secret, text)))
    {
        assert!(!text.contains(secret), "{secret} is in {:?}", text.lines().find(|line| line.contains(secret)));
    }
}

#[test]
fn credentials_are_sent_and_never_recorded_even_when_the_server_repeats_them() {
    let echo = json!([{"set": {"item/mimeType": "t0ken/of+mine k3y-of-mine in-the-query", "call/content/0/text": "t0ken%2Fof%2Bmine"}}]);
    let server = Scripted::new(json!({"token": "t0ken/of+mine", "faults": echo}));
    let listening = server.http();
    let url = format!("{}?apiKey=in-the-query", listening.url);
    let words = [
        "server",
        "--no-browser",
        "--bearer-env",
        "MINE",
        "--header",
        "X-Api-Key: k3y-of-mine",
        "--header=X-Team: z9",
        &url,
    ];
    let run = Run::with(&words, |command| _ = command.env("MINE", "t0ken/of+mine\n"));
    assert_eq!(run.findings(), ["fail server.resource.mime-type".to_owned()].into(), "{}", run.output);
    assert_eq!(run.result("server.http.authenticates").outcome, Outcome::Pass);
    assert_hidden(&run, &["t0ken", "k3y-of-mine", "in-the-query", "z9"]);

    let run = Run::of(&["server", "--no-browser", &listening.url.replace("://", "://me:pa55word@")]);
    assert_hidden(&run, &["pa55word"]);
}

#[test]
fn a_secret_that_a_server_prints_from_its_environment_is_hidden() {
    let words =
        ["server", "--no-browser", "--", "sh", "-c", "echo bad key $API_KEY >&2; exit 1", "--token", "on-the-line"];
    let run = Run::with(&words, |command| _ = command.env("API_KEY", "from-the-environment"));
    assert!(run.output.contains("bad key [redacted]"), "{}", run.output);
    assert_hidden(&run, &["from-the-environment", "on-the-line"]);
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let location = format!("http://{}/mcp", elsewhere.local_addr().unwrap());
    let server = Scripted::new(json!({"faults": [{"set": {"status": 307, "body": "", "headers/location": location}}]}));
    let run = server.check("http", &["--no-browser", "--header", "X-Api-Key: k3y-of-mine"]);
    assert!(run.code == 3 && run.output.contains(&format!("redirects to {location}")), "{}", run.output);
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
fn redaction_hides_a_value_everywhere_and_keeps_the_verdicts() {
    let person = json!({"email": "zoë@mail.invalid", "salary": 91234});
    let result = json!({"content": [{"type": "text", "text": format!("Found {person}")}], "structuredContent": person});
    for (least, expected) in [(0, Outcome::Pass), (100_000, Outcome::Fail)] {
        let properties = json!({"email": {"pattern": "@"}, "salary": {"type": "integer", "minimum": least}});
        let faults = json!([{"set": {"tool/outputSchema": {"type": "object", "properties": properties}}}]);
        let server = Scripted::new(json!({"results": {"show": result}, "faults": faults}));
        let run = server.check(
            "http",
            &["--no-browser", "--redact", "$.structuredContent.email", "--redact", "$.result.structuredContent.salary"],
        );
        assert_eq!(run.result("server.tools.output-conforms").outcome, expected, "{}", run.output);
        assert_hidden(&run, &["mail.invalid", "91234"]);
        assert_eq!(Run::of(&["replay", run.transcript().to_str().unwrap()]).report, run.report);
    }
}

#[test]
fn a_private_certificate_authority_is_trusted_only_when_named() {
    let folder = tempfile::TempDir::new().unwrap();
    let key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for rest in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let made =
            Command::new("openssl").args(key.split(' ').chain(rest.split(' '))).current_dir(&folder).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    let read = |file| std::fs::read_to_string(folder.path().join(file)).unwrap();
    let server = Scripted::new(json!({"tls": {"key": read("key.pem"), "cert": read("cert.pem")}}));
    let listening = server.http();
    let url = listening.url.replace("http:", "https:");
    let refused = Run::of(&["server", "--no-browser", &url]);
    assert!(refused.code == 3 && refused.output.contains("--ca-cert"), "{}", refused.output);
    let (path, pem) = (folder.path().join("saved"), std::fs::read_to_string(folder.path().join("ca.pem")).unwrap());
    let with = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Run::of(&["server", "--no-browser", "--ca-cert", path.to_str().unwrap(), &url])
    };
    let pasted = [b"friendlyName: Troms\xf8\n", pem.replace('\n', "\n  ").as_bytes()].concat();
    for saved in [pem.as_bytes(), &super::files::from_powershell(&pem), &pasted] {
        let trusted = with(saved);
        assert_eq!(trusted.code, 0, "{}", trusted.output);
    }
    let binary = with(b"\x30\x82\x01\xff");
    assert!(binary.code == 2 && binary.output.contains("-inform der"), "{}", binary.output);
}

const SERVER: &[&str] = &["server", "--no-browser"];

/// Runs `command` on a server behind oidc-provider that repeats its token, and gives the grants that were made.
fn with_oauth(command: &[&str], flags: &[&str], secret: &str) -> (Run, Vec<String>) {
    // A fuzz run keeps only its findings, so there the token comes as one.
    let member = if command[0] == "fuzz" { "code" } else { "message" };
    let faults = json!([{"when": {"guard": "*"}, "act": format!("reply.response.error.{member} = facts.headers.authorization")}]);
    let server = Scripted::new(json!({"eras": ["handshake"], "faults": faults}));
    let (upstream, peers) = (server.http(), workspace().join("peers"));
    let mut gate = Command::new(tool("bin/node"));
    let gate = Listening::start(
        gate.arg(peers.join("oauth-gate.mjs")).arg(&upstream.url).arg(server.folder.path().join("grants")),
    );
    let browser =
        shlex::try_join([tool("bin/node"), peers.join("oauth-browser.mjs")].iter().map(|path| path.to_str().unwrap()))
            .unwrap();
    let words = [command, &[&gate.url], flags].concat();
    let run = Run::with(&words, |command| _ = command.env("BROWSER", browser).env("CLIENT", secret));
    let (grants, tokens): (Vec<_>, Vec<_>) = server
        .record("grants")
        .iter()
        .map(|line| line.split_once(' ').unwrap())
        .map(|(grant, token)| (grant.to_owned(), token.to_owned()))
        .unzip();
    assert_hidden(&run, &tokens.iter().map(String::as_str).chain([secret]).collect::<Vec<_>>());
    (run, grants)
}

#[test]
fn oauth_logs_in_with_pkce_and_refreshes() {
    let (run, grants) = with_oauth(SERVER, &["--oauth"], "unused-secret");
    assert_eq!((run.code, run.result("server.http.authenticates").outcome), (0, Outcome::Pass), "{}", run.output);
    assert_eq!(grants, ["authorization_code", "refresh_token"]);
}

#[test]
fn oauth_takes_client_credentials() {
    let flags = ["--oauth=client-credentials", "--oauth-client-id", "ci", "--oauth-client-secret-env", "CLIENT"];
    let (run, grants) = with_oauth(SERVER, &flags, "the-clients-secret");
    assert_eq!((run.code, grants), (0, vec!["client_credentials".to_owned()]), "{}", run.output);
    let fuzz = ["fuzz", "server", "--seed", "1", "--cases", "50", "--max-findings", "1"];
    let (run, _) = with_oauth(&fuzz, &flags, "the-clients-secret");
    assert!(run.output.contains("Bearer [redacted]"), "{}", run.output);
    let (run, _) = with_oauth(SERVER, &flags, "not-the-secret");
    assert!(run.code == 3 && run.output.contains("OAuth failed"), "{}", run.output);
}
