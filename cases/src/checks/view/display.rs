//! Display modes.

use serde_json::Value;
use wire::bridge::{INITIALIZE, REQUEST_DISPLAY_MODE};

use super::causes::{is_same, threw};
use super::model::{Mount, Post, View};
use super::{Check, Needs};
use crate::scenario::view::name;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.display.declares-modes", Needs::Connected, declares_modes),
    ("view.display.checks-host-modes", Needs::Connected, checks_host_modes),
    ("view.display.handles-refusal", Needs::Connected, handles_refusal),
    ("view.display.lists-agree", Needs::Connected, lists_agree),
];

/// More refused requests than a view that has accepted the answer would make.
const NAGGING: usize = 10;

/// Requests for a real mode other than inline, which every host and view has.
pub fn requests<'m, 'a>(mount: &'m Mount<'a>) -> impl Iterator<Item = (Post<'a>, &'a Value)> + 'm {
    let asked = mount.posts_of(REQUEST_DISPLAY_MODE).map(|post| (post, &post.data["params"]["mode"]));
    asked.filter(|(_, mode)| *mode == "fullscreen" || *mode == "pip")
}

fn own_modes<'a>(mount: &Mount<'a>) -> Option<&'a Vec<Value>> {
    mount.posts_of(INITIALIZE).last()?.data["params"]["appCapabilities"]["availableDisplayModes"].as_array()
}

fn host_modes<'a>(mount: &Mount<'a>) -> Option<&'a Vec<Value>> {
    mount.offer()?["hostContext"]["availableDisplayModes"].as_array()
}

fn asked_for_a_mode(view: &View, verdicts: &mut Verdicts) -> bool {
    let asked = view.mounts.iter().flat_map(requests).next().is_some();
    if !asked {
        view.never_sent(verdicts, REQUEST_DISPLAY_MODE);
    }
    asked
}

fn declares_modes(view: &View, verdicts: &mut Verdicts) {
    asked_for_a_mode(view, verdicts);
    for mount in &view.mounts {
        for (request, mode) in requests(mount) {
            let finding = |lack: &str| {
                Finding::new(format!("the view requests {mode}, {lack}")).evidence(request.evidence("/params/mode"))
            };
            match own_modes(mount) {
                Some(modes) if modes.contains(mode) => verdicts.pass(),
                Some(_) => verdicts.violated(finding("which is not in its appCapabilities.availableDisplayModes")),
                None => verdicts.warn(finding("and its appCapabilities have no availableDisplayModes")),
            }
        }
    }
}

fn checks_host_modes(view: &View, verdicts: &mut Verdicts) {
    let offering = || view.mounts.iter().filter_map(|mount| Some((mount, host_modes(mount)?)));
    // A later change of context may have offered the mode after all.
    let steady = offering()
        .filter(|(mount, _)| mount.sent().all(|(_, message)| message["params"]["availableDisplayModes"].is_null()));
    let unoffered =
        steady.into_iter().find_map(|(mount, offered)| requests(mount).find(|(_, mode)| !offered.contains(mode)));
    // The same steps have to have been played with the mode on offer and without.
    let held_back = |(asking, _): &(&Mount, _)| {
        let twin = |(other, offered): (&Mount, &Vec<Value>)| {
            other.about.built_in == asking.about.built_in && offered.len() == 1
        };
        requests(asking).next().is_some() && offering().any(twin)
    };
    if let Some((request, mode)) = unoffered {
        let message = format!("the view requests {mode}, which the host's availableDisplayModes did not offer");
        verdicts.violated(Finding::new(message).evidence(request.evidence("/params/mode")));
    } else if offering().any(|pair| held_back(&pair)) {
        verdicts.pass();
    } else if asked_for_a_mode(view, verdicts) {
        let finding = Finding::new("the view was never operated in a host that lacks the mode");
        verdicts.not_exercised(
            finding.help("repeat the scenario with `open: {context: {availableDisplayModes: [inline]}}`"),
        );
    }
}

fn handles_refusal(view: &View, verdicts: &mut Verdicts) {
    let mut refused_any = false;
    for mount in view.mounts.iter().filter(|mount| mount.is_ordinary()) {
        let refusal = |(request, mode): (Post, &Value)| {
            mount
                .answer_to(&request)
                .filter(|(_, answer)| answer["result"]["mode"] != *mode)
                .map(|(item, _)| item.event.seq)
        };
        let refusals: Vec<_> = requests(mount).take(NAGGING).filter_map(refusal).collect();
        let Some(first) = refusals.first() else { continue };
        refused_any = true;
        let granted = view.mount(name::PROMPT).filter(|mount| mount.first_refusal().is_none());
        let usual = |error| {
            granted.is_some_and(|mount| {
                mount.items.iter().filter_map(|item| item.error()).any(|(_, usual)| is_same(usual, error))
            })
        };
        let error = mount
            .on_valid_input()
            .filter_map(|item| item.error())
            .find(|(item, error)| item.event.seq > *first && !usual(error));
        match error.filter(|_| mount.let_down().is_none()) {
            Some(error) => verdicts.violated(threw("when the host kept it in another mode than it asked for", error)),
            None if refusals.len() == NAGGING && mount.about.built_in => {
                verdicts.violated("the view asks for a display mode again each time that the host declines")
            }
            None => verdicts.pass(),
        }
    }
    if !refused_any && asked_for_a_mode(view, verdicts) {
        verdicts.not_exercised(
            Finding::new("no request for a mode was refused")
                .help("repeat the scenario with `open: {refuse-modes: true}`"),
        );
    }
}

fn lists_agree(view: &View, verdicts: &mut Verdicts) {
    let Some(declared) = view.about().ui["availableDisplayModes"].as_array() else {
        return verdicts.not_applicable("the resource declares no display modes");
    };
    let Some(request) = view.posts_of(INITIALIZE).next() else { return };
    let pointer = "/params/appCapabilities/availableDisplayModes";
    let sent = request.data.pointer(pointer).and_then(Value::as_array);
    let agrees = sent.is_some_and(|sent| {
        sent.iter().all(|mode| declared.contains(mode)) && declared.iter().all(|mode| sent.contains(mode))
    });
    verdicts.pass_unless((!agrees).then(|| {
        let evidence =
            request.evidence(pointer).expected(wire::text::clip(&Value::from(declared.clone()).to_string(), 120));
        Finding::new("the view's display modes differ from those on its resource").evidence(evidence)
    }));
}
