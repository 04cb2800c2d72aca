//! `init`: looks at a server, and writes a project file for it.

use std::fmt::Write as _;
use std::io::Write as _;
use std::time::Duration;

use anyhow::{Context, bail};
use cases::input::to_yaml;
use cases::redact::{MARK, Search};
use serde_json::{Value, json};
use wire::transcript::Obstacle;
use wire::{apps, mcp};

use super::project::FILE;
use super::server::{DEFAULT_TIMEOUT, parse_timeout};
use super::target::TargetArgs;
use crate::client::{Dialer, GRACE};
use crate::process::interrupted_run;
use crate::recorder::Recorder;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::survey;
use crate::secrets::blanking;

#[derive(clap::Args)]
pub struct Args {
    /// How long to wait for any one answer [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    if super::project::exists() {
        bail!("{FILE} is already here; edit it, or delete it first");
    }
    let (target, timeout) = (args.target.clone().resolve()?, args.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let dialer = Dialer::new(target.address(), Recorder::new(), timeout);
    let (interrupted, mut started) = (interrupted_run()?, None);
    let listing = async {
        started = target.start(timeout).await?;
        target.authorize(timeout).await?;
        survey(&dialer, &CallPolicy::default()).await
    };
    let surveyed = tokio::select! {
        surveyed = listing => surveyed,
        obstacle = interrupted => Err(obstacle),
    };
    dialer.close().await;
    if let Some(server) = started {
        server.stop(GRACE).await;
    }
    // The file is meant to be committed, and an error to be pasted.
    let secrets = Search::new(&target.secrets().so_far())?;
    let hide = |text: String| secrets.hide_in_excerpt(&text);
    let survey = surveyed.map_err(|Obstacle { message, detail, help, .. }| {
        Obstacle::new(hide([Some(message), detail, help].into_iter().flatten().collect::<Vec<_>>().join("\n")))
    })?;
    let text = hide(settings(&args.target) + &calls(&survey.tools)?);
    let write = || std::fs::File::create_new(FILE)?.write_all(text.as_bytes());
    write().with_context(|| format!("cannot write {FILE}"))?;
    println!("Wrote {FILE}. Uncomment the calls that are safe to make, then run `mcp-apps-test`.");
    if text.contains(MARK) || !args.target.header.is_empty() {
        println!("Headers and secrets are left out of it: use bearer-env, or pass them as flags.");
    }
    Ok(0)
}

fn settings(target: &TargetArgs) -> String {
    let settings = json!({
        "url": target.url, "command": blanking::command(&target.command), "config": target.config, "name": target.name,
        "bearer-env": target.bearer_env, "ca-cert": target.ca_cert, "oauth-client-id": target.oauth_client_id,
        "oauth": target.oauth.and_then(|grant| Some(clap::ValueEnum::to_possible_value(&grant)?.get_name().to_owned())),
        "oauth-client-secret-env": target.oauth_client_secret_env, "oauth-scopes": target.oauth_scope,
    });
    let given =
        settings.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && **value != json!([]));
    given.map(|(key, value)| format!("{key}: {}\n", to_yaml(value))).collect()
}

/// Read-only tools are called anyway, so theirs are the only lines that start out active.
fn calls(tools: &[Value]) -> Result<String, std::fmt::Error> {
    let mut text =
        "\n# Uncomment each tool that is safe to call, and give it arguments that work.\ncalls:\n".to_owned();
    let is_for_apps = |tool: &&Value| apps::view_uri(tool).is_some() || !apps::visible_to(tool, apps::Audience::Model);
    let for_apps: Vec<_> = tools.iter().filter(is_for_apps).collect();
    // With no linked view, any tool may be one that embeds a legacy view.
    for tool in if for_apps.is_empty() { tools.iter().collect() } else { for_apps } {
        let mark = if mcp::is_read_only(tool) { "" } else { "# " };
        let (name, arguments) = (to_yaml(&tool["name"]), cases::arguments::generate(tool));
        match apps::visible_to(tool, apps::Audience::Model) && arguments != json!({}) {
            true => writeln!(text, "  {mark}- {{tool: {name}, arguments: {}}}", to_yaml(&arguments))?,
            false => writeln!(text, "  {mark}- {{tool: {name}}}")?,
        }
    }
    Ok(text + "\n# scenarios: [tests/scenarios]\n# baseline: baseline.yaml\n")
}
