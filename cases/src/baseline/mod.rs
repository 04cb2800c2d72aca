//! Baselines let a gate start red: they list the findings that a team knows of, and the checks that ran.

mod file;
mod subjects;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use wire::transcript::Obstacle;

use crate::report::{CheckResult, Outcome, Report};
use subjects::Subjects;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    /// The version of `mcp-apps-test` that wrote it.
    version: String,
    expected: Vec<Expected>,
    /// Each check of that version, and the subjects that it judged. Empty in a file written by hand.
    checks: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    id: String,
    /// Without one, any subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(default = "fail")]
    outcome: Outcome,
}

fn fail() -> Outcome {
    Outcome::Fail
}

/// Why a finding does not fail the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Excuse {
    /// An upgrade added its check after the baseline was written.
    NewCheck,
    Expected,
}

/// How a run differs from its baseline. Entries are `id [subject]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub path: String,
    /// Expected findings that did not occur.
    pub stale: Vec<String>,
    /// Checks that used to run and no longer do.
    pub lost: Vec<String>,
}

impl Comparison {
    pub fn faults(&self) -> Vec<Obstacle> {
        const SHOWN: usize = 12;
        let fault = |entries: &[String], message: &str, help: &str| {
            let more = (entries.len() > SHOWN).then(|| format!("and {} more", entries.len() - SHOWN));
            let lines: Vec<_> = entries.iter().take(SHOWN).cloned().chain(more).collect();
            let help = format!("{help} --write-baseline {}", self.path);
            (!entries.is_empty()).then(|| Obstacle::new(message).detail(lines.join("\n")).help(help))
        };
        let stale =
            fault(&self.stale, "the baseline expects findings that are gone", "delete their entries, or run with");
        let lost = fault(&self.lost, "checks that used to run no longer do", "if that is intended, run with");
        stale.into_iter().chain(lost).collect()
    }
}

fn is_judged(result: &CheckResult) -> bool {
    matches!(result.outcome, Outcome::Pass | Outcome::Fail | Outcome::Warn | Outcome::Note)
}

fn entry(id: &str, subject: Option<&str>) -> String {
    subject.map_or(id.to_owned(), |subject| format!("{id} [{subject}]"))
}

impl Baseline {
    /// Accepts all that fails `report`. `checks` are the ids of every check that exists, whether it ran or not.
    pub fn of<'a>(report: &Report, checks: impl Iterator<Item = &'a str>) -> Self {
        let mut checks: BTreeMap<_, BTreeSet<_>> = checks.map(|id| (id.to_owned(), BTreeSet::new())).collect();
        for result in report.results.iter().filter(|result| is_judged(result)) {
            checks.entry(result.id.clone()).or_default().insert(result.subject.clone());
        }
        let failing = report.results.iter().filter(|result| report.gates(result) || result.excused.is_some());
        let expected = failing
            .map(|result| Expected {
                id: result.id.clone(),
                subject: Some(result.subject.clone()),
                outcome: result.outcome,
            })
            .collect();
        Self { version: report.version.clone(), expected, checks }
    }

    /// Takes over what `older` says of the checks that this run was not asked to judge.
    pub fn keep_unselected(&mut self, older: Self, selected: impl Fn(&str) -> bool) {
        self.expected.extend(older.expected.into_iter().filter(|entry| !selected(&entry.id)));
        self.expected.sort_by(|a, b| (&a.id, &a.subject).cmp(&(&b.id, &b.subject)));
        self.checks.extend(older.checks.into_iter().filter(|(id, _)| !selected(id)));
    }

    /// Excuses the findings that it expects, and records what else differs. `selected` says which ids the run was asked
    /// to judge: the others are not missed.
    pub fn apply(&self, path: &str, report: &mut Report, selected: impl Fn(&str) -> bool) {
        let before =
            self.checks.values().flatten().chain(self.expected.iter().filter_map(|entry| entry.subject.as_ref()));
        let subjects = Subjects::new(before, report.results.iter().map(|result| &result.subject));
        let unmet = self.excuse(report, &subjects);
        let mut comparison = Comparison { path: path.to_owned(), ..Comparison::default() };
        // A run that was cut short proves nothing gone, and already says why.
        if report.obstacles.is_empty() {
            let lost = self.lost(report, &subjects);
            let lost_ids: HashSet<_> = lost.iter().map(|(id, _)| *id).collect();
            let stale = unmet.into_iter().filter(|entry| selected(&entry.id) && !lost_ids.contains(&*entry.id));
            comparison.stale = stale.map(|stale| entry(&stale.id, stale.subject.as_deref())).collect();
            comparison.lost =
                lost.iter().filter(|(id, _)| selected(id)).map(|(id, subject)| entry(id, *subject)).collect();
        }
        report.baseline = Some(comparison);
    }

    /// Marks the excused findings, and gives the entries that no finding met. An entry with a subject excuses one finding.
    fn excuse(&self, report: &mut Report, subjects: &Subjects) -> Vec<&Expected> {
        let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, Expected { id, subject, outcome }) in self.expected.iter().enumerate() {
            let subject = subject.as_deref().map(|subject| subjects.key(subject));
            waiting.entry((id.clone(), subject, *outcome)).or_default().push(index);
        }
        let mut met = HashSet::new();
        for index in 0..report.results.len() {
            report.results[index].excused = None;
            let gates = report.gates(&report.results[index]);
            let result = &mut report.results[index];
            let key = |subject| (result.id.clone(), subject, result.outcome);
            let own = waiting.get_mut(&key(Some(subjects.key(&result.subject)))).and_then(Vec::pop);
            let entries: Vec<_> =
                own.into_iter().chain(waiting.get(&key(None)).into_iter().flatten().copied()).collect();
            let is_new_check = !self.checks.is_empty() && !self.checks.contains_key(&result.id);
            result.excused = match entries.is_empty() {
                false => Some(Excuse::Expected),
                true => (gates && is_new_check).then_some(Excuse::NewCheck),
            };
            met.extend(entries);
        }
        self.expected.iter().enumerate().filter(|(index, _)| !met.contains(index)).map(|(_, entry)| entry).collect()
    }

    /// A check is lost when it judges nothing any more, or when a subject that it judged is now not exercised. A subject
    /// that is simply gone, such as a removed tool, is no loss.
    fn lost(&self, report: &Report, subjects: &Subjects) -> Vec<(&str, Option<&str>)> {
        let keys = |wanted: fn(&CheckResult) -> bool| -> HashSet<_> {
            report.results.iter().filter(|result| wanted(result)).map(|r| (&*r.id, subjects.key(&r.subject))).collect()
        };
        let (judged, unreached) = (keys(is_judged), keys(|result| result.outcome == Outcome::NotExercised));
        let still_running: HashSet<_> = judged.iter().map(|(id, _)| *id).collect();
        let mut lost = Vec::new();
        for (id, before) in self.checks.iter().filter(|(_, before)| !before.is_empty()) {
            if !still_running.contains(id.as_str()) {
                lost.push((id.as_str(), None));
                continue;
            }
            let dropped = before.iter().filter(|subject| {
                let key = (id.as_str(), subjects.key(subject));
                unreached.contains(&key) && !judged.contains(&key)
            });
            lost.extend(dropped.map(|subject| (id.as_str(), Some(subject.as_str()))));
        }
        lost
    }
}
