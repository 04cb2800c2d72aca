//! `gateway`: checks a gateway, with fixture servers of ours behind it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};
use cases::checks::gateway::stage;
use cases::selection::Selector;
use reference_host::gateway::TOKEN_VARIABLE;
use wire::transcript::{Fact, GatewayFact, Obstacle, RunFact, Selection};

use super::idle::NoScenario;
use super::judging::{self, Judging};
use super::server::parse_timeout;
use super::target::TargetArgs;
use crate::browser::BrowserArgs;
use crate::client::{Dialer, GRACE, stays_taken};
use crate::process::{ProcessTree, interrupted_run};
use crate::progress::Progress;
use crate::recorder::{Observer, Recorder};
use crate::runner::gateways::{Over, Setup, States, Visit};
use crate::runner::views::{Settings, Theatres};
use crate::secrets::blanking;

#[derive(clap::Args)]
pub struct Args {
    /// The gateway's MCP endpoint; without it, COMMAND speaks stdio. {port} becomes a free port, here and in COMMAND
    #[arg(long)]
    url: Option<String>,
    /// Starts the gateway. {config} becomes an mcpServers file, and {manifests} a folder of manifests
    #[arg(last = true)]
    command: Vec<String>,
    /// How the gateway reaches the fixtures
    #[arg(long, value_enum, default_value = "http")]
    upstream: Over,
    /// Make {config} from this file, with {alpha_url} and {beta_url}, or {alpha_command} and {alpha_args}, filled in
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// The fixtures listen on this port and the next, for a gateway that is already running
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    fixture_port: u16,
    /// How long a change may take to show
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout, default_value = "5s")]
    patience: Duration,
    /// How long to wait for the gateway to start, and for any one answer
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout, default_value = "30s")]
    timeout: Duration,
    /// Open no view
    #[arg(long)]
    no_browser: bool,
    /// Send a header with every request
    #[arg(long, value_name = "'NAME: VALUE'", help_heading = "Access")]
    header: Vec<String>,
    /// Send the token in this environment variable as a bearer token
    #[arg(long, value_name = "VAR", help_heading = "Access")]
    bearer_env: Option<String>,
    #[command(flatten)]
    scenario: NoScenario,
    #[command(flatten)]
    browser: BrowserArgs,
    #[command(flatten)]
    judging: Judging,
}

struct Run<'a> {
    args: &'a Args,
    selector: Selector,
    recorder: Recorder,
    observer: Observer,
    progress: Progress,
    /// What has to be stopped, however the run ends.
    process: Option<ProcessTree>,
    theatres: Option<Theatres>,
    secrets: Vec<String>,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    args.scenario.refuse("`gateway` calls only its own fixtures; give the scenario and the gateway to `server`")?;
    ensure!(args.url.is_some() || !args.command.is_empty(), "give the gateway's command after `--`, or its --url");
    let selection = args.judging.selection(Selection::default())?;
    args.judging.spare(&args.template)?;
    let command = blanking::command_line(&args.command);
    let target = if args.command.is_empty() { args.url.clone().unwrap_or_default() } else { command };
    let recorder = Recorder::limiting("the gateway", wire::limits::FIXTURES).halting_at_any_limit();
    let (selector, halted) = (Selector::new(&selection)?, recorder.halted());
    let (header, observer, progress) =
        (judging::header(target, selection), recorder.observer("gateway"), Progress::new());
    let mut run =
        Run { args: &args, selector, recorder, observer, progress, process: None, theatres: None, secrets: Vec::new() };
    let interrupted = interrupted_run()?;
    let outcome = tokio::select! {
        outcome = run.exercise() => outcome,
        _ = halted => Ok(()),
        obstacle = interrupted => Err(obstacle.into()),
    };
    run.stop().await;
    let Run { recorder, secrets, progress, .. } = run;
    drop(progress);
    if let Err(error) = outcome {
        recorder.record(RunFact::Obstacle(error.downcast()?));
    }
    args.judging.conclude(&cases::redact::redact(recorder.finish(header), &secrets, &[])?)
}

impl Run<'_> {
    fn wants(&self, id: &str) -> bool {
        cases::catalogue::find(id).is_some_and(|rule| self.selector.selects(rule))
    }

    fn wants_lifecycle(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.wants(&format!("gateway.lifecycle.{name}")))
    }

    async fn exercise(&mut self) -> anyhow::Result<()> {
        let (args, observer) = (self.args, self.observer.clone());
        let manifests = args.command.iter().any(|word| word.contains("{manifests}"));
        observer.record(Fact::Gateway(GatewayFact::Began { manifests }));
        let mut setup = Setup::start(args.upstream, args.fixture_port, &self.recorder).await?;
        if args.command.is_empty() {
            eprintln!("Waiting for the gateway to list these servers:\n{:#}", setup.config());
        }
        self.progress.show("starting the gateway");
        let (dialer, states) = self.launch(&setup).await?;
        let visit = Visit::begin(&dialer, &observer, args.patience).await?;
        let surveyed = visit.survey().await?;
        if args.no_browser {
            visit.skip(&[stage::VIEWS], "run without --no-browser");
        } else if self.wants("gateway.views.work") && !surveyed.is_empty() {
            self.progress.show("opening views");
            let settings = Settings { public_url: None, offline: true, screenshots: false, timeout: args.timeout };
            let theatres =
                self.theatres.insert(Theatres::new(args.browser.clone(), settings, 1, self.recorder.clone()));
            if let Some(theatre) = theatres.first().await {
                // One at a time, as there is one pointer.
                for reached in &surveyed {
                    visit.show(theatre, reached).await?;
                }
            }
        }
        self.progress.show("disturbing the upstreams");
        visit.disturb(&mut setup, states.as_ref(), manifests, |names| self.wants_lifecycle(names)).await?;
        dialer.close().await;
        self.stop().await;
        if args.command.is_empty() {
            visit.skip(&[stage::LATE, stage::JOINED], "give the gateway's command, so that it can be started again");
        } else if self.wants_lifecycle(&["late-isolated", "late-joins"]) {
            // A URL with `{port}` does not parse, and gets a new port anyway.
            if let Some(url) = args.url.as_ref().and_then(|url| url.parse().ok())
                && stays_taken(&url, args.patience).await
            {
                visit.skip(&[stage::LATE, stage::JOINED], "the stopped gateway kept its port; use {port} in its place");
                return Ok(());
            }
            self.progress.show("starting the gateway with an upstream down");
            setup.troubled.crash().await?;
            if let Err(error) = self.start_late(&mut setup).await {
                error.downcast::<Obstacle>()?;
                observer.record(Fact::Gateway(GatewayFact::Awaited { stage: stage::LATE.to_owned(), met: false }));
            }
        }
        Ok(())
    }

    async fn start_late(&mut self, setup: &mut Setup) -> anyhow::Result<()> {
        let (dialer, states) = self.launch(setup).await?;
        let visit = Visit::begin(&dialer, &self.observer, self.args.patience).await?;
        visit.start_late(setup, states.as_ref(), self.wants_lifecycle(&["late-joins"])).await?;
        dialer.close().await;
        Ok(())
    }

    /// Starts the gateway if it has a URL. One that speaks stdio starts with the first connection.
    async fn launch(&mut self, setup: &Setup) -> anyhow::Result<(Dialer, Option<States>)> {
        let args = self.args;
        let port = reference_host::free_port()?.to_string();
        let fill = |text: &str| {
            setup.fill(text).replace("{port}", &port).replace("{manifests}", &setup.manifests().to_string_lossy())
        };
        let config = match &args.template {
            Some(path) => {
                let text = fill(&crate::files::read_text(path)?);
                if let Some(line) = text.lines().position(|line| line.contains("{alpha_") || line.contains("{beta_")) {
                    bail!(
                        "{}:{}: _url needs --upstream http, and _command and _args need stdio",
                        path.display(),
                        line + 1
                    );
                }
                setup.write_config(&path.file_name().unwrap_or_default().to_string_lossy(), &text)?
            }
            None => setup.write_config("mcp.json", &format!("{:#}\n", setup.config()))?,
        };
        let token = std::env::var(TOKEN_VARIABLE).unwrap_or_else(|_| uuid::Uuid::new_v4().simple().to_string());
        let mut named = TargetArgs {
            url: args.url.as_deref().map(fill),
            command: args
                .command
                .iter()
                .map(|word| fill(word).replace("{config}", &config.to_string_lossy()))
                .collect(),
            header: args.header.clone(),
            bearer_env: args.bearer_env.clone(),
            env: [(TOKEN_VARIABLE.to_owned(), token.clone())].into(),
            ..TargetArgs::default()
        };
        let target = named.clone().resolve()?;
        self.secrets.extend(target.secrets().so_far());
        self.process = target.start(args.timeout).await?;
        let states = |named: &TargetArgs| {
            States::beside(&named.url.as_ref()?.parse().ok()?, named.headers().ok()?, args.timeout)
        };
        // The reference host takes its token from the environment that we gave it.
        if let Some(states) = states(&named).filter(|_| self.process.is_some() && args.header.is_empty())
            && states.wants_credentials().await
        {
            named.header.push(format!("Authorization: Bearer {token}"));
        }
        let states = states(&named);
        Ok((Dialer::new(named.resolve()?.address(), self.recorder.clone(), args.timeout), states))
    }

    async fn stop(&mut self) {
        if let Some(theatres) = self.theatres.take() {
            theatres.close().await;
        }
        if let Some(process) = self.process.take() {
            process.stop(3 * GRACE).await;
        }
    }
}
