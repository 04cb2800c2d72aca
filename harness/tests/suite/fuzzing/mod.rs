//! `fuzz`, against targets with planted bugs and against the references.

mod hosts;
mod servers;
mod views;

use std::process::Command;
use std::time::Instant;

use crate::scripted::{Run, for_all};

/// The checks that a planted bug trips.
pub fn tripped() -> impl Iterator<Item = String> {
    let ids = servers::PLANTED.iter().chain(&hosts::PLANTED).map(|(_, id)| (*id).to_owned());
    ids.chain([hosts::SCENARIO_CHECK.to_owned()])
        .chain(views::planted().into_iter().map(|case| views::expected(&case).1))
}

/// `Run` puts its own flags after the first word, which for `fuzz` is too early.
fn fuzz(kind: &str, words: &[&str], adjust: impl FnOnce(&mut Command)) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
    command.args(["fuzz", kind, "--json"]).arg(folder.path().join("report.json"));
    command.arg("--findings").arg(folder.path().join("findings")).args(words).current_dir(folder.path());
    adjust(&mut command);
    Run::read(command.output().unwrap(), folder)
}

/// A target with one bug, which `finding`, as `OUTCOME ID`, has to report.
trait Planted: Sync {
    /// How many steps of a saved scenario only set the target up, or show that it is still there.
    const FRAME: usize;
    fn name(&self) -> String;
    fn finding(&self) -> String;
    fn fuzz(&self, flags: &[&str]) -> Run;
    /// Runs the conformance suite.
    fn check(&self, flags: &[&str]) -> Run;
}

/// `SEEDS=5` tries more seeds than one, `CASE=text` fewer bugs, and `--nocapture` shows how long each took.
fn find_shrink_and_show_again<T: Planted>(bugs: &[T]) {
    let seeds = 1..=std::env::var("SEEDS").map_or(1, |seeds| seeds.parse::<u32>().unwrap());
    let bugs = || bugs.iter().filter(|bug| bug.name().contains(&std::env::var("CASE").unwrap_or_default()));
    let trials: Vec<_> = seeds.flat_map(|seed| bugs().map(move |bug| (seed.to_string(), bug))).collect();
    for_all(&trials, |(seed, bug)| {
        let complain = |what: &str, run: &Run| Err(format!("{}, seed {seed}: {what}\n{}", bug.name(), run.output));
        let (wanted, began) = (bug.finding(), Instant::now());
        let id = &wanted[5..];
        let strictness: &[&str] = if wanted.starts_with("warn") { &["--deny-warnings"] } else { &[] };
        let found = bug.fuzz(
            &[&["--seed", seed, "--cases", "100000", "--max-findings", "1", "--only", id][..], strictness].concat(),
        );
        println!("{:.1} s: {}, seed {seed}", began.elapsed().as_secs_f64(), bug.name());
        if !found.findings().contains(&wanted) || found.code != 1 {
            return complain("not found", &found);
        }
        let path = found.result(id).scenario.clone().unwrap();
        if std::fs::read_to_string(&path).unwrap().matches("\n  - ").count() > 3 + T::FRAME {
            return complain("not shrunk", &found);
        }
        let again = bug.check(&["--scenario", &path, "--only", id]);
        if again.findings().contains(&wanted) { Ok(()) } else { complain("not shown again", &again) }
    });
}
