//! A report as people read it: one headline, and repeats grouped. Every format for people starts from here.

use std::collections::{BTreeMap, BTreeSet};

use cases::Report;
use cases::baseline::Excuse;
use cases::report::{CheckResult, Maturity, MaturityLevel, Outcome};
use wire::text::count;
use wire::transcript::Obstacle;

use crate::text::{printable, some_of};

pub fn verdict(report: &Report) -> &'static str {
    match report.exit_code() {
        0 => "passed",
        1 => "failed",
        _ => "could not run",
    }
}

/// `2 failed, 1 warning, 80 passed, 12 not exercised`. These four always appear, so that a gap cannot go unseen.
pub fn counts(report: &Report) -> String {
    let excused = report.results.iter().filter(|r| r.outcome == Outcome::Fail && r.excused.is_some()).count();
    let excused = if excused == 0 { String::new() } else { format!(" ({excused} excused by the baseline)") };
    let mut parts = vec![
        format!("{} failed{excused}", report.count(Outcome::Fail)),
        count(report.count(Outcome::Warn), "warning"),
        format!("{} passed", report.count(Outcome::Pass)),
        format!("{} not exercised", report.count(Outcome::NotExercised)),
    ];
    let rare = [(Outcome::Error, "internal error"), (Outcome::Note, "note")];
    parts.extend(
        rare.map(|(outcome, noun)| (report.count(outcome), noun))
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(*n, noun)),
    );
    parts.join(", ")
}

/// What stands under the headline, as label and printable text.
pub fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let revisions =
        if report.revisions.is_empty() { String::new() } else { format!("MCP {}; ", report.revisions.join(", ")) };
    let mut facts = vec![("target", printable(&format!("{} ({revisions}{:.2} s)", report.target, report.seconds)))];
    if report.deny_warnings && report.count(Outcome::Warn) > 0 {
        facts.push(("gate", "warnings fail this run (--deny-warnings)".to_owned()));
    }
    if let Some((seed, cases)) = report.seed.zip(report.cases) {
        facts.push(("fuzzed", format!("{} with --seed {seed}", count(cases as usize, "case"))));
    }
    if let Some(shard) = report.shard {
        facts.push(("shard", shard.to_string()));
    }
    if let Some(baseline) = &report.baseline {
        let excused = |excuse| report.results.iter().filter(|result| result.excused == Some(excuse)).count();
        let mut text = format!("{} expects {}", printable(&baseline.path), count(excused(Excuse::Expected), "finding"));
        if let newer @ 1.. = excused(Excuse::NewCheck) {
            text += &format!("; {newer} more, from checks newer than it, will count once it is written again");
        }
        facts.push(("baseline", text));
    }
    facts.extend(report.maturity.iter().flat_map(maturity));
    facts
}

fn maturity(maturity: &Maturity) -> Vec<(&'static str, String)> {
    let level = match maturity.level {
        None => "none of 3 levels",
        Some(MaturityLevel::Protocol) => "protocol (1 of 3)",
        Some(MaturityLevel::Visual) => "visual (2 of 3)",
        Some(MaturityLevel::Behavioural) => "behavioural (3 of 3)",
    };
    let limit = maturity.limit.as_ref().map_or_default(|limit| format!("; {}", printable(limit)));
    let signs = [("yes", Some(true)), ("no", Some(false))].into_iter().filter_map(|(word, present)| {
        let names: Vec<_> =
            maturity.indicators.iter().filter(|sign| sign.present == present).map(|sign| &*sign.name).collect();
        (!names.is_empty()).then(|| format!("{word}: {}", printable(&names.join(", "))))
    });
    let signs = signs.collect::<Vec<_>>().join("; ");
    let experience = (!signs.is_empty()).then_some(("experience", signs));
    [("maturity", format!("{level}{limit}"))].into_iter().chain(experience).collect()
}

pub fn excuse(result: &CheckResult) -> Option<&'static str> {
    result.excused.map(|excuse| match excuse {
        Excuse::Expected => "expected, so it does not fail the run",
        Excuse::NewCheck => "this check is newer than the baseline, so it does not fail the run yet",
    })
}

/// What stops or fails the run without being any one check's result.
pub fn run_problems(report: &Report) -> Vec<Obstacle> {
    [report.baseline_faults(), report.obstacles.clone()].concat()
}

/// The results of one check that share an outcome, such as one fault in many tools.
pub struct Repeats<'a> {
    pub first: &'a CheckResult,
    pub others: Vec<&'a CheckResult>,
}

/// Groups the results that `wanted` picks: conformance before each profile, and the gravest first.
pub fn repeats(report: &Report, wanted: impl Fn(Outcome) -> bool) -> Vec<Repeats<'_>> {
    let mut groups: BTreeMap<_, Repeats> = BTreeMap::new();
    for result in report.results.iter().filter(|result| wanted(result.outcome)) {
        groups
            .entry((&result.profile, result.excused, result.outcome, &result.id))
            .and_modify(|group| group.others.push(result))
            .or_insert(Repeats { first: result, others: Vec::new() });
    }
    groups.into_values().collect()
}

/// Failures, warnings and our own errors.
pub fn problems(report: &Report) -> Vec<Repeats<'_>> {
    repeats(report, |outcome| outcome.is_finding() || outcome == Outcome::Error)
}

/// Results that were not exercised and that one action, or one finding, accounts for.
pub struct Gap<'a> {
    /// Printable.
    pub reason: String,
    /// The flag or action that would reach them. Printable.
    pub help: Option<String>,
    pub results: Vec<&'a CheckResult>,
}

impl Gap<'_> {
    pub fn ids(&self, limit: usize) -> String {
        some_of(self.results.iter().map(|result| &*result.id).collect::<BTreeSet<_>>().into_iter(), limit)
    }
}

/// Checks word the same `--call` in several ways.
fn action(help: &str) -> &str {
    help.find("--call ").map_or(help, |flag| &help[flag..])
}

/// Those that the user can act on come first, then the largest.
pub fn gaps(report: &Report) -> Vec<Gap<'_>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for result in report.results.iter().filter(|result| result.outcome == Outcome::NotExercised) {
        groups.entry(result.help.as_deref().map(action).ok_or(&result.message)).or_default().push(result);
    }
    let gap = |results: Vec<_>| {
        let first: &CheckResult = results[0];
        let reason = first.blocked_by.as_ref().map_or(first.message.clone(), |id| format!("blocked by {id}"));
        let is_mixed = results.iter().any(|result: &&CheckResult| result.message != first.message);
        let reason = if is_mixed { format!("{reason}, and the like") } else { reason };
        Gap { reason: printable(&reason), help: first.help.as_deref().map(printable), results }
    };
    let mut gaps: Vec<_> = groups.into_values().map(gap).collect();
    gaps.sort_by_key(|gap| (gap.help.is_none(), std::cmp::Reverse(gap.results.len())));
    gaps
}

/// The evidence before, inside and after its span. A span that misses the text covers all of it.
pub fn split(evidence: &cases::evidence::Evidence) -> [&str; 3] {
    let (text, span) = (&evidence.text, &evidence.span);
    text.get(span.clone()).map_or(["", text, ""], |inside| [&text[..span.start], inside, &text[span.end..]])
}
