//! `--baseline` and `--write-baseline`.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use cases::Report;
use cases::baseline::Baseline;

use crate::files::read_text;
use crate::output::{self, Flagged};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Baseline")]
pub struct Gate {
    /// Fail only on what differs from this baseline
    #[arg(long, visible_alias = "expected-failures", value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Accept this run's failures, and save them as a baseline
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,
}

impl Gate {
    /// Refuses, before the run, a bad baseline, and `outputs` that are not apart from it and from each other.
    pub fn check<'a>(&'a self, outputs: impl Iterator<Item = Flagged<'a>>) -> anyhow::Result<()> {
        let outputs: Vec<_> = outputs.collect();
        output::check(outputs.iter().copied(), &self.baseline)?;
        match &self.write_baseline {
            Some(path) => {
                // It alone may replace the baseline.
                output::check(outputs.into_iter().chain(self.path()), None::<&Path>)?;
                replaced(path).map(drop)
            }
            None => self.baseline.as_deref().map(read).transpose().map(drop),
        }
    }

    /// The file that is written, if any.
    pub fn path(&self) -> Option<Flagged<'_>> {
        Some(("--write-baseline", self.write_baseline.as_deref()?))
    }

    /// `selected` says which ids the run was asked to judge.
    pub fn apply(&self, report: &mut Report, selected: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        let (path, baseline) = match (&self.write_baseline, &self.baseline) {
            (Some(path), _) if !report.obstacles.is_empty() => {
                eprintln!("{} was not written, because the run was incomplete", path.display());
                return Ok(());
            }
            (Some(path), _) => (path, write(path, report, &selected)?),
            (None, Some(path)) => (path, read(path)?),
            (None, None) => return Ok(()),
        };
        // A shard sees only some subjects, so it is for the merged run to tell what is gone.
        let is_whole = report.shard.is_none();
        baseline.apply(&path.display().to_string(), report, |id| is_whole && selected(id));
        Ok(())
    }
}

fn read(path: &Path) -> anyhow::Result<Baseline> {
    Ok(Baseline::parse(&path.display().to_string(), &read_text(path)?)?)
}

/// The baseline that writing to `path` would replace. Any other file there is not ours to overwrite.
fn replaced(path: &Path) -> anyhow::Result<Baseline> {
    if !path.is_file() {
        return Ok(Baseline::default());
    }
    read(path).with_context(|| format!("--write-baseline would replace {}; mend or delete it first", path.display()))
}

fn write(path: &Path, report: &Report, selected: impl Fn(&str) -> bool) -> anyhow::Result<Baseline> {
    if report.shard.is_some() {
        bail!("one shard cannot make a baseline: give --write-baseline to `report`, with every shard's JSON");
    }
    let mut baseline = Baseline::of(report, cases::checks::ids());
    baseline.keep_unselected(replaced(path)?, selected);
    output::write_whole(path, baseline.to_yaml()?.as_bytes())?;
    Ok(baseline)
}
