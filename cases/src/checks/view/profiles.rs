//! What particular hosts demand of a view beyond the specification, judged by what it was seen to do.

use serde_json::{Value, json};
use wire::csp::DomainList;
use wire::transcript::PageEvent;

use super::blocked::{Blocked, is_on};
use super::model::{Item, View};
use super::{Check, Needs, display};
use crate::evidence::Evidence;
use crate::scenario::view::phase;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.profile.claude.handshake", Needs::App, claude_handshake),
    ("view.profile.claude.no-frames", Needs::App, claude_no_frames),
    ("view.profile.claude.named-origins", Needs::App, named_origins),
    ("view.profile.claude.no-blob-or-data", Needs::App, claude_no_blob_or_data),
    ("view.profile.chatgpt.named-origins", Needs::App, named_origins),
    ("view.profile.vscode.inline-only", Needs::Connected, vscode_inline_only),
    ("view.profile.vscode.no-blob-workers", Needs::App, vscode_no_blob_workers),
];

fn claude_handshake(view: &View, verdicts: &mut Verdicts) {
    let gave_up = view.mounts.iter().any(|mount| mount.is_ordinary() && mount.look(phase::HANDSHAKE).is_some());
    match view.connected() {
        true => verdicts.pass(),
        false if gave_up && view.first_failure().is_none() && view.excuse().is_none() => {
            verdicts.violated("the view never completes the handshake, and Claude keeps it invisible until it does");
        }
        false => view.defer_to_handshake(verdicts),
    }
}

/// The foreign loads that the policy let through, whether or not they then arrived.
fn admitted<'v, 'a>(view: &'v View<'a>) -> impl Iterator<Item = (Item<'a>, &'a str, &'a str)> + 'v {
    view.mounts.iter().flat_map(|mount| {
        mount.on_valid_input().filter_map(move |item| match item.page()? {
            PageEvent::Loaded { by, url } | PageEvent::LoadFailed { by, url } => {
                let is_foreign = url.starts_with(['h', 'w']) && !is_on(url, &mount.about.origin);
                let blocked =
                    mount.blocked().any(|blocked| blocked.url.starts_with(url.as_str())) || mount.was_blocked(url);
                (is_foreign && !blocked).then_some((item, by.as_str(), url.as_str()))
            }
            _ => None,
        })
    })
}

fn claude_no_frames(view: &View, verdicts: &mut Verdicts) {
    match admitted(view).find(|(_, by, _)| *by == "iframe") {
        Some((item, _, url)) => {
            let finding =
                Finding::new("the view embeds a frame from another origin, and Claude does not honour frameDomains");
            verdicts.violated(finding.evidence(Evidence::text(item.source("a frame"), url)));
        }
        None => view.pass_if_exercised(verdicts),
    }
}

fn claude_no_blob_or_data(view: &View, verdicts: &mut Verdicts) {
    let needs_entry = view.on_valid_input().find_map(|item| match item.page()? {
        // Every policy admits images and media from data: URLs.
        PageEvent::Loaded { by, url }
            if url == "data:" && ["img", "image", "audio", "video"].contains(&by.as_str()) =>
        {
            None
        }
        PageEvent::Loaded { by, url } if url == "data:" || url == "blob:" => Some((item, by, url)),
        _ => None,
    });
    match needs_entry {
        Some((item, by, url)) if !view.blocked().any(|blocked| url.starts_with(blocked.url)) => {
            let finding =
                Finding::new(format!("the view loads a {url} URL, and Claude removes {url} from declared lists"));
            verdicts.violated(finding.evidence(Evidence::text(item.source(by), url)));
        }
        _ => view.pass_if_exercised(verdicts),
    }
}

fn named_origins(view: &View, verdicts: &mut Verdicts) {
    let csp = &view.about().ui["csp"];
    let needs_a_blanket = |(_, by, url): &(Item, &str, &str)| {
        let list = match *by {
            "fetch" | "xhr" | "websocket" | "eventsource" => DomainList::Connect,
            "iframe" => DomainList::Frame,
            _ => DomainList::Resource,
        };
        let named: Value =
            list.entries(csp).into_iter().filter(|entry| *entry != "*" && !entry.ends_with(':')).collect();
        list.admits(csp, url) && !list.admits(&json!({list.key(): named}), url)
    };
    match admitted(view).find(needs_a_blanket) {
        Some((item, by, url)) => {
            let finding = Finding::new(
                "the view reaches an origin that only `*` or a bare scheme admits, and this host drops such entries",
            );
            verdicts.violated(finding.evidence(Evidence::text(item.source(by), url)));
        }
        None => view.pass_if_exercised(verdicts),
    }
}

fn vscode_inline_only(view: &View, verdicts: &mut Verdicts) {
    match view.mounts.iter().flat_map(display::requests).next() {
        Some((request, mode)) => verdicts.violated(
            Finding::new(format!("the view uses {mode}, and VS Code shows views only inline"))
                .evidence(request.evidence("/params/mode")),
        ),
        None => view.pass_if_exercised(verdicts),
    }
}

fn vscode_no_blob_workers(view: &View, verdicts: &mut Verdicts) {
    let is_worker = |blocked: &Blocked| blocked.directive.starts_with("worker");
    let started = view
        .on_valid_input()
        .find(|item| matches!(item.page(), Some(PageEvent::Loaded { by, url }) if by == "worker" && url == "blob:"));
    match started.or(view.blocked().find(is_worker).map(|blocked| blocked.item)) {
        Some(item) => verdicts.violated(
            Finding::new("the view starts a worker from a blob: URL, which VS Code blocks")
                .evidence(Evidence::text(item.source("a worker"), "blob:")),
        ),
        None => view.pass_if_exercised(verdicts),
    }
}
