//! What a view loads, against what its resource declares.

use wire::csp::DomainList;
use wire::transcript::PageEvent;

use super::appearance::{NOT_BLANK, NOT_STUCK};
use super::blocked::{Blocked, RELATIVE_FIX, is_on};
use super::model::{Mount, View};
use super::works::{LOADS_CODE, NO_UNCAUGHT_ERROR};
use super::{Check, Needs};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.csp.declares-connect", Needs::App, |view, verdicts| declares(view, verdicts, DomainList::Connect)),
    ("view.csp.declares-resources", Needs::App, |view, verdicts| declares(view, verdicts, DomainList::Resource)),
    ("view.csp.declares-frames", Needs::App, |view, verdicts| declares(view, verdicts, DomainList::Frame)),
    ("view.csp.declares-base-uri", Needs::App, |view, verdicts| declares(view, verdicts, DomainList::BaseUri)),
    ("view.csp.no-eval", Needs::App, no_eval),
    ("view.assets.no-relative-urls", Needs::AnyView, no_relative_urls),
];

/// The failure that has already named this cause.
fn absorbed_by(view: &View, cause: &str) -> Option<&'static str> {
    let ids = [LOADS_CODE, NO_UNCAUGHT_ERROR, NOT_BLANK, NOT_STUCK];
    view.told.iter().find(|(id, message)| ids.contains(id) && message.contains(cause)).map(|(id, _)| *id)
}

fn declares(view: &View, verdicts: &mut Verdicts, list: DomainList) {
    let in_list = |blocked: &Blocked| blocked.list().unwrap_or(DomainList::Resource) == list;
    let mut blocked: Vec<_> =
        view.blocked().filter(|blocked| in_list(blocked) && !blocked.is_eval() && !blocked.is_relative()).collect();
    blocked.sort_by_key(|blocked| blocked.url);
    let absorbed = |blocked: &Blocked| absorbed_by(view, &blocked.origin().unwrap_or_else(|| blocked.describe()));
    let mut own = blocked.iter().filter(|blocked| absorbed(blocked).is_none());
    if let Some(first) = own.next() {
        let mut others: Vec<_> =
            own.filter_map(Blocked::origin).filter(|origin| Some(origin) != first.origin().as_ref()).collect();
        others.dedup();
        let finding = first.finding();
        return verdicts.violated(if others.is_empty() {
            finding
        } else {
            finding.and(&format!("so are {}", others.join(", ")))
        });
    }
    match (blocked.iter().find_map(absorbed), view.excuse()) {
        (Some(id), _) => verdicts.blocked_by(id),
        (_, Some(excuse)) => verdicts.not_exercised(excuse),
        _ => view.pass_if_exercised(verdicts),
    }
}

fn no_eval(view: &View, verdicts: &mut Verdicts) {
    let Some(blocked) = view.mounts.iter().find_map(Mount::caught_eval) else {
        return view.pass_if_exercised(verdicts);
    };
    match absorbed_by(view, &blocked.describe()) {
        Some(id) => verdicts.blocked_by(id),
        None => verdicts.violated(blocked.finding().and("the view reported the error, and has no way round it")),
    }
}

fn no_relative_urls(view: &View, verdicts: &mut Verdicts) {
    // A failed preload or icon costs the user nothing, and code has a row of its own.
    let shows = |by: &str| {
        ["img", "image", "video", "audio", "source", "fetch", "xhr", "websocket", "eventsource"].contains(&by)
    };
    let relative = view.on_valid_input().find_map(|item| match item.page()? {
        PageEvent::LoadFailed { by, url } if shows(by) && is_on(url, &item.about.origin) => Some((item, url)),
        PageEvent::Violation { url, .. } if is_on(url, &item.about.origin) => Some((item, url)),
        _ => None,
    });
    let Some((item, url)) = relative else { return view.pass_if_exercised(verdicts) };
    let shown = item.shown_url(url);
    match absorbed_by(view, &shown).or(absorbed_by(view, "by a relative URL")) {
        Some(id) => verdicts.blocked_by(id),
        None => {
            let finding = Finding::new("the view loads something by a relative URL, which fails").help(RELATIVE_FIX);
            verdicts.violated(finding.evidence(Evidence::text(item.source("a failed load"), &shown)));
        }
    }
}
