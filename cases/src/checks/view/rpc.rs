//! JSON-RPC over postMessage, from the view's side.

use std::collections::HashMap;

use serde_json::{Value, json};
use wire::bridge;
use wire::text::clip;
use wire::transcript::PageEvent;

use super::causes::threw;
use super::model::{Mount, Post, View};
use super::{Check, Needs};
use crate::scenario::view::{INTRUDER_MARK, name, phase};
use crate::verdict::{Finding, Verdicts};

const PLAIN_OBJECT: &str = "view.rpc.plain-object";
const POSTS_TO_PARENT: &str = "view.rpc.posts-to-parent";
const ANSWERS_REQUESTS: &str = "view.rpc.answers-requests";

pub const ENVELOPE: &[(&str, Needs, Check)] = &[("view.rpc.envelope", Needs::App, envelope)];
pub const CHECKS: &[(&str, Needs, Check)] = &[
    (PLAIN_OBJECT, Needs::App, plain_object),
    (POSTS_TO_PARENT, Needs::App, posts_to_parent),
    ("view.rpc.request-id", Needs::App, request_id),
    ("view.rpc.no-reserved-methods", Needs::App, no_reserved_methods),
    (ANSWERS_REQUESTS, Needs::Connected, answers_requests),
    ("view.rpc.no-reply-to-notification", Needs::Connected, no_reply_to_notification),
    ("view.ping.answers", Needs::Connected, answers_ping),
    ("view.rpc.unknown-method", Needs::Connected, unknown_method),
    ("view.teardown.responds", Needs::Connected, answers_teardown),
    ("view.rpc.ignores-other-frames", Needs::Connected, ignores_other_frames),
];

/// Libraries and browser extensions post all sorts of things, which are none of our business.
pub fn is_bridge_message(data: &Value) -> bool {
    let names_bridge_method = |method: &str| method.starts_with("ui/") || bridge::SERVER_REQUESTS.contains(&method);
    data.get("jsonrpc").is_some() || data["method"].as_str().is_some_and(names_bridge_method)
}

/// How a bridge message was packed, if it was not posted as it is.
pub fn wrapped(data: &Value) -> Option<&'static str> {
    match data {
        Value::String(text) => serde_json::from_str(text).ok().filter(is_bridge_message).map(|_| "a JSON string"),
        Value::Array(batch) => batch.iter().any(is_bridge_message).then_some("an array"),
        _ => None,
    }
}

/// The row that tells why no host hears this view.
pub fn mispost(view: &View) -> Option<&'static str> {
    let wraps = view.posts().any(|post| wrapped(post.data).is_some()).then_some(PLAIN_OBJECT);
    wraps.or(posted_to_top(view).map(|_| POSTS_TO_PARENT))
}

fn posted_to_top<'a>(view: &View<'a>) -> Option<Post<'a>> {
    let posts = view.mounts.iter().flat_map(|mount| &mount.items).filter_map(|item| item.post());
    posts.into_iter().find(|post| post.posted.to_top && is_bridge_message(post.data))
}

fn each_message(view: &View, verdicts: &mut Verdicts, judge: impl Fn(&Post, &mut Verdicts)) {
    let mut messages =
        view.posts().filter(|post| is_bridge_message(post.data) || wrapped(post.data).is_some()).peekable();
    if messages.peek().is_none() {
        verdicts.not_exercised("the view sent no bridge message");
    }
    messages.for_each(|post| judge(&post, verdicts));
}

fn envelope(view: &View, verdicts: &mut Verdicts) {
    each_message(view, verdicts, |post, verdicts| {
        let data = post.data;
        if !data.is_object() {
            verdicts.blocked_by(PLAIN_OBJECT);
        } else if data["jsonrpc"] != "2.0" {
            let finding = Finding::new("a bridge message is not marked as JSON-RPC 2.0, so hosts drop it");
            verdicts.violated(finding.evidence(post.evidence("/jsonrpc").expected("\"jsonrpc\": \"2.0\"")));
        } else if data.get("method").map_or(
            ["id", "result", "error"].iter().all(|key| data.get(key).is_none()) && data.get("params").is_some(),
            |method| !method.is_string(),
        ) {
            let finding = Finding::new("a bridge message is neither a request, a notification nor a response");
            verdicts.violated(finding.evidence(post.evidence("/method").expected("a string method")));
        } else if let Some(misfit) = post.posted.not_json.first().filter(|_| bridge::misfit(data).is_none()) {
            verdicts.warn(
                Finding::new(format!("a bridge message is not JSON: {}", clip(misfit, 120)))
                    .evidence(post.evidence("/method")),
            );
        } else {
            verdicts.pass();
        }
    });
}

fn plain_object(view: &View, verdicts: &mut Verdicts) {
    if let Some(id) = view.first_failure().filter(|_| !view.connected() && mispost(view) == Some(PLAIN_OBJECT)) {
        return verdicts.blocked_by(id);
    }
    each_message(view, verdicts, |post, verdicts| {
        let fault = match (wrapped(post.data), wire::rpc::extra_member(post.data), post.data.get("params")) {
            (Some(packing), ..) => Some((format!("the view posts a message as {packing}"), String::new())),
            (_, Some(key), _) => {
                Some((format!("a message has the extra member {:?}", clip(key, 60)), wire::json::member("", key)))
            }
            (.., Some(params)) if !params.is_object() => {
                Some(("a message's params are not an object".to_owned(), "/params".to_owned()))
            }
            _ => None,
        };
        verdicts.pass_unless(fault.map(|(message, pointer)| {
            Finding::new(format!("{message}, which hosts on the SDK drop")).evidence(post.evidence(&pointer))
        }));
    });
}

fn posts_to_parent(view: &View, verdicts: &mut Verdicts) {
    match (posted_to_top(view), view.first_failure().filter(|_| !view.connected())) {
        (Some(_), Some(id)) => verdicts.blocked_by(id),
        (Some(post), None) => verdicts.violated(
            Finding::new("the view posts to the top window, past the sandbox proxy").evidence(post.evidence("/method")),
        ),
        (None, _) => each_message(view, verdicts, |_, verdicts| verdicts.pass()),
    }
}

fn request_id(view: &View, verdicts: &mut Verdicts) {
    for mount in &view.mounts {
        // Each outstanding id, and whether it is that of a ui/initialize.
        let mut outstanding: HashMap<String, bool> = HashMap::new();
        for item in &mount.items {
            if let wire::transcript::ViewFact::Sent(answer) = item.fact
                && bridge::is_response(answer)
            {
                outstanding.remove(&answer["id"].to_string());
            }
            let Some(post) = item.post().filter(|post| post.data["jsonrpc"] == "2.0") else { continue };
            if post.method() == "notifications/cancelled" {
                outstanding.remove(&post.data["params"]["requestId"].to_string());
            }
            let (id, initializes) = (&post.data["id"], post.method() == bridge::INITIALIZE);
            let finding = |message: &str| Finding::new(message).evidence(post.evidence("/id"));
            if !post.is_request() {
                continue;
            } else if !wire::rpc::is_request_id(id) {
                verdicts.violated(finding("a request's id is neither a string nor an integer"));
            } else if let Some(earlier_initializes) = outstanding.insert(id.to_string(), initializes) {
                let twice = mount.posts_of(bridge::INITIALIZE).count() > 1 || (earlier_initializes && initializes);
                let finding = finding("a request has the id of another that is still unanswered");
                if twice { verdicts.warn(finding) } else { verdicts.violated(finding) }
            } else {
                verdicts.pass();
            }
        }
    }
}

fn no_reserved_methods(view: &View, verdicts: &mut Verdicts) {
    each_message(view, verdicts, |post, verdicts| {
        let finding = || {
            Finding::new("the view sends a message that belongs to the sandbox proxy")
                .evidence(post.evidence("/method"))
        };
        verdicts.pass_unless(post.method().starts_with(bridge::SANDBOX_PREFIX).then(finding));
    });
}

fn host_requests<'m, 'a>(mount: &'m Mount<'a>) -> impl Iterator<Item = &'a Value> + 'm {
    mount
        .sent()
        .map(|(_, message)| message)
        .filter(|message| message.get("id").is_some() && message.get("method").is_some())
}

/// What the view posted that has no method, and so can only be meant as a response.
fn responses<'m, 'a>(mount: &'m Mount<'a>) -> impl Iterator<Item = Post<'a>> + 'm {
    let is_own = |post: &Post| post.item.phase != phase::INTRUDER && post.data["id"] != INTRUDER_MARK;
    mount.posts().filter(move |post| {
        is_own(post)
            && post.data["jsonrpc"] == "2.0"
            && post.data.get("method").is_none()
            && post.data.get("params").is_none()
    })
}

/// Whether a request of the host's went without a response under its own id, in the same phase.
fn leaves_a_request_open(mount: &Mount, stray: &Post) -> bool {
    let asked = mount.sent().filter(|(item, _)| item.phase == stray.item.phase).map(|(_, message)| message);
    asked
        .filter(|message| message.get("method").is_some())
        .filter_map(|message| message.get("id"))
        .any(|id| mount.reply(id).is_none())
}

fn answers_requests(view: &View, verdicts: &mut Verdicts) {
    for mount in &view.mounts {
        let mut answered = Vec::new();
        for response in responses(mount).filter(|response| !response.data["id"].is_null()) {
            let id = &response.data["id"];
            let finding = |message: &str, pointer| Finding::new(message).evidence(response.evidence(pointer));
            if !host_requests(mount).any(|request| request["id"] == *id) {
                let what = if leaves_a_request_open(mount, &response) {
                    "the view answers a request under another id"
                } else {
                    "the view sends a response to no request"
                };
                verdicts.violated(finding(what, "/id"));
            } else if response.data.get("result").is_some() == response.data.get("error").is_some() {
                verdicts.violated(finding("a response does not have exactly one of result and error", ""));
            } else if answered.iter().filter(|earlier| **earlier == id).count()
                >= host_requests(mount).filter(|request| request["id"] == *id).count()
            {
                let finding = finding("the view answers one request twice", "/id");
                if mount.posts_of(bridge::INITIALIZE).count() > 1 {
                    verdicts.warn(finding)
                } else {
                    verdicts.violated(finding)
                }
            } else {
                answered.push(id);
                verdicts.pass();
            }
        }
    }
    if view.mounts.iter().all(|mount| responses(mount).all(|response| response.data["id"].is_null())) {
        verdicts.not_exercised("the view answered no request");
    }
}

fn no_reply_to_notification(view: &View, verdicts: &mut Verdicts) {
    match view.mounts.iter().flat_map(responses).find(|response| response.data["id"].is_null()) {
        Some(reply) => verdicts.violated(
            Finding::new("the view sends a response without an id, as if to a notification")
                .evidence(reply.evidence("")),
        ),
        None if view.mount(name::PROMPT).is_some_and(|mount| mount.look(phase::PROTOCOL).is_some()) => verdicts.pass(),
        None => view.defer_to_handshake(verdicts),
    }
}

/// Judges each request with this method that a barrier followed. Silence warns.
fn each_answer(view: &View, verdicts: &mut Verdicts, method: &str, judge: impl Fn(&Post) -> Option<Finding>) {
    let mut asked = false;
    for mount in view.mounts.iter().filter(|mount| mount.about.built_in) {
        for (item, request) in mount.sent().filter(|(item, request)| {
            request["method"] == method && mount.asked(&request["id"]) && !item.phase.is_empty()
        }) {
            asked = true;
            if mount.items.iter().any(|item| item.page() == Some(&PageEvent::Navigated)) {
                verdicts.not_exercised("the view had left its document");
                continue;
            }
            let message = format!("the view does not answer {method} (id {})", request["id"]);
            let error = mount.items.iter().filter(|other| other.phase == item.phase).find_map(|other| other.error());
            match (mount.reply(&request["id"]), view.failed(&[ANSWERS_REQUESTS]), error) {
                (Some(reply), ..) => verdicts.pass_unless(judge(&reply)),
                (_, Some(id), _) => verdicts.blocked_by(id),
                (.., Some(error)) => verdicts.violated(threw(&format!("in place of an answer to {method}"), error)),
                _ => match mount.excuse().filter(|_| method == bridge::TEARDOWN && mount.reply(&json!(0)).is_some()) {
                    Some(excuse) => verdicts.not_exercised(excuse),
                    None => verdicts.violated(message),
                },
            }
        }
    }
    if !asked {
        view.defer_to_handshake(verdicts);
    }
}

fn answers_ping(view: &View, verdicts: &mut Verdicts) {
    each_answer(view, verdicts, "ping", |reply| {
        let finding = || {
            Finding::new("the view answers ping with an error")
                .evidence(reply.evidence("/error").expected("\"result\": {}"))
        };
        (reply.data.get("error").is_some() && reply.data.get("result").is_none()).then(finding)
    });
}

fn unknown_method(view: &View, verdicts: &mut Verdicts) {
    each_answer(view, verdicts, "ui/no-such-request", |reply| {
        let finding = || {
            Finding::new("the view does not refuse an unknown method with -32601")
                .evidence(reply.evidence("/error/code").expected(-32601))
        };
        (reply.data["error"]["code"] != -32601).then(finding)
    });
}

fn answers_teardown(view: &View, verdicts: &mut Verdicts) {
    each_answer(view, verdicts, bridge::TEARDOWN, |_| None);
}

fn ignores_other_frames(view: &View, verdicts: &mut Verdicts) {
    let Some((mount, look)) = view.mount(name::PROMPT).and_then(|mount| Some((mount, mount.look(phase::INTRUDER)?)))
    else {
        return view.defer_to_handshake(verdicts);
    };
    let answered = mount.reply(&INTRUDER_MARK.into()).is_some()
        || mount.items.iter().any(|item| item.page() == Some(&PageEvent::AnsweredIntruder));
    let reacts_to_parent = mount.reply(&json!("a-string")).is_some()
        || view.baseline().zip(mount.look(phase::RESULT)).is_some_and(|(before, after)| before.digest != after.digest);
    match view.new_error(mount, mount.errors_in(phase::INTRUDER)) {
        _ if look.found => verdicts.violated("the view shows a tool result that a frame other than its parent sent"),
        _ if answered => verdicts.violated("the view answers a request from a frame other than its parent"),
        Some(error) => verdicts.violated(threw("on a message from a frame other than its parent", error)),
        None if reacts_to_parent => verdicts.pass(),
        None => verdicts.not_exercised("the view shows no reaction to its parent either"),
    }
}
