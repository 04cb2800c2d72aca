//! What a transcript shows of each view: its screenshots, and who said what on the bridge.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use wire::Transcript;
use wire::text::clip;
use wire::transcript::{Fact, ViewFact};

/// A view that floods the bridge would otherwise make the page as large as its transcript.
const ARROWS_SHOWN: usize = 100;

pub struct View {
    pub uri: String,
    pub screenshots: Vec<Screenshot>,
    pub scenes: Vec<Scene>,
}

pub struct Screenshot {
    pub label: String,
    /// In base64.
    pub png: String,
}

/// One mount of a view.
pub struct Scene {
    pub name: String,
    pub arrows: Vec<Arrow>,
    /// Messages past the limit.
    pub omitted: usize,
}

/// A message, by name only: its content may be a user's data.
pub struct Arrow {
    pub to_host: bool,
    pub is_reply: bool,
    pub label: String,
}

pub fn views(transcript: &Transcript) -> Vec<View> {
    let mut views = BTreeMap::new();
    for events in transcript.by_observer() {
        let mut facts =
            events.iter().filter_map(|event| if let Fact::View(fact) = &event.fact { Some(fact) } else { None });
        let Some(ViewFact::Mounted(mounted)) = facts.next() else { continue };
        let unseen = || View { uri: mounted.subject.clone(), screenshots: Vec::new(), scenes: Vec::new() };
        let view = views.entry(&mounted.subject).or_insert_with(unseen);
        let mut messages = Vec::new();
        for fact in facts {
            match fact {
                ViewFact::Sent(message) => messages.push((false, message)),
                ViewFact::Posted(posted) => messages.push((true, &posted.data)),
                ViewFact::Screenshot { theme, png } if view.screenshots.iter().all(|shot| shot.label != *theme) => {
                    view.screenshots.push(Screenshot { label: theme.clone(), png: png.clone() });
                }
                _ => {}
            }
        }
        let omitted = messages.len().saturating_sub(ARROWS_SHOWN);
        messages.truncate(ARROWS_SHOWN);
        view.scenes.push(Scene { name: mounted.scenario.clone(), arrows: arrows(&messages), omitted });
    }
    views.into_values().collect()
}

fn arrows(messages: &[(bool, &Value)]) -> Vec<Arrow> {
    let mut requests = HashMap::new();
    let arrow = |&(to_host, message): &(bool, &Value)| {
        // mcp-ui's messages have a `type` where JSON-RPC has a `method`.
        let name = message["method"].as_str().or(message["type"].as_str());
        let id = message["id"].to_string();
        let outcome = ["result", "error"].into_iter().find(|member| message.get(member).is_some());
        let label = match (name, outcome) {
            (Some(name), _) => {
                requests.insert((to_host, id), name.to_owned());
                message["params"]["name"].as_str().map_or(name.to_owned(), |tool| format!("{name} {tool}"))
            }
            (None, Some(outcome)) => {
                format!("{outcome} of {}", requests.get(&(!to_host, id)).map_or("an unknown request", String::as_str))
            }
            (None, None) => "not a bridge message".to_owned(),
        };
        Arrow { to_host, is_reply: name.is_none(), label: clip(&label, 100) }
    };
    messages.iter().map(arrow).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_reply_names_the_request_from_the_other_side() {
        let messages = [
            (
                true,
                &json!({ "id": 1, "method": "tools/call", "params": { "name": "order", "arguments": { "pin": 7 } } }),
            ),
            (false, &json!({ "id": 1, "method": "ping" })),
            (false, &json!({ "id": 1, "error": {} })),
            (true, &json!({ "id": 1, "result": {} })),
            (true, &json!("hello")),
        ];
        let labels: Vec<_> = super::arrows(&messages).into_iter().map(|arrow| arrow.label).collect();
        assert_eq!(
            labels,
            ["tools/call order", "ping", "error of tools/call", "result of ping", "not a bridge message"]
        );
    }
}
