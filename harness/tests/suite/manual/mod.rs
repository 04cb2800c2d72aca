//! The manual stays true: its generated pages are current, and its commands run.

#[cfg(unix)]
mod commands;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use cases::catalogue::{self, Requirement};

use crate::peers::launch::workspace;

/// Fails if the file differs from `text`. `INSTA_UPDATE=always` rewrites it.
pub fn assert_current(name: &str, text: &str) {
    let path = workspace().join(name);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|saved| saved == text),
        "{name} is stale: run the tests with INSTA_UPDATE=always"
    );
}

fn entry(requirement: &Requirement, checked: bool) -> String {
    let plain = |text: &str| {
        text.chars().map(|c| if "\\`*_<[|".contains(c) { format!("\\{c}") } else { c.to_string() }).collect::<String>()
    };
    let source =
        requirement.link().map_or(plain(requirement.source), |link| format!("[{}]({link})", plain(requirement.source)));
    let state = if checked || requirement.method.starts_with("Not observable") { "" } else { "No check yet. " };
    let cells = [requirement.statement, &format!("{state}{}", requirement.method), requirement.fix].map(plain);
    format!("| `{}`<br>{}, {source} | {} |\n", requirement.id, requirement.level.name(), cells.join(" | "))
}

#[test]
fn the_catalogues_pages_are_current() {
    let checked: BTreeSet<_> = cases::checks::ids().collect();
    let mut index = "# The catalogue\n\nThese pages are generated from `cases/catalogue/`. `mcp-apps-test explain ID` prints one row.\n\n| Role | Requirements | Checked |\n| --- | --- | --- |\n".to_owned();
    for role in catalogue::all().iter().map(Requirement::role).collect::<BTreeSet<_>>() {
        let mut own: Vec<_> = catalogue::all().iter().filter(|requirement| requirement.role() == role).collect();
        own.sort_by_key(|requirement| requirement.id);
        let rows: String = own.iter().map(|requirement| entry(requirement, checked.contains(requirement.id))).collect();
        let head = "| Id, level and source | Requirement | How it is judged | Fix |\n| --- | --- | --- | --- |";
        assert_current(&format!("docs/catalogue/{role}.md"), &format!("# Requirements of a {role}\n\n{head}\n{rows}"));
        let count = own.iter().filter(|requirement| checked.contains(requirement.id)).count();
        writeln!(index, "| [{role}]({role}.md) | {} | {count} |", own.len()).unwrap();
    }
    assert_current("docs/catalogue/README.md", &index);
}

#[test]
fn every_server_and_view_row_is_checked_or_says_why_it_cannot_be() {
    let checked: BTreeSet<_> = cases::checks::ids().collect();
    let own = catalogue::all().iter().filter(|requirement| ["server", "view"].contains(&requirement.role()));
    let unexplained: Vec<_> = own
        .filter(|row| checked.contains(row.id) == row.method.starts_with("Not observable"))
        .map(|row| row.id)
        .collect();
    assert_eq!(unexplained, [""; 0]);
}

#[test]
fn init_writes_a_project_file_that_runs_and_permits_no_side_effect() {
    let folder = tempfile::tempdir().unwrap();
    let binary = env!("CARGO_BIN_EXE_mcp-apps-test");
    let run =
        |words: &[&str]| Command::new(binary).args(words).current_dir(folder.path()).output().unwrap().status.code();
    let init = ["init", "--", binary, "serve", "server", "--stdio"];
    assert_eq!([run(&init), run(&["--no-browser"]), run(&init)], [Some(0), Some(0), Some(2)]);

    let path = folder.path().join("mcp-apps-test.yaml");
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(
        text.contains("\n  - {tool: \"query-inventory\"}")
            && text.contains("\n  # - {tool: \"create-purchase-order\"}"),
        "{text}"
    );
    std::fs::write(&path, text.replace("# - ", "- ")).unwrap();
    assert_eq!(run(&["--no-browser"]), Some(0));
}
