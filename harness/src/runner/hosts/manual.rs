//! A host that cannot be driven: a person types what they are told to, and the probe reports through the bridge.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reference_server::fixtures;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::time::Instant;
use url::Url;
use wire::probe::{self, Fixture};
use wire::transcript::{Ending, Obstacle, Seen};

use super::Suite;

impl Suite {
    pub async fn guide(&mut self, wanted: &[Fixture]) -> Result<(), Obstacle> {
        let url = self.fixtures.server_url();
        println!("{url}");
        eprintln!(
            "Add that URL to the host as an MCP server, or this command if it takes only stdio:\n  \
             {} host --stdio {url}\n\
             Then send each message below in the host's chat. Press Enter here when one shows no view, or to skip it.",
            env!("CARGO_BIN_NAME")
        );
        let playable: Vec<_> = wanted.iter().copied().filter(|fixture| self.can_play(*fixture)).collect();
        let mut keys = BufReader::new(tokio::io::stdin()).lines();
        for (index, fixture) in playable.iter().copied().enumerate() {
            self.enter(fixture);
            eprintln!(
                "\n{} of {}:\n  {}",
                index + 1,
                playable.len(),
                probe::prompt(&fixture.tool(), &fixtures::arguments(fixture))
            );
            let ending = tokio::select! {
                ending = self.follow(Instant::now(), Duration::MAX) => Some(ending),
                Ok(Some(_)) = keys.next_line() => None,
            };
            let has_view = self.scene.entries().next().is_some();
            // A view that cannot report looks the same as none, so a person's Enter proves nothing about the host.
            self.note(Seen::Ended(ending.unwrap_or_else(|| Ending::Unplayed("it was skipped".to_owned()))));
            if index == 0 && !has_view {
                return Err(Obstacle::new("the first view never reported")
                    .help("check that the host shows it, and lets it call the tool probe_report"));
            }
        }
        Ok(())
    }
}

/// Joins a host that speaks only stdio to the fixtures of a run that is under way.
pub async fn relay_stdio(url: Url) -> anyhow::Result<()> {
    let (client, mut lines) = (reference_host::http::client(&url).build()?, BufReader::new(tokio::io::stdin()).lines());
    let relay = async |line: String| client.post(url.clone()).body(line).send().await?.text().await;
    let (mut pending, mut is_open) = (FuturesUnordered::new(), true);
    loop {
        tokio::select! {
            line = lines.next_line(), if is_open => match line? {
                // Its answer is a stream with no end.
                Some(line) if line.contains("\"subscriptions/listen\"") => {}
                Some(line) => pending.push(relay(line)),
                None => is_open = false,
            },
            Some(answer) = pending.next() => match answer {
                Ok(answer) if answer.is_empty() => {}
                Ok(answer) => println!("{answer}"),
                Err(_) => return Err(Obstacle::new(format!("no `host --manual` is running at {url}")).into()),
            },
            else => return Ok(()),
        }
    }
}
