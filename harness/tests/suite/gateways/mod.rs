//! The `gateway` command, and the reference gateway.

mod inspector;
mod mutants;
mod real;
mod reference;
mod registry;

use std::collections::BTreeSet;

use cases::report::Outcome;

use crate::scripted::Run;

const BINARY: &str = env!("CARGO_BIN_EXE_mcp-apps-test");
const URL: &str = "http://127.0.0.1:{port}/mcp";

/// Each failure, warning and note, as `fail ID`, without the role in the id.
pub fn said(run: &Run) -> BTreeSet<String> {
    let said = run.report.results.iter().filter(|result| result.outcome <= Outcome::Note);
    said.map(|result| format!("{} {}", result.outcome.name(), result.id.split_once('.').unwrap().1)).collect()
}
