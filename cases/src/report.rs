//! The outcome of a run, as every report format receives it. Its JSON form is what `--json` writes.
//!
//! Any string here may hold a target's text, control characters included: writers must escape it.

use serde::{Deserialize, Serialize};
use wire::transcript::{Obstacle, Shard};

use crate::baseline::{Comparison, Excuse};
use crate::catalogue::Level;
use crate::evidence::Evidence;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: u32,
    /// The version of `mcp-apps-test` that judged the run.
    pub version: String,
    pub target: String,
    /// When the run began, in RFC 3339.
    pub started: String,
    pub seconds: f64,
    /// Of a fuzz run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// How many cases a fuzz run sent and judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cases: Option<u64>,
    /// The core revisions that the server was judged at.
    pub revisions: Vec<String>,
    pub deny_warnings: bool,
    /// What kept the run, or a part of it, from being made.
    pub obstacles: Vec<Obstacle>,
    pub maturity: Option<Maturity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
    pub results: Vec<CheckResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub id: String,
    pub level: Level,
    pub outcome: Outcome,
    /// What was judged: `server`, `tool get-time`, a `ui://` URI.
    pub subject: String,
    pub message: String,
    /// The core revisions in which this was seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<String>,
    /// The host whose own rule this is. Such results are shown apart from conformance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// The fix for a finding, or the flag or action that would reach what was not exercised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The id of the finding that kept this from being exercised, or that absorbed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
    /// A link to the rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
    /// For a fuzzer's finding, the path of the scenario that shows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The shell command that judges only this id again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// Why the baseline keeps this finding from failing the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excused: Option<Excuse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Fail,
    /// A fault of our own kept the check from giving a verdict.
    Error,
    Warn,
    Note,
    NotExercised,
    Pass,
    NotApplicable,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::Error => "error",
            Self::Warn => "warn",
            Self::Note => "note",
            Self::NotExercised => "not-exercised",
            Self::Pass => "pass",
            Self::NotApplicable => "not-applicable",
        }
    }

    pub fn is_finding(self) -> bool {
        matches!(self, Self::Fail | Self::Warn)
    }
}

/// How far the evidence carries an App.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Maturity {
    /// The highest level that the evidence supports, if any.
    pub level: Option<MaturityLevel>,
    /// What stands between the App and the next level.
    pub limit: Option<String>,
    /// Signs of the fourth level, experience, which no tool can award.
    pub indicators: Vec<Indicator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MaturityLevel {
    Protocol,
    Visual,
    Behavioural,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Indicator {
    pub name: String,
    /// `None` when the run could not tell.
    pub present: Option<bool>,
}

impl Report {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.results.iter().filter(|result| result.outcome == outcome).count()
    }

    /// Whether this result makes the run fail.
    pub fn gates(&self, result: &CheckResult) -> bool {
        result.excused.is_none()
            && (result.outcome == Outcome::Fail || (self.deny_warnings && result.outcome == Outcome::Warn))
    }

    /// The ways in which the run differs from its baseline, other than by a new finding. Each fails the run.
    pub fn baseline_faults(&self) -> Vec<Obstacle> {
        self.baseline.as_ref().map_or_default(Comparison::faults)
    }

    /// 0 passed, 1 something failed, 3 could not run. A failure already found outranks 3.
    pub fn exit_code(&self) -> u8 {
        if self.results.iter().any(|result| self.gates(result)) || !self.baseline_faults().is_empty() {
            1
        } else if !self.obstacles.is_empty() || self.count(Outcome::Error) > 0 {
            3
        } else {
            0
        }
    }
}
