use anstream::adapter::strip_str;
use insta::assert_snapshot;

use crate::sample::{failing, hostile};
use crate::*;

fn plain(report: &cases::Report, verbose: bool) -> String {
    strip_str(&terminal(report, Terminal { verbose })).to_string()
}

#[test]
fn terminal_of_a_failing_run() {
    assert_snapshot!(plain(&failing(), false));
}

#[test]
fn markdown_of_a_failing_run() {
    assert_snapshot!(markdown(&failing()));
}

#[test]
fn sarif_places_each_finding_in_a_file() {
    let log: serde_json::Value = serde_json::from_str(&sarif(&failing(), "server.js").unwrap()).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let place = |index: usize| {
        let place = &results[index]["locations"][0]["physicalLocation"];
        format!("{}:{}", place["artifactLocation"]["uri"].as_str().unwrap(), place["region"]["startLine"])
    };
    assert_eq!(results.len(), 10);
    assert_eq!([place(0), place(1)], ["server.js:1", "my%20tests/orders.yaml:12"]);
}

#[test]
fn hostile_text_gives_the_terminal_no_orders() {
    let styled = terminal(&hostile(), Terminal { verbose: true });
    assert!(styled.contains(r"\u{1b}[2J") && !styled.contains("\u{1b}[2J"));
    assert!(!styled.contains(['\0', '\r', '\u{9b}', '\u{202e}']) && !styled.contains("##["));
    assert!(!plain(&hostile(), true).lines().any(|line| line.trim_start().starts_with("::")));
}

#[test]
fn hostile_text_stays_code_in_markdown() {
    let page = markdown(&hostile());
    // The text holds three backticks in a row, so it takes four to fence it.
    let (outside, inside): (Vec<_>, Vec<_>) = page.split("````").enumerate().partition(|(index, _)| index % 2 == 0);
    assert!(inside.iter().any(|(_, text)| text.contains("<img")));
    assert!(!outside.iter().any(|(_, text)| text.contains("<img") || text.contains("# x")), "{page}");
}

#[test]
fn a_span_that_misses_its_text_marks_all_of_it() {
    let mut report = failing();
    report.results[1].evidence.as_mut().unwrap().span = 2..900;
    assert!(plain(&report, false).contains(&"^".repeat(33)));
}
