//! Reading saved reports, and putting the shards of a run back together.

use serde::Deserialize;

use crate::report::{FORMAT, Report};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("it is not a report written by --json: {0}")]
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

    let mut whole = Report { shard: None, ..parts.remove(0) };
    for part in parts {
        if (&part.version, part.deny_warnings) != (&whole.version, whole.deny_warnings) {
            return refuse("the shards differ in their version of mcp-apps-test or in --deny-warnings".to_owned());
        }
        whole.started = whole.started.min(part.started);
        whole.seconds = whole.seconds.max(part.seconds);
        add_new(&mut whole.revisions, part.revisions);
        add_new(&mut whole.obstacles, part.obstacles);
        whole.results.extend(part.results);
        let maturities = [whole.maturity, part.maturity].into_iter().flatten();
        whole.maturity = maturities.min_by_key(|maturity| maturity.level.map(|level| level as u8));
        if let Some(theirs) = part.baseline {
            let ours = whole.baseline.get_or_insert_with(|| theirs.clone());
            add_new(&mut ours.stale, theirs.stale);
            add_new(&mut ours.lost, theirs.lost);
        }
    }
    whole.revisions.sort();
    whole.results.sort_by(|a, b| (&a.id, &a.subject, a.outcome).cmp(&(&b.id, &b.subject, b.outcome)));
    Ok(whole)
}

fn add_new<T: PartialEq>(all: &mut Vec<T>, mut more: Vec<T>) {
    more.retain(|item| !all.contains(item));
    all.extend(more);
}

#[cfg(test)]
mod tests {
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
        assert!(matches!(read(r#"{"format": 2, "results": 7}"#), Err(MergeError::Newer(2))));
        assert!(matches!(read(r#"{"format": 1, "requirements": []}"#), Err(MergeError::Malformed(_))));
    }
}
