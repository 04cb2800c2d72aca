//! The first half of `demo`: the grocery App, from its manifest to an order that the model is told of.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::Context;
use cases::scenario::Step;
use reference_host::registry::discovery::Discovery;
use reference_host::registry::{Filter, Registry};
use serde_json::Value;
use tokio::net::TcpListener;
use wire::transcript::{Event, Fact, Obstacle, ViewFact};

use super::target::TargetArgs;
use crate::browser::BrowserArgs;
use crate::client::Dialer;
use crate::process::interrupted_run;
use crate::recorder::Recorder;
use crate::runner::gateways::play_through;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::survey;
use crate::runner::views::{Settings, Theatres};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Without a browser it stops short, and leaves the complaint to the checks that follow.
pub async fn tell(browser: &BrowserArgs) -> anyhow::Result<()> {
    let registry = Registry::new(Filter::default(), |transition| eprintln!("  {transition}"));
    let (recorder, settings) =
        (Recorder::new(), Settings { public_url: None, offline: true, screenshots: false, timeout: TIMEOUT });
    let theatres = Theatres::new(browser.clone(), settings, 1, recorder.clone());
    let told = tokio::select! {
        told = play(&registry, &theatres, &recorder) => told,
        obstacle = interrupted_run()? => Err(obstacle.into()),
    };
    tokio::join!(theatres.close(), registry.close());
    told
}

async fn play(registry: &Registry, theatres: &Theatres, recorder: &Recorder) -> anyhow::Result<()> {
    let (folder, mut manifest) = (tempfile::tempdir()?, serde_json::from_str::<Value>(reference_server::MANIFEST)?);
    // This program need not be on PATH.
    manifest["command"] = std::env::current_exe()?.to_string_lossy().into();
    std::fs::write(folder.path().join(wire::manifest::FILE_NAME), manifest.to_string())?;
    let loading = Discovery::new(registry.clone(), &[folder.path().to_owned()])?.scan();
    let (theatre, _) = tokio::join!(theatres.first(), futures::future::join_all(loading));
    let Some(theatre) = theatre else { return Ok(()) };
    let grocery = registry.running().pop().context(Obstacle::new("the grocery App did not start"))?;

    let (listener, token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, uuid::Uuid::new_v4().to_string());
    let (url, header) =
        (Some(format!("http://{}/mcp", listener.local_addr()?)), vec![format!("Authorization: Bearer {token}")]);
    tokio::spawn(axum::serve(listener, reference_host::gateway::routes(registry.clone(), &token)).into_future());
    let dialer = Dialer::new(
        TargetArgs { url, header, ..TargetArgs::default() }.resolve()?.address(),
        recorder.clone(),
        TIMEOUT,
    );

    let mut scenario = cases::scenario::view::example().remove(0);
    for at in &mut scenario.steps {
        if let Step::Open(cases::scenario::view::Open { tool: Some(tool), .. }) = &mut at.step {
            tool.insert_str(0, &grocery.prefix);
        }
    }
    let survey = survey(&dialer, &CallPolicy::default()).await?;
    let stop = play_through(theatre, &dialer, survey, [], &scenario).await;
    recorder.peek(|events| events.iter().filter_map(line).for_each(|line| eprintln!("  {line}")));
    stop.map_or(Ok(()), |stop| Err(Obstacle::new(format!("the story stopped: {}", stop.message)).into()))
}

fn line(event: &Event) -> Option<String> {
    match &event.fact {
        Fact::View(ViewFact::Mounted(mounted)) => Some(format!("{} opens {}", mounted.tool, mounted.subject)),
        Fact::View(ViewFact::Posted(posted)) => match (posted.data["method"].as_str()?, &posted.data["params"]) {
            ("tools/call", params) => {
                Some(format!("the view calls {} {}", params["name"].as_str()?, params["arguments"]))
            }
            ("ui/update-model-context", params) => Some(format!("the model is told: {}", params["content"][0]["text"])),
            _ => None,
        },
        _ => None,
    }
}
