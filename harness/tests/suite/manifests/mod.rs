//! The `manifest` command.

use std::collections::BTreeSet;

use cases::report::Outcome;
use serde_json::json;

use crate::gateways::said;
use crate::scripted::{Run, Scripted, for_all};

#[derive(serde::Deserialize)]
struct Case {
    files: Vec<String>,
    name: Option<String>,
    #[serde(default)]
    connect: bool,
    finds: BTreeSet<String>,
    #[serde(default)]
    says: String,
}

fn cases() -> Vec<Case> {
    cases::input::from_yaml("cases.yaml", include_str!("cases.yaml")).unwrap().remove(0)
}

fn check(files: &[impl AsRef<[u8]>], name: Option<&str>, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (number, bytes) in files.iter().enumerate() {
        let own = folder.path().join(number.to_string());
        std::fs::create_dir(&own).unwrap();
        std::fs::write(own.join(name.unwrap_or("openclaw.mcpapp.json")), bytes).unwrap();
    }
    Run::of(&[&["manifest", folder.path().to_str().unwrap()], flags].concat())
}

#[test]
fn each_case_gets_its_findings_and_no_other() {
    let grocery =
        format!(r#""command": {:?}, "arguments": ["serve", "server", "--stdio"]"#, env!("CARGO_BIN_EXE_mcp-apps-test"));
    let link = json!({"response/result/tools/0/_meta": {"ui": {"resourceUri": "ui://test/view.html"}}});
    let server = Scripted::new(json!({"faults": [{"when": {"method": "tools/list"}, "set": link}]}));
    let linking = format!(r#""command": {}, "arguments": {}"#, json!(server.stdio()[0]), json!(server.stdio()[1..]));
    for_all(&cases(), |case| {
        let files: Vec<_> =
            case.files.iter().map(|text| text.replace("GROCERY", &grocery).replace("LINKING", &linking)).collect();
        let run = check(&files, case.name.as_deref(), if case.connect { &["--connect"] } else { &[] });
        let replayed = Run::of(&["replay", run.transcript().to_str().unwrap()]);
        let is_right = said(&run) == case.finds
            && run.code == i32::from(case.finds.iter().any(|found| found.starts_with("fail")))
            && run.output.contains(&case.says)
            && run.report.results.iter().all(|result| result.id.starts_with("manifest."))
            && replayed.report.results == run.report.results
            && !std::fs::read_to_string(run.transcript()).unwrap().contains("hunter2");
        if is_right { Ok(()) } else { Err(format!("{:?}: {:?}\n{}", case.files, said(&run), run.output)) }
    });
}

#[test]
fn a_finding_quotes_its_own_line() {
    let run = check(&["{\n  \"id\": \"a\",\n  \"args\": [],\n  \"command\": \"x\"\n}"], None, &[]);
    let found = run.result("manifest.keys.known");
    let evidence = found.evidence.as_ref().unwrap();
    assert_eq!((&evidence.text[evidence.span.clone()], evidence.file.as_ref().unwrap().line), (r#""args": [],"#, 3));
    assert!(found.subject.starts_with("args in "), "{}", found.subject);
}

#[test]
fn a_rule_with_nothing_to_judge_does_not_pass() {
    let files = ["a", "b", "c"].map(|id| json!({"id": id, "command": "x"}).to_string());
    let outcomes = [1, 2, 3].map(|count| check(&files[..count], None, &[]).result("manifest.id.unique").outcome);
    assert_eq!(outcomes, [Outcome::NotApplicable, Outcome::Pass, Outcome::Pass]);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &files[0]).unwrap();
    let named_otherwise = Run::of(&["manifest", file.path().to_str().unwrap()]);
    assert_eq!(named_otherwise.result("manifest.file.name").outcome, Outcome::NotApplicable);
}

#[test]
fn every_check_has_a_case() {
    let tripped: BTreeSet<_> =
        cases().iter().flat_map(|case| &case.finds).map(|found| format!("manifest.{}", &found[5..])).collect();
    assert_eq!(tripped, cases::checks::manifest::ids().map(str::to_owned).collect());
}

#[test]
fn utf_16_and_depth_are_read_as_the_loader_reads_them() {
    let nested = |depth| {
        format!(r#"{{"id": "a", "command": "x", "metadata": {{"a": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth))
    };
    let wide: Vec<_> = format!("\u{feff}{}", nested(62)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(check(&[wide], None, &[]).code, 0);
    assert_eq!([63, 100_000].map(|depth| check(&[nested(depth)], None, &[]).code), [1, 1]);
}

#[test]
fn no_manifest_is_wrong_usage_and_no_server_is_an_obstacle() {
    assert_eq!(check(&["{}"], Some("other.json"), &[]).code, 2);
    assert_eq!(check(&[r#"{"id": "a", "command": "./missing"}"#], None, &["--connect"]).code, 3);
}
