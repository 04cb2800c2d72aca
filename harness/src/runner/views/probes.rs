//! Experiments on a view whose next move depends on what it does.

use cases::arguments;
use cases::scenario::view::{INTRUDER_MARK, Probe, phase, tool_probe};
use serde_json::{Value, json};
use wire::bridge::{self, notification, request};

use super::mount::Mount;
use super::waiting::Patience;
use crate::runner::player::Stop;

/// How many changes of the reported height make a view suspect.
const SUSPECT_CHANGES: usize = 8;
const PINNED_HEIGHT: f64 = 500.0;

impl Mount<'_> {
    pub async fn probe(&mut self, probe: Probe) -> Result<(), Stop> {
        match probe {
            Probe::Growth => self.probe_growth().await,
            Probe::Intruder => self.probe_intruder().await,
            Probe::Links => self.probe_links().await,
            Probe::Tools => self.probe_tools().await,
        }
    }

    fn reported_heights(&self) -> Vec<f64> {
        let reports = self.posted.iter().filter(|message| message["method"] == bridge::SIZE_CHANGED);
        reports.filter_map(|report| report["params"]["height"].as_f64()).collect()
    }

    /// Looks for as long as the reported height changes, and says whether it did so often enough to suspect a loop.
    async fn follow_growth(&mut self, label: &str, from: usize) -> Result<bool, Stop> {
        let changes =
            |mount: &Self| mount.reported_heights()[from..].windows(2).filter(|pair| pair[1] != pair[0]).count();
        let (mut before, mut quiet_looks) = (changes(self), 0);
        while !self.reported_heights().is_empty() {
            let look = self.wait(None, Patience::Brief, |_, _| true).await?;
            let now = changes(self);
            quiet_looks = if now == std::mem::replace(&mut before, now) { quiet_looks + 1 } else { 0 };
            // A view that still does not fit its frame may be debouncing its report.
            let patience = if look.content_height.abs_diff(look.frame_height) > 2 { 8 } else { 1 };
            if quiet_looks >= patience || now >= SUSPECT_CHANGES {
                self.keep(label, look).await;
                break;
            }
        }
        Ok(before >= SUSPECT_CHANGES)
    }

    /// An animation or a stream also makes a view grow. A feedback loop differs in that it stops
    /// while the frame is held still, and starts again when the frame follows the reports.
    async fn probe_growth(&mut self) -> Result<(), Stop> {
        if !self.follow_growth(phase::GROWING, 0).await? {
            return Ok(());
        }
        self.pinned = true;
        self.frame.resize(PINNED_HEIGHT);
        self.look(phase::PINNED, Patience::Brief).await?;
        self.ask(json!({"ask": "look", "wait": 300})).await?;
        self.look(phase::STILL_PINNED, Patience::Brief).await?;
        self.pinned = false;
        let heights = self.reported_heights();
        self.frame.resize(heights.last().copied().unwrap_or(PINNED_HEIGHT));
        self.pinned = self.follow_growth(phase::RELEASED, heights.len()).await?;
        Ok(())
    }

    async fn probe_intruder(&mut self) -> Result<(), Stop> {
        let mut result =
            self.showing.call.result.clone().unwrap_or_else(|| json!({"content": [{"type": "text", "text": ""}]}));
        mark(&mut result);
        let messages = json!([
            request(INTRUDER_MARK.into(), "ping", json!({})),
            notification(bridge::TOOL_RESULT, result),
            null,
            "text"
        ]);
        self.ask(json!({"ask": "intrude", "messages": messages})).await?;
        let look = self.wait(Some(INTRUDER_MARK), Patience::Brief, |_, _| true).await?;
        self.keep(phase::INTRUDER, look).await;
        Ok(())
    }

    async fn probe_links(&mut self) -> Result<(), Stop> {
        if self.last_look.as_ref().is_some_and(|(look, _)| look.links == 0) {
            return Ok(());
        }
        self.ask(json!({"ask": "links"})).await?;
        self.look(phase::LINKS, Patience::Brief).await
    }

    /// Only a tool that the view marks read-only is called, as with the server's.
    async fn probe_tools(&mut self) -> Result<(), Stop> {
        let declares = |message: &Value| {
            message["method"] == bridge::INITIALIZE && message["params"]["appCapabilities"]["tools"].is_object()
        };
        if !self.posted.iter().any(declares) {
            return Ok(());
        }
        self.send(request(tool_probe::LIST.into(), "tools/list", json!({})))?;
        self.look(phase::TOOLS, Patience::Full).await?;
        let list = self.posted.iter().find(|message| message["id"] == tool_probe::LIST && bridge::is_response(message));
        let Some(tools) = list.and_then(|list| list["result"]["tools"].as_array().cloned()) else { return Ok(()) };
        let call = |id: &str, name: &Value, arguments: Value| {
            request(id.into(), "tools/call", json!({"name": name, "arguments": arguments}))
        };
        self.send(call(tool_probe::UNKNOWN, &"no-such-tool".into(), json!({})))?;
        if let Some(tool) = tools.iter().find(|tool| wire::mcp::is_read_only(tool)) {
            self.send(call(tool_probe::CALL, &tool["name"], arguments::generate(tool)))?;
            let mut properties = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
            if let Some((name, _)) =
                properties.find(|(_, schema)| schema["type"].as_str().is_some_and(|kind| kind != "array"))
            {
                self.send(call(tool_probe::MISTYPED, &tool["name"], json!({name: [[]]})))?;
            }
        }
        self.look(phase::TOOLS, Patience::Full).await?;
        self.send(request(tool_probe::LIST_AGAIN.into(), "tools/list", json!({})))?;
        self.look(phase::TOOLS, Patience::Full).await
    }
}

/// Puts the intruder's mark in every text of a result, including JSON that a text block holds.
fn mark(value: &mut Value) {
    match value {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(mut inner @ (Value::Object(_) | Value::Array(_))) => {
                mark(&mut inner);
                *text = inner.to_string();
            }
            _ => *text = INTRUDER_MARK.to_owned(),
        },
        Value::Array(items) => items.iter_mut().for_each(mark),
        Value::Object(members) => {
            members.iter_mut().filter(|(key, _)| *key != "type").for_each(|(_, member)| mark(member))
        }
        _ => {}
    }
}
