use serde_json::{Value, json};

use super::*;
use crate::adapter::Adapter;
use crate::scenario;

fn read(text: &str) -> Result<Value, InputError> {
    from_yaml("a.yaml", text).map(|mut documents| documents.remove(0))
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, InputError>, line: u64, words: &str) {
    let fault = outcome.map(drop).unwrap_err();
    assert!(fault.line == line && fault.message.contains(words), "{fault}");
}

#[test]
fn what_only_looks_like_a_number_or_a_slip_is_text() {
    let text = "- [01234, 1_000, no, 12:30, 0, 0.5]\n- '“a”' #b\n- say “a”\n- |\n  “a”: #b\n- a: # none\n";
    let values = json!([["01234", "1_000", "no", "12:30", 0, 0.5], "“a”", "say “a”", "“a”: #b\n", {"a": null}]);
    assert_eq!(read(text).unwrap(), values);
}

#[test]
fn a_slip_that_would_change_a_verdict_is_refused() {
    for (condition, words) in [
        ("contains:", "the value is missing"),
        ("contains: #2", "as a comment"),
        ("equals: #fff", "as a comment"),
        ("equals: “a”", "curly quotes"),
    ] {
        let text = format!("steps:\n  - expect:\n      path: $.é\n      {condition}\n  - teardown\n");
        assert_refused(scenario::load("a.yaml", &text), 4, words);
    }
}

#[test]
fn a_refusal_names_the_cause() {
    for (text, line, words) in [
        ("```yaml\nname: a\n```\n", 1, "Markdown fence"),
        ("name: a\nstart: node host.js\n", 2, "a list belongs here"),
        ("start: [node, {port}]\n", 1, "quote it if it begins with {"),
        ("start: [ls, *.js]\n", 1, "as an alias"),
        ("start: [\"C:\\work\\host.exe\"]\n", 1, "single quotes"),
        ("kind: WEB\n", 1, "unknown value `WEB`; did you mean `web`?"),
        ("start:\n  # - node\nname: a\n", 1, "nothing is under this key"),
        ("open:\n  goto:\n", 2, "a list belongs here"),
        ("open:\n  - goto: a:b\n    click: a\n", 3, "a step has one key"),
        ("env:\n\u{a0}\u{a0}CI: 1\n", 1, "no-break space"),
    ] {
        assert_refused(Adapter::load("a.yaml", text), line, words);
    }
}

#[test]
fn a_line_may_end_in_any_way() {
    for end in ["\n", "\r\n", "\r"] {
        for (wrong, words) in [
            ("  - clik: a", "did you mean `click`?"),
            ("  - click: #go", "as a comment"),
            ("  - click: “a”", "curly quotes"),
            ("  - click: *a", "as an alias"),
            ("  - click: a: b", "not allowed"),
            ("  - expect: {path: a}", "not a JSONPath"),
        ] {
            let text = ["# é", "steps:", "", "  - teardown", wrong, "  - teardown", ""].join(end);
            let fault = scenario::load("a.yaml", &text).unwrap_err();
            assert!((fault.line, &*fault.source_line) == (5, wrong) && fault.message.contains(words), "{fault:?}");
        }
    }
}

#[test]
fn a_windows_path_in_double_quotes_is_refused() {
    let rooted =
        [r"C:\new\tools", r"C:\new folder", r"x:\bin", r"Z:\node.exe", r"node ..\build\app.js", r"--dir=.\tmp"];
    for path in rooted.into_iter().chain([r"dist\build.js", r"python src\tools\app.py"]) {
        assert_refused(read(&format!("\u{feff}a: é\r\nb: [\"{path}\"]\r\n")), 2, "Windows path in single quotes");
        assert_eq!(read(&format!("'{path}'")).unwrap(), path);
        assert_eq!(read(&json!(path).to_string()).unwrap(), path);
    }
    assert_refused(read("a: \"node\n  C:\\temp\"\n"), 2, "Windows path");
}

#[test]
fn an_honest_escape_is_read() {
    for text in
        ["milk\n", "one\ntwo\tthree", "Q:\nwhy?\nA:\nbecause", "Name:\tAda", "C:\r\nNext", "so...\nthen", "a:\n\tb"]
    {
        assert_eq!(read(&json!(text).to_string()).unwrap(), text);
    }
}

#[test]
fn what_we_write_is_never_taken_for_a_slip() {
    let value = json!({"C:\new": ["C:\new\tools", "a ..\tmp x:\tab", "Z:\node.exe", "C:\tx\ty.js", "a\tb.json"]});
    assert_eq!(read(&to_yaml(&value)).unwrap(), value);
}

#[test]
fn each_limit_is_named() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(read(&nested(64)).is_ok());
    [65, 5000].into_iter().for_each(|depth| assert_refused(read(&nested(depth)), 1, "more than 64 deep"));

    let doubling = |first: &str, levels| {
        let level = |level| format!(", &a{} [*a{level}, *a{level}]", level + 1);
        format!("[&a0 {first}{}]", (0..levels).map(level).collect::<String>())
    };
    assert_refused(read(&doubling("x", 40)), 1, "aliases stand for over 100000");
    assert_refused(read(&doubling(&"x".repeat(50_000), 11)), 1, "larger than 32 MiB");
    assert_eq!(read(&format!("[&a x{}]", ", *a".repeat(500))).unwrap(), json!(vec!["x"; 501]));
    assert_refused(read(&"--- a\n".repeat(1001)), 1001, "more than 1000 documents");

    let expecting = |path: &str| scenario::load("a.yaml", &format!("steps: [{{expect: {{path: {path:?}}}}}]"));
    assert!(expecting("$[?@[?@ == '[[[[[[[[[']]").is_ok());
    assert_refused(expecting(&format!("${}", "[?@".repeat(3000))), 1, "nested 8 deep");
}
