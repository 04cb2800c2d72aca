//! Transcripts and the judge. The input is a transcript, whose unreadable lines are dropped so that the rest is judged.

use std::collections::HashSet;

use cases::catalogue;
use cases::report::Outcome;
use wire::Transcript;
use wire::transcript::{Event, Fact, RunFact};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut transcript = Transcript::from_json_lines(&text).unwrap_or_else(|_| Transcript {
        events: text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
        ..Transcript::default()
    });
    let saved = String::from_utf8(transcript.to_json_lines().unwrap()).unwrap();
    assert!(Transcript::from_json_lines(&saved).unwrap() == transcript, "it changed when it was saved");

    let Ok(report) = cases::judge(&transcript) else { return };
    // Only these quote the target, and the hundreds of others would take most of the time.
    let results = report.results.iter().filter(|result| result.outcome <= Outcome::Note).cloned().collect();
    crate::report::is_written_safely(&cases::Report { results, ..report.clone() }, &transcript);
    let brings_results = |fact: &RunFact| matches!(fact, RunFact::Fuzzed { .. } | RunFact::Settled { .. });
    if transcript.run_facts().any(brings_results) {
        return;
    }
    let mut seen = HashSet::new();
    for result in &report.results {
        assert!(seen.insert((&result.id, &result.subject, result.outcome)), "it is reported twice: {result:?}");
        assert!(result.outcome != Outcome::Fail || catalogue::find(&result.id).unwrap().can_fail(), "{result:?}");
    }

    // Observers run at once, so how their events interleave is chance. A run's own facts have one observer.
    let is_of_run = |event: &Event| matches!(event.fact, Fact::Run(_));
    let mut regrouped: Vec<_> = transcript.by_observer().into_iter().flatten().cloned().collect();
    regrouped.iter_mut().for_each(|event| event.ms = 0);
    regrouped.retain(|event| !is_of_run(event));
    transcript.events.retain(is_of_run);
    transcript.events.extend(regrouped);
    let verdicts = |report: cases::Report| -> Vec<_> {
        report.results.into_iter().map(|result| (result.id, result.subject, result.outcome)).collect()
    };
    let (before, after) = (verdicts(report), verdicts(cases::judge(&transcript).unwrap()));
    let changed = before.iter().zip(&after).find(|(before, after)| before != after);
    assert!(before == after, "timing changed a verdict: {changed:?}");
}
