//! `server`: checks a server and its views.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use cases::scenario::{Scenario, Variables};
use cases::selection::Selector;
use wire::transcript::{Obstacle, RunFact, Selection, Shard};

use super::judging::{self, Judging};
use super::target::TargetArgs;
use crate::browser::BrowserArgs;
use crate::client::{Dialer, GRACE};
use crate::files::load_scenarios;
use crate::process::interrupted_run;
use crate::progress::Progress;
use crate::recorder::Recorder;
use crate::runner::player::Stop;
use crate::runner::policy::{CallPolicy, Permit};
use crate::runner::survey::{Survey, survey};
use crate::runner::views::{Settings, Theatres, ViewSide};
use crate::runner::{Player, ServerContext, ServerSide, probes};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default, clap::Args)]
pub struct Args {
    /// Check only the wire, and open no view
    #[arg(long)]
    pub no_browser: bool,
    /// Cut views off from the origins that they declare
    #[arg(long)]
    pub offline: bool,
    /// Permit calls of a tool; with JSON, only with those arguments
    #[arg(long, value_name = "TOOL[=JSON]")]
    pub call: Vec<Permit>,
    /// Permit calls of every tool, whatever its side effects
    #[arg(long)]
    pub call_all: bool,
    /// Also play the scenarios in this file or folder
    #[arg(long, value_name = "PATH")]
    pub scenario: Vec<PathBuf>,
    /// Hide what this selects in any message, wherever it turns up
    #[arg(long, value_name = "JSONPATH")]
    pub redact: Vec<cases::redact::Path>,
    /// How long to wait for any one answer [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,
    /// Show views in this many browser sessions at once [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub jobs: Option<u8>,
    /// Where a browser under --webdriver reaches this machine; without a port, a free one is used
    #[arg(long, value_name = "URL", requires = "webdriver")]
    pub public_url: Option<url::Url>,
    #[command(flatten)]
    pub target: TargetArgs,
    #[command(flatten)]
    pub browser: BrowserArgs,
    #[command(flatten)]
    pub judging: Judging,
}

pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let timeout = humantime::parse_duration(text).ok().filter(|timeout| !timeout.is_zero());
    timeout.ok_or_else(|| "give a length of time with its unit, such as 500ms, 10s or 2m".to_owned())
}

/// What the parts of one run share.
struct Run {
    dialer: Dialer,
    policy: CallPolicy,
    scenarios: Vec<Scenario>,
    progress: Progress,
    theatres: Theatres,
    shard: Option<Shard>,
    wants_probes: bool,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    run_with(args, Vec::new()).await
}

/// Plays `scenarios` as well as those that `args` names.
pub async fn run_with(args: Args, mut scenarios: Vec<Scenario>) -> anyhow::Result<u8> {
    let args = super::project::apply(args)?;
    let selection = args.judging.selection(Selection::default())?;
    let own = load_scenarios(&args.scenario, false)?;
    let settings =
        [args.target.config.as_deref(), args.target.ca_cert.as_deref(), Some(Path::new(super::project::FILE))];
    args.judging.spare(own.iter().map(|scenario| Path::new(&scenario.file)).chain(settings.into_iter().flatten()))?;
    scenarios.extend(own);
    let target = args.target.clone().resolve()?;
    let selector = Selector::new(&selection)?;
    let wants_views = !args.no_browser && selector.selects_role("view");
    let header = judging::header(target.name(), selection);
    let (recorder, timeout) =
        (Recorder::limiting("the App", wire::limits::VIEWS), args.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let settings = Settings {
        public_url: args.public_url.clone(),
        offline: args.offline,
        screenshots: args.judging.outputs.html.is_some() && args.redact.is_empty(),
        timeout,
    };
    let run = Run {
        dialer: Dialer::new(target.address(), recorder.clone(), timeout),
        policy: CallPolicy { permits: args.call.clone(), all: args.call_all },
        scenarios,
        progress: Progress::new(),
        theatres: Theatres::new(
            args.browser.clone(),
            settings,
            if wants_views { args.jobs.map_or(1, usize::from) } else { 0 },
            recorder.clone(),
        ),
        shard: header.selection.shard,
        wants_probes: cases::checks::server::needs_probes(&selector),
    };
    let (interrupted, mut started) = (interrupted_run()?, None);
    let work = async {
        run.progress.show("connecting");
        started = target.start(timeout).await?;
        run.progress.suspend(true);
        target.authorize(timeout).await?;
        run.progress.suspend(false);
        run.exercise().await
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        // The browser starts while the server is surveyed.
        () = async { run.theatres.first().await; std::future::pending().await } => unreachable!(),
        _ = recorder.halted() => Ok(()),
        obstacle = interrupted => Err(obstacle.into()),
    };
    tokio::join!(run.theatres.close(), run.dialer.close());
    if let Some(server) = started {
        server.stop(GRACE).await;
    }
    drop((run.dialer, run.progress));
    if let Err(error) = outcome {
        recorder.record(RunFact::Obstacle(error.downcast()?));
    }
    let hidden = target.secrets().with_calls(&args.call).so_far();
    args.judging.conclude(&cases::redact::redact(recorder.finish(header), &hidden, &args.redact)?)
}

impl Run {
    /// An `Obstacle` among the errors goes into the report; any other is wrong usage.
    async fn exercise(&self) -> anyhow::Result<()> {
        let survey = survey(&self.dialer, &self.policy).await?;
        self.policy.check_names(survey.eras.iter().flat_map(|era| &era.tools)).map_err(anyhow::Error::msg)?;
        self.progress.show("probing the server");
        let probing = async {
            if self.wants_probes {
                return probes::start(&self.dialer, &self.policy, &survey).await;
            }
            self.dialer.recorder.record(RunFact::NoProbes);
            Vec::new()
        };
        let (probers, ()) = tokio::join!(probing, self.show_views(&survey));
        self.play_scenarios(&survey).await;
        // These come last, so that a server which they bring down has served its views first.
        probes::finish(probers).await;
        if !survey.has_app() {
            let tools = wire::text::count(survey.tools.len(), "tool");
            let help = "link a view with _meta.ui.resourceUri on a tool; if a tool embeds one in its result, --call it";
            bail!(Obstacle::new(format!("no App found: the server lists {tools}, and none links a view")).help(help));
        }
        Ok(())
    }

    async fn show_views(&self, survey: &Survey) {
        if survey.has_app() {
            let context = ServerContext { dialer: &self.dialer, policy: &self.policy, tools: &survey.tools };
            self.theatres.show_all(survey, context, self.shard, &self.scenarios, &self.progress).await;
        }
    }

    async fn play_scenarios(&self, survey: &Survey) {
        for scenario in self.scenarios.iter().filter(|_| self.shard.is_none_or(|shard| shard.takes(0))) {
            let admitted =
                survey.eras.iter().find(|era| scenario.scope.admits(era.connection.era(), era.connection.transport()));
            let stop = match admitted {
                Some(era) => {
                    let context = ServerContext { dialer: &self.dialer, policy: &self.policy, tools: &era.tools };
                    let view =
                        self.theatres.first().await.map(|theatre| ViewSide::new(theatre, survey, context, scenario));
                    Player::new(ServerSide::new(context, &era.connection), Variables::default())
                        .with_view(view)
                        .play(scenario)
                        .await
                }
                None => scenario.steps.first().map(|at| {
                    Stop::Untried("the server speaks no era and transport that the scenario's scope admits".to_owned())
                        .at(at)
                }),
            };
            self.dialer.recorder.record(RunFact::Scenario {
                name: scenario.name.clone(),
                file: scenario.file.clone(),
                stop,
            });
        }
    }
}
