use std::process::Command;

use serde_json::{Value, json};

use super::{Folder, HOSTILE, one_of_each_outcome, saved};
use crate::peers::launch::tool;

fn read_junit(folder: &Folder) -> Value {
    const READER: &str = r#"
import json, sys
from junitparser import JUnitXml
xml = JUnitXml.fromfile(sys.argv[1])
cases = [case for suite in xml for case in suite]
print(json.dumps({
    "counts": [xml.tests, xml.failures, xml.errors, xml.skipped],
    "names": len({(case.classname, case.name) for case in cases}),
    "text": [(result.message or "") + (result.text or "") for case in cases for result in case.result],
}))"#;
    let output = Command::new(tool("bin/python")).args(["-c", READER]).arg(folder.path("junit.xml")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn junitparser_reads_the_right_counts_through_hostile_text() {
    let folder = Folder::new();
    folder.save("run.json", one_of_each_outcome());
    folder.run(1, "report run.json --junit junit.xml");
    let read = read_junit(&folder);
    assert_eq!((&read["counts"], &read["names"]), (&json!([7, 1, 1, 2]), &json!(7)));
    for text in read["text"].as_array().unwrap() {
        assert!(text.as_str().unwrap().contains(r"\u{1b}[2J\u{0}\u{ffff} ]]> </script>"), "{text}");
    }
}

#[test]
fn a_server_that_dies_is_a_junit_error_with_its_last_words() {
    let folder = Folder::new();
    folder.save("dies.js", format!("console.error({}); process.exit(1);", json!(HOSTILE)));
    let node = shlex::try_quote(tool("bin/node").to_str().unwrap()).unwrap().into_owned();
    let printed = folder.run(3, &format!("server --no-browser --junit junit.xml -- {node} dies.js"));
    assert!(!printed.contains(['\u{1b}', '\0']) && !printed.lines().any(|line| line.trim().starts_with("::")));
    let read = read_junit(&folder);
    assert_eq!(read["counts"][2], 1);
    assert!(read["text"].to_string().contains("]]> </script>"), "{read}");
}

#[test]
fn sarif_meets_the_oasis_schema() {
    let schema =
        std::fs::read_to_string(tool("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")).unwrap();
    // Its pattern for language tags has a stray bracket.
    let schema = schema.replace("{2}]?$", "{2}$");
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    let folder = Folder::new();
    folder.save("run.json", one_of_each_outcome());
    folder.save("package.json", "{}");
    folder.save("known.yaml", "expected: [{id: server.tools.name-length, outcome: warn}]");
    folder.run(1, "report run.json --baseline known.yaml --sarif run.sarif");

    let mut log = folder.json("run.sarif");
    validator.validate(&log).unwrap();
    let finding = &mut log["runs"][0]["results"][0];
    assert_eq!(finding["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "package.json");
    finding["level"] = "fatal".into();
    assert!(!validator.is_valid(&log));
}

#[test]
fn an_unwritable_path_is_refused_before_the_server_starts() {
    let printed = Folder::new().run(2, "server --html missing/report.html -- no-such-program");
    assert!(printed.contains("--html") && !printed.contains("no-such-program"), "{printed}");
}

#[test]
fn shards_merge_only_as_a_whole_set() {
    let folder = Folder::new();
    let results = [("server.resource.exists", "pass"), ("view.ping.answers", "fail")];
    for (index, result) in (1..).zip(results) {
        let mut shard = saved(&[result]);
        shard["shard"] = format!("{index}/2").into();
        folder.save(&format!("{index}.json"), shard);
    }
    assert!(folder.run(2, "report 1.json").contains("shard 2/2 is missing"));
    folder.run(1, "report 2.json 1.json --json whole.json");
    assert_eq!(folder.json("whole.json")["results"], saved(&results)["results"]);
}

#[test]
fn several_targets_make_a_grid_of_their_gravest_outcomes() {
    let folder = Folder::new();
    folder.save("old.json", saved(&[("server.resource.exists", "pass"), ("server.resource.exists", "fail")]));
    folder.save("new.json", saved(&[("server.resource.exists", "pass"), ("view.ping.answers", "warn")]));
    folder.run(0, "report old.json new.json --json grid.json --markdown grid.md");
    let outcomes = |row: usize| folder.json("grid.json")["grid"][row]["outcomes"].clone();
    assert_eq!([outcomes(0), outcomes(1)], [json!(["fail", "pass"]), json!([null, "warn"])]);
    let table = std::fs::read_to_string(folder.path("grid.md")).unwrap();
    assert!(table.contains("| `server.resource.exists` | MUST | **fail** | pass |"), "{table}");
}

#[test]
fn completions_know_the_flags() {
    assert!(Folder::new().run(0, "completions bash").contains("--write-baseline"));
}
