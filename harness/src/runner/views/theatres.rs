//! The browser sessions of one run, and which views each of them, and each shard, is given.

use std::collections::HashSet;

use cases::scenario::{Scenario, Step};
use futures::future::join_all;
use tokio::sync::OnceCell;
use wire::transcript::{Obstacle, RunFact, Shard};

use super::showing::{self, Showing};
use super::{Settings, Theatre};
use crate::browser::BrowserArgs;
use crate::progress::Progress;
use crate::recorder::Recorder;
use crate::runner::ServerContext;
use crate::runner::survey::Survey;

pub struct Theatres {
    args: BrowserArgs,
    settings: Settings,
    recorder: Recorder,
    /// Each is opened when it is first needed. `None` within is one that could not be.
    sessions: Vec<OnceCell<Option<Theatre>>>,
}

impl Theatres {
    /// With no `jobs`, no view is opened.
    pub fn new(args: BrowserArgs, settings: Settings, jobs: usize, recorder: Recorder) -> Self {
        if jobs == 0 {
            recorder.record(RunFact::NoBrowser { reason: "run without --no-browser".to_owned() });
        }
        Self { args, settings, recorder, sessions: (0..jobs).map(|_| OnceCell::new()).collect() }
    }

    pub async fn first(&self) -> Option<&Theatre> {
        self.session(0).await
    }

    async fn session(&self, index: usize) -> Option<&Theatre> {
        let open = async || {
            let obstacle = match Theatre::open(&self.args, self.settings.clone(), self.recorder.clone()).await {
                Ok(theatre) => return Some(theatre),
                Err(obstacle) => obstacle,
            };
            self.recorder.record(RunFact::NoBrowser { reason: obstacle.help.clone().unwrap_or_default() });
            let message = format!("views were not opened: {}", obstacle.message);
            let help = obstacle.help.map(|help| format!("{help}; --no-browser checks the wire alone"));
            self.recorder.record(RunFact::Obstacle(Obstacle { message, help, ..obstacle }));
            None
        };
        self.sessions.get(index)?.get_or_init(open).await.as_ref()
    }

    /// Deals this shard's views out to the sessions. The first shard plays the users' `scenarios`,
    /// and so takes every view that they open.
    pub async fn show_all(
        &self,
        survey: &Survey,
        context: ServerContext<'_>,
        shard: Option<Shard>,
        scenarios: &[Scenario],
        progress: &Progress,
    ) {
        if self.first().await.is_none() {
            return;
        }
        let named: HashSet<_> =
            scenarios.iter().flat_map(|scenario| &scenario.steps).filter_map(|at| tool_of(&at.step)).collect();
        let named = survey.tools.iter().filter(|tool| tool["name"].as_str().is_some_and(|name| named.contains(name)));
        let opened: HashSet<_> = named.filter_map(showing::subject_of).collect();
        let is_ours = |(position, showings): &(usize, Vec<Showing>)| {
            shard.is_none_or(|shard| {
                shard.takes(if opened.contains(&showings[0].page.subject) { 0 } else { position + 1 })
            })
        };
        let mut hands: Vec<Vec<_>> = self.sessions.iter().map(|_| Vec::new()).collect();
        for (turn, (_, showings)) in showing::of_survey(survey).into_iter().enumerate().filter(is_ours).enumerate() {
            hands[turn % self.sessions.len()].push(showings);
        }
        let show = async |(index, views): (usize, Vec<_>)| {
            if let Some(theatre) = self.session(index).await {
                theatre.show(views, survey, context, progress).await;
            }
        };
        join_all(hands.into_iter().enumerate().filter(|(_, views)| !views.is_empty()).map(show)).await;
    }

    pub async fn close(self) {
        join_all(self.sessions.into_iter().filter_map(|session| Some(session.into_inner()??.close()))).await;
    }
}

fn tool_of(step: &Step) -> Option<&str> {
    match step {
        Step::Open(open) => open.tool.as_deref(),
        Step::Call(call) => Some(&call.tool),
        _ => None,
    }
}
