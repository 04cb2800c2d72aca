//! The `manifest` command.

use std::collections::BTreeSet;

use crate::gateways::said;
use crate::scripted::{Run, for_all};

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
    for_all(&cases(), |case| {
        let files: Vec<_> = case.files.iter().map(|text| text.replace("GROCERY", &grocery)).collect();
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
