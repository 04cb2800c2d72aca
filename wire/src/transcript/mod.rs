//! The record of a run, from which every verdict is derived. On disk it is JSON Lines: a header,
//! then one event a line.

mod connection;
mod gateway;
mod host;
mod manifest;
mod run;
mod shard;
mod view;

pub use connection::*;
pub use gateway::*;
pub use host::*;
pub use manifest::*;
pub use run::*;
pub use shard::Shard;
pub use view::*;

use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    pub header: Header,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The version of `mcp-apps-test` that made the run.
    pub version: String,
    /// The URL or command, as shown to people.
    pub target: String,
    /// When the run began, in RFC 3339.
    pub started: String,
    /// The command line that repeats the run, without its secrets, report paths and selection.
    pub rerun: Vec<String>,
    pub selection: Selection,
}

/// What the user asked to have judged, and how strictly.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub require: Vec<String>,
    pub deny_warnings: bool,
    pub profiles: Vec<String>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Who saw it: `run`, `connection-3`, `mount-5`. Order means something only within one observer.
    pub observer: String,
    pub seq: u64,
    /// Milliseconds since the run began. For people: no check reads it.
    pub ms: u64,
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    Run(RunFact),
    Manifest(ManifestFact),
    Gateway(GatewayFact),
    Connection(ConnectionFact),
    View(ViewFact),
    Host(HostFact),
}

impl Event {
    /// Where a person finds this event in the file.
    pub fn place(&self) -> String {
        format!("{}, event {}", self.observer, self.seq)
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        if let Fact::Run(RunFact::Obstacle(obstacle)) = &self.fact { Some(obstacle) } else { None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("line {line} is not part of a file written by --transcript: {why}")]
    Malformed { line: usize, why: String },
    #[error("it was cut short: it has {found} of its {written} events")]
    CutShort { found: usize, written: usize },
    #[error("it has format {0}, and this version reads format {FORMAT}: upgrade mcp-apps-test")]
    Newer(u32),
}

#[derive(Serialize, Deserialize)]
struct FirstLine<H> {
    format: u32,
    /// How many follow. What is lost from the end of a file could be the very event that fails the run.
    #[serde(default)]
    events: usize,
    transcript: H,
}

impl Transcript {
    pub fn to_json_lines(&self) -> serde_json::Result<Vec<u8>> {
        let mut bytes =
            serde_json::to_vec(&FirstLine { format: FORMAT, events: self.events.len(), transcript: &self.header })?;
        bytes.push(b'\n');
        for event in &self.events {
            serde_json::to_writer(&mut bytes, event)?;
            bytes.push(b'\n');
        }
        Ok(bytes)
    }

    pub fn from_json_lines(text: &str) -> Result<Self, ReadError> {
        fn parse<T: serde::de::DeserializeOwned>((line, text): (usize, &str)) -> Result<T, ReadError> {
            serde_json::from_str(text).map_err(|error| ReadError::Malformed {
                line,
                why: error.to_string().replace(" at line 1 column ", " at column "),
            })
        }
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, l)| !l.trim().is_empty());
        let first = lines.next().unwrap_or((1, ""));
        let format = parse::<FirstLine<serde::de::IgnoredAny>>(first)?.format;
        if format > FORMAT {
            return Err(ReadError::Newer(format));
        }
        let FirstLine { events: written, transcript: header, .. } = parse(first)?;
        let events: Vec<_> = lines.map(parse).collect::<Result<_, _>>()?;
        if events.len() < written {
            return Err(ReadError::CutShort { found: events.len(), written });
        }
        Ok(Self { header, events })
    }

    pub fn run_facts(&self) -> impl Iterator<Item = &RunFact> {
        self.events.iter().filter_map(|event| match &event.fact {
            Fact::Run(fact) => Some(fact),
            _ => None,
        })
    }

    /// Each observer's events, in its own order. Observers come in the order they first spoke.
    pub fn by_observer(&self) -> Vec<Vec<&Event>> {
        let mut index = std::collections::HashMap::new();
        let mut groups: Vec<Vec<&Event>> = Vec::new();
        for event in &self.events {
            let at = *index.entry(&event.observer).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[at].push(event);
        }
        groups
    }
}
