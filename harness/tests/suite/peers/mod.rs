//! Third-party servers, installed by `scripts/setup`.

pub mod launch;
mod verdicts;
