//! `ui/initialize` and `ui/notifications/initialized`.

use serde_json::Value;
use wire::apps::DISPLAY_MODES;
use wire::bridge::{INITIALIZE, INITIALIZED};
use wire::text::clip;

use super::causes::explained;
use super::model::{Mount, Post, View};
use super::rpc::is_bridge_message;
use super::{Check, Needs};
use crate::scenario::view::{name, phase};
use crate::verdict::{Finding, Verdicts};

pub const COMPLETES: &str = "view.handshake.completes";

pub const OPENING: &[(&str, Needs, Check)] = &[("view.handshake.initialize", Needs::App, initialize)];
pub const CHECKS: &[(&str, Needs, Check)] = &[("view.handshake.initialized", Needs::App, initialized)];
pub const COMPLETION: &[(&str, Needs, Check)] = &[
    (COMPLETES, Needs::App, completes),
    ("view.handshake.order", Needs::App, order),
    ("view.handshake.app-capabilities", Needs::App, app_capabilities),
    ("view.handshake.capabilities-shape", Needs::App, capabilities_shape),
    ("view.handshake.app-info", Needs::App, app_info),
    ("view.handshake.protocol-version", Needs::App, protocol_version),
];

/// An ordinary mount in which the handshake was waited for in vain.
fn unconnected<'v, 'a>(view: &'v View<'a>) -> Option<&'v Mount<'a>> {
    view.mounts.iter().find(|mount| mount.is_ordinary() && !mount.connected() && mount.look(phase::HANDSHAKE).is_some())
}

fn initialize(view: &View, verdicts: &mut Verdicts) {
    if view.posts_of(INITIALIZE).any(|post| post.is_request()) {
        return verdicts.pass();
    }
    let (Some(first), Some(mount)) = (view.posts().find(|post| is_bridge_message(post.data)), unconnected(view)) else {
        return verdicts.not_exercised("the view sent no bridge message");
    };
    let evidence = first.evidence("/method");
    match (view.first_failure(), mount.let_down(), first.method()) {
        (Some(id), ..) => verdicts.blocked_by(id),
        (_, Some(why), _) => verdicts.not_exercised(why),
        (.., INITIALIZE) => verdicts.violated(
            Finding::new("the view sends ui/initialize without an id, so no host can answer it")
                .evidence(first.evidence("/id")),
        ),
        (.., "initialize") => verdicts.violated(
            Finding::new("the view opens with initialize, which hosts do not know")
                .evidence(evidence.expected("\"ui/initialize\"")),
        ),
        (.., method) => {
            let message = format!("the view sends {} and never ui/initialize", clip(method, 80));
            verdicts.violated(Finding::new(message).evidence(evidence.label("expected ui/initialize first")));
        }
    }
}

fn initialized(view: &View, verdicts: &mut Verdicts) {
    let Some(mount) = unconnected(view).filter(|mount| mount.offer().is_some()) else {
        return if view.connected() { verdicts.pass() } else { view.defer_to_handshake(verdicts) };
    };
    let message = "the view got the result of ui/initialize and never sent ui/notifications/initialized";
    let lookalike = mount.posts().find(|post| post.method().to_lowercase().ends_with("initialized"));
    match (lookalike, view.root_failure(), mount.excuse()) {
        (Some(post), ..) => verdicts
            .violated(Finding::new(message).evidence(post.evidence("/method").expected(format!("{INITIALIZED:?}")))),
        (_, Some(id), _) => verdicts.blocked_by(id),
        (.., Some(excuse)) => verdicts.not_exercised(excuse),
        _ => verdicts.violated(explained(message.to_owned(), mount)),
    }
}

fn completes(view: &View, verdicts: &mut Verdicts) {
    let Some(mount) = unconnected(view) else {
        return if view.connected() { verdicts.pass() } else { view.defer_to_handshake(verdicts) };
    };
    // The rows about how a view posts say more than this one could.
    let mispost = super::rpc::mispost(view);
    let look = mount.look(phase::HANDSHAKE).cloned().unwrap_or_default();
    match (view.root_failure().or(mispost), mount.excuse()) {
        (Some(id), _) => verdicts.blocked_by(id),
        (_, Some(excuse)) => verdicts.not_exercised(excuse),
        _ if !look.scripted => {
            let message =
                format!("the document has no script, so it never connects; it shows {:?}", clip(&look.text, 120));
            let help = "if this is a placeholder, ship the built view; a static view still needs a few lines for the handshake";
            verdicts.violated(Finding::new(message).help(help));
        }
        _ => verdicts.violated(explained("the view never sent ui/initialize".to_owned(), mount)),
    }
}

fn order(view: &View, verdicts: &mut Verdicts) {
    let held = view.mount(name::LATE).filter(|mount| mount.look(phase::HELD).is_some());
    let Some(held) = held else { return view.defer_to_handshake(verdicts) };
    let is_hasty = |post: &Post| {
        post.method() == INITIALIZED || (post.is_request() && ![INITIALIZE, "ping"].contains(&post.method()))
    };
    let despite_refusal = view.mount(name::REFUSED).and_then(|mount| mount.posts_of(INITIALIZED).next());
    let (post, message) = match (
        held.posts().find(|post| post.item.phase == phase::HELD && is_bridge_message(post.data) && is_hasty(post)),
        despite_refusal,
    ) {
        (Some(post), _) => {
            (post, format!("the view sends {} before it has the result of ui/initialize", clip(post.method(), 80)))
        }
        (_, Some(post)) => {
            (post, "the view sends ui/notifications/initialized although the host refused ui/initialize".to_owned())
        }
        _ => return verdicts.pass(),
    };
    verdicts.violated(Finding::new(message).evidence(post.evidence("/method")));
}

/// Judges the params of each `ui/initialize`. `fault` gives a pointer into them, a message and what was expected.
fn each_request(
    view: &View,
    verdicts: &mut Verdicts,
    fault: impl Fn(&Value) -> Option<(&'static str, String, &'static str)>,
) {
    if view.posts_of(INITIALIZE).next().is_none() {
        return view.defer_to_handshake(verdicts);
    }
    for request in view.posts_of(INITIALIZE) {
        verdicts.pass_unless(fault(&request.data["params"]).map(|(pointer, message, expected)| {
            Finding::new(message).evidence(request.evidence(&format!("/params{pointer}")).expected(expected))
        }));
    }
}

fn lacks(params: &Value, member: &str, mistaken: &str) -> String {
    match params.get(mistaken) {
        Some(_) => format!("ui/initialize has {mistaken} where hosts look for {member}"),
        None => format!("ui/initialize has no valid {member}"),
    }
}

fn app_capabilities(view: &View, verdicts: &mut Verdicts) {
    each_request(view, verdicts, |params| {
        let fault =
            || ("/appCapabilities", lacks(params, "appCapabilities", "capabilities"), "\"appCapabilities\": {}");
        (!params["appCapabilities"].is_object()).then(fault)
    });
}

fn capabilities_shape(view: &View, verdicts: &mut Verdicts) {
    each_request(view, verdicts, |params| {
        let are_modes = |modes: &Value| {
            modes.as_array().is_some_and(|all| all.iter().all(|mode| DISPLAY_MODES.iter().any(|known| mode == known)))
        };
        let members = [
            ("/appCapabilities/tools", Value::is_object as fn(&Value) -> bool, "an object"),
            ("/appCapabilities/experimental", Value::is_object, "an object"),
            ("/appCapabilities/availableDisplayModes", are_modes, "an array of inline, fullscreen and pip"),
        ];
        let (pointer, _, expected) =
            members.into_iter().find(|(pointer, fits, _)| params.pointer(pointer).is_some_and(|value| !fits(value)))?;
        Some((pointer, format!("{} is not {expected}", pointer[1..].replace('/', ".")), expected))
    });
}

fn app_info(view: &View, verdicts: &mut Verdicts) {
    each_request(view, verdicts, |params| {
        let is_whole = params["appInfo"]["name"].is_string() && params["appInfo"]["version"].is_string();
        (!is_whole)
            .then(|| ("/appInfo", lacks(params, "appInfo", "clientInfo"), "\"appInfo\" with a string name and version"))
    });
}

fn protocol_version(view: &View, verdicts: &mut Verdicts) {
    each_request(view, verdicts, |params| {
        let fault =
            || ("/protocolVersion", lacks(params, "protocolVersion", "version"), "\"protocolVersion\": \"2026-01-26\"");
        (!params["protocolVersion"].is_string()).then(fault)
    });
}
