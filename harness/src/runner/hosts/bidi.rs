//! What WebDriver BiDi adds, where the driver has it: messages between frames, the console, dialogs and downloads.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use futures::{SinkExt, StreamExt};
use reference_server::fixtures::Witness;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::Message;
use wire::transcript::Seen;

const CONSOLE_LINES: usize = 12;

#[derive(Default)]
pub struct Bidi {
    console: Arc<Mutex<VecDeque<String>>>,
    /// Downloads are reported, and none is saved.
    pub watches_downloads: bool,
    _listener: JoinSet<()>,
}

/// A file of `assets/` that exports one function, as an expression.
pub fn function(source: &str) -> &str {
    source.split_once("export ").map_or(source, |(_, function)| function)
}

impl Bidi {
    pub async fn connect(url: &str, taps_messages: bool, seen: Witness) -> Option<Self> {
        let (mut socket, _) = tokio_tungstenite::connect_async_with_config(url, None, true).await.ok()?;
        let mut command = async |method: &str, params: Value| {
            let line = json!({"id": 1, "method": method, "params": params}).to_string();
            socket.send(Message::text(line)).await.ok()?;
            loop {
                let answer = wire::rpc::parse(socket.next().await?.ok()?.to_text().ok()?).unwrap_or_default();
                if answer["id"] == 1 {
                    return answer.get("result").map(drop);
                }
            }
        };
        let events = ["script.message", "log.entryAdded", "browsingContext.userPromptOpened"];
        command("session.subscribe", json!({"events": events})).await?;
        let channel = json!({"type": "channel", "value": {"channel": "tap"}});
        let tap =
            format!("(report) => ({})(report, {taps_messages})", function(include_str!("../../../assets/tap.js")));
        command("script.addPreloadScript", json!({"functionDeclaration": tap, "arguments": [channel]})).await?;
        let watches_downloads = command("browser.setDownloadBehavior", json!({"downloadBehavior": {"type": "denied"}}))
            .await
            .is_some()
            && command("session.subscribe", json!({"events": ["browsingContext.downloadWillBegin"]})).await.is_some();
        let (console, mut listener) = (Arc::<Mutex<VecDeque<String>>>::default(), JoinSet::new());
        let lines = console.clone();
        listener.spawn(async move {
            while let Some(Ok(message)) = socket.next().await {
                let event = message.to_text().ok().and_then(|text| wire::rpc::parse(text).ok()).unwrap_or_default();
                if let Some(fact) = fact(&event) {
                    seen(fact);
                } else if let Some(text) =
                    event["params"]["text"].as_str().filter(|_| event["params"]["level"] != "debug")
                {
                    let mut lines = lines.lock().unwrap_or_else(PoisonError::into_inner);
                    let level = event["params"]["level"].as_str().unwrap_or_default();
                    lines.push_back(format!("console {level}: {}", wire::text::clip(text, 200)));
                    if lines.len() > CONSOLE_LINES {
                        lines.pop_front();
                    }
                }
            }
        });
        Some(Self { console, watches_downloads, _listener: listener })
    }

    /// The last lines of the console, since they were last taken.
    pub fn take_console(&self) -> Vec<String> {
        self.console.lock().unwrap_or_else(PoisonError::into_inner).drain(..).collect()
    }
}

fn fact(event: &Value) -> Option<Seen> {
    let params = &event["params"];
    Some(match event["method"].as_str()? {
        "script.message" => {
            let line = wire::rpc::parse(params["data"]["value"].as_str()?).ok()?;
            match line["threw"].as_str() {
                Some(error) => Seen::Threw(error.to_owned()),
                None => Seen::Tap(serde_json::from_value(line).ok()?),
            }
        }
        // The driver accepts the browser's own dialogs.
        "browsingContext.userPromptOpened" => Seen::Acted("approve".to_owned()),
        "browsingContext.downloadWillBegin" => {
            Seen::Download { name: params["suggestedFilename"].as_str()?.to_owned() }
        }
        _ => return None,
    })
}
