//! Checks of what a host did with the fixtures.

mod actions;
mod app_tools;
mod context;
mod conversation;
mod csp;
mod layout;
mod legacy;
mod lifecycle;
mod model;
mod resources;
mod rpc;
mod sandbox;
mod server;
pub mod survival;

use wire::Transcript;
use wire::probe::Fixture;
use wire::transcript::Shard;

use crate::report::CheckResult;
use crate::selection::Selector;
use crate::{catalogue, verdict, verdict::Verdicts};
use model::{Mount, Run};

/// It is given the mount of its first fixture. `None` leaves it at what has been said, which may be nothing.
type Check = fn(&Run, &Mount, &mut Verdicts) -> Option<()>;
type Row = (&'static str, Needs, Check);

/// The fixtures that a check reads, and how far the first has to have come.
#[derive(Clone, Copy)]
enum Needs {
    /// Played, whatever came of it.
    Tried(&'static [Fixture]),
    Shown(&'static [Fixture]),
    /// Its view shook hands and followed its plan to the end.
    Done(&'static [Fixture]),
    /// None: it reads what scenarios and the fuzzer did.
    Puppetry,
}

impl Needs {
    fn fixtures(self) -> &'static [Fixture] {
        match self {
            Self::Tried(fixtures) | Self::Shown(fixtures) | Self::Done(fixtures) => fixtures,
            Self::Puppetry => &[Fixture::Plain],
        }
    }
}

/// Causes come before their effects, since a check may defer to the finding of an earlier one.
const TABLES: &[&[Row]] = &[
    resources::CHECKS,
    context::CHECKS,
    rpc::CHECKS,
    sandbox::CHECKS,
    csp::CHECKS,
    lifecycle::CHECKS,
    server::CHECKS,
    actions::CHECKS,
    layout::CHECKS,
    conversation::CHECKS,
    app_tools::CHECKS,
    survival::CHECKS,
    legacy::CHECKS,
];

fn rows() -> impl Iterator<Item = Row> {
    TABLES.iter().copied().flatten().copied()
}

/// The rows that fall to one shard. Those that share a fixture stay together.
fn rows_of(shard: Option<Shard>) -> impl Iterator<Item = Row> {
    rows().filter(move |(_, needs, _)| shard.is_none_or(|shard| shard.takes(needs.fixtures()[0] as usize)))
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    rows().map(|(id, ..)| id)
}

/// The fixtures that the selected checks read, in the order of play. The plainest always comes first.
pub fn fixtures(selector: &Selector, legacy: bool, shard: Option<Shard>) -> Vec<Fixture> {
    let selected = rows_of(shard)
        .filter(|(_, needs, _)| needs.fixtures()[0].is_legacy() == legacy)
        .filter(|(id, ..)| catalogue::find(id).is_some_and(|row| selector.selects(row)));
    let needed = selected.flat_map(|(_, needs, _)| [needs.fixtures(), &[Fixture::first(legacy)]].concat());
    let judges_scenarios =
        !legacy && catalogue::find(super::scenarios::OF_HOST).is_some_and(|row| selector.selects(row));
    let needed = needed.chain(judges_scenarios.then_some(Fixture::Plain));
    needed.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub(crate) fn run(transcript: &Transcript) -> Vec<CheckResult> {
    run_chosen(transcript, |_| true)
}

pub fn run_chosen(transcript: &Transcript, is_chosen: impl Fn(&str) -> bool) -> Vec<CheckResult> {
    let Some(mut run) = Run::of(transcript) else { return Vec::new() };
    let mut results = Vec::new();
    for (id, needs, check) in rows_of(transcript.header.selection.shard).filter(|(id, ..)| is_chosen(id)) {
        let mount = run.mount(needs.fixtures()[0]);
        let own = verdict::collect(id, "host", |verdicts| {
            if mount.fixture.is_legacy() != run.setting.legacy {
                let flag = if run.setting.legacy { "without" } else { "with" };
                return verdicts.not_applicable(format!("this is judged only {flag} --legacy"));
            }
            let is_ready = match needs {
                Needs::Puppetry => true,
                Needs::Tried(_) => mount.ending.is_some(),
                Needs::Shown(_) => mount.is_shown(),
                Needs::Done(_) => mount.is_done(),
            };
            if is_ready {
                check(&run, mount, verdicts);
            } else {
                run.explain_absence(mount, verdicts);
            }
        });
        if own.iter().any(|result| result.outcome.is_finding()) {
            run.findings.push(id);
        }
        results.extend(own);
    }
    results
}

/// Passes if `holds`, and otherwise reports the finding.
fn require<F: Into<verdict::Finding>>(verdicts: &mut Verdicts, holds: bool, finding: impl FnOnce() -> F) -> Option<()> {
    verdicts.pass_unless((!holds).then(|| finding().into()));
    Some(())
}

/// Records which way a host has taken a MAY.
fn record(verdicts: &mut Verdicts, does: bool, yes: &str, no: &str) -> Option<()> {
    verdicts.note(if does { yes } else { no });
    Some(())
}

/// Ends the check, as not applicable, unless `holds`.
fn applies(verdicts: &mut Verdicts, holds: bool, otherwise: &str) -> Option<()> {
    if !holds {
        verdicts.not_applicable(otherwise);
    }
    holds.then_some(())
}

/// Ends the check, as not exercised, unless `holds`.
fn reached(verdicts: &mut Verdicts, holds: bool, otherwise: impl Into<verdict::Finding>) -> Option<()> {
    if !holds {
        verdicts.not_exercised(otherwise);
    }
    holds.then_some(())
}
