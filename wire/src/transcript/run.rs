//! What the runner itself saw.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunFact {
    Obstacle(Obstacle),
    /// A fuzz run's results, as its traffic is too much to keep. Each finding names a scenario that shows it again.
    Fuzzed {
        seed: u64,
        cases: u64,
        results: Vec<serde_json::Value>,
    },
    /// Views were not opened, and what would open them.
    NoBrowser {
        reason: String,
    },
    /// The server was sent no probe, as no chosen check reads one.
    NoProbes,
    /// A user's scenario ended. Without `stop`, every step was met.
    Scenario {
        name: String,
        file: String,
        stop: Option<ScenarioStop>,
    },
    /// The results of one check as they were before redaction, which took away their grounds.
    Settled {
        id: String,
        results: Vec<serde_json::Value>,
    },
}

/// Why a run, or a part of it, could not be made. It says nothing about conformance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Obstacle {
    pub message: String,
    /// The target's own words: its stderr, or the start of a body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// It was met on a transport that was tried as a guess, and is worth reporting all the same. It is not stored.
    #[serde(skip)]
    pub is_telling: bool,
}

impl Obstacle {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), detail: None, help: None, is_telling: false }
    }

    pub fn telling(self) -> Self {
        Self { is_telling: true, ..self }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()).filter(|detail| !detail.trim().is_empty()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The step at which a scenario stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioStop {
    pub line: u64,
    /// That line of the file.
    pub source: String,
    pub message: String,
    /// True when the target was shown to differ from the step, false when the step could not be tried.
    pub unmet: bool,
}
