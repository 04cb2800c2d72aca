//! Confirms a finding on a fresh target, and cuts it down.

use cases::fuzz::shrink::simpler;
use cases::report::{CheckResult, Outcome};
use cases::scenario::Step;
use tokio_util::sync::CancellationToken;
use wire::transcript::Obstacle;

use super::findings::is_error;
use super::rig::{Rig, Sign};

/// Most faults need only what was in flight when they showed.
pub const NEARBY: usize = 64;
/// Each trial starts the server, or mounts a view, again.
const MOST_TRIALS: usize = 120;

struct Search<'a, R> {
    rig: &'a mut R,
    lane: usize,
    hurry: &'a CancellationToken,
    steps: Vec<Step>,
    found: CheckResult,
    /// It is an error that only came after another.
    is_aftermath: bool,
    trials: usize,
}

impl<R: Rig> Search<'_, R> {
    /// Keeps `steps` if they still trip the check, and no less gravely.
    async fn keeps(&mut self, steps: Vec<Step>) -> Result<bool, Obstacle> {
        self.trials += 1;
        let verdict = self.rig.trial(self.lane, &steps).await?;
        let is_same = |again: &CheckResult| {
            (&again.id, &again.subject) == (&self.found.id, &self.found.subject) && again.outcome <= self.found.outcome
        };
        let first_error =
            verdict.findings.iter().find(|sign| is_error(&sign.found)).map(|sign| sign.found.subject.clone());
        let Some(again) = verdict.findings.into_iter().find(|again| is_same(&again.found)) else { return Ok(false) };
        self.is_aftermath = is_error(&again.found) && first_error.as_ref() != Some(&again.found.subject);
        (self.steps, self.found) = (steps, again.found);
        self.steps.truncate(again.sent.max(1));
        Ok(true)
    }

    fn may_go_on(&self) -> bool {
        self.trials < MOST_TRIALS && !self.hurry.is_cancelled()
    }

    /// Delta debugging. The last step set the fault off, so it is first tried alone.
    async fn drop_steps(&mut self) -> Result<(), Obstacle> {
        if self.steps.len() > 1 && self.keeps(self.steps[self.steps.len() - 1..].to_vec()).await? {
            return Ok(());
        }
        let mut chunk = self.steps.len() / 2;
        while chunk > 0 {
            let mut start = 0;
            while start < self.steps.len() && self.steps.len() > 1 && self.may_go_on() {
                let end = (start + chunk).min(self.steps.len());
                let rest = [&self.steps[..start], &self.steps[end..]].concat();
                if rest.is_empty() || !self.keeps(rest).await? {
                    start = end;
                }
            }
            chunk = (chunk / 2).min(self.steps.len().div_ceil(2));
        }
        Ok(())
    }

    async fn simplify_steps(&mut self) -> Result<(), Obstacle> {
        let (mut at, mut tried) = (0, 0);
        while at < self.steps.len() && self.may_go_on() {
            let Some(step) = simpler(&self.steps[at]).into_iter().nth(tried) else {
                (at, tried) = (at + 1, 0);
                continue;
            };
            let mut steps = self.steps.clone();
            steps[at] = step;
            tried += usize::from(!self.keeps(steps).await?);
        }
        Ok(())
    }
}

/// `sent` ends where the fault showed. `None` if a fresh target does not show it again.
pub async fn shrink(
    rig: &mut impl Rig,
    lane: usize,
    sign: &Sign,
    sent: &[Step],
    hurry: &CancellationToken,
) -> Result<Option<(Vec<Step>, CheckResult)>, Obstacle> {
    let mut search =
        Search { rig, lane, hurry, steps: Vec::new(), found: sign.found.clone(), is_aftermath: false, trials: 0 };
    let suspect = sign.suspect.and_then(|at| sent.get(at..=at));
    let mut lengths = [NEARBY, 8 * NEARBY, sent.len()].map(|length| length.min(sent.len())).to_vec();
    lengths.dedup();
    let mut guesses = suspect.into_iter().chain(lengths.into_iter().map(|length| &sent[sent.len() - length..]));
    loop {
        let Some(guess) = guesses.next() else { return Ok(None) };
        if search.keeps(guess.to_vec()).await? {
            break;
        }
    }
    search.drop_steps().await?;
    if search.is_aftermath {
        return Ok(None);
    }
    search.simplify_steps().await?;
    if let Some(arranged) = search.rig.arranged(&search.steps).filter(|_| search.found.outcome != Outcome::Fail) {
        search.keeps(arranged).await?;
    }
    let is_confirmed = !search.rig.renew().await? || search.keeps(search.steps.clone()).await?;
    Ok(is_confirmed.then_some((search.steps, search.found)))
}
