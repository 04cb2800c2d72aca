//! Confirms a finding on a fresh target, and cuts it down.

use cases::fuzz::shrink::simpler;
use cases::report::CheckResult;
use cases::scenario::Step;
use wire::mcp::Era;
use wire::transcript::Obstacle;

use super::Rig;

/// Most faults need only what was in flight when they showed.
pub const NEARBY: usize = 64;
/// Each trial starts the server again.
const MOST_TRIALS: usize = 120;

struct Search<'a> {
    rig: &'a mut Rig,
    era: Era,
    steps: Vec<Step>,
    found: CheckResult,
    trials: usize,
}

impl Search<'_> {
    /// Keeps `steps` if they still trip the check.
    async fn keeps(&mut self, steps: Vec<Step>) -> Result<bool, Obstacle> {
        self.trials += 1;
        let verdict = self.rig.trial(self.era, &steps).await?;
        let is_same = |again: &CheckResult| {
            (&again.id, &again.subject, again.outcome) == (&self.found.id, &self.found.subject, self.found.outcome)
        };
        let Some((again, place)) = verdict.findings.into_iter().zip(verdict.places).find(|(again, _)| is_same(again))
        else {
            return Ok(false);
        };
        (self.steps, self.found) = (steps, again);
        self.steps.truncate(place.max(1));
        Ok(true)
    }

    fn may_go_on(&self) -> bool {
        self.trials < MOST_TRIALS && !self.rig.is_stopping()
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
    rig: &mut Rig,
    era: Era,
    found: &CheckResult,
    sent: &[Step],
) -> Result<Option<(Vec<Step>, CheckResult)>, Obstacle> {
    let mut search = Search { rig, era, steps: Vec::new(), found: found.clone(), trials: 0 };
    let nearby = &sent[sent.len().saturating_sub(NEARBY)..];
    let is_confirmed =
        search.keeps(nearby.to_vec()).await? || (nearby.len() < sent.len() && search.keeps(sent.to_vec()).await?);
    if !is_confirmed {
        return Ok(None);
    }
    search.drop_steps().await?;
    search.simplify_steps().await?;
    Ok(Some((search.steps, search.found)))
}
