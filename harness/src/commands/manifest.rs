//! `manifest`: checks `openclaw.mcpapp.json` files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use cases::scenario::server::Connect;
use futures::StreamExt;
use reference_host::registry::discovery;
use serde_json::{Value, json};
use wire::manifest::{FILE_NAME, Manifest, Server};
use wire::mcp;
use wire::transcript::{Fact, ManifestFact, Obstacle, RunFact, Selection};

use super::idle::{NoBrowser, NoScenario};
use super::judging::{self, Judging};
use super::server::parse_timeout;
use super::target::TargetArgs;
use crate::client::{Address, Dialer};
use crate::process::interrupted_run;
use crate::recorder::Recorder;
use crate::runner::discovery::refusal;
use crate::runner::survey::{CONCURRENCY, walk};
use crate::secrets;

#[derive(clap::Args)]
pub struct Args {
    /// Manifests, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also compare each with its server. This runs the manifest's command
    #[arg(long)]
    connect: bool,
    /// How long to wait for any one answer
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout, default_value = "30s")]
    timeout: Duration,
    #[command(flatten)]
    scenario: NoScenario,
    #[command(flatten)]
    _browser: NoBrowser,
    #[command(flatten)]
    judging: Judging,
}

pub async fn run(Args { paths, connect, timeout, scenario, judging, .. }: Args) -> anyhow::Result<u8> {
    scenario
        .refuse("a manifest is a file, which takes no steps; give the scenario and the App's server to `server`")?;
    let target = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ");
    let header = judging::header(target, judging.selection(Selection::default())?);
    let (recorder, mut hidden, mut manifests) = (Recorder::new(), secrets::in_our_arguments(), Vec::new());
    let observer = recorder.observer("manifests");
    if connect {
        hidden.extend(secrets::in_our_environment());
    }
    let files = find(&paths)?;
    judging.spare(&files)?;
    for file in files {
        let text = discovery::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        hidden.extend(secrets::in_manifest(&text));
        manifests.extend(Manifest::parse(&text).ok().filter(|_| connect).map(|manifest| (file.clone(), manifest)));
        let text = secrets::blanking::manifest(&text);
        observer.record(Fact::Manifest(ManifestFact::File { path: file.display().to_string(), text }));
    }
    let asking =
        futures::stream::iter(&manifests).for_each_concurrent(CONCURRENCY, async |(file, manifest)| {
            match ask(file, manifest, timeout).await {
                Ok(fact) => fact.into_iter().for_each(|fact| observer.record(Fact::Manifest(fact))),
                Err(obstacle) => {
                    let message = format!("{}: {}", file.display(), obstacle.message);
                    recorder.record(RunFact::Obstacle(Obstacle { message, ..obstacle }));
                }
            }
        });
    tokio::select! {
        () = asking => {}
        obstacle = interrupted_run()? => recorder.record(RunFact::Obstacle(obstacle)),
    }
    judging.conclude(&cases::redact::redact(recorder.finish(header), &hidden, &[])?)
}

/// Each file once, however many of `paths` lead to it.
fn find(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let is_manifest = |file: &PathBuf| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME));
        let mut found: Vec<_> = match path.is_dir() {
            true => discovery::walk(path)
                .map(|entry| entry.into_path())
                .filter(is_manifest)
                .filter(|file| file.is_file())
                .collect(),
            false => vec![path.clone()],
        };
        if found.is_empty() {
            bail!("{} holds no {FILE_NAME}", path.display());
        }
        found.sort();
        files.extend(found);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or(file.clone())));
    Ok(files)
}

/// `None` if the manifest names no server that could be reached, which the checks report.
async fn ask(file: &Path, manifest: &Manifest, timeout: Duration) -> Result<Option<ManifestFact>, Obstacle> {
    let address = match manifest.server() {
        Ok(Server::Http { url, headers }) => {
            let header = headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
            TargetArgs { url: Some(url), header, ..TargetArgs::default() }.resolve().ok().map(|target| target.address())
        }
        Ok(Server::Stdio { command, environment, directory }) => {
            let folder = file.parent().unwrap_or(file).join(directory.as_deref().unwrap_or("."));
            Some(Address::Stdio(crate::client::Launch { command, env: environment, directory: Some(folder) }))
        }
        Err(_) => None,
    };
    let Some(address) = address else { return Ok(None) };
    let dialer = Dialer::new(address, Recorder::new(), timeout);
    let asking = async {
        let connection = dialer.open(dialer.transport()).await?;
        let reply = connection.initialize(&Connect { apps: false, ..Connect::default() }).await?;
        let greeting = reply.response.as_ref().and_then(|response| response.get("result"));
        let capabilities = greeting.ok_or_else(|| refusal("initialize", &reply))?["capabilities"].clone();
        let tools = walk(&dialer, &connection, "", mcp::TOOLS, Value::Null).await;
        let tools = if capabilities["tools"].is_null() { tools.unwrap_or_default() } else { tools? };
        let mut ui_readable = None;
        if let Some(uri) = manifest.text("uiResourceUri") {
            let response = connection.request("resources/read", json!({"uri": uri})).await.ok();
            ui_readable = response.map(|response| wire::apps::content_index(&response["result"], uri).is_some());
        }
        Ok(Some(ManifestFact::Server { path: file.display().to_string(), capabilities, tools, ui_readable }))
    };
    let outcome = asking.await;
    dialer.close().await;
    // What was cut short by a limit would not be the server's whole answer.
    dialer.recorder.first_obstacle().map_or(outcome, Err)
}
