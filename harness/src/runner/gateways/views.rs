//! Opens views that came through a gateway.

use cases::checks::gateway::fixture::{self, marker, part};
use cases::checks::gateway::stage;
use cases::scenario::{self, Scenario, Variables};
use serde_json::{Value, json};
use wire::transcript::{GatewayFact, ScenarioStop};

use super::Visit;
use super::survey::Reached;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::Survey;
use crate::runner::views::{Theatre, ViewSide};
use crate::runner::{Player, ServerContext, ServerSide};

/// Plays a scenario in a host that passes on a view's calls of the `bare` tools, which a gateway may not list.
pub async fn play_through(
    theatre: &Theatre,
    dialer: &crate::client::Dialer,
    mut survey: Survey,
    bare: impl IntoIterator<Item = Value>,
    scenario: &Scenario,
) -> Option<ScenarioStop> {
    survey.tools = survey.tools.iter().cloned().chain(bare).collect();
    let context = ServerContext { dialer, policy: &CallPolicy::default(), tools: &survey.tools };
    let (view, handshake_failed) = ViewSide::watching_handshakes(theatre, &survey, context, scenario);
    let player = Player::new(ServerSide::new(context, &survey.connection), Variables::default());
    let stop = player.with_view(Some(view)).play(scenario).await?;
    // The view is ours and shakes hands, unless the gateway has harmed it.
    Some(ScenarioStop { unmet: stop.unmet || handshake_failed(), ..stop })
}

impl Visit<'_> {
    pub async fn show(&self, theatre: &Theatre, reached: &Reached) -> anyhow::Result<()> {
        let Reached { fixture: name, tool, view, has_bare_route } = reached;
        let mut steps = vec![
            json!({"open": {"tool": tool["name"], "arguments": {}}}),
            json!({"expect": {"text": marker(name, part::SHOW)}}),
        ];
        if *has_bare_route {
            steps.extend([json!({"click": "#ask"}), json!({"expect": {"text": marker(name, part::OWN)}})]);
        }
        let scenarios = scenario::load(name, &json!({"steps": steps}).to_string())?;
        let play = async || {
            let (connection, tools, views) = (self.connection.clone(), [tool.clone()].into(), vec![view.clone()]);
            let survey = Survey { connection, tools, views, eras: Vec::new() };
            play_through(theatre, self.dialer, survey, [fixture::tool(name, part::OWN)], &scenarios[0]).await
        };
        // A view that does not work has to be seen twice.
        let stop = if play().await.is_some() { play().await } else { None };
        match stop {
            Some(stop) if !stop.unmet => self.skip(&[stage::VIEWS], &stop.message),
            stop => {
                self.record(GatewayFact::Viewed { fixture: (*name).to_owned(), fault: stop.map(|stop| stop.message) })
            }
        }
        Ok(())
    }
}
