//! Input files as Windows, editors and failed transfers leave them.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::scripted::Scripted;

/// What `>` writes in Windows PowerShell.
pub fn from_powershell(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn run(folder: &Path, words: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
    let output = command.args(words.split(' ')).current_dir(folder).env("CITY", "Tromsø").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn utf_16_is_read_like_utf_8() {
    let server = Scripted::new(json!({"faults": [{"set": {"item/mimeType": "text/html"}}]}));
    let folder = server.folder.path();
    let save = |name: &str, text: &str| std::fs::write(folder.join(name), from_powershell(text)).unwrap();
    let command = server.stdio();
    let entry = json!({"command": command[0], "args": command[1..], "description": "costs ${PRICE}"});
    save("mcp.json", &format!("{:#}", json!({"mcpServers": {"shop": entry}})));
    save("mcp-apps-test.yaml", "config: mcp.json\nno-browser: true\nscenarios: [zip.yaml]\n");
    save("zip.yaml", "steps:\n  - call: {tool: order, arguments: {city: Tromsø, zip: 01234}}\n");
    let (code, said) = run(folder, "server --json run.json --transcript run.jsonl --write-baseline known.yaml");
    assert_eq!(code, 0, "{said}");
    assert!(server.record("calls").contains(&r#"order {"city":"Tromsø","zip":"01234"}"#.to_owned()), "{said}");

    let commands = ["replay run.jsonl", "replay run.jsonl --baseline known.yaml", "report run.json"];
    let before = commands.map(|words| run(folder, words));
    assert_eq!((before[0].0, before[1].0), (1, 0));
    for name in ["run.json", "run.jsonl", "known.yaml"] {
        save(name, &std::fs::read_to_string(folder.join(name)).unwrap());
    }
    assert_eq!(commands.map(|words| run(folder, words)), before);
}

#[test]
fn what_would_be_misread_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let config = |entry: &str| format!("{{\"servers\": {{\n\"a\": {entry}}}}}").into_bytes();
    let event = r#"{"observer": "run", "seq": 1, "ms": 0, "fact": {"run": {"no-browser": {"reason": ""}}}}"#;
    let cut = format!("{}\n{event}\n", r#"{"format": 1, "events": 2, "transcript": {}}"#);
    for (bytes, words, cause) in [
        (config(r#"{"command": "C:\work\a.exe"}"#), "server --config FILE", "each backslash of a Windows path twice"),
        (config(r#"{"command": “node”}"#), "server --config FILE", "line 2: the line has curly quotes"),
        (br"command: node C:\work\a.js".into(), "server", "would lose its backslashes"),
        (b"command: node\nname: Troms\xf8\n".into(), "server", ":2: the file is not UTF-8"),
        (vec![b' '; (32 << 20) + 1], "server", "larger than 32 MiB"),
        (cut.into_bytes(), "replay FILE", "it has 1 of its 2 events"),
        (br#"{"format": 1, "transcript": {}}"#.into(), "replay FILE", "it has no events"),
    ] {
        std::fs::write(folder.path().join("mcp-apps-test.yaml"), bytes).unwrap();
        let (code, said) = run(folder.path(), &words.replace("FILE", "mcp-apps-test.yaml"));
        assert!(code == 2 && said.contains(cause), "{cause}: {said}");
    }
}

#[test]
fn a_value_may_hold_any_number_of_variables() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["-c", r#"printf %s "$0" >said"#, &format!("{}${{CITY}}", "${UNSET:-}".repeat(20_000))];
    let config = json!({"servers": {"a": {"command": "sh", "args": args}}});
    std::fs::write(folder.path().join("mcp.json"), config.to_string()).unwrap();
    assert_eq!(run(folder.path(), "server --no-browser --config mcp.json").0, 3);
    assert_eq!(std::fs::read_to_string(folder.path().join("said")).unwrap(), "Tromsø");
}

#[test]
fn an_output_replaces_neither_another_nor_an_input() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("steps")).unwrap();
    let files = [("steps/a.yaml", "steps: [teardown]"), ("host.yaml", "open: [{goto: 'about:blank'}]"), ("in", "{}")];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    for (words, cause) in [
        ("manifest in --transcript out --json ./out", "--json and --transcript both name"),
        ("manifest in --write-baseline out --junit out", "--junit and --write-baseline both name"),
        ("manifest in --json in", "--json would overwrite in"),
        ("replay in --json steps/../in", "--json would overwrite"),
        ("report in --html in", "--html would overwrite"),
        ("server --baseline in --sarif in -- true", "--sarif would overwrite"),
        ("server --scenario steps --transcript steps/a.yaml -- true", "--transcript would overwrite"),
        ("server --config in --write-baseline out --json in", "--json would overwrite"),
        ("host --adapter host.yaml --markdown host.yaml", "--markdown would overwrite"),
        ("gateway --template in --json in -- true", "--json would overwrite"),
    ] {
        let (code, said) = run(folder.path(), words);
        assert!(code == 2 && said.contains(cause), "{words}: {said}");
    }
    assert_eq!(run(folder.path(), "manifest in --write-baseline known.yaml").0, 0);
    assert_eq!(run(folder.path(), "manifest in --baseline known.yaml --write-baseline known.yaml").0, 0);
}

#[test]
fn a_flag_of_every_run_is_taken_where_it_has_no_use_but_a_scenario_is_never_ignored() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), r#"{"id": "a", "command": "a"}"#).unwrap();
    let flags = "--browser firefox --webdriver http://me:hunter2@grid.invalid --timeout 5s";
    for command in ["manifest in --transcript run.jsonl", "replay run.jsonl"] {
        let (code, said) = run(folder.path(), &format!("{command} {flags}"));
        assert_eq!(code, 0, "{said}");
    }
    assert!(!std::fs::read_to_string(folder.path().join("run.jsonl")).unwrap().contains("hunter2"));
    for command in ["manifest in", "replay run.jsonl", "gateway"] {
        let (code, said) = run(folder.path(), &format!("{command} {flags} --scenario a.yaml"));
        assert!(code == 2 && said.contains("--scenario cannot be played"), "{command}: {said}");
    }
}

#[test]
fn an_error_in_a_file_of_settings_shows_no_value() {
    let folder = tempfile::tempdir().unwrap();
    let (config, adapter) = ("server --config mcp-apps-test.yaml", "host --adapter mcp-apps-test.yaml");
    for (words, text, shown) in [
        ("server", "headers:\n  X-Team: s3cr3t: a\n", ":2\n   |   X-Team: …"),
        ("server", "headers:\n  X-Team: \"a\n    s3cr3t\\q\"\n", "escape"),
        ("server", "headers: 'X-Team: s3cr3t'", "| headers: …"),
        ("server", "headers:\n  X-Team:s3cr3t\n", "keys and values belong here"),
        ("server", "evn: {TEAM: s3cr3t}", "| evn: …"),
        ("server", "env: {TEAM: s3cr3t}", "names no server"),
        ("server", "env: {TEAM: *s3cr3t}", "alias"),
        ("server", "env: {TEAM: !s3cr3t }", "env: …"),
        ("server", "env: [TEAM=s3cr3t]", "keys and values belong here"),
        ("server", "command: node --team 's3cr3t", "unclosed quote"),
        (adapter, "env: {TEAM: s3cr3t}", "needs `open`"),
        (adapter, "setup:\n  - type: {into: a, txt: s3cr3t}", "|   - type: …"),
        (config, r#"{"servers": {"a": {"env": {"TEAM": s3cr3t}}}}"#, "not JSON"),
        (config, r#"{"servers": {"a": {"headers": "X-Team: s3cr3t"}}}"#, "`headers` has to be an object"),
        (config, r#"{"servers": {"a": {"args": "--team s3cr3t"}}}"#, "`args` has to be a list"),
        (config, r#"{"servers": {"a": "node --team s3cr3t"}}"#, "it has to be an object"),
    ] {
        std::fs::write(folder.path().join("mcp-apps-test.yaml"), text).unwrap();
        let (code, said) = run(folder.path(), words);
        assert!(code == 2 && said.contains(shown) && !said.contains("s3cr3t"), "{text}: {said}");
    }
}
