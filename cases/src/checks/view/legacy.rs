//! Legacy mcp-ui views, and views that mix the two generations.

use std::collections::BTreeSet;

use wire::bridge;
use wire::legacy::{self, ACTIONS};
use wire::text::clip;

use super::appearance::is_blank_or_stuck;
use super::model::{Post, View};
use super::rpc::is_bridge_message;
use super::{Check, Needs};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.legacy.messages-need-adapter", Needs::App, messages_need_adapter),
    ("view.legacy.adapter-translates", Needs::App, adapter_translates),
    ("view.legacy.no-json-rpc", Needs::LegacyView, no_json_rpc),
    ("view.legacy.payload-shape", Needs::LegacyView, payload_shape),
    ("view.legacy.known-types", Needs::LegacyView, known_types),
    ("view.legacy.message-id", Needs::LegacyView, message_id),
    ("view.legacy.actions", Needs::LegacyView, actions),
];

fn legacy_posts<'v, 'a>(view: &'v View<'a>) -> impl Iterator<Item = (Post<'a>, &'a str)> + 'v {
    view.posts().filter_map(|post| Some((post, legacy::message_type(post.data)?)))
}

/// A typed object with a payload, as another library's message may be too.
fn actions_of<'v, 'a>(view: &'v View<'a>) -> impl Iterator<Item = (Post<'a>, &'a str)> + 'v {
    legacy_posts(view).filter(|(post, kind)| ACTIONS.contains(kind) && post.data["payload"].is_object())
}

fn messages_need_adapter(view: &View, verdicts: &mut Verdicts) {
    if view.posts_of(bridge::INITIALIZE).next().is_some() {
        return verdicts.pass();
    }
    let action = actions_of(view).next();
    let Some((post, kind)) = action.or(legacy_posts(view).find(|(_, kind)| !ACTIONS.contains(kind))) else {
        return verdicts.not_applicable("the view posts no legacy message");
    };
    let message =
        format!("the view posts the legacy mcp-ui message {kind:?} and never ui/initialize, so hosts do not hear it");
    let finding = Finding::new(message).evidence(post.evidence("/type"));
    if action.is_some() || is_blank_or_stuck(view) { verdicts.violated(finding) } else { verdicts.warn(finding) }
}

/// A view may speak to both kinds of host at once, so an action is lost only if it has no twin on the bridge.
fn adapter_translates(view: &View, verdicts: &mut Verdicts) {
    if !view.connected() {
        return verdicts.not_applicable("the view does not use the bridge");
    }
    let twin = |kind| match kind {
        "tool" => "tools/call",
        "link" => bridge::OPEN_LINK,
        "notify" => "notifications/message",
        _ => bridge::MESSAGE,
    };
    match actions_of(view).find(|(_, kind)| view.posts_of(twin(kind)).next().is_none()) {
        Some((post, kind)) => {
            let message =
                format!("the view connects, but posts the legacy action {kind:?} untranslated, so it is lost");
            let finding = Finding::new(message).evidence(post.evidence("/type").expected(twin(kind)));
            if kind == "notify" { verdicts.warn(finding) } else { verdicts.violated(finding) }
        }
        None if view.mentions(legacy::APPS_ADAPTER_MARK) => {
            verdicts.note("the view uses mcp-ui's MCP Apps adapter, which translates only in a host whose proxy shares the view's origin");
        }
        None => verdicts.pass(),
    }
}

fn no_json_rpc(view: &View, verdicts: &mut Verdicts) {
    let Some(post) = view.posts().find(|post| is_bridge_message(post.data)) else {
        return view.pass_if_exercised(verdicts);
    };
    let finding = Finding::new("the view speaks the MCP Apps bridge, which no legacy host answers")
        .evidence(post.evidence("/method"));
    match legacy_posts(view).next() {
        Some(_) => verdicts.note("the view speaks both the legacy messages and the MCP Apps bridge"),
        None if is_blank_or_stuck(view) => verdicts.violated(finding),
        None => verdicts.warn(finding),
    }
}

fn payload_shape(view: &View, verdicts: &mut Verdicts) {
    if legacy_posts(view).next().is_none() {
        view.never_sent(verdicts, "a legacy message");
    }
    for (post, kind) in legacy_posts(view) {
        verdicts.pass_unless(legacy::misfit(post.data).map(|misfit| {
            let message = format!("in a {kind:?} message, {misfit}");
            Finding::new(message).evidence(post.evidence(&misfit.pointer).expected(misfit.expected))
        }));
    }
}

fn known_types(view: &View, verdicts: &mut Verdicts) {
    let typed: Vec<_> =
        view.posts().filter(|post| post.data["type"].is_string() && post.data.get("payload").is_some()).collect();
    if typed.is_empty() {
        view.never_sent(verdicts, "a legacy message");
    }
    for post in typed {
        let finding = || {
            Finding::new(format!(
                "hosts have no meaning for the message type {}",
                clip(&post.data["type"].to_string(), 80)
            ))
            .evidence(post.evidence("/type"))
        };
        verdicts.pass_unless(legacy::message_type(post.data).is_none().then(finding));
    }
}

fn message_id(view: &View, verdicts: &mut Verdicts) {
    let mut judged = false;
    for (post, kind) in legacy_posts(view) {
        let fault = match (post.data.get("messageId"), &post.data["payload"]["messageId"]) {
            (Some(id), _) => {
                (!id.is_string() && !id.is_number()).then_some("a messageId is neither a string nor a number")
            }
            (None, serde_json::Value::Null) if kind != legacy::REQUEST_DATA => continue,
            (None, serde_json::Value::Null) => {
                Some("ui-request-data has no messageId, so its response cannot be matched")
            }
            (None, _) => Some("the messageId is inside the payload, where hosts do not look"),
        };
        judged = true;
        verdicts.pass_unless(fault.map(|message| Finding::new(message).evidence(post.evidence("/messageId"))));
    }
    if !judged {
        view.never_sent(verdicts, "a message that awaits a response");
    }
}

fn actions(view: &View, verdicts: &mut Verdicts) {
    let kinds: BTreeSet<_> = actions_of(view).map(|(_, kind)| kind).collect();
    match kinds.is_empty() {
        true => view.never_sent(verdicts, "an action"),
        false => verdicts.note(format!("the view sends these actions: {}", Vec::from_iter(kinds).join(", "))),
    }
}
