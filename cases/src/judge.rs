//! From a transcript to a report. A live run and `replay` share this one judge.

use std::collections::{BTreeSet, HashMap};

use wire::Transcript;
use wire::transcript::{Event, Fact, Obstacle, RunFact, ViewFact};

use crate::report::{self, CheckResult, Outcome, Report};
use crate::selection::{SelectionError, Selector};
use crate::{catalogue, checks};

pub fn judge(transcript: &Transcript) -> Result<Report, SelectionError> {
    let header = &transcript.header;
    let selector = Selector::new(&header.selection)?;
    let mut results = merge_revisions(crate::redact::restore(transcript, checks::run(transcript)));
    let (mut seed, mut cases) = (None, None);
    for fact in transcript.run_facts() {
        if let RunFact::Fuzzed { seed: own, cases: count, results: found } = fact {
            (seed, cases) = (Some(*own), Some(*count));
            results.extend(found.iter().filter_map(|result| serde_json::from_value(result.clone()).ok()));
        }
    }
    let revisions: BTreeSet<_> = results.iter().flat_map(|result| result.revisions.iter().cloned()).collect();
    let by_user = |fact: &Fact| matches!(fact, Fact::View(ViewFact::Mounted(mounted)) if !mounted.built_in);
    let maturity = crate::maturity::assess(&results, transcript.events.iter().any(|event| by_user(&event.fact)));
    results.retain(|result| catalogue::find(&result.id).is_some_and(|requirement| selector.selects(requirement)));
    results.sort_by(|a, b| (&a.id, &a.subject, a.outcome).cmp(&(&b.id, &b.subject, b.outcome)));
    for result in results.iter_mut().filter(|result| result.outcome.is_finding()) {
        let scenario = result.scenario.iter().flat_map(|path| ["--scenario", path]);
        result.rerun = rerun_command(&header.rerun, scenario.chain(["--only", &result.id]));
    }
    let mut obstacles: Vec<_> = transcript.events.iter().filter_map(Event::obstacle).cloned().collect();
    if obstacles.is_empty() {
        // A shard that was dealt no view has left none unexercised.
        let is_dealt =
            |result: &&CheckResult| header.selection.shard.is_none() || result.subject != crate::checks::NO_VIEW;
        obstacles.extend(unmet_requirement(&selector, &results, is_dealt));
    }
    Ok(Report {
        format: report::FORMAT,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        target: header.target.clone(),
        started: header.started.clone(),
        seconds: transcript.events.last().map_or(0.0, |event| event.ms as f64 / 1000.0),
        revisions: revisions.into_iter().collect(),
        shard: header.selection.shard,
        baseline: None,
        deny_warnings: header.selection.deny_warnings,
        obstacles,
        maturity: maturity.filter(|_| seed.is_none() && !transcript.run_facts().any(|fact| *fact == RunFact::NoProbes)),
        seed,
        cases,
        results,
    })
}

/// Quotes the words for a shell, with `flags` ahead of any `--`, after which they would belong to the server's command.
fn rerun_command<'a>(words: &'a [String], flags: impl Iterator<Item = &'a str>) -> Option<String> {
    let (ours, command) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    shlex::try_join(ours.iter().map(String::as_str).chain(flags).chain(command.iter().map(String::as_str))).ok()
}

/// One cause gives one finding: the same outcome in both eras becomes one result that names both,
/// and a rule that applies in one era is not also reported as not applicable in the other.
fn merge_revisions(results: Vec<CheckResult>) -> Vec<CheckResult> {
    let mut merged: Vec<CheckResult> = Vec::new();
    let mut index: HashMap<_, usize> = HashMap::new();
    for result in results {
        let at = *index.entry((result.id.clone(), result.subject.clone(), result.outcome)).or_insert(merged.len());
        match merged.get_mut(at) {
            Some(first) => first.revisions.extend(result.revisions),
            None => merged.push(result),
        }
    }
    let applied: BTreeSet<_> =
        merged.iter().filter(|result| result.outcome != Outcome::NotApplicable).map(|r| r.id.clone()).collect();
    merged.retain(|result| {
        result.outcome != Outcome::NotApplicable || result.revisions.is_empty() || !applied.contains(&result.id)
    });
    merged
}

/// `--require` asks for a verdict, so a check that was skipped or left partly unexercised stops the run.
fn unmet_requirement(
    selector: &Selector,
    results: &[CheckResult],
    counts: impl Fn(&&CheckResult) -> bool,
) -> Option<Obstacle> {
    let unmet = |id: &&str| {
        let mut own = results.iter().filter(|result| result.id == *id).peekable();
        let unselected_profile = catalogue::find(id).is_some_and(|r| r.profile().is_some());
        (own.peek().is_none() && !unselected_profile)
            || own.filter(&counts).any(|result| result.outcome == Outcome::NotExercised)
    };
    // A glob such as `*` also matches the checks of other commands, which this run was not asked for.
    let role = |id: &str| catalogue::find(id).map(|requirement| requirement.role());
    let roles: BTreeSet<_> = results.iter().map(|result| role(&result.id)).collect();
    let (own, foreign): (Vec<_>, Vec<_>) = checks::ids()
        .filter(|id| selector.requires(id))
        .partition(|id| roles.contains(&role(id)) || (roles.contains(&Some("server")) && role(id) == Some("view")));
    let ids: Vec<_> = if own.is_empty() { foreign } else { own }.into_iter().filter(unmet).collect();
    let help = results.iter().filter(|result| ids.contains(&result.id.as_str())).find_map(|r| r.help.clone());
    (!ids.is_empty()).then(|| Obstacle {
        help,
        ..Obstacle::new(format!("required, but not exercised: {}", wire::text::clip(&ids.join(", "), 400)))
    })
}
