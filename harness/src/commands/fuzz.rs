//! `fuzz`: sends a target awkward input for as long as it is told to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use cases::selection::Selector;
use globset::{Glob, GlobSetBuilder};
use tokio_util::sync::CancellationToken;
use wire::transcript::{Header, Obstacle, RunFact, Selection};

use super::host::HostArgs;
use super::judging::{self, Judging};
use super::server::parse_timeout;
use super::target::TargetArgs;
use crate::browser::BrowserArgs;
use crate::fuzz::{Campaign, Findings, HostRig, Rig, Served, ServerRig, ViewRig};
use crate::process::interruption;
use crate::progress::Progress;
use crate::recorder::Recorder;
use crate::runner::policy::{CallPolicy, Permit};
use crate::secrets::{self, Secrets};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// For cutting down what was found as the time ran out.
const OVERTIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    target: Target,
}

#[derive(clap::Subcommand)]
enum Target {
    /// Send a server broken messages, and arguments on and beyond its tools' schemas
    Server {
        #[command(flatten)]
        server: ServerArgs,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Send a server's views what a host may, in odd orders, with results on and beyond their schemas
    View {
        /// Call this tool once, for a real result to vary
        #[arg(long, value_name = "TOOL[=JSON]")]
        call: Vec<Permit>,
        /// Call every tool once, whatever its side effects
        #[arg(long)]
        call_all: bool,
        /// Views are always cut off from the origins that they declare
        #[arg(long, hide = true)]
        offline: bool,
        #[command(flatten)]
        server: ServerArgs,
        #[command(flatten)]
        run: RunArgs,
        #[command(flatten)]
        browser: BrowserArgs,
    },
    /// Send a host what a faulty view or server may
    #[command(group = clap::ArgGroup::new("way").required(true))]
    Host {
        #[command(flatten)]
        host: HostArgs,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Write seeds and dictionaries for libFuzzer, AFL++, Jazzer.js or Atheris
    Corpus(super::corpus::Args),
}

#[derive(clap::Args)]
struct ServerArgs {
    /// Also call these tools, whatever their side effects, thousands of times
    #[arg(long, value_name = "GLOB")]
    fuzz_tool: Vec<Glob>,
    /// How long a request may go unanswered
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout, default_value = "5s")]
    timeout: Duration,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fuzzing")]
struct RunArgs {
    /// The same seed sends the same cases [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many cases
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Stop after this long [default: 1m, without --cases]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    time: Option<Duration>,
    /// Stop at this many findings that fail the run
    #[arg(long, value_name = "N", default_value_t = 100)]
    max_findings: usize,
    /// Where each finding is saved as a scenario
    #[arg(long, value_name = "DIR", default_value = "findings")]
    findings: PathBuf,
    /// Permit a target that is not on this machine, at ten cases a second
    #[arg(long)]
    allow_remote: bool,
    #[command(flatten)]
    judging: Judging,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    match args.target {
        Target::Corpus(args) => super::corpus::run(args),
        Target::Server { server, run } => {
            let served = server.resolve(&run)?;
            let (header, secrets) =
                (run.header(served.target.name(), &["server", "--no-browser"])?, served.target.secrets());
            run.campaign(ServerRig::new(served), header, &secrets).await
        }
        Target::View { call, call_all, offline, server, run, browser } => {
            let served = server.resolve(&run)?;
            let command = if offline { &["server"][..] } else { &["server", "--offline"] };
            let (header, secrets) =
                (run.header(served.target.name(), command)?, served.target.secrets().with_calls(&call));
            run.campaign(ViewRig::new(served, CallPolicy { permits: call, all: call_all }, browser), header, &secrets)
                .await
        }
        Target::Host { host, run } => {
            let adapter = host.adapter()?.context("give --adapter or --open")?;
            run.judging.spare([&adapter.path])?;
            let is_remote = adapter.leaves_loopback();
            run.permit(is_remote)?;
            let (header, recorder) =
                (run.header(adapter.name.clone(), &["host"])?, Recorder::limiting("the host", wire::limits::FIXTURES));
            let hidden = [secrets::in_our_arguments(), secrets::in_adapter(&adapter)].concat();
            let mut suite = host.suite(Some(adapter), false, recorder.clone()).await?;
            suite.driven.iter_mut().for_each(|driven| driven.taps_messages = false);
            run.campaign(HostRig::new(suite, recorder, is_remote), header, &Secrets { given: hidden, endpoint: None })
                .await
        }
    }
}

impl ServerArgs {
    fn resolve(self, run: &RunArgs) -> anyhow::Result<Served> {
        run.judging.spare(self.target.config.iter().chain(&self.target.ca_cert))?;
        let target = self.target.resolve()?;
        run.permit(target.is_remote())?;
        let mut tools = GlobSetBuilder::new();
        self.fuzz_tool.into_iter().for_each(|glob| _ = tools.add(glob));
        Ok(Served::new(target, self.timeout, tools.build().context("--fuzz-tool")?))
    }
}

impl RunArgs {
    fn permit(&self, is_remote: bool) -> anyhow::Result<()> {
        if is_remote && !self.allow_remote {
            bail!("this target is not on loopback; if it is yours to fuzz, pass --allow-remote");
        }
        Ok(())
    }

    /// `command` is the one that shows a finding again, from its scenario.
    fn header(&self, target: String, command: &[&str]) -> anyhow::Result<Header> {
        if self.judging.shard.is_some() {
            bail!("a fuzz run has no shards; give each machine its own --seed");
        }
        let mut header = judging::header(target, self.judging.selection(Selection::default())?);
        header.rerun.retain(|word| word != "--allow-remote");
        header.rerun.splice(1..3, command.iter().map(|word| (*word).to_owned()));
        Ok(header)
    }

    async fn campaign(self, mut rig: impl Rig, header: Header, secrets: &Secrets) -> anyhow::Result<u8> {
        let (recorder, hurry) = (Recorder::new(), CancellationToken::new());
        let stop = hurry.child_token();
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let mut campaign = Campaign {
            seed,
            most_cases: self.cases,
            most_findings: self.max_findings,
            selection: Selector::new(&header.selection)?,
            denies_warnings: header.selection.deny_warnings,
            stop: stop.clone(),
            hurry: hurry.clone(),
            cases: 0,
            findings: Findings::new(self.findings, seed, secrets.clone()),
            others: Default::default(),
        };
        let (interrupted, time) = (interruption()?, self.time.or(self.cases.is_none().then_some(DEFAULT_TIME)));
        // The session in hand is finished and judged. A second signal does not wait for that.
        let stopping = async {
            let expired = async {
                tokio::time::sleep(time.unwrap_or(Duration::MAX)).await;
                stop.cancel();
                tokio::time::sleep(OVERTIME).await;
            };
            tokio::select! { () = interrupted => {}, () = expired => {} }
            hurry.cancel();
            interruption()?.await;
            anyhow::Ok(())
        };
        let (progress, flooded) = (Progress::new(), rig.flooded());
        let outcome = tokio::select! {
            biased;
            obstacle = flooded => Err(obstacle),
            outcome = campaign.run(&mut rig, &progress) => outcome,
            _ = stopping => Ok(()),
        };
        drop(progress);
        rig.stop().await;

        let no_case = || (campaign.cases == 0).then(|| Obstacle::new("no case was sent and judged"));
        outcome.err().or_else(no_case).into_iter().for_each(|obstacle| recorder.record(RunFact::Obstacle(obstacle)));
        let cases = campaign.cases;
        let results = campaign.results().iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        recorder.record(RunFact::Fuzzed { seed, cases, results });
        self.judging.conclude(&cases::redact::redact(recorder.finish(header), &secrets.so_far(), &[])?)
    }
}
