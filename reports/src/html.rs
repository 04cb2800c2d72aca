//! The report as one self-contained page.

use askama::Template;
use cases::Report;
use cases::report::CheckResult;
use wire::Transcript;
use wire::transcript::Obstacle;

use crate::digest::{self, Gap, Repeats};
use crate::page;
use crate::scenes::{self, View};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    run_problems: Vec<Obstacle>,
    sections: Vec<&'a [Repeats<'a>]>,
    gaps: Vec<Gap<'a>>,
    views: Vec<View>,
    /// The filters, each with its number of results.
    outcomes: Vec<(&'static str, usize)>,
}

pub fn html(report: &Report, transcript: &Transcript) -> askama::Result<String> {
    let problems = digest::problems(report);
    Page {
        report,
        run_problems: digest::run_problems(report),
        sections: problems.chunk_by(|a, b| a.first.profile == b.first.profile).collect(),
        gaps: digest::gaps(report),
        views: scenes::views(transcript),
        outcomes: page::tally(&report.results),
    }
    .render()
}

/// A saved report may come from anyone, so only an `https` address becomes a link.
fn spec_link(result: &CheckResult) -> Option<&str> {
    result.spec.as_deref().filter(|link| link.starts_with("https://"))
}
