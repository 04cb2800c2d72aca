//! What is wrong with one line of the log, as far as that line alone can show.

use serde_json::Value;
use wire::csp::DomainList;
use wire::transcript::{PageEvent, Posted};
use wire::{bridge as b, legacy};

use crate::Bridge;

/// `bridge` is `None` for a legacy view.
pub fn on_post(Posted { data, not_json, to_top }: &Posted, bridge: Option<&Bridge>) -> Option<String> {
    let misfit = if bridge.is_some() { b::misfit(data) } else { legacy::misfit(data) };
    let is_early = bridge.is_some_and(|bridge| !bridge.is_ready())
        && data["method"].as_str().is_some_and(|method| ![b::INITIALIZE, b::INITIALIZED, "ping"].contains(&method));
    Some(match () {
        () if *to_top => "Posted to window.top, where no host listens. Post to window.parent.".to_owned(),
        () if let Some(misfit) = misfit => format!("{} must be {}.", misfit.pointer, misfit.expected),
        () if bridge.is_some() && legacy::message_type(data).is_some() => {
            "A legacy mcp-ui message, which MCP Apps hosts ignore.".to_owned()
        }
        () if bridge.is_some() && data["jsonrpc"] != "2.0" => "Dropped, as it lacks \"jsonrpc\": \"2.0\".".to_owned(),
        () if let Some(value) = not_json.first() => format!("{value}, which JSON cannot carry."),
        () if is_early => "Sent before ui/notifications/initialized, so a host may refuse it.".to_owned(),
        () => return None,
    })
}

pub fn on_answer(message: &Value) -> Option<String> {
    message["error"]["message"].as_str().map(|why| format!("Refused: {why}"))
}

pub fn on_page(event: &PageEvent) -> Option<String> {
    Some(match event {
        PageEvent::Violation { directive, url } => match DomainList::opening(directive).filter(|_| url.contains("://"))
        {
            Some(list) => format!("{url} was blocked. Declare its origin in _meta.ui.csp.{}.", list.key()),
            None => format!("{url} was blocked by {directive}, which no declaration opens."),
        },
        PageEvent::Error(error) => format!("Uncaught {}", error.message),
        PageEvent::ConsoleError { text } => format!("console.error: {text}"),
        PageEvent::LoadFailed { by, url } => format!("The {by} {url} did not load."),
        PageEvent::Popup { url, .. } => format!("The sandbox opens no window. Send ui/open-link for {url}."),
        _ => return None,
    })
}
