//! Plays the steps of a scenario that talk to the server.

use std::collections::BTreeMap;

use cases::scenario::server::{Call, Connect, Http, Notify, Raw, Request, Verb};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;
use wire::mcp::Era;
use wire::transcript::{Obstacle, label};

use super::player::Stop;
use super::policy::CallPolicy;
use crate::client::{Connection, Dialer, GRACE, Outgoing, Reply};

/// What steps need to know about the server.
#[derive(Clone, Copy)]
pub struct ServerContext<'a> {
    pub dialer: &'a Dialer,
    pub policy: &'a CallPolicy,
    pub tools: &'a [Value],
}

pub struct ServerSide<'a> {
    context: ServerContext<'a>,
    pub connection: Connection,
    scenario: String,
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self::Untried(obstacle.message)
    }
}

impl<'a> ServerSide<'a> {
    /// Steps go over `connection` until one of them opens another.
    pub fn new(context: ServerContext<'a>, connection: &Connection) -> Self {
        Self { context, connection: connection.clone(), scenario: String::new() }
    }

    pub fn begin(&mut self, scenario: &str) {
        self.scenario = scenario.to_owned();
        self.connection = self.connection.within(scenario);
    }

    /// The tool that a step names, and the arguments to call it with.
    pub fn plan(&self, call: Call) -> Result<(&'a Value, Value), Stop> {
        let ServerContext { tools, policy, .. } = self.context;
        let tool = tools.iter().find(|tool| tool["name"] == call.tool).ok_or_else(|| {
            let meant = cases::input::nearest(&call.tool, tools.iter().filter_map(|tool| tool["name"].as_str()));
            let hint = meant.map_or_default(|name| format!("; did you mean {name}?"));
            Stop::Unmet(format!("the server lists no tool called {}{hint}", call.tool))
        })?;
        Ok((tool, call.arguments.unwrap_or_else(|| policy.arguments(tool).swap_remove(0))))
    }

    pub async fn request(&self, request: Request) -> Result<Value, Stop> {
        if !request.optional {
            return Ok(message(self.connection.send_request(request).await?));
        }
        let passed_over = async {
            sleep(GRACE / 4).await;
            let _ = self.connection.labelled(label::BARRIER, "tools/list", Value::Null).await;
            sleep(GRACE).await;
        };
        tokio::select! {
            reply = self.connection.send_request(request) => Ok(reply.map_or_default(message)),
            () = passed_over => Ok(Value::Null),
        }
    }

    pub async fn notify(&self, Notify { method, params, probe }: Notify) -> Result<Value, Stop> {
        Ok(self.connection.notify(&probe.unwrap_or_default(), &method, params).await.map_or_default(message))
    }

    pub async fn raw(&self, Raw { text, probe }: Raw) -> Result<Value, Stop> {
        let parsed = wire::rpc::parse(&text).unwrap_or_default();
        let outgoing = self.connection.outgoing(&probe.unwrap_or_default(), Method::POST, &parsed, BTreeMap::new());
        // A batch is answered as a whole, so its first id stands for it.
        let id = parsed[0].get("id").cloned();
        Ok(self.connection.send(Outgoing { text, id, ..outgoing }).await.map_or_default(message))
    }

    pub async fn http(&self, Http { verb, headers, probe }: Http) -> Result<Value, Stop> {
        if self.connection.transport() != wire::mcp::Transport::Http {
            return Err(Stop::Untried("the server is not on Streamable HTTP".to_owned()));
        }
        let verb = match verb {
            Verb::Get => Method::GET,
            Verb::Delete => Method::DELETE,
        };
        let sending =
            self.connection.send(self.connection.outgoing(&probe.unwrap_or_default(), verb, &Value::Null, headers));
        // A server or proxy may hold back the head of a stream until it has something to send.
        let reply = tokio::time::timeout(2 * GRACE, sending).await;
        Ok(message(Reply { response: None, ..reply.map_err(|_| Stop::Untried("no response came".to_owned()))?? }))
    }

    pub async fn connect(&mut self, connect: Connect) -> Result<Value, Stop> {
        let era = self.connection.era();
        self.connection = self.context.dialer.open(self.connection.transport()).await?.within(&self.scenario);
        if era == Era::Stateless {
            self.connection.begin(era, connect.apps);
            return Ok(Value::Null);
        }
        Ok(message(self.connection.initialize(&connect).await?))
    }
}

/// What `expect` sees of a reply: the JSON-RPC response, or without one the HTTP status and headers.
fn message(reply: Reply) -> Value {
    let headers: Value = reply.headers.into_iter().collect();
    reply.response.unwrap_or_else(|| json!({"status": reply.status, "headers": headers}))
}
