//! The host's bridges, for Apps and for legacy mcp-ui. Each line of the input is a message from the view, or
//! `{"host": PARAMS}` for a notification to it.

use std::collections::VecDeque;
use std::sync::Arc;

use reference_host::offer::Offer;
use reference_host::{Bridge, Effect, LegacyBridge};
use serde_json::{Value, json};
use url::Url;
use wire::{bridge, legacy};

pub fn check(input: &[u8]) {
    let hidden = json!({"name": "hidden", "_meta": {"ui": {"visibility": ["model"]}}});
    let tools: Arc<[Value]> = [json!({"name": "open"}), hidden].into();
    let context = json!({
        "displayMode": "inline", "availableDisplayModes": ["inline", "pip"], "containerDimensions": {"maxHeight": 600},
    });
    let capabilities = json!({"sampling": {}, "viewState": {"maxBytes": 64}});
    let mut host = Bridge::new(Offer { capabilities, context, grants_modes: true }, tools.clone(), &Value::Null);
    let legacy_host = LegacyBridge::new(&json!({"_meta": {legacy::RENDER_DATA_KEY: {}}}), tools);

    let (mut answered, mut initialized, mut unsent) = (false, false, VecDeque::new());
    for message in crate::json_lines(input) {
        let effects = match message.get("host") {
            Some(params) => {
                let notification = bridge::notification(bridge::TOOL_INPUT, params.clone());
                unsent.push_back(notification.clone());
                host.send(notification)
            }
            None => {
                let effects = host.receive(&message);
                is_settled_once(&message, &effects);
                let is = |method| message["jsonrpc"] == "2.0" && message["method"] == method;
                answered |= is(bridge::INITIALIZE) && is_request(&message);
                initialized |= is(bridge::INITIALIZED) && message.get("id").is_none();
                effects
            }
        };
        for effect in &effects {
            stays_within_bounds(effect);
            if let Effect::ToView(sent) = effect
                && !bridge::is_response(sent)
            {
                assert!(answered && initialized, "{sent} came before the handshake was done");
                assert!(sent["method"] == bridge::CONTEXT_CHANGED || unsent.pop_front().as_ref() == Some(sent));
            }
        }
        assert!(!(answered && initialized) || unsent.is_empty(), "{unsent:?} was held back");
        assert!(matches!(host.context()["displayMode"].as_str(), Some("inline" | "pip")));
        assert!(host.context()["viewState"].to_string().len() <= 64);
        legacy_is_settled_once(&message, &legacy_host.receive(&message));
    }
}

fn is_request(message: &Value) -> bool {
    let has_id = message["id"].is_string() || message["id"].is_number();
    has_id && message["jsonrpc"] == "2.0" && message["method"].is_string()
}

/// A request is answered or passed on, once and under its own id. A message that does not fit has no other effect.
fn is_settled_once(message: &Value, effects: &[Effect]) {
    let ids = effects.iter().filter_map(|effect| match effect {
        Effect::ToView(sent) => sent.get("id"),
        Effect::ToServer { id, .. } | Effect::ToModel { id, .. } => Some(id),
        _ => None,
    });
    let ids: Vec<_> = ids.collect();
    assert!(ids.iter().copied().eq(message.get("id")) || (ids.is_empty() && !is_request(message)), "{effects:?}");
    if bridge::misfit(message).is_some() {
        let is_refusal = |effect: &Effect| matches!(effect, Effect::ToView(sent) if sent.get("error").is_some());
        assert!(effects.iter().all(is_refusal), "{effects:?}");
    }
}

fn stays_within_bounds(effect: &Effect) {
    match effect {
        Effect::ToServer { method, params, .. } => {
            assert!(bridge::SERVER_REQUESTS.contains(&method.as_str()), "{method} reached the server");
            assert!(method != "tools/call" || params["name"] == "open", "{params} reached the server");
        }
        Effect::ToUser { method, params } if method == bridge::OPEN_LINK => runs_no_code(&params["url"]),
        Effect::Resize(height) => assert!((0.0..=600.0).contains(height)),
        _ => {}
    }
}

fn runs_no_code(link: &Value) {
    assert!(["http", "https", "mailto"].contains(&Url::parse(link.as_str().unwrap()).unwrap().scheme()), "{link}");
}

fn legacy_is_settled_once(message: &Value, effects: &[Effect]) {
    let (id, mut outcomes) = (&message["messageId"], 0);
    for effect in effects {
        match effect {
            Effect::ToView(sent) if sent["type"] == legacy::RESPONSE => {
                outcomes += usize::from(sent["messageId"] == *id);
            }
            Effect::ToServer { id: own, params, .. } => {
                assert!(matches!(params["name"].as_str(), Some("open" | "hidden")) && params["arguments"].is_object());
                outcomes += usize::from(own == id);
            }
            Effect::ToModel { id: own, .. } => outcomes += usize::from(own == id),
            Effect::ToUser { method, params } if method == "link" => runs_no_code(&params["url"]),
            _ => {}
        }
    }
    let asks = legacy::ACTIONS.iter().chain([&legacy::REQUEST_DATA]).any(|kind| message["type"] == *kind);
    assert_eq!(outcomes, usize::from(asks && message.get("jsonrpc").is_none()), "{effects:?}");
}
