//! `report`: merges the shards of a run, or sets several runs side by side.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use cases::{Report, merge};
use reports::Grid;
use wire::Transcript;

use crate::files::read_record;
use crate::gate::Gate;
use crate::output::{self, Outputs};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files written by --json: the shards of one run, or a run for each target
    #[arg(value_name = "JSON", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    outputs: Outputs,
}

/// A run, named after its file.
type Named = (String, Report);

pub fn run(args: Args) -> anyhow::Result<u8> {
    output::check(args.outputs.paths().chain(args.gate.path()), &args.files)?;
    args.gate.check(args.outputs.paths())?;
    let mut runs = whole_runs(&args.files)?;
    let [(_, report)] = runs.as_mut_slice() else { return compare(&runs, &args) };
    let judged: HashSet<_> = report.results.iter().map(|result| result.id.clone()).collect();
    args.gate.apply(report, |id| judged.contains(id))?;
    args.outputs.write(report, &Transcript::default())?;
    Ok(report.exit_code())
}

fn whole_runs(files: &[PathBuf]) -> anyhow::Result<Vec<Named>> {
    let stems: HashSet<_> = files.iter().map(|path| path.file_stem()).collect();
    let load = |path: &PathBuf| {
        let name = path.file_stem().filter(|_| stems.len() == files.len()).map_or(path.as_path(), Path::new);
        let report = merge::read(&read_record(path)?).with_context(|| format!("cannot read {}", path.display()))?;
        Ok((name.display().to_string(), report))
    };
    let loaded = files.iter().map(load).collect::<anyhow::Result<Vec<Named>>>()?;
    let (shards, mut runs): (Vec<_>, Vec<_>) = loaded.into_iter().partition(|(_, report)| report.shard.is_some());

    let mut by_target: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, shard) in shards {
        by_target.entry(shard.target.clone()).or_default().push(shard);
    }
    for (target, shards) in by_target {
        let whole = merge::shards(shards).with_context(|| format!("cannot merge the shards of {target}"))?;
        runs.push((target, whole));
    }
    Ok(runs)
}

/// A grid gates nothing: it exists to show that targets differ.
fn compare(runs: &[Named], Args { gate, outputs, .. }: &Args) -> anyhow::Result<u8> {
    if [&outputs.junit, &outputs.sarif, &gate.baseline, &gate.write_baseline].iter().any(|path| path.is_some()) {
        bail!("these are {} runs, which make a grid: it can be written with --html, --markdown or --json", runs.len());
    }
    let grid = Grid::new(runs);
    for (path, text) in
        [(&outputs.html, grid.html()?), (&outputs.markdown, grid.markdown()), (&outputs.json, grid.json()?)]
    {
        if let Some(path) = path {
            output::write_whole(path, text.as_bytes())?;
        }
    }
    output::print(&grid.terminal(outputs.verbose))?;
    Ok(0)
}
