//! What every run shares: choosing the checks, and going from a transcript to reports and an exit status.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cases::selection::Selector;
use wire::Transcript;
use wire::transcript::{Header, Selection, Shard};

use crate::gate::Gate;
use crate::output::{self, Flagged, Outputs};
use crate::secrets::blanking;

/// Flags that a rerun of one finding leaves out, with their values.
const NOT_REPEATED: [&str; 17] = [
    "--max-findings",
    "--seed",
    "--cases",
    "--time",
    "--fuzz-tool",
    "--findings",
    "--shard",
    "--json",
    "--junit",
    "--html",
    "--sarif",
    "--markdown",
    "--transcript",
    "--write-baseline",
    "--only",
    "--skip",
    "--require",
];

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct Judging {
    /// Judge only the ids that match
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
    /// Leave out the ids that match
    #[arg(long, value_name = "GLOB")]
    pub skip: Vec<String>,
    /// Exit 3 if a check that matches was not exercised
    #[arg(long, value_name = "GLOB")]
    pub require: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Also apply a host's own rules
    #[arg(long, value_name = "HOST", value_parser = cases::catalogue::PROFILES.map(|(name, _)| name))]
    pub profile: Vec<String>,
    /// Do one part of the run; `report` merges the JSON of all the parts
    #[arg(long, value_name = "I/N", conflicts_with = "write_baseline")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub gate: Gate,
    #[command(flatten)]
    pub outputs: Outputs,
    /// Save all that was seen, for `replay`
    #[arg(long, value_name = "FILE")]
    pub transcript: Option<PathBuf>,
}

impl Judging {
    /// `base`, with each part that a flag gives replaced. It refuses what would go wrong only after the run.
    pub fn selection(&self, base: Selection) -> anyhow::Result<Selection> {
        let or = |given: &[String], base| if given.is_empty() { base } else { given.to_vec() };
        let selection = Selection {
            only: or(&self.only, base.only),
            skip: or(&self.skip, base.skip),
            require: or(&self.require, base.require),
            deny_warnings: self.deny_warnings || base.deny_warnings,
            profiles: or(&self.profile, base.profiles),
            shard: self.shard.or(base.shard),
        };
        Selector::new(&selection)?;
        self.gate.check(self.paths())?;
        Ok(selection)
    }

    /// Refuses an output that would replace one of the command's own `inputs`.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> anyhow::Result<()> {
        output::check(self.paths().chain(self.gate.path()), inputs)
    }

    fn paths(&self) -> impl Iterator<Item = Flagged<'_>> {
        self.outputs.paths().chain(self.transcript.as_deref().map(|path| ("--transcript", path)))
    }

    /// Judges the transcript, writes what was asked for, and gives the exit status.
    pub fn conclude(&self, transcript: &Transcript) -> anyhow::Result<u8> {
        let saved = self.transcript.as_ref().map(|path| output::write_whole(path, &transcript.to_json_lines()?));
        let mut report = cases::judge(transcript)?;
        let selector = Selector::new(&transcript.header.selection)?;
        let gated =
            self.gate.apply(&mut report, |id| cases::catalogue::find(id).is_some_and(|rule| selector.selects(rule)));
        // The paths were tried before the run, so this is the machine's fault and not the user's.
        let lost = self.outputs.write(&report, transcript).and(saved.transpose()).err();
        lost.iter().for_each(output::complain);
        gated?;
        Ok(if lost.is_some() && report.exit_code() == 0 { 3 } else { report.exit_code() })
    }
}

/// The header of a run that begins now.
pub fn header(target: String, selection: Selection) -> Header {
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut rerun = vec![env!("CARGO_BIN_NAME").to_owned()];
    while let Some(word) = words.next() {
        match word.split_once('=') {
            _ if word == "--" => rerun.extend([word].into_iter().chain(&mut words)),
            _ if NOT_REPEATED.contains(&word.as_str()) => drop(words.next()),
            Some((flag, _)) if NOT_REPEATED.contains(&flag) => {}
            _ => rerun.push(word),
        }
    }
    let rerun = blanking::command(&rerun);
    let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    Header { version: env!("CARGO_PKG_VERSION").to_owned(), target, started, rerun, selection }
}
