//! Checks of what a server said on the wire.

use wire::Transcript;

use crate::report::CheckResult;

pub fn ids() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

pub(crate) fn run(_transcript: &Transcript) -> Vec<CheckResult> {
    Vec::new()
}
