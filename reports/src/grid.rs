//! Several targets side by side: a row for each requirement, a column for each target.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use cases::catalogue::{self, Level};
use cases::report::{CheckResult, Outcome};
use cases::{Report, report};
use serde_json::{Value, json};

use crate::markdown::code;
use crate::terminal::defuse;
use crate::text::printable;
use crate::{digest, page};

pub struct Grid<'a> {
    /// Printable names.
    targets: Vec<(String, &'a Report)>,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    id: &'a str,
    level: Level,
    /// Each target's gravest result.
    cells: Vec<Option<&'a CheckResult>>,
}

impl Row<'_> {
    fn words(&self) -> impl Iterator<Item = &'static str> {
        self.cells.iter().map(|cell| cell.map_or("-", |result| result.outcome.name()))
    }

    fn differs(&self) -> bool {
        self.words().collect::<BTreeSet<_>>().len() > 1
    }

    fn has_finding(&self) -> bool {
        self.cells.iter().flatten().any(|result| result.outcome <= Outcome::Warn)
    }

    fn outcomes(&self) -> String {
        self.words().collect::<Vec<_>>().join(" ")
    }

    fn statement(&self) -> &'static str {
        catalogue::find(self.id).map_or_default(|requirement| requirement.statement)
    }
}

#[derive(Template)]
#[template(path = "grid.html")]
struct Page<'a> {
    grid: &'a Grid<'a>,
    /// The filters, each with its number of cells.
    outcomes: Vec<(&'static str, usize)>,
}

impl<'a> Grid<'a> {
    pub fn new(targets: &'a [(String, Report)]) -> Self {
        let mut rows = BTreeMap::new();
        for (column, (_, report)) in targets.iter().enumerate() {
            for result in &report.results {
                let empty = || Row { id: &result.id, level: result.level, cells: vec![None; targets.len()] };
                let cell = &mut rows.entry(&result.id).or_insert_with(empty).cells[column];
                if cell.is_none_or(|gravest| result.outcome < gravest.outcome) {
                    *cell = Some(result);
                }
            }
        }
        let targets = targets.iter().map(|(name, report)| (printable(name), report)).collect();
        Self { targets, rows: rows.into_values().collect() }
    }

    /// Unless `verbose`, only the rows with a finding.
    pub fn terminal(&self, verbose: bool) -> String {
        let rows: Vec<_> = self.rows.iter().filter(|row| verbose || row.has_finding()).collect();
        let id_width = rows.iter().map(|row| row.id.len()).fold("requirement".len(), usize::max).min(80);
        let line = |first: &str, cells: Vec<&str>| {
            let widths = self.targets.iter().map(|(name, _)| name.chars().count().clamp("not-applicable".len(), 80));
            let cells: String = cells.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
            format!("| {first:id_width$}{cells}").trim_end().to_owned()
        };
        let mut lines = Vec::new();
        if !rows.is_empty() {
            lines.push(line("requirement", self.targets.iter().map(|(name, _)| name.as_str()).collect()));
            lines.extend(rows.iter().map(|row| line(&printable(row.id), row.words().collect())));
            lines.push(String::new());
        }
        let summary = |(name, report): &(_, &Report)| {
            format!("{} {name}: {}", digest::verdict(report).to_uppercase(), digest::counts(report))
        };
        lines.extend(self.targets.iter().map(summary));
        defuse(lines.join("\n") + "\n")
    }

    pub fn markdown(&self) -> String {
        let cell = |text: &str| code(&printable(text)).replace('|', "\\|");
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let head = ["Requirement", "Level"].map(str::to_owned).into_iter();
        let mut table = line(head.chain(self.targets.iter().map(|(name, _)| cell(name))).collect());
        table += &line(vec!["---".to_owned(); self.targets.len() + 2]);
        for row in &self.rows {
            let words = row.words().map(|word| if word == "fail" { "**fail**" } else { word }.to_owned());
            table += &line([cell(row.id), row.level.name().to_owned()].into_iter().chain(words).collect());
        }
        table
    }

    pub fn html(&self) -> askama::Result<String> {
        let cells = self.rows.iter().flat_map(|row| row.cells.iter().flatten().copied());
        Page { grid: self, outcomes: page::tally(cells) }.render()
    }

    pub fn json(&self) -> serde_json::Result<String> {
        let row = |row: &Row| {
            let outcomes: Vec<_> = row.cells.iter().map(|cell| cell.map(|result| result.outcome)).collect();
            json!({ "id": row.id, "level": row.level, "outcomes": outcomes })
        };
        let targets: Vec<_> =
            self.targets.iter().map(|(name, report)| json!({ "name": name, "target": report.target })).collect();
        let rows: Vec<Value> = self.rows.iter().map(row).collect();
        Ok(serde_json::to_string_pretty(&json!({ "format": report::FORMAT, "targets": targets, "grid": rows }))? + "\n")
    }
}
