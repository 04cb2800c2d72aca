//! `fuzz`: sends a target awkward input for as long as it is told to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use cases::report::CheckResult;
use globset::{Glob, GlobSetBuilder};
use tokio_util::sync::CancellationToken;
use wire::mcp::Transport;
use wire::transcript::{Obstacle, RunFact, Selection};

use super::judging::{self, Judging};
use super::server::parse_timeout;
use super::target::TargetArgs;
use crate::fuzz::{Campaign, Rig};
use crate::process::interruption;
use crate::progress::Progress;
use crate::recorder::Recorder;

const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    target: Target,
}

#[derive(clap::Subcommand)]
enum Target {
    /// Send a server broken messages, and arguments on and beyond its tools' schemas
    Server(ServerArgs),
}

#[derive(clap::Args)]
struct ServerArgs {
    /// The same seed sends the same cases [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many cases
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Stop after this long [default: 1m, without --cases]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    time: Option<Duration>,
    /// Stop at this many findings
    #[arg(long, value_name = "N", default_value_t = 100)]
    max_findings: usize,
    /// Also call these tools, whatever their side effects, thousands of times
    #[arg(long, value_name = "GLOB")]
    fuzz_tool: Vec<Glob>,
    /// Where each finding is saved as a scenario
    #[arg(long, value_name = "DIR", default_value = "findings")]
    findings: PathBuf,
    /// Permit a server that is not on this machine, at ten cases a second
    #[arg(long)]
    allow_remote: bool,
    /// How long a request may go unanswered
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout, default_value = "5s")]
    timeout: Duration,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    judging: Judging,
}

pub async fn run(Args { target: Target::Server(args) }: Args) -> anyhow::Result<u8> {
    if args.judging.shard.is_some() {
        bail!("a fuzz run has no shards; give each machine its own --seed");
    }
    let selection = args.judging.selection(Selection::default())?;
    let target = args.target.resolve()?;
    let is_remote = target.is_remote();
    if is_remote && !args.allow_remote {
        bail!("this server is not on loopback; if it is yours to fuzz, pass --allow-remote");
    }
    let mut tools = GlobSetBuilder::new();
    args.fuzz_tool.into_iter().for_each(|glob| _ = tools.add(glob));
    let (mut header, recorder) = (judging::header(target.name(), selection), Recorder::new());
    // A finding is shown again by `server`, with its scenario.
    header.rerun.retain(|word| word != "--allow-remote");
    header.rerun.splice(1..3, ["server", "--no-browser"].map(str::to_owned));
    let stop = CancellationToken::new();
    let tools = tools.build().context("--fuzz-tool")?;
    let mut rig = Rig {
        target,
        timeout: args.timeout,
        tools,
        is_remote,
        stop: stop.clone(),
        started: None,
        transport: Transport::Stdio,
    };
    let mut campaign = Campaign::new(
        args.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        args.cases,
        args.max_findings,
        args.findings,
    );

    let (interrupted, time) = (interruption()?, args.time.or(args.cases.is_none().then_some(DEFAULT_TIME)));
    // The session in hand is finished and judged. A second signal does not wait for that.
    let stopping = async {
        tokio::select! { () = interrupted => {}, () = tokio::time::sleep(time.unwrap_or(Duration::MAX)) => {} }
        stop.cancel();
        interruption()?.await;
        anyhow::Ok(())
    };
    let progress = Progress::new();
    let outcome = tokio::select! {
        outcome = campaign.run(&mut rig, &progress) => outcome,
        _ = stopping => Ok(()),
    };
    drop(progress);
    rig.stop_server().await;

    let no_case = || (campaign.cases == 0).then(|| Obstacle::new("no case was sent and judged"));
    outcome.err().or_else(no_case).into_iter().for_each(|obstacle| recorder.record(RunFact::Obstacle(obstacle)));
    let Campaign { seed, cases, findings, mut passes, .. } = campaign;
    passes.retain(|id, _| findings.values().all(|found| found.id != *id));
    let results: Vec<CheckResult> = findings.into_values().chain(passes.into_values()).collect();
    recorder.record(RunFact::Fuzzed {
        seed,
        cases,
        results: results.iter().map(serde_json::to_value).collect::<Result<_, _>>()?,
    });
    args.judging.conclude(&cases::redact::redact(recorder.finish(header), &rig.target.secrets(), &[])?)
}
