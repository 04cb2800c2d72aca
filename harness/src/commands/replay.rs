//! `replay`: judges a saved run again.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use wire::Transcript;

use super::judging::Judging;
use crate::files::read_record;

#[derive(clap::Args)]
pub struct Args {
    /// A file that --transcript wrote
    #[arg(value_name = "TRANSCRIPT")]
    file: PathBuf,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(Args { file, judging }: Args) -> anyhow::Result<u8> {
    judging.spare([&file])?;
    let mut transcript = Transcript::from_json_lines(&read_record(&file)?)
        .with_context(|| format!("cannot replay {}", file.display()))?;
    ensure!(!transcript.events.is_empty(), "cannot replay {}: it has no events", file.display());
    transcript.header.selection = judging.selection(transcript.header.selection)?;
    judging.conclude(&transcript)
}
