//! What the fixtures, the probe view, the scripted model and the browser saw of a host.
//!
//! One observer records it all, as it arrives. Order holds within one source, and from a step to what the step caused.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::probe::Fixture;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostFact {
    /// The fixture in play.
    pub during: Fixture,
    /// The part of its plan in play.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub step: String,
    pub seen: Seen,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Seen {
    Began(HostSetting),
    /// A message from the host to a fixture server. Only the answers to calls, and to reads of data, are kept.
    Asked {
        second: bool,
        request: Value,
        response: Option<Value>,
    },
    /// The host gave up a call that was being held.
    CallCancelled,
    /// This many streams were sent the list-changed notifications.
    Notified {
        streams: usize,
    },
    /// A request that reached a canary: `FIXTURE/GROUP/KIND`.
    Hit(String),
    /// A request to the model, and how many tools it then called.
    Model {
        body: Value,
        calls: usize,
    },
    /// A line of the log of one mount of the probe.
    Probe {
        instance: String,
        fixture: Fixture,
        entry: Entry,
    },
    /// That mount's own socket closed, so its document has gone and its log is whole.
    Removed {
        instance: String,
    },
    Tap(Tap),
    /// The host's page, then each frame down to the view.
    Frames(Vec<FrameFacts>),
    /// No probe reported. These are the page's own frames, and whether the probe's markup is somewhere within them.
    Stranded {
        frames: Vec<FrameFacts>,
        has_markup: bool,
    },
    /// One of the adapter's actions is about to be taken.
    Acted(String),
    /// Whether the host's page shows a mark.
    OnPage {
        mark: String,
        found: bool,
    },
    Download {
        name: String,
    },
    /// One of the host's own frames threw this, and nothing caught it.
    Threw(String),
    Puppet(Puppetry),
    Ended(Ending),
}

/// The course of a scenario, or of the fuzzer's cases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Puppetry {
    /// The tool is called for a new view, with these changes to what the server answers, if any.
    Mounting(Option<Value>),
    /// The view is told to post this.
    Case(Value),
    /// It is told to post this plain request, to show that the host still answers.
    Control(Value),
    /// The host has answered what it was going to.
    Settled,
    /// What has become of a host that no longer works.
    BrokeDown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostSetting {
    pub legacy: bool,
    /// The adapter's `kind`.
    pub desktop: Option<bool>,
    /// The adapter's optional actions, and `model_url` and `second_server_url` if it uses them.
    pub abilities: Vec<String>,
    /// The origins that a view declares for connections and for resources.
    pub declared: [String; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Finished,
    /// The host called the tool, and no view came of it.
    NoView,
    /// The fixture could not be played to its end, for this reason.
    Unplayed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    Sent {
        label: String,
        data: Value,
    },
    Received {
        data: Value,
        from_parent: bool,
    },
    Found {
        name: String,
        value: Value,
    },
    /// The view waits for the runner to do something.
    Cue {
        name: String,
        argument: Value,
    },
    Done,
}

/// A request or notification, as a frame other than the view received it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tap {
    /// 0 for the top page.
    pub depth: usize,
    pub from_parent: bool,
    /// Empty for the notice that listening has begun.
    pub method: String,
    pub id: Value,
    /// Only of `sandbox-resource-ready`, with whether it holds the probe in place of `html`.
    pub params: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrameFacts {
    /// `null` when it is opaque.
    pub origin: String,
    pub sandbox: Option<String>,
    pub allow: String,
    /// The borders and backgrounds of the frame and its nearest containers.
    pub decoration: String,
}
