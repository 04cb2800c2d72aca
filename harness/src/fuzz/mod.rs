//! The live fuzzer: sends cases, has the checks judge them, and cuts each finding down to a scenario.

mod client;
mod findings;
mod host;
mod rig;
mod served;
mod server;
mod shrinking;
mod source;
mod view;

pub use findings::Findings;
pub use host::HostRig;
pub use rig::Rig;
pub use served::Served;
pub use server::ServerRig;
pub use view::ViewRig;

use std::collections::BTreeMap;

use cases::report::CheckResult;
use cases::scenario::Step;
use cases::selection::Selector;
use tokio_util::sync::CancellationToken;
use wire::transcript::Obstacle;

use self::rig::{Session, Sign, Turn};
use self::source::Source;
use crate::progress::Progress;

/// How many sessions in a row may go unjudged before the target counts as out of reach.
const MOST_UNJUDGED: usize = 20;

pub struct Campaign {
    pub seed: u64,
    pub most_cases: Option<u64>,
    pub most_findings: usize,
    pub selection: Selector,
    pub denies_warnings: bool,
    /// No more cases are sent.
    pub stop: CancellationToken,
    /// What has been found is confirmed, and no longer cut down.
    pub hurry: CancellationToken,
    /// Sent and judged.
    pub cases: u64,
    pub findings: Findings,
    /// By id and subject: the checks that had something to judge, and the lanes that could not be fuzzed.
    pub others: BTreeMap<(String, String), CheckResult>,
}

impl Campaign {
    /// Runs until the cases are spent, or it is told to stop.
    pub async fn run(&mut self, rig: &mut impl Rig, progress: &Progress) -> Result<(), Obstacle> {
        progress.show("starting");
        let (mut lanes, mut obstacle) = (Vec::new(), Obstacle::new("no App found: no tool links a view"));
        for lane in 0..rig.prepare(progress).await? {
            let verdict = rig.trial(lane, &[]).await?;
            // What the target gets wrong unprovoked is no case's doing, and would hide behind every one.
            for Sign { found, .. } in verdict.findings {
                if self.wants(&found) {
                    self.findings.keep_unprovoked(found, rig.scenario(lane, &[]))?;
                }
            }
            match verdict.unjudged {
                Some(why) => obstacle = self.note_unjudged(why),
                None => lanes.push((lane, Source::new(self.seed.wrapping_add((lane as u64) << 32)))),
            }
        }
        let (count, mut unjudged) = (Some(lanes.len()).filter(|count| *count > 0).ok_or(obstacle)?, 0);
        for turn in 0.. {
            let left = self.most_cases.map_or(u64::MAX, |most| most.saturating_sub(self.cases));
            if left == 0 || self.is_full() || (turn > 0 && self.stop.is_cancelled()) {
                break;
            }
            let (lane, source) = &mut lanes[turn % count];
            let most_cases = left.try_into().unwrap_or(usize::MAX);
            let turn = Turn { round: turn / count, most_cases, stop: self.stop.clone() };
            for session in rig.sessions(*lane, source, &turn).await? {
                unjudged = if session.verdict.unjudged.is_some() { unjudged + 1 } else { 0 };
                match session.verdict.unjudged.clone() {
                    Some(why) if unjudged >= MOST_UNJUDGED => return Err(self.note_unjudged(why)),
                    Some(_) => session.verdict.passes.into_iter().for_each(|other| self.note(other)),
                    None => self.take(rig, *lane, session, progress).await?,
                }
            }
            progress.show(format!("{} cases, {}", self.cases, wire::text::count(self.findings.count(true), "finding")));
        }
        Ok(())
    }

    async fn take(
        &mut self,
        rig: &mut impl Rig,
        lane: usize,
        Session { sent, verdict }: Session,
        progress: &Progress,
    ) -> Result<(), Obstacle> {
        self.cases += sent.len() as u64;
        verdict.passes.into_iter().for_each(|pass| self.note(pass));
        for sign in verdict.findings {
            if self.wants(&sign.found) && self.findings.is_worth_pursuing(lane, &sign.found) {
                progress.show(format!("{} cases; shrinking a finding", self.cases));
                self.pursue(rig, lane, sign, &sent).await?;
            }
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.findings.count(self.denies_warnings) >= self.most_findings
    }

    fn wants(&self, found: &CheckResult) -> bool {
        !self.is_full() && cases::catalogue::find(&found.id).is_some_and(|row| self.selection.selects(row))
    }

    fn note(&mut self, result: CheckResult) {
        let known = self.others.entry((result.id.clone(), result.subject.clone())).or_insert_with(|| result.clone());
        let new: Vec<_> = result.revisions.into_iter().filter(|revision| !known.revisions.contains(revision)).collect();
        known.revisions.extend(new);
    }

    fn note_unjudged(&mut self, why: CheckResult) -> Obstacle {
        let obstacle = Obstacle::new(format!("no case could be judged: {}", why.message));
        let help = why.help.clone();
        self.note(why);
        Obstacle { help, ..obstacle }
    }

    async fn pursue(&mut self, rig: &mut impl Rig, lane: usize, sign: Sign, sent: &[Step]) -> Result<(), Obstacle> {
        let sent = &sent[..sign.sent.min(sent.len())];
        match shrinking::shrink(rig, lane, &sign, sent, &self.hurry).await {
            Ok(Some((cases, found))) => self.findings.keep(lane, found, &cases, rig.scenario(lane, &cases)),
            Ok(None) => Ok(()),
            // The target has not come back, so what brought it down can only be saved as it was sent.
            Err(obstacle) => {
                let last = &sent[sent.len().saturating_sub(shrinking::NEARBY)..];
                self.findings.keep(lane, sign.found, &[], rig.scenario(lane, last))?;
                Err(obstacle)
            }
        }
    }

    /// The findings, and what else the report has to say.
    pub fn results(self) -> Vec<CheckResult> {
        let findings = self.findings.into_results();
        let is_found = |other: &CheckResult| {
            other.outcome == cases::report::Outcome::Pass && findings.iter().any(|found| found.id == other.id)
        };
        let others: Vec<_> = self.others.into_values().filter(|other| !is_found(other)).collect();
        [findings, others].concat()
    }
}
