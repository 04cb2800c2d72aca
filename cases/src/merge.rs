//! Reading saved reports, and putting the shards of a run back together.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use crate::checks::{NO_SCENARIO, NO_VIEW};
use crate::report::{CheckResult, FORMAT, MaturityLevel, Outcome, Report};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("it is not a report written by --json")]
    Malformed(#[from] serde_json::Error),
    #[error("it has format {0}, and this version reads format {FORMAT}: upgrade mcp-apps-test")]
    Newer(u32),
    #[error("{0}")]
    Shards(String),
}

pub fn read(text: &str) -> Result<Report, MergeError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    /// Every field of a report has a default, so without this any JSON object would read as a run that passed.
    #[derive(Deserialize)]
    struct HasResults {
        #[serde(rename = "results")]
        _results: serde::de::IgnoredAny,
    }
    let text = text.trim_start_matches('\u{feff}');
    let Versioned { format } = serde_json::from_str(text)?;
    if format > FORMAT {
        return Err(MergeError::Newer(format));
    }
    serde_json::from_str::<HasResults>(text)?;
    Ok(serde_json::from_str(text)?)
}

/// The report of the whole run. Refuses anything but one complete set, as a missing shard could hide a failure.
pub fn shards(mut parts: Vec<Report>) -> Result<Report, MergeError> {
    parts.sort_by_key(|part| part.shard);
    let refuse = |why: String| Err(MergeError::Shards(why));
    let given: Vec<_> = parts.iter().filter_map(|part| part.shard).collect();
    let Some(first) = given.first().filter(|_| given.len() == parts.len()) else {
        return refuse("only shards of a run can be merged".to_owned());
    };
    if let Some(missing) = first.set().find(|shard| !given.contains(shard)) {
        return refuse(format!("shard {missing} is missing"));
    }
    if !first.set().eq(given.iter().copied()) {
        let given: Vec<_> = given.iter().map(ToString::to_string).collect();
        return refuse(format!("these are not one set of shards: {}", given.join(", ")));
    }

    let results = combine(&parts);
    let maturities: Vec<_> = parts.iter().filter_map(|part| part.maturity.as_ref()).collect();
    let acted_on_a_view = maturities.iter().any(|maturity| maturity.level == Some(MaturityLevel::Behavioural));
    let maturity = crate::maturity::assess(&results, acted_on_a_view).filter(|_| !maturities.is_empty());
    let mut whole = Report { shard: None, results, maturity, ..parts.remove(0) };
    for part in parts {
        if (&part.version, part.deny_warnings) != (&whole.version, whole.deny_warnings) {
            return refuse("the shards differ in their version of mcp-apps-test or in --deny-warnings".to_owned());
        }
        whole.started = whole.started.min(part.started);
        whole.seconds = whole.seconds.max(part.seconds);
        add_new(&mut whole.revisions, part.revisions);
        add_new(&mut whole.obstacles, part.obstacles);
        if let Some(theirs) = part.baseline {
            let ours = whole.baseline.get_or_insert_with(|| theirs.clone());
            add_new(&mut ours.stale, theirs.stale);
            add_new(&mut ours.lost, theirs.lost);
        }
    }
    whole.revisions.sort();
    Ok(whole)
}

/// Every shard judges the server's wire, and each its own views, whose calls may show more of the server.
fn combine(parts: &[Report]) -> Vec<CheckResult> {
    let mut said: BTreeMap<_, (&CheckResult, usize)> = BTreeMap::new();
    for result in parts.iter().flat_map(|part| &part.results) {
        said.entry((&result.id, &result.subject, result.outcome)).or_insert((result, 0)).1 += 1;
    }
    let stands_in = |result: &CheckResult| [NO_VIEW, NO_SCENARIO].contains(&result.subject.as_str());
    let mut gravest: HashMap<&str, Outcome> = HashMap::new();
    let (mut has_subject, mut inapplicable) = (HashSet::new(), HashSet::new());
    for (result, _) in said.values() {
        gravest
            .entry(&result.id)
            .and_modify(|outcome| *outcome = result.outcome.min(*outcome))
            .or_insert(result.outcome);
        has_subject.extend((!stands_in(result)).then_some(&result.id));
        inapplicable.extend((result.outcome == Outcome::NotApplicable).then_some(&result.id));
    }
    let holds = |(result, shards): &(&CheckResult, usize)| match result.outcome {
        _ if *shards == parts.len() => true,
        _ if stands_in(result) && has_subject.contains(&result.id) => false,
        outcome if stands_in(result) => outcome == Outcome::NotApplicable || !inapplicable.contains(&result.id),
        // Of the server, one shard has seen what another has not.
        Outcome::Pass if result.id.starts_with("server.") => gravest[result.id.as_str()] > Outcome::Note,
        Outcome::NotExercised | Outcome::NotApplicable => !result.id.starts_with("server."),
        _ => true,
    };
    said.into_values().filter(holds).map(|(result, _)| result.clone()).collect()
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, mut more: Vec<T>) {
    more.retain(|item| !all.contains(item));
    all.extend(more);
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn merge(names: &[&str]) -> Result<Report, String> {
        let part = |name: &&str| Report { shard: name.parse().ok(), ..Report::default() };
        shards(names.iter().map(part).collect()).map_err(|error| error.to_string())
    }

    #[test]
    fn takes_only_one_complete_set() {
        assert_eq!(merge(&["2/2", "1/2"]).unwrap().shard, None);
        assert_eq!(merge(&["1/3", "3/3"]).unwrap_err(), "shard 2/3 is missing");
        assert!(merge(&["1/2", "2/2", "2/2"]).unwrap_err().contains("not one set"));
        assert!(merge(&["1/2", "2/2", "3/3"]).unwrap_err().contains("not one set"));
    }

    #[test]
    fn reads_only_reports_of_a_known_format() {
        assert!(read("\u{feff}{\"format\": 1, \"results\": []}\r\n").is_ok());
        assert_matches!(read(r#"{"format": 2, "results": 7}"#), Err(MergeError::Newer(2)));
        assert_matches!(read(r#"{"format": 1, "requirements": []}"#), Err(MergeError::Malformed(_)));
    }
}
