//! Pure functions from a transcript to verdicts, in a file for each topic of the specification.

pub mod server;

use wire::Transcript;

use crate::report::CheckResult;

/// The id of every requirement that has a check.
pub fn ids() -> impl Iterator<Item = &'static str> {
    server::ids()
}

pub(crate) fn run(transcript: &Transcript) -> Vec<CheckResult> {
    server::run(transcript)
}
