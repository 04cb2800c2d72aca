//! The report for a terminal. What matters most comes last, where it stays on screen.

use annotate_snippets::Renderer;
use anstyle::{AnsiColor, Style};
use cases::Report;
use cases::baseline::Excuse;
use cases::report::Outcome;
use wire::text::count;

use crate::diagnostic;
use crate::digest::{self, Gap};
use crate::text::printable;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GAPS_SHOWN: usize = 6;

#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    /// List every result, and every reason for not exercising one.
    pub verbose: bool,
}

/// Always holds ANSI styles: print it through `anstream`, which drops them for a pipe or under `NO_COLOR`.
pub fn terminal(report: &Report, options: Terminal) -> String {
    let renderer = Renderer::styled();
    let limit = if options.verbose { usize::MAX } else { GAPS_SHOWN };
    let (reachable, other_gaps): (Vec<_>, Vec<_>) =
        digest::gaps(report).into_iter().partition(|gap| gap.help.is_some());

    let mut blocks = Vec::new();
    if options.verbose {
        blocks.push(every_result(report));
    }
    blocks.push(gap_list("Not exercised", &other_gaps, limit));

    let mut problems = digest::problems(report);
    problems.retain(|group| options.verbose || group.first.excused != Some(Excuse::Expected));
    let sections: Vec<_> = problems.chunk_by(|a, b| a.first.profile == b.first.profile).collect();
    for section in sections.iter().rev() {
        match &section[0].first.profile {
            Some(host) => {
                blocks.push(format!("{BOLD}What {} demands beyond the specification{BOLD:#}", printable(host)))
            }
            None if sections.len() > 1 => blocks.push(format!("{BOLD}Conformance{BOLD:#}")),
            None => {}
        }
        blocks.extend(section.iter().rev().map(|group| diagnostic::finding(&renderer, group.first, &group.others)));
    }
    blocks.extend(digest::run_problems(report).iter().map(|obstacle| diagnostic::obstacle(&renderer, obstacle)));
    blocks.push(summary(report));
    blocks.push(gap_list("To exercise more", &reachable, limit));
    blocks.retain(|block| !block.is_empty());
    defuse(blocks.join("\n\n") + "\n")
}

fn summary(report: &Report) -> String {
    let colour = match report.exit_code() {
        0 => AnsiColor::Green,
        1 => AnsiColor::Red,
        _ => AnsiColor::Yellow,
    };
    let style = colour.on_default().bold();
    let mut lines =
        vec![format!("{style}{}{style:#}: {}", digest::verdict(report).to_uppercase(), digest::counts(report))];
    lines.extend(digest::facts(report).iter().map(|(label, text)| format!("{DIM}{label:>12}{DIM:#}  {text}")));
    lines.join("\n")
}

fn gap_list(title: &str, gaps: &[Gap], limit: usize) -> String {
    if gaps.is_empty() {
        return String::new();
    }
    let mut lines = vec![format!("{BOLD}{title}{BOLD:#}")];
    for gap in gaps.iter().take(limit) {
        lines.push(format!("{:>5}  {}", gap.results.len(), gap.reason));
        lines.push(match &gap.help {
            Some(help) => format!("       {BOLD}help{BOLD:#}: {help}"),
            None => format!("       {DIM}{}{DIM:#}", gap.ids(limit / 2)),
        });
    }
    if let Some(rest) = gaps.get(limit..).filter(|rest| !rest.is_empty()) {
        let results: usize = rest.iter().map(|gap| gap.results.len()).sum();
        lines.push(format!("{results:>5}  for {}, which --verbose lists", count(rest.len(), "other reason")));
    }
    lines.join("\n")
}

fn every_result(report: &Report) -> String {
    let lines = report.results.iter().map(|result| {
        let style = match result.outcome {
            Outcome::Fail | Outcome::Error => AnsiColor::Red.on_default(),
            Outcome::Warn => AnsiColor::Yellow.on_default(),
            Outcome::Pass => AnsiColor::Green.on_default(),
            _ => DIM,
        };
        let text = printable(&format!("{} [{}] {}", result.id, result.subject, result.message));
        format!("{style}{:>14}{style:#}  {text}", result.outcome.name())
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// GitHub, Azure and TeamCity obey these anywhere in a log line. GitHub's `::error::` counts only at the start of one,
/// where a target's text never stands.
pub(crate) fn defuse(text: String) -> String {
    ["[", "vso[", "teamcity["]
        .iter()
        .fold(text, |text, rest| text.replace(&format!("##{rest}"), &format!("#\\#{rest}")))
}
