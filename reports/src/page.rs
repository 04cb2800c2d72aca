//! What the HTML report and the grid share: their style, their script, and a policy that allows nothing else.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use cases::report::CheckResult;
use sha2::{Digest, Sha256};

pub const STYLE: &str = include_str!("../templates/page.css");
pub const SCRIPT: &str = include_str!("../templates/filter.js");

/// A second line of defence behind escaping: the page can load nothing, and run only our script.
pub fn content_security_policy() -> String {
    // Browsers hash a script after turning CRLF, which a Windows checkout may have, into LF.
    let hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")));
    format!("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{hash}'")
}

/// The outcomes that occur, gravest first, each with its number of results.
pub fn tally<'a>(results: impl IntoIterator<Item = &'a CheckResult>) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    for result in results {
        *counts.entry(result.outcome).or_default() += 1;
    }
    counts.into_iter().map(|(outcome, count)| (outcome.name(), count)).collect()
}
