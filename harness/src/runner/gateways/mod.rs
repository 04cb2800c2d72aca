//! Puts fixture servers behind a gateway, and does through it what a host would do.

mod lifecycle;
mod setup;
mod states;
mod survey;
mod upstream;
mod views;

use std::time::Duration;

use cases::checks::gateway::fixture::{self, part};
use cases::scenario::server::Connect;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use wire::mcp::{self, Transport};
use wire::transcript::{Fact, GatewayFact, Obstacle};

use super::discovery::{Greeted, discover};
use super::survey::walk;
use crate::client::{Connection, Dialer};
use crate::recorder::Observer;
pub use setup::{Over, Setup};
pub use states::States;
pub use upstream::relay;
pub use views::play_through;

const POLL: Duration = Duration::from_millis(50);

/// A connection to the gateway.
pub struct Visit<'a> {
    dialer: &'a Dialer,
    connection: Connection,
    capabilities: Value,
    observer: &'a Observer,
    /// How long a change may take to show.
    patience: Duration,
}

impl<'a> Visit<'a> {
    /// In the era of `initialize`, if the gateway has it. Over stdio that comes first, to spare a second process.
    pub async fn begin(dialer: &'a Dialer, observer: &'a Observer, patience: Duration) -> Result<Self, Obstacle> {
        if dialer.transport() == Transport::Stdio {
            let connection = dialer.open(Transport::Stdio).await?;
            let response = connection.initialize(&Connect::default()).await?.into_response()?;
            if let Some(capabilities) = response["result"].get("capabilities").cloned() {
                return Ok(Self { dialer, connection, capabilities, observer, patience });
            }
            connection.close().await;
        }
        // Some gateways listen before their endpoint is there.
        let deadline = Instant::now() + dialer.timeout / 3;
        let greeted = loop {
            match discover(dialer).await {
                Err(_) if dialer.endpoint().is_some() && Instant::now() < deadline => sleep(4 * POLL).await,
                outcome => break outcome?.pop(),
            }
        };
        let Greeted { connection, capabilities } =
            greeted.ok_or_else(|| Obstacle::new("the gateway did not answer"))?;
        Ok(Self { dialer, connection, capabilities, observer, patience })
    }

    fn record(&self, fact: GatewayFact) {
        self.observer.record(Fact::Gateway(fact));
    }

    pub fn skip(&self, stages: &[&str], why: &str) {
        for stage in stages {
            self.record(GatewayFact::Skipped { stage: (*stage).to_owned(), why: why.to_owned() });
        }
    }

    async fn tools(&self, probe: &str) -> Vec<Value> {
        walk(self.dialer, &self.connection, probe, mcp::TOOLS, Value::Null).await.unwrap_or_default()
    }

    /// The response, or null.
    async fn ask(&self, probe: &str, method: &str, params: Value) -> Value {
        self.connection.labelled(probe, method, params).await.ok().and_then(|reply| reply.response).unwrap_or_default()
    }

    async fn call(&self, probe: &str, name: &Value) -> Value {
        self.ask(probe, "tools/call", json!({"name": name, "arguments": fixture::arguments()})).await
    }

    async fn lists(&self, name: &str, part: &str) -> bool {
        find(&self.tools("").await, name, part).is_some()
    }

    /// The name under which a fixture's own tool is listed, if calling that works.
    async fn working_name(&self, name: &str) -> Option<Value> {
        let listed = find(&self.tools("").await, name, part::OWN)?["name"].clone();
        fixture::answers(&self.call("", &listed).await, name, part::OWN).then_some(listed)
    }

    /// A gateway need not say when it has caught up, so it is asked until it has.
    async fn until(&self, limit: Duration, holds: impl AsyncFn() -> bool) -> bool {
        let (deadline, mut pause) = (Instant::now() + limit, POLL / 5);
        loop {
            let is_last = Instant::now() >= deadline || self.connection.is_closed();
            match holds().await {
                false if !is_last => sleep(pause).await,
                met => return met,
            }
            pause = (pause * 2).min(4 * POLL);
        }
    }
}

fn find<'a>(entries: &'a [Value], name: &str, part: &str) -> Option<&'a Value> {
    entries.iter().find(|entry| fixture::bears(entry, name, part))
}
