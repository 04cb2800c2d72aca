//! What a check says, and the rules that turn it into results.

use std::collections::HashSet;

use crate::catalogue::{Level, Requirement};
use crate::evidence::Evidence;
use crate::report::{CheckResult, Outcome};

/// One statement by a check. A plain string converts into one.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    message: String,
    subject: Option<String>,
    evidence: Option<Evidence>,
    help: Option<String>,
}

impl Finding {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Narrows the subject from the whole server or view. Baselines key on it, so keep it stable.
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Adds a clause to the message.
    pub fn and(self, clause: &str) -> Self {
        Self { message: format!("{}; {clause}", self.message.trim_end_matches(['.', ' ', '\n'])), ..self }
    }

    pub fn evidence(self, evidence: Evidence) -> Self {
        Self { evidence: Some(evidence), ..self }
    }

    /// A fix more exact than the catalogue's, or the flag that would reach what was not exercised.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl<T: Into<String>> From<T> for Finding {
    fn from(message: T) -> Self {
        Self::new(message)
    }
}

/// Collects what one check says about one server revision or one view.
///
/// Nothing passes by silence: a check that says nothing was not exercised. A pass stands only if
/// nothing was found, and each subject keeps its first statement of each outcome.
pub struct Verdicts<'a> {
    requirement: &'static Requirement,
    subject: &'a str,
    results: Vec<CheckResult>,
    said: HashSet<(Outcome, String)>,
}

impl<'a> Verdicts<'a> {
    pub(crate) fn new(requirement: &'static Requirement, subject: &'a str) -> Self {
        Self { requirement, subject, results: Vec::new(), said: HashSet::new() }
    }

    pub fn pass(&mut self) {
        self.say(Outcome::Pass, self.requirement.statement.into());
    }

    /// The requirement was broken; its level decides between fail, warn and note.
    pub fn violated(&mut self, finding: impl Into<Finding>) {
        let outcome = match self.requirement.level {
            Level::May => Outcome::Note,
            _ if self.requirement.can_fail() => Outcome::Fail,
            _ => Outcome::Warn,
        };
        self.say(outcome, finding.into());
    }

    /// Passes, or reports the violation that `finding` describes.
    pub fn pass_unless(&mut self, finding: Option<Finding>) {
        match finding {
            Some(finding) => self.violated(finding),
            None => self.pass(),
        }
    }

    /// A lesser form of the fault, which the catalogue's method caps at a warning.
    pub fn warn(&mut self, finding: impl Into<Finding>) {
        self.say(Outcome::Warn, finding.into());
    }

    pub fn note(&mut self, finding: impl Into<Finding>) {
        self.say(Outcome::Note, finding.into());
    }

    pub fn not_applicable(&mut self, why: impl Into<Finding>) {
        self.say(Outcome::NotApplicable, why.into());
    }

    pub fn not_exercised(&mut self, why: impl Into<Finding>) {
        self.say(Outcome::NotExercised, why.into());
    }

    /// Not exercised, because the finding of check `id` stands in the way or already tells the story.
    pub fn blocked_by(&mut self, id: &str) {
        if let Some(result) = self.say(Outcome::NotExercised, format!("see {id}").into()) {
            result.blocked_by = Some(id.to_owned());
        }
    }

    fn say(&mut self, outcome: Outcome, finding: Finding) -> Option<&mut CheckResult> {
        let requirement = self.requirement;
        let subject = wire::text::clip(finding.subject.as_deref().unwrap_or(self.subject), 200);
        if !self.said.insert((outcome, subject.clone())) {
            return None;
        }
        let fix = (outcome.is_finding() && !requirement.fix.is_empty()).then(|| requirement.fix.to_owned());
        self.results.push(CheckResult {
            id: requirement.id.to_owned(),
            level: requirement.level,
            outcome,
            subject,
            message: wire::text::clip(&finding.message, 600),
            revisions: Vec::new(),
            profile: requirement.profile().map(str::to_owned),
            evidence: finding.evidence,
            help: finding.help.map(|help| wire::text::clip(&help, 4000)).or(fix),
            blocked_by: None,
            spec: outcome.is_finding().then(|| requirement.link()).flatten(),
            scenario: None,
            rerun: None,
            excused: None,
        });
        self.results.last_mut()
    }

    pub(crate) fn finish(mut self) -> Vec<CheckResult> {
        if self.results.is_empty() {
            self.not_exercised("the run gave no occasion to see this");
        }
        let gravest = self.results.iter().map(|result| result.outcome).min();
        let failed: HashSet<_> =
            self.results.iter().filter(|r| r.outcome == Outcome::Fail).map(|r| r.subject.clone()).collect();
        self.results.retain(|result| match result.outcome {
            Outcome::Pass => gravest >= Some(Outcome::NotExercised),
            Outcome::NotApplicable => gravest == Some(Outcome::NotApplicable),
            Outcome::Warn => !failed.contains(&result.subject),
            _ => true,
        });
        self.results
    }
}

/// Runs one check over one subject.
pub(crate) fn collect(id: &str, subject: &str, check: impl FnOnce(&mut Verdicts)) -> Vec<CheckResult> {
    let requirement = crate::catalogue::find(id).unwrap_or_else(|| panic!("{id} is not in the catalogue"));
    let mut verdicts = Verdicts::new(requirement, subject);
    check(&mut verdicts);
    verdicts.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcomes(id: &str, check: impl FnOnce(&mut Verdicts)) -> Vec<Outcome> {
        collect(id, "server", check).iter().map(|result| result.outcome).collect()
    }

    #[test]
    fn silence_is_not_a_pass() {
        assert_eq!(outcomes("server.resource.exists", |_| {}), [Outcome::NotExercised]);
    }

    #[test]
    fn a_violation_cancels_a_pass() {
        let both = |verdicts: &mut Verdicts| {
            verdicts.pass();
            verdicts.violated(Finding::new("missing").about("ui://a"));
        };
        assert_eq!(outcomes("server.resource.exists", both), [Outcome::Fail]);
    }

    #[test]
    fn a_draft_must_only_warns() {
        assert_eq!(outcomes("view.tools.list", |verdicts| verdicts.violated("silent")), [Outcome::Warn]);
    }
}
