//! The live fuzzer: sends cases, has the checks judge them, and cuts each finding down to a scenario.

mod cases;
mod rig;
mod shrinking;

pub use rig::Rig;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use ::cases::report::{CheckResult, Outcome};
use ::cases::scenario::Step;
use serde_json::json;
use sha2::{Digest, Sha256};
use wire::mcp::Era;
use wire::transcript::Obstacle;

use self::cases::Source;
use crate::progress::Progress;

/// A session is judged when it ends. The first are short, so that a shallow fault is found at once,
/// and the longest still fits in little memory.
const SHORTEST_SESSION: usize = 2;
const LONGEST_SESSION: usize = 64;
/// How often one symptom is shrunk in the hope of another cause behind it.
const TRIES_PER_SYMPTOM: u32 = 3;

pub struct Campaign {
    pub seed: u64,
    pub most_cases: Option<u64>,
    pub most_findings: usize,
    pub folder: PathBuf,
    /// Sent and judged.
    pub cases: u64,
    /// By cause.
    pub findings: BTreeMap<String, CheckResult>,
    /// The checks that had something to judge.
    pub passes: BTreeMap<String, CheckResult>,
    symptoms: HashMap<String, u32>,
}

impl Campaign {
    pub fn new(seed: u64, most_cases: Option<u64>, most_findings: usize, folder: PathBuf) -> Self {
        let (findings, passes, symptoms) = Default::default();
        Self { seed, most_cases, most_findings, folder, cases: 0, findings, passes, symptoms }
    }

    /// Runs until the cases are spent, or `rig` is told to stop.
    pub async fn run(&mut self, rig: &mut Rig, progress: &Progress) -> Result<(), Obstacle> {
        let mut sources: Vec<_> =
            rig.surfaces().await?.into_iter().map(|surface| Source::new(self.seed, surface)).collect();
        // What the server gets wrong unprovoked is no case's doing, and would hide behind every one.
        for source in &sources {
            for found in rig.trial(source.era(), &[]).await?.findings {
                self.symptoms.insert(symptom(&found), TRIES_PER_SYMPTOM);
                self.findings.insert(symptom(&found), found);
            }
        }
        let mut batches = SHORTEST_SESSION;
        for turn in 0.. {
            let left = self.most_cases.map_or(u64::MAX, |most| most - self.cases);
            if left == 0 || self.findings.len() >= self.most_findings || (turn > 0 && rig.is_stopping()) {
                break;
            }
            let at = turn % sources.len();
            let session = rig.session(&mut sources[at], batches, left).await?;
            self.cases += session.sent.len() as u64;
            for pass in session.verdict.passes {
                let known = &mut self.passes.entry(pass.id.clone()).or_insert_with(|| pass.clone()).revisions;
                known.extend(
                    pass.revisions.into_iter().filter(|revision| !known.contains(revision)).collect::<Vec<_>>(),
                );
            }
            batches = (2 * batches).min(LONGEST_SESSION);
            for (found, place) in session.verdict.findings.into_iter().zip(session.verdict.places) {
                progress.show(format!("{} cases; shrinking a finding", self.cases));
                self.pursue(rig, sources[at].era(), found, &session.sent[..place.min(session.sent.len())]).await?;
            }
            progress.show(format!("{} cases, {}", self.cases, wire::text::count(self.findings.len(), "finding")));
        }
        Ok(())
    }

    async fn pursue(&mut self, rig: &mut Rig, era: Era, found: CheckResult, sent: &[Step]) -> Result<(), Obstacle> {
        if self.findings.len() >= self.most_findings {
            return Ok(());
        }
        let tries = self.symptoms.entry(symptom(&found)).or_default();
        *tries += 1;
        if *tries > TRIES_PER_SYMPTOM {
            return Ok(());
        }
        let (steps, mut found) = match shrinking::shrink(rig, era, &found, sent).await {
            Ok(Some(confirmed)) => confirmed,
            Ok(None) => return Ok(()),
            // The server has not come back, so what brought it down can only be saved as it was sent.
            Err(obstacle) => {
                let last = &sent[sent.len().saturating_sub(shrinking::NEARBY)..];
                let scenario = Some(self.save(&found, era, last)?);
                self.findings.insert(symptom(&found), CheckResult { scenario, ..found });
                return Err(obstacle.help("give the command that starts it after `--`, so that it can be restarted"));
            }
        };
        let culprit = steps.last().map(self::cases::name).unwrap_or_default();
        let cause = format!("{} {culprit}", symptom(&found));
        if !self.findings.contains_key(&cause) {
            found.scenario = Some(self.save(&found, era, &steps)?);
            found.subject = culprit;
            self.findings.insert(cause, found);
        }
        Ok(())
    }

    /// Writes the scenario at once, so that nothing is lost if the run is killed.
    fn save(&self, found: &CheckResult, era: Era, steps: &[Step]) -> Result<String, Obstacle> {
        let steps: Vec<_> =
            steps.iter().chain([&::cases::fuzz::server::barrier()]).map(::cases::scenario::to_yaml).collect();
        let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
        let digest: String = Sha256::digest(&steps)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = self.folder.join(format!("{}-{digest}.yaml", found.id));
        let text = format!(
            "# Found with seed {}. It trips {}.\nscope: {}\nsteps:\n{steps}",
            self.seed,
            found.id,
            json!({"era": era})
        );
        let write = || {
            std::fs::create_dir_all(&self.folder)?;
            crate::output::write_whole(&path, text.as_bytes())
        };
        write().map_err(|error| Obstacle::new(format!("a finding cannot be saved: {error:#}")))?;
        Ok(path.display().to_string())
    }
}

/// What tells one fault from another before its input is known: the check, its subject, and for a
/// crash the place that the server named.
fn symptom(found: &CheckResult) -> String {
    let stderr = found.evidence.as_ref().filter(|evidence| evidence.source == "stderr").map(|evidence| &evidence.text);
    let place =
        stderr.and_then(|text| text.lines().rev().find(|line| line.contains("Error") || line.contains("panicked")));
    let kind =
        place.map(|line| line.split(['\'', '"', '`']).next().unwrap_or(line).replace(|c: char| c.is_ascii_digit(), ""));
    let grade = if found.outcome == Outcome::Fail { "" } else { "warning" };
    format!("{} {} {grade} {}", found.id, found.subject, kind.unwrap_or_default())
}
