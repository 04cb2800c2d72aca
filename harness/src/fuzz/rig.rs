//! What a campaign needs of a target.

use std::time::Duration;

use cases::report::{CheckResult, Outcome};
use cases::scenario::Step;
use futures::future::LocalBoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use wire::Transcript;
use wire::transcript::{Fact, Obstacle};

use super::source::Source;
use crate::progress::Progress;

/// Between two cases to a target that is not on this machine.
pub const REMOTE_PACE: Duration = Duration::from_millis(100);

/// A target has one or more lanes, which take turns: the eras of a server, or the calls that open its views.
pub trait Rig {
    /// Starts the target, and gives the number of lanes.
    async fn prepare(&mut self, progress: &Progress) -> Result<usize, Obstacle>;

    /// Sends cases as fast as it can, to one copy of the target or several, and then has them judged.
    async fn sessions(&mut self, lane: usize, source: &mut Source, turn: &Turn) -> Result<Vec<Session>, Obstacle>;

    /// Plays `cases` from the start, as `--scenario` will.
    async fn trial(&mut self, lane: usize, cases: &[Step]) -> Result<Verdict, Obstacle>;

    /// Restarts what a trial does not. False if there is nothing.
    async fn renew(&mut self) -> Result<bool, Obstacle> {
        Ok(false)
    }

    /// Resolves if the target sends more than is kept, after which nothing can be judged.
    fn flooded(&self) -> LocalBoxFuture<'static, Obstacle> {
        Box::pin(std::future::pending())
    }

    /// `cases` in a more usual order, in which a fault is harder to excuse.
    fn arranged(&self, _cases: &[Step]) -> Option<Vec<Step>> {
        None
    }

    /// The scope and steps of the scenario that plays `cases`.
    fn scenario(&self, lane: usize, cases: &[Step]) -> (Option<Value>, Vec<Step>);

    async fn stop(&mut self);
}

pub struct Turn {
    /// How many turns this lane has had.
    pub round: usize,
    pub most_cases: usize,
    pub stop: CancellationToken,
}

pub struct Session {
    pub sent: Vec<Step>,
    pub verdict: Verdict,
}

/// A finding, before it is known which cases caused it.
pub struct Sign {
    pub found: CheckResult,
    /// How many cases had been sent when it showed.
    pub sent: usize,
    /// The case that it quotes, as one that was never answered. The cause may have been sent after it.
    pub suspect: Option<usize>,
}

/// Where in `transcript` each case began.
pub fn starts(transcript: &Transcript, is_case: impl Fn(&Fact) -> bool) -> Vec<usize> {
    (0..).zip(&transcript.events).filter(|(_, event)| is_case(&event.fact)).map(|(at, _)| at).collect()
}

pub struct Verdict {
    pub findings: Vec<Sign>,
    pub passes: Vec<CheckResult>,
    /// Why the cases were not judged.
    pub unjudged: Option<CheckResult>,
}

impl Verdict {
    /// `starts` are the positions of the events at which the cases began, and `main` is the oracle without which they
    /// were not judged.
    pub fn of(results: Vec<CheckResult>, main: &str, transcript: &Transcript, starts: &[usize]) -> Self {
        let sign = |found: CheckResult| {
            let source = found.evidence.as_ref().map_or_default(|evidence| evidence.source.trim_end_matches(')'));
            let shown = transcript.events.iter().position(|event| source.ends_with(&event.place()));
            let place = starts.binary_search(&shown.unwrap_or(usize::MAX));
            Sign { found, sent: place.err().unwrap_or(starts.len()), suspect: place.ok() }
        };
        let is_judged =
            results.iter().any(|own| own.outcome.is_finding() || (own.id == main && own.outcome == Outcome::Pass));
        let unjudged = results.iter().find(|own| !is_judged && own.id == main);
        let unjudged = unjudged.map(|own| CheckResult { outcome: Outcome::NotExercised, ..own.clone() });
        let (findings, mut passes): (Vec<_>, Vec<_>) = results.into_iter().partition(|own| own.outcome.is_finding());
        passes.retain(|own| own.outcome == Outcome::Pass);
        Self { findings: findings.into_iter().map(sign).collect(), passes, unjudged }
    }
}
