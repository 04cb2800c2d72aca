//! `host`: checks a host, through WebDriver or with a person's help.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};
use cases::adapter::Adapter;
use cases::input::InputError;
use cases::selection::Selector;
use reference_server::fixtures::Settings;
use url::Url;
use wire::transcript::{RunFact, Selection};

use super::judging::{self, Judging};
use super::server::parse_timeout;
use crate::browser::BrowserArgs;
use crate::files::{load_scenarios, read_text};
use crate::process::interrupted_run;
use crate::progress::Progress;
use crate::recorder::Recorder;
use crate::runner::hosts::{self, Driven, Suite};
use crate::secrets;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("way").required(true))]
pub struct Args {
    /// Serve the fixtures, and say what to type in a host that cannot be driven
    #[arg(long, group = "way")]
    manual: bool,
    /// Be a stdio server that relays to the fixtures of a running --manual
    #[arg(long, value_name = "URL", group = "way")]
    stdio: Option<Url>,
    /// Test a host of embedded mcp-ui resources instead
    #[arg(long)]
    legacy: bool,
    /// Also play the scenarios in this file or folder
    #[arg(long, value_name = "PATH", conflicts_with_all = ["manual", "legacy"])]
    scenario: Vec<PathBuf>,
    #[command(flatten)]
    host: HostArgs,
    #[command(flatten)]
    judging: Judging,
}

#[derive(clap::Args)]
pub struct HostArgs {
    /// A YAML file that says how to start the host and show a view in it
    #[arg(long, value_name = "FILE", group = "way")]
    adapter: Option<PathBuf>,
    /// A page that calls {tool} on {server_url} with {args}, and shows its view
    #[arg(long, value_name = "URL-TEMPLATE", group = "way")]
    open: Option<String>,
    /// Where a host on another machine reaches this one; unless that is loopback, we listen on every interface
    #[arg(long, value_name = "URL")]
    public_url: Option<Url>,
    /// The fixtures' port, followed by three for canaries [default: that of --public-url, or free ones]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// How long the host may take to start or to show its first view; a fifth of it for each answer
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout, default_value = "30s")]
    timeout: Duration,
    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    if let Some(url) = args.stdio {
        return hosts::manual::relay_stdio(url).await.map(|()| 0);
    }
    let selection = args.judging.selection(Selection::default())?;
    let wanted = cases::checks::host::fixtures(&Selector::new(&selection)?, args.legacy, selection.shard);
    anyhow::ensure!(
        !wanted.is_empty(),
        "--only and --skip leave no check of this suite; those of --legacy are host.legacy.*"
    );
    let (adapter, scenarios) = (args.host.adapter()?, load_scenarios(&args.scenario, true)?);
    args.judging.spare(scenarios.iter().map(|scenario| &scenario.file).chain(adapter.iter().map(|own| &own.path)))?;
    let header =
        judging::header(adapter.as_ref().map_or("a host worked by hand".to_owned(), |a| a.name.clone()), selection);
    let hidden = [secrets::in_our_arguments(), adapter.iter().flat_map(secrets::in_adapter).collect()].concat();
    let (recorder, interrupted) = (Recorder::limiting("the host", wire::limits::FIXTURES), interrupted_run()?);
    let mut suite = args.host.suite(adapter, args.legacy, recorder.clone()).await?;
    suite.begin();
    let work = async {
        if args.manual {
            return suite.guide(&wanted).await;
        }
        suite.drive(&wanted, &Progress::new()).await?;
        for scenario in scenarios.iter().filter(|_| args.judging.shard.is_none_or(|shard| shard.takes(0))) {
            let stop = suite.play_scenario(scenario).await;
            recorder.record(RunFact::Scenario { name: scenario.name.clone(), file: scenario.file.clone(), stop });
        }
        Ok(())
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        _ = recorder.halted() => Ok(()),
        obstacle = interrupted => Err(obstacle),
    };
    suite.finish().await;
    if let Err(obstacle) = outcome {
        recorder.record(RunFact::Obstacle(obstacle));
    }
    args.judging.conclude(&cases::redact::redact(recorder.finish(header), &hidden, &[])?)
}

impl HostArgs {
    pub async fn suite(&self, adapter: Option<Adapter>, legacy: bool, recorder: Recorder) -> anyhow::Result<Suite> {
        let mut suite =
            Suite::start(self.settings(legacy)?, self.timeout, recorder).await.context("cannot listen for the host")?;
        suite.driven =
            adapter.map(|adapter| Driven::new(adapter, self.browser.clone(), self.timeout, suite.fixtures()));
        Ok(suite)
    }

    pub fn adapter(&self) -> anyhow::Result<Option<Adapter>> {
        Ok(match (&self.adapter, &self.open) {
            (Some(path), _) => Some(
                Adapter::load(&path.display().to_string(), &read_text(path)?).map_err(InputError::without_values)?,
            ),
            (_, Some(url)) => Some(Adapter::of_url(url).map_err(|why| anyhow!("--open: {why}"))?),
            _ => None,
        })
    }

    fn settings(&self, legacy: bool) -> anyhow::Result<Settings> {
        let patience = hosts::patience(self.timeout);
        let local = Settings {
            address: Ipv4Addr::LOCALHOST.into(),
            port: self.port.unwrap_or(0),
            public: None,
            legacy,
            patience,
        };
        let Some(url) = &self.public_url else { return Ok(local) };
        let name = url
            .host_str()
            .filter(|_| url.scheme().starts_with("http"))
            .context("--public-url needs an http or https URL")?;
        let port =
            self.port.or(url.port()).context("--public-url has no port, so give --port: the one that it leads to")?;
        let address = match name.parse::<Ipv4Addr>() {
            Ok(address) if address.is_loopback() => address,
            _ if name == "localhost" => Ipv4Addr::LOCALHOST,
            _ => Ipv4Addr::UNSPECIFIED,
        };
        let public = Some((url.as_str().trim_end_matches('/').to_owned(), name.to_owned()));
        Ok(Settings { address: address.into(), port, public, ..local })
    }
}
