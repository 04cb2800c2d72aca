//! What a connection to a server saw. An exchange is one thing that we sent and what came of it;
//! exchanges are numbered within their connection.

use serde::{Deserialize, Serialize};

use crate::mcp::{Era, Transport};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConnectionFact {
    Opened {
        transport: Transport,
        /// Plain HTTP to a loopback address.
        local: bool,
        /// The user gave headers, a token or a URL with something that could be a secret.
        credentials: bool,
    },
    /// From here on we speak in this era, with or without the Apps capability.
    Began {
        era: Era,
        apps: bool,
    },
    Sent {
        exchange: u64,
        #[serde(flatten)]
        cause: Cause,
        text: String,
        /// The HTTP method.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        verb: Option<String>,
        /// The protocol's own headers. The user's are never recorded.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        headers: Vec<(String, String)>,
    },
    /// The head of an HTTP response, with names in lower case.
    Status {
        exchange: u64,
        status: u16,
        headers: Vec<(String, String)>,
    },
    /// A line of stdout, an SSE event's data or an HTTP body.
    Received {
        /// The exchange whose HTTP response carried it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        exchange: Option<u64>,
        /// An SSE event's name, unless that is `message`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        event: Option<String>,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        flaw: Option<Flaw>,
    },
    Ended {
        exchange: u64,
        end: End,
    },
    /// We closed the server's stdin, and waited for it to exit.
    HungUp,
    /// The process ended without being told to by a signal.
    Exited {
        status: String,
    },
    /// The end of what the process wrote to stderr.
    Stderr {
        text: String,
    },
}

/// Why something was sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub scenario: String,
    /// The label by which checks find the exchange. Empty for the requests of views and users.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub probe: String,
}

/// What `text` cannot show about the bytes of a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    NotUtf8,
    NoNewline,
}

/// How an exchange ended, other than by a response on a stream that all exchanges share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// The HTTP response was read to its end.
    Complete,
    /// We stopped waiting.
    Expired,
    /// Nothing was delivered: the server refused the connection, or had already gone.
    Unsent(String),
    /// The connection broke or the process ended while we waited.
    Broken(String),
    /// The answer is past one of our own limits.
    PastLimit,
}

/// Labels of the exchanges that every run makes. Those of probes are in the scenarios.
pub mod label {
    pub const DISCOVER: &str = "discover";
    pub const INITIALIZE: &str = "initialize";
    pub const INITIALIZED: &str = "initialized";
    /// The GET that opens a legacy SSE stream.
    pub const STREAM: &str = "stream";
    /// The GET whose stream stays open, for the server's notifications.
    pub const LISTEN: &str = "listen";
    pub const LIST: &str = "list";
    pub const READ: &str = "read";
    pub const CALL: &str = "call";
    pub const PING: &str = "ping";
    /// Our response to a request of the server's.
    pub const ANSWER: &str = "answer";
    /// A plain request that shows whether the server still answers.
    pub const BARRIER: &str = "barrier";
    /// A well-formed request from the fuzzer, which is owed an answer.
    pub const FUZZ: &str = "fuzz";
    /// Anything else from the fuzzer, which may be ignored.
    pub const GARBAGE: &str = "garbage";
}
