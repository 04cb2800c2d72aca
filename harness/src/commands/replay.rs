//! `replay`: judges a saved run again.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use wire::Transcript;

use super::idle::{NoBrowser, NoScenario};
use super::judging::Judging;
use super::server::parse_timeout;
use crate::files::read_record;

#[derive(clap::Args)]
pub struct Args {
    /// A file that --transcript wrote
    #[arg(value_name = "TRANSCRIPT")]
    file: PathBuf,
    #[arg(long = "timeout", value_name = "DURATION", value_parser = parse_timeout, hide = true)]
    _timeout: Option<Duration>,
    #[command(flatten)]
    scenario: NoScenario,
    #[command(flatten)]
    _browser: NoBrowser,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(Args { file, scenario, judging, .. }: Args) -> anyhow::Result<u8> {
    scenario.refuse("`replay` reaches no target, and judges the scenarios that the saved run played")?;
    judging.spare([&file])?;
    let mut transcript = Transcript::from_json_lines(&read_record(&file)?)
        .with_context(|| format!("cannot replay {}", file.display()))?;
    ensure!(!transcript.events.is_empty(), "cannot replay {}: it has no events", file.display());
    transcript.header.selection = judging.selection(transcript.header.selection)?;
    judging.conclude(&transcript)
}
