//! The params of what a view sends, and whether the host had offered to take it.

use serde_json::Value;
use wire::bridge::{self, Misfit};
use wire::transcript::PageEvent;

use super::model::{Mount, Post, View};
use super::{Check, Needs};
use crate::evidence::Evidence;
use crate::scenario::view::{name, phase};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.rpc.params-shape", Needs::App, params_shape),
    ("view.message.role-user", Needs::App, role_user),
    ("view.message.content-array", Needs::App, content_array),
    ("view.size.numbers", Needs::App, size_numbers),
    ("view.download.shape", Needs::App, download_shape),
    ("view.state.shape-and-size", Needs::App, state_shape_and_size),
    ("view.state.checks-capability", Needs::Connected, state_checks_capability),
    ("view.sampling.checks-capability", Needs::Connected, sampling_checks_capability),
    ("view.sampling.checks-tools", Needs::Connected, sampling_checks_tools),
    ("view.model-context.may-send", Needs::Connected, may_send_context),
    ("view.teardown.may-request", Needs::Connected, may_request_teardown),
    ("view.link.through-host", Needs::Connected, links_through_host),
];

fn finding(post: &Post, misfit: Misfit) -> Finding {
    let message = format!("in {}, {misfit}", post.method());
    Finding::new(message).evidence(post.evidence(&misfit.pointer).expected(misfit.expected))
}

fn misfit(post: &Post) -> Option<Finding> {
    bridge::misfit(post.data).map(|misfit| finding(post, misfit))
}

fn each_sent(view: &View, verdicts: &mut Verdicts, method: &'static str, fault: impl Fn(&Post) -> Option<Finding>) {
    if view.posts_of(method).next().is_none() {
        view.never_sent(verdicts, method);
    }
    view.posts_of(method).for_each(|post| verdicts.pass_unless(fault(&post)));
}

fn params_shape(view: &View, verdicts: &mut Verdicts) {
    let own_rows = [bridge::SIZE_CHANGED, bridge::DOWNLOAD_FILE, bridge::SET_VIEW_STATE];
    for post in view.posts().filter(|post| !post.method().is_empty() && !own_rows.contains(&post.method())) {
        let needs_id =
            bridge::HOST_REQUESTS.contains(&post.method()) || bridge::SERVER_REQUESTS.contains(&post.method());
        match bridge::misfit(post.data).filter(|misfit| misfit.pointer != "/params/role") {
            // Sampling is only in the draft.
            Some(misfit) if post.method() == bridge::SAMPLING => verdicts.warn(finding(&post, misfit)),
            Some(misfit) => verdicts.violated(finding(&post, misfit)),
            None if needs_id && !post.is_request() && post.method() != bridge::INITIALIZE => {
                let message = format!("{} is a request, and without an id hosts ignore it", post.method());
                verdicts.warn(
                    Finding::new(message)
                        .evidence(post.evidence("/id").expected("an id"))
                        .help("give the message an id"),
                );
            }
            None => verdicts.pass(),
        }
    }
}

fn role_user(view: &View, verdicts: &mut Verdicts) {
    each_sent(view, verdicts, bridge::MESSAGE, |post| misfit(post).filter(|_| post.data["params"]["role"] != "user"));
}

fn content_array(view: &View, verdicts: &mut Verdicts) {
    each_sent(view, verdicts, bridge::MESSAGE, |post| {
        let is_single = post.data["params"]["content"].is_object();
        is_single.then(|| {
            finding(post, Misfit { pointer: "/params/content".to_owned(), expected: "an array of content blocks" })
        })
    });
}

fn size_numbers(view: &View, verdicts: &mut Verdicts) {
    each_sent(view, verdicts, bridge::SIZE_CHANGED, misfit);
}

fn download_shape(view: &View, verdicts: &mut Verdicts) {
    each_sent(view, verdicts, bridge::DOWNLOAD_FILE, misfit);
}

fn state_shape_and_size(view: &View, verdicts: &mut Verdicts) {
    let limit =
        view.mounts.iter().find_map(|mount| mount.offer()?["hostCapabilities"]["viewState"]["maxBytes"].as_u64());
    each_sent(view, verdicts, bridge::SET_VIEW_STATE, |post| {
        let bytes = post.data["params"]["state"].to_string().len() as u64;
        let oversized = limit
            .filter(|limit| bytes > *limit)
            .map(|limit| format!("the saved state has {bytes} bytes, and the host's maxBytes is {limit}"));
        misfit(post).or(oversized.map(Finding::new))
    });
}

/// A view passes by sending `method` where the host `allows` it, and nowhere else.
fn only_if_offered(
    view: &View,
    verdicts: &mut Verdicts,
    method: &'static str,
    what: &str,
    allows: impl Fn(&Value, &Post) -> bool,
) {
    let connected = view.mounts.iter().filter_map(|mount| Some((mount, &mount.offer()?["hostCapabilities"])));
    let sent: Vec<_> =
        connected.flat_map(|(mount, offered)| mount.posts_of(method).map(move |post| (offered, post))).collect();
    match sent.iter().find(|(offered, post)| !allows(offered, post)) {
        Some((_, post)) => verdicts
            .violated(Finding::new(format!("the view sends {method} {what}")).evidence(post.evidence("/method"))),
        None if sent.is_empty() => view.never_sent(verdicts, method),
        None => verdicts.pass(),
    }
}

fn state_checks_capability(view: &View, verdicts: &mut Verdicts) {
    let writable =
        |offered: &Value, _: &Post| offered["viewState"].is_object() && offered["viewState"]["readOnly"] != true;
    only_if_offered(
        view,
        verdicts,
        bridge::SET_VIEW_STATE,
        "to a host whose viewState is absent or read-only",
        writable,
    );
}

fn sampling_checks_capability(view: &View, verdicts: &mut Verdicts) {
    only_if_offered(view, verdicts, bridge::SAMPLING, "to a host that does not offer sampling", |offered, _| {
        offered["sampling"].is_object()
    });
}

fn sampling_checks_tools(view: &View, verdicts: &mut Verdicts) {
    only_if_offered(
        view,
        verdicts,
        bridge::SAMPLING,
        "with tools, to a host that does not offer sampling.tools",
        |offered, post| {
            post.data["params"].get("tools").is_none()
                || offered["sampling"].is_null()
                || offered["sampling"]["tools"].is_object()
        },
    );
}

fn note_use(view: &View, verdicts: &mut Verdicts, method: &'static str) {
    match view.posts_of(method).next() {
        Some(_) => verdicts.note(format!("the view sends {method}")),
        None => view.never_sent(verdicts, method),
    }
}

fn may_send_context(view: &View, verdicts: &mut Verdicts) {
    note_use(view, verdicts, bridge::UPDATE_MODEL_CONTEXT);
}

fn may_request_teardown(view: &View, verdicts: &mut Verdicts) {
    note_use(view, verdicts, bridge::REQUEST_TEARDOWN);
}

fn links_through_host(view: &View, verdicts: &mut Verdicts) {
    // Asking the host as well makes the attempt harmless.
    let asks_host = |mount: &Mount, url: &str| {
        let normal = |url: &str| url::Url::parse(url).ok();
        mount
            .posts_of(bridge::OPEN_LINK)
            .any(|post| post.data["params"]["url"].as_str().is_some_and(|asked| normal(asked) == normal(url)))
    };
    for mount in view.mounts.iter().filter(|mount| mount.is_ordinary()) {
        for item in mount.on_valid_input() {
            match item.page() {
                Some(PageEvent::Popup { how, url }) if !asks_host(mount, url) => {
                    let what =
                        if how == "link" { "a link is left to the browser" } else { "the view calls window.open" };
                    let message = format!("{what}, and the sandbox allows no pop-ups or navigation");
                    verdicts.violated(
                        Finding::new(message).evidence(Evidence::text(item.source(how), &item.shown_url(url))),
                    );
                }
                Some(PageEvent::Popup { .. } | PageEvent::LinkHandled { .. }) => verdicts.pass(),
                _ => {}
            }
        }
    }
    let probed = view.mount(name::LATE).is_some_and(|mount| mount.look(phase::LINKS).is_some());
    if view.posts_of(bridge::OPEN_LINK).next().is_some() {
        verdicts.pass();
    } else if !probed && !view.on_valid_input().any(|item| matches!(item.page(), Some(PageEvent::Popup { .. }))) {
        view.never_sent(verdicts, bridge::OPEN_LINK);
    }
}
