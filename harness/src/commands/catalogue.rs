//! `list` and `explain`.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::bail;
use cases::catalogue::{self, Requirement};
use serde_json::json;

use crate::output;

#[derive(clap::Args)]
pub struct ListArgs {
    /// Write the catalogue as JSON instead
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// A catalogue id, such as server.resource.mime-type
    id: String,
}

fn why_unchecked(requirement: &Requirement) -> &'static str {
    if requirement.method.starts_with("Not observable") {
        requirement.method
    } else {
        "Observable, but this version has no check for it."
    }
}

pub fn list(args: ListArgs) -> anyhow::Result<u8> {
    let checked: HashSet<_> = cases::checks::ids().collect();
    if let Some(path) = args.json {
        let row = |requirement: &Requirement| {
            let checked = checked.contains(requirement.id);
            json!({
                "id": requirement.id, "role": requirement.role(), "level": requirement.level, "checked": checked,
                "reason": (!checked).then(|| why_unchecked(requirement)),
                "statement": requirement.statement, "source": requirement.source, "spec": requirement.link(),
            })
        };
        let document = json!({"format": 1, "requirements": catalogue::all().iter().map(row).collect::<Vec<_>>()});
        output::write_whole(&path, format!("{document:#}\n").as_bytes())?;
        return Ok(0);
    }
    let mut text = String::new();
    for requirement in catalogue::all() {
        let state = if checked.contains(requirement.id) { "checked" } else { "-" };
        writeln!(text, "{:<48} {:<8} {state:<8} {}", requirement.id, requirement.level.name(), requirement.statement)?;
    }
    writeln!(text, "\n{} requirements, {} checked", catalogue::all().len(), checked.len())?;
    output::print(&text)?;
    Ok(0)
}

pub fn explain(ExplainArgs { id }: ExplainArgs) -> anyhow::Result<u8> {
    let Some(requirement) = catalogue::find(&id) else {
        match cases::input::nearest(&id, catalogue::all().iter().map(|requirement| requirement.id)) {
            Some(meant) => bail!("no requirement is called {id}; did you mean {meant}?"),
            None => bail!("no requirement is called {id}; `mcp-apps-test list` shows them"),
        }
    };
    let checked = cases::checks::ids().any(|checked| checked == id);
    let level = [requirement.level.name(), requirement.basis].join(" ");
    let mut page = format!("{id}\n\n{}\n\n", requirement.statement);
    for (heading, text) in [
        ("level", level.trim()),
        ("source", [requirement.source, requirement.section].join(", ").trim_end_matches(", ")),
        ("link", &requirement.link().unwrap_or_default()),
        ("revisions", requirement.revisions),
        if checked { ("judged", requirement.method) } else { ("unchecked", why_unchecked(requirement)) },
        ("fix", requirement.fix),
    ] {
        if !text.is_empty() {
            writeln!(page, "{heading:>9}: {text}")?;
        }
    }
    output::print(&page)?;
    Ok(0)
}
