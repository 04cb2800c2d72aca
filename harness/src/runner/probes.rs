//! Puts a server through the built-in probes, in each era that it speaks.

use std::collections::HashSet;

use cases::scenario::server::{Connect, probes};
use cases::scenario::{Scenario, Variables};
use futures::future::join_all;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use wire::apps::{self, Audience};
use wire::mcp::{self, Era, Transport};
use wire::transcript::label;

use super::player::Player;
use super::policy::CallPolicy;
use super::server_steps::{ServerContext, ServerSide};
use super::survey::{CONCURRENCY, EraSurvey, Survey, call_tools, walk};
use crate::client::{Connection, Dialer, Endpoint, Reply};

/// The probes for one era.
pub struct Prober<'a> {
    context: ServerContext<'a>,
    survey: &'a EraSurvey,
    variables: Variables,
    scenarios: Vec<Scenario>,
}

/// Plays the probes that leave a sound server as it was. The rough ones are left for `finish`.
pub async fn start<'a>(dialer: &'a Dialer, policy: &'a CallPolicy, survey: &'a Survey) -> Vec<Prober<'a>> {
    let scenarios = probes();
    let probers = survey.eras.iter().enumerate().map(async |(index, era)| {
        let admitted = |scenario: &&Scenario| scenario.scope.admits(era.connection.era(), era.connection.transport());
        let mut prober = Prober {
            context: ServerContext { dialer, policy, tools: &era.tools },
            survey: era,
            variables: variables(dialer, era, survey.eras.len()),
            scenarios: scenarios.iter().filter(admitted).cloned().collect(),
        };
        prober.choose_barrier().await;
        tokio::join!(prober.compare_without_apps(index == 0), prober.play_gentle());
        prober
    });
    join_all(probers).await
}

/// Plays the probes that could bring a faulty server down, one at a time so that the cause is known.
pub async fn finish(probers: Vec<Prober<'_>>) {
    if probers.iter().all(|prober| prober.survey.connection.transport() == Transport::Stdio) {
        join_all(probers.iter().map(Prober::play_rough)).await;
    } else {
        stream::iter(&probers).for_each(Prober::play_rough).await;
    }
}

impl Prober<'_> {
    async fn choose_barrier(&mut self) {
        let connection = &self.survey.connection;
        let barrier = match connection.era() {
            Era::Stateless => "server/discover",
            Era::Handshake => {
                let response =
                    connection.labelled(label::PING, "ping", Value::Null).await.and_then(Reply::into_response);
                if response.is_ok_and(|response| response["result"].is_object()) { "ping" } else { mcp::TOOLS.method }
            }
        };
        self.variables.set("barrier", barrier);
    }

    /// Another connection in this era. It asks for the version that the server offered before.
    async fn open(&self, apps: bool) -> Option<Connection> {
        let main = &self.survey.connection;
        let other = self.context.dialer.open(main.transport()).await.ok()?;
        match main.era() {
            Era::Stateless => other.begin(Era::Stateless, apps),
            Era::Handshake => {
                let connect = Connect { apps, version: main.version(), ..Connect::default() };
                other.initialize(&connect).await.ok()?.response?.get("result")?;
            }
        }
        Some(other)
    }

    async fn list(&self, connection: &Connection, probe: &str, params: Value) -> Vec<Value> {
        walk(self.context.dialer, connection, probe, mcp::TOOLS, params).await.unwrap_or_default()
    }

    /// Lists, and in the newest era calls, as a client without Apps. Then lists again with Apps.
    async fn compare_without_apps(&self, newest: bool) {
        let (ServerContext { policy, tools, .. }, main) = (self.context, &self.survey.connection);
        let Some(plain) = self.open(false).await else { return };
        let offered = self.list(&plain, label::LIST, Value::Null).await;
        let stateless = main.era() == Era::Stateless;
        if stateless {
            let claiming = |capabilities| json!({"_meta": {mcp::META_CAPABILITIES: capabilities}});
            self.list(main, "list-swapped", claiming(json!({}))).await;
            self.list(&plain, "list-swapped", claiming(apps::client_capabilities())).await;
        }
        self.list(main, "list-again", Value::Null).await;
        if newest {
            let shown =
                tools.iter().filter(|tool| apps::view_uri(tool).is_some() && apps::visible_to(tool, Audience::Model));
            let names: HashSet<_> = shown.map(|tool| tool["name"].as_str()).collect();
            call_tools(&plain, offered.iter().filter(|tool| names.contains(&tool["name"].as_str())), policy, false)
                .await;
        }
        if stateless {
            plain.hang_up().await;
        }
    }

    fn playable(&self, rough: bool) -> impl Iterator<Item = &Scenario> {
        let ready = |scenario: &&Scenario| scenario.scope.needs.iter().all(|name| self.variables.get(name).is_some());
        self.scenarios.iter().filter(ready).filter(move |scenario| scenario.scope.rough == rough)
    }

    async fn play(&self, scenario: &Scenario, connection: &Connection) {
        // Where a probe stops is in the transcript, for the checks to judge.
        Player::new(ServerSide::new(self.context, connection), self.variables.clone()).play(scenario).await;
    }

    async fn play_gentle(&self) {
        let play = |scenario| self.play(scenario, &self.survey.connection);
        stream::iter(self.playable(false)).for_each_concurrent(CONCURRENCY, play).await;
    }

    async fn play_rough(&self) {
        let mut connection = self.survey.connection.clone();
        for scenario in self.playable(true) {
            // A server that one probe has brought down must not be blamed for the next as well.
            if connection.is_closed() || connection.has_stalled() {
                connection.close().await;
                let Some(fresh) = self.open(true).await else { return };
                if fresh.labelled(label::BARRIER, mcp::TOOLS.method, Value::Null).await.is_err() {
                    return;
                }
                connection = fresh;
            }
            self.play(scenario, &connection).await;
        }
    }
}

/// The placeholders of the probes. One that has no value keeps the probes that need it from being played.
fn variables(dialer: &Dialer, survey: &EraSurvey, eras: usize) -> Variables {
    let (mut variables, connection) = (Variables::default(), &survey.connection);
    let mut set = |name: &str, value: Option<Value>| value.into_iter().for_each(|value| variables.set(name, value));
    let flag = |on: bool| on.then_some(Value::Bool(true));
    set("view_uri", survey.readable_uri.as_deref().map(Value::from));
    set("encoded_view_uri", survey.readable_uri.as_deref().map(|uri| mcp::encoded_header(uri).into()));
    set("resources", flag(survey.readable_uri.is_some() || !survey.capabilities["resources"].is_null()));
    set("session", flag(connection.has_session_id()));
    set("local", flag(dialer.endpoint().is_some_and(Endpoint::is_local)));
    set("credentials", flag(dialer.endpoint().is_some_and(Endpoint::sends_headers)));
    set("cancellations", flag(connection.era() == Era::Handshake || connection.transport() == Transport::Stdio));
    set(
        "stale_uri",
        survey.tools.iter().find_map(|tool| apps::with_other_hash(apps::view_uri(tool)?)).map(Value::from),
    );
    set("single_era", flag(eras == 1));
    set("batches", flag(connection.version().as_deref() == Some("2025-03-26")));
    let read_only = || survey.calls.iter().filter(|call| mcp::is_read_only(&call.tool));
    let demanding = read_only().find(|call| call.tool["inputSchema"]["required"][0].is_string());
    set("demanding_tool", demanding.map(|call| call.tool["name"].clone()));
    let mistyped = read_only().find_map(|call| Some((call, mistyped(&call.tool, &call.arguments)?)));
    set("typed_tool", mistyped.as_ref().map(|(call, _)| call.tool["name"].clone()));
    set("mistyped_arguments", mistyped.map(|(_, arguments)| arguments));
    let mirrored = read_only().find_map(|call| {
        let (header, _) = mcp::parameter_headers(&call.tool["inputSchema"], &call.arguments).pop()?;
        Some((json!({"name": call.tool["name"], "arguments": call.arguments}), header))
    });
    set("mirrored_call", mirrored.as_ref().map(|(call, _)| call.clone()));
    set("mirrored_header", mirrored.map(|(_, header)| header.into()));
    variables
}

/// `arguments` with an object in place of one scalar, which no lenient parser can coerce.
fn mistyped(tool: &Value, arguments: &Value) -> Option<Value> {
    let is_scalar = |schema: &Value| {
        matches!(schema["type"].as_str(), Some("string" | "number" | "integer" | "boolean"))
            && schema.get("x-mcp-header").is_none()
    };
    let (name, _) = tool["inputSchema"]["properties"].as_object()?.iter().find(|(_, schema)| is_scalar(schema))?;
    let mut arguments = arguments.clone();
    arguments.as_object_mut()?.insert(name.clone(), json!({"mistyped": true}));
    Some(arguments)
}
