//! A raw MCP client that records all it sends and receives, and takes nothing about a server on trust.

mod connection;
mod endpoint;
mod http;
mod launch;
mod link;
mod oauth;
mod sse;
mod stdio;

pub use connection::{Connection, Outgoing, Reply};
pub use endpoint::Endpoint;
pub use launch::{Launch, StderrTail, stays_taken};
pub use oauth::{Grant, OAuthSettings};

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use wire::limits::{RUN, Tally};
use wire::mcp::Transport;
use wire::transcript::{ConnectionFact, Event, Header, Obstacle};

use crate::recorder::Recorder;
use link::Link;

/// How long something that is due at once is given, after a later event has shown the server to be responsive.
pub const GRACE: Duration = Duration::from_secs(1);

pub enum Address {
    Http(Arc<Endpoint>),
    Stdio(Launch),
}

/// Opens connections to one server, and closes them all at the end.
pub struct Dialer {
    address: Address,
    pub recorder: Recorder,
    pub timeout: Duration,
    opened: Mutex<Vec<Connection>>,
    tally: Arc<Tally>,
}

enum Channel {
    Stdio(stdio::Process),
    Http(http::Streamable),
    Sse(sse::Legacy),
}

impl Dialer {
    pub fn new(address: Address, recorder: Recorder, timeout: Duration) -> Self {
        Self { address, recorder, timeout, opened: Mutex::default(), tally: Arc::new(Tally::new(RUN)) }
    }

    pub fn endpoint(&self) -> Option<&Endpoint> {
        match &self.address {
            Address::Http(endpoint) => Some(endpoint),
            Address::Stdio(_) => None,
        }
    }

    /// The transport to try first.
    pub fn transport(&self) -> Transport {
        self.endpoint().map_or(Transport::Stdio, |_| Transport::Http)
    }

    /// A connection on which nothing has been said. On stdio it is a new process.
    pub async fn open(&self, transport: Transport) -> Result<Connection, Obstacle> {
        let link = Arc::new(Link::new(&self.recorder, self.timeout, &self.tally));
        let channel = match &self.address {
            Address::Stdio(launch) => {
                link.record(ConnectionFact::Opened { transport, local: false, credentials: false });
                Channel::Stdio(stdio::Process::start(launch, &link)?)
            }
            Address::Http(endpoint) => {
                let (local, credentials) = (endpoint.is_local(), endpoint.has_credentials());
                link.record(ConnectionFact::Opened { transport, local, credentials });
                match transport {
                    Transport::Sse => Channel::Sse(sse::Legacy::open(endpoint, &link).await?),
                    _ => Channel::Http(http::Streamable::new(endpoint, &link)),
                }
            }
        };
        let connection = Connection::new(link, channel);
        lock(&self.opened).push(connection.clone());
        Ok(connection)
    }

    /// Takes the events so far. Limits bound what is held, so they count from nothing again.
    pub fn take_events(&self) -> Vec<Event> {
        self.tally.reset();
        self.recorder.finish(Header::default()).events
    }

    /// Ends every session and stops every process.
    pub async fn close(&self) {
        let opened = std::mem::take(&mut *lock(&self.opened));
        futures::future::join_all(opened.iter().map(Connection::close)).await;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
