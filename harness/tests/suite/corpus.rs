//! `fuzz corpus`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

fn write(folder: &Path, flags: &str) -> Option<i32> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
    command.args(["fuzz", "corpus"]).args(flags.split(' ')).current_dir(folder).output().unwrap().status.code()
}

fn seeds(folder: &Path) -> BTreeSet<String> {
    folder.read_dir().unwrap().map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

#[test]
fn each_side_gets_its_own_messages_and_their_words() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let schema = |key: &str| json!({"type": "object", "required": [key], "properties": {key: {"type": "string"}}});
    let tool = json!({"name": "forecast", "inputSchema": schema("città"), "outputSchema": schema("sky")});
    std::fs::write(folder.join("tools.json"), json!({"result": {"tools": [tool]}}).to_string()).unwrap();
    assert_eq!(write(folder, "--out a --tools tools.json"), Some(0));

    for (side, method, pointer, word) in [
        ("server", "tools/call", "/params/arguments/città", r#""\"citt\xc3\xa0\":""#),
        ("view", "ui/notifications/tool-result", "/params/structuredContent/sky", r#""\"sky\":""#),
        ("host", "ui/open-link", "/params/url", r#""\"ui/open-link\"""#),
    ] {
        let seeds = seeds(&folder.join("a").join(side));
        assert_eq!(seeds.len(), 300, "{side}");
        let mut messages = seeds.iter().filter_map(|seed| serde_json::from_str::<Value>(seed).ok());
        assert!(messages.any(|message| message["method"] == method && message.pointer(pointer).is_some()), "{side}");
        let dictionary = std::fs::read_to_string(folder.join(format!("a/{side}.dict"))).unwrap();
        assert!(dictionary.is_ascii() && dictionary.lines().any(|line| line == word), "{dictionary}");
    }
}

#[test]
fn the_seed_decides_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let [first, again, other] = [("a", 1), ("b", 1), ("c", 2)].map(|(out, seed)| {
        assert_eq!(write(folder.path(), &format!("--out {out} --seed {seed} --cases 20")), Some(0));
        seeds(&folder.path().join(out).join("view"))
    });
    assert!(first == again && first != other);

    std::fs::write(folder.path().join("none.json"), r#"{"tools": []}"#).unwrap();
    assert_eq!(write(folder.path(), "--out d --tools none.json"), Some(2));
}
