//! The findings of a campaign: one for each cause, each saved as a scenario.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use cases::redact::Search;
use cases::report::{CheckResult, Outcome};
use cases::scenario::{self, Step};
use serde_json::Value;
use sha2::{Digest, Sha256};
use wire::text::clip;
use wire::transcript::Obstacle;

use crate::secrets::Secrets;

/// How often one symptom is shrunk in the hope of another cause behind it, or a graver one.
const TRIES_PER_SYMPTOM: u32 = 3;
/// Code that trusts its input throws in as many ways as the input has members, and a few make the point.
const WARNINGS_PER_LANE: u32 = 5;

pub struct Findings {
    folder: PathBuf,
    seed: u64,
    secrets: Secrets,
    by_cause: BTreeMap<String, CheckResult>,
    unprovoked: HashSet<String>,
    tries: HashMap<(Option<usize>, String), u32>,
    warnings: HashMap<usize, u32>,
}

impl Findings {
    pub fn new(folder: PathBuf, seed: u64, secrets: Secrets) -> Self {
        let (by_cause, unprovoked, tries, warnings) = Default::default();
        Self { folder, seed, secrets, by_cause, unprovoked, tries, warnings }
    }

    pub fn count(&self, with_warnings: bool) -> usize {
        self.by_cause.values().filter(|found| with_warnings || found.outcome == Outcome::Fail).count()
    }

    pub fn into_results(self) -> Vec<CheckResult> {
        self.by_cause.into_values().collect()
    }

    pub fn is_worth_pursuing(&mut self, lane: usize, found: &CheckResult) -> bool {
        let symptom = symptom(found);
        let known = self.by_cause.get(&symptom).map(|known| known.outcome);
        let has_enough = is_error(found) && self.warnings.get(&lane).is_some_and(|count| *count >= WARNINGS_PER_LANE);
        if self.unprovoked.contains(&symptom)
            || known == Some(Outcome::Fail)
            || (found.outcome == Outcome::Warn && has_enough)
        {
            return false;
        }
        let key = format!("{symptom} {}", found.outcome.name());
        let tries = self.tries.entry((is_error(found).then_some(lane), key)).or_default();
        *tries = tries.saturating_add(1);
        *tries <= TRIES_PER_SYMPTOM
    }

    pub fn keep_unprovoked(&mut self, found: CheckResult, scenario: Scenario) -> Result<(), Obstacle> {
        self.unprovoked.insert(symptom(&found));
        self.keep(usize::MAX, found, &[], scenario)
    }

    /// `cases` are the least that bring `found` about.
    pub fn keep(
        &mut self,
        lane: usize,
        mut found: CheckResult,
        cases: &[Step],
        scenario: Scenario,
    ) -> Result<(), Obstacle> {
        let mut cause = symptom(&found);
        if let Some(culprit) = cases.last().map(name).filter(|_| !is_error(&found)) {
            cause += &culprit;
            found.subject =
                if found.subject.contains("://") { format!("{} on {culprit}", found.subject) } else { culprit };
        }
        if self.by_cause.get(&cause).is_some_and(|known| known.outcome <= found.outcome) {
            return Ok(());
        }
        *self.warnings.entry(lane).or_default() += u32::from(found.outcome == Outcome::Warn);
        found.scenario = Some(self.save(&found.id, scenario)?);
        // A warning that has been outdone.
        let lesser = self.by_cause.insert(cause, found).and_then(|lesser| lesser.scenario);
        if let Some(path) =
            lesser.filter(|path| self.by_cause.values().all(|kept| kept.scenario.as_ref() != Some(path)))
        {
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    /// Writes the scenario at once, so that nothing is lost if the run is killed.
    fn save(&self, id: &str, (scope, steps): Scenario) -> Result<String, Obstacle> {
        let steps: String = steps.iter().map(|step| format!("  - {}\n", scenario::to_yaml(step))).collect();
        let digest: String = Sha256::digest(&steps)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = self.folder.join(format!("{id}-{digest}.yaml"));
        let scope = scope.map_or_default(|scope| format!("scope: {scope}\n"));
        let text = format!("# Found with seed {}. It trips {id}.\n{scope}steps:\n{steps}", self.seed);
        let write = || {
            std::fs::create_dir_all(&self.folder)?;
            crate::output::write_whole(&path, Search::new(&self.secrets.so_far())?.hide(&text).as_bytes())
        };
        write().map_err(|error| Obstacle::new(format!("a finding cannot be saved: {error:#}")))?;
        Ok(path.display().to_string())
    }
}

type Scenario = (Option<Value>, Vec<Step>);

/// An uncaught error, whose subject names its cause. Any other finding may have several.
pub fn is_error(found: &CheckResult) -> bool {
    found.evidence.as_ref().is_some_and(|evidence| evidence.source.starts_with("an uncaught error"))
}

/// What tells one fault from another before its input is known: the check, its subject, and for a
/// crash the place that the server named.
fn symptom(found: &CheckResult) -> String {
    let stderr = found.evidence.as_ref().filter(|evidence| evidence.source == "stderr").map(|evidence| &evidence.text);
    let place =
        stderr.and_then(|text| text.lines().rev().find(|line| line.contains("Error") || line.contains("panicked")));
    let kind =
        place.map(|line| line.split(['\'', '"', '`']).next().unwrap_or(line).replace(|c: char| c.is_ascii_digit(), ""));
    format!("{} {} {}", found.id, found.subject, kind.unwrap_or_default())
}

/// `tool get-time`, `resources/read`, `a broken message`.
pub fn name(step: &Step) -> String {
    let delivery = |delivery| serde_json::json!(delivery).as_str().unwrap_or_default().replace('-', " ");
    match step {
        Step::Request(request) => match request.params.as_ref().and_then(|params| params["name"].as_str()) {
            Some(tool) if !tool.starts_with("no-such-tool") => format!("tool {}", clip(tool, 100)),
            _ => request.method.clone(),
        },
        Step::Notify(notify) => notify.method.clone(),
        Step::Send(message) => message.method.clone(),
        Step::Post(message) if message["method"].is_string() => {
            clip(message["method"].as_str().unwrap_or_default(), 100)
        }
        Step::Deliver(deliver) => delivery(deliver),
        Step::Alter(alter) => delivery(&alter.deliver),
        Step::Context(_) => "a change of context".to_owned(),
        Step::Teardown => "teardown".to_owned(),
        Step::Mount(mount) => match mount.resource.pointers().next() {
            Some(pointer) => format!("a resource's {pointer}"),
            None if mount.first.is_empty() => "an odd result".to_owned(),
            None => "a message before the handshake".to_owned(),
        },
        _ => "a broken message".to_owned(),
    }
}
