//! The project file, and `--config`.

use std::process::Command;

use serde_json::json;

use crate::scripted::{Run, Scripted};

fn in_folder(server: &Scripted, file: &str, text: &str, flags: &[&str]) -> Run {
    let path = server.folder.path().join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
    Run::with(&[&["server"], flags].concat(), |command| _ = command.current_dir(&server.folder).env("MODE", "--stdio"))
}

#[test]
fn the_bare_command_follows_the_project_file() {
    let server = Scripted::new(json!({"faults": [{"set": {"item/mimeType": "text/html"}}]}));
    let project = format!(
        "\u{feff}# Saved on Windows\r\ncommand: {}\r\nno-browser: true\r\ntimeout: 20s\r\nbaseline: known.yaml\r\ncalls:\r\n  - order\r\n  - tool: show\r\n    arguments: {{city: Oslo}}\r\n",
        json!(server.stdio())
    );
    assert_eq!(in_folder(&server, "mcp-apps-test.yaml", &project, &["--write-baseline", "known.yaml"]).code, 0);
    let output = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test")).current_dir(&server.folder).output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("baseline"), "{output:?}");
    let calls = server.record("calls");
    assert!(
        calls.contains(&"order {}".to_owned()) && calls.contains(&r#"show {"city":"Oslo"}"#.to_owned()),
        "{calls:?}"
    );
}

#[test]
fn the_project_files_permits_do_not_reach_another_target() {
    let server = Scripted::new(json!({}));
    let listening = server.http();
    let run = in_folder(
        &server,
        "mcp-apps-test.yaml",
        "command: 'false'\ncall-all: true\n",
        &["--no-browser", &listening.url],
    );
    assert_eq!(run.code, 0, "{}", run.output);
    assert!(server.record("calls").iter().all(|call| call.starts_with("show")));
}

#[test]
fn a_slip_in_the_project_file_gets_its_line() {
    let server = Scripted::new(json!({}));
    for (text, line, words) in [
        ("command: node a.js\nsenarios: [a]\n", 2, "did you mean `scenarios`?"),
        ("command: node a.js\ncalls:\n  - tool: a\n    argumants: {}\n", 4, "did you mean `arguments`?"),
        ("command: node a.js\n\ntimeout: soon\n", 3, "unit"),
        ("command: node a.js\ncalls:\n  - a\n  - b={c}\n", 4, "not JSON"),
        ("calls: [a]\n", 1, "names no server"),
    ] {
        let run = in_folder(&server, "mcp-apps-test.yaml", text, &[]);
        let shown = run.output.contains(words) && run.output.contains(&format!("mcp-apps-test.yaml:{line}"));
        assert!(run.code == 2 && shown, "{text}: {}", run.output);
    }
}

#[test]
fn a_server_is_taken_from_a_clients_configuration() {
    let server = Scripted::new(json!({"token": "letmein-please"}));
    let ([node, script, _], listening) = (<[String; 3]>::try_from(server.command()).unwrap(), server.http());
    let local = json!({"type": "stdio", "command": node, "args": [script, "${workspaceFolder}/config.json", "${env:MODE}"], "env": {"N": 1}});
    let remote = json!({"url": listening.url, "headers": {"Authorization": "Bearer ${UNSET:-letmein-please}"}});
    for (file, text) in [
        (
            ".vscode/mcp.json",
            format!("\u{feff}{{\r\n // Mine\r\n \"servers\": {{\"local\": {local}, \"remote\": {remote},}},\r\n}}"),
        ),
        ("claude.json", json!({"mcpServers": {"local": local, "remote": remote}}).to_string()),
    ] {
        let run =
            |name: &[&str]| in_folder(&server, file, &text, &[&["--no-browser", "--config", file], name].concat());
        for name in ["local", "remote"] {
            let run = run(&["--name", name]);
            assert!(run.code == 0 && run.report.results.len() > 100, "{file} {name}: {}", run.output);
        }
        let unnamed = run(&[]);
        assert!(unnamed.code == 2 && unnamed.output.contains("--name: local, remote"), "{}", unnamed.output);
    }
}
