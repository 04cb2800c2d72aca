//! Puts a server through the built-in probes, in each era that it speaks.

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
use crate::client::{Connection, Dialer};

/// The probes for one era. On stdio they share one spare process, so that the survey's stays sound.
pub struct Prober<'a> {
    context: ServerContext<'a>,
    survey: &'a EraSurvey,
    variables: Variables,
    /// A second connection, which does not advertise Apps.
    spare: Option<Connection>,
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
            variables: variables(era, survey.eras.len()),
            spare: None,
            scenarios: scenarios.iter().filter(admitted).cloned().collect(),
        };
        prober.choose_barrier().await;
        let (spare, ()) = tokio::join!(prober.compare_without_apps(index == 0), prober.play_gentle());
        prober.spare = spare;
        prober
    });
    join_all(probers).await
}

/// Plays the probes that could bring a faulty server down, one at a time so that the cause is known.
pub async fn finish(probers: Vec<Prober<'_>>) {
    if probers.iter().all(|prober| prober.survey.connection.transport() == Transport::Stdio) {
        join_all(probers.into_iter().map(Prober::play_rough)).await;
    } else {
        stream::iter(probers).for_each(Prober::play_rough).await;
    }
}

impl Prober<'_> {
    async fn choose_barrier(&mut self) {
        let connection = &self.survey.connection;
        let barrier = match connection.era() {
            Era::Stateless => "server/discover",
            Era::Handshake => {
                let reply = connection.labelled(label::PING, "ping", Value::Null).await.ok();
                let served =
                    reply.and_then(|reply| reply.response).is_some_and(|response| response.get("result").is_some());
                if served { "ping" } else { mcp::TOOLS.method }
            }
        };
        self.variables.set("barrier", barrier);
    }

    async fn open_spare(&self) -> Option<Connection> {
        let main = &self.survey.connection;
        let spare = self.context.dialer.open(main.transport()).await.ok()?;
        match main.era() {
            Era::Stateless => spare.begin(Era::Stateless, false),
            Era::Handshake => {
                let connect = Connect { apps: false, version: main.version(), ..Connect::default() };
                spare.initialize(&connect).await.ok()?.response?.get("result")?;
            }
        }
        Some(spare)
    }

    /// Lists, and in the newest era calls, as a client without Apps. Then lists again with Apps.
    async fn compare_without_apps(&self, newest: bool) -> Option<Connection> {
        let (ServerContext { dialer, policy, tools }, main) = (self.context, &self.survey.connection);
        let spare = self.open_spare().await;
        if let Some(spare) = &spare {
            let plain = walk(dialer, spare, label::LIST, mcp::TOOLS).await.unwrap_or_default();
            let with_view =
                tools.iter().filter(|tool| apps::view_uri(tool).is_some() && apps::visible_to(tool, Audience::Model));
            let names: std::collections::HashSet<_> = with_view.map(|tool| tool["name"].as_str()).collect();
            call_tools(
                spare,
                plain.iter().filter(|tool| newest && names.contains(&tool["name"].as_str())),
                policy,
                false,
            )
            .await;
        }
        let _ = walk(dialer, main, "list-again", mcp::TOOLS).await;
        spare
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

    async fn play_rough(mut self) {
        let mut spare = self.spare.take();
        for scenario in self.playable(true) {
            if spare.as_ref().is_some_and(Connection::is_closed) {
                spare = self.open_spare().await;
            }
            // A server that allows only one instance is probed on the one that is running.
            self.play(scenario, spare.as_ref().unwrap_or(&self.survey.connection)).await;
        }
        if let Some(spare) = spare.filter(|spare| spare.era() == Era::Stateless) {
            spare.hang_up().await;
        }
    }
}

/// The placeholders of the probes. One that has no value keeps the probes that need it from being played.
fn variables(survey: &EraSurvey, eras: usize) -> Variables {
    let (mut variables, connection) = (Variables::default(), &survey.connection);
    let mut set = |name: &str, value: Option<Value>| value.into_iter().for_each(|value| variables.set(name, value));
    let flag = |on: bool| on.then_some(Value::Bool(true));
    set("view_uri", survey.readable_uri.as_deref().map(Value::from));
    set("encoded_view_uri", survey.readable_uri.as_deref().map(|uri| mcp::encoded_header(uri).into()));
    set("resources", flag(survey.readable_uri.is_some() || !survey.capabilities["resources"].is_null()));
    set("session", flag(connection.has_session_id()));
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
