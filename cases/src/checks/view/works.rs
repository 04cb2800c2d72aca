//! Malfunctions that no sentence of the specification names: the view's code, errors and calls.

use wire::text::clip;
use wire::transcript::{PageEvent, ScriptError, ViewFact};
use wire::{bridge, legacy};

use super::blocked::{Blocked, RELATIVE_FIX, is_on};
use super::causes::{self, threw};
use super::model::{Item, Mount, Post, View};
use super::{Check, Needs};
use crate::evidence::Evidence;
use crate::scenario::view::phase;
use crate::verdict::{Finding, Verdicts};

pub const LOADS_CODE: &str = "view.works.loads-code";
pub const NO_UNCAUGHT_ERROR: &str = "view.works.no-uncaught-error";
const HOST_GLOBALS: &str = "view.works.no-host-globals";

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.works.responsive", Needs::AnyView, responsive),
    (LOADS_CODE, Needs::AnyView, loads_code),
    (HOST_GLOBALS, Needs::AnyView, no_host_globals),
    ("view.works.known-methods", Needs::App, known_methods),
    ("view.works.own-calls", Needs::AnyView, own_calls),
    (NO_UNCAUGHT_ERROR, Needs::AnyView, no_uncaught_error),
];

fn responsive(view: &View, verdicts: &mut Verdicts) {
    let items = || view.mounts.iter().flat_map(|mount| &mount.items);
    if items().any(|item| *item.fact == ViewFact::Unresponsive) {
        verdicts.violated("the view's script kept its thread busy until the timeout, so the frame froze");
    } else if items().any(|item| matches!(item.fact, ViewFact::Looked { .. })) {
        verdicts.pass();
    }
}

/// A script or stylesheet that did not arrive through the view's or its server's fault, and whether it was a script.
fn missing_code(mount: &Mount, item: Item) -> Option<(Finding, bool)> {
    if let Some(blocked) = Blocked::of(item) {
        let is_script = blocked.directive.starts_with("script");
        let is_code = (is_script || blocked.directive.starts_with("style")) && blocked.origin().is_some();
        return is_code.then(|| (blocked.finding(), is_script));
    }
    let PageEvent::LoadFailed { by, url } = item.page()? else { return None };
    let evidence = || Evidence::text(item.source("a failed load"), &item.shown_url(url));
    let finding = match (by.as_str(), mount.refetched(url)) {
        ("script" | "stylesheet", _) if is_on(url, &mount.about.origin) => {
            Finding::new(format!("a {by} has a relative URL, and did not load")).evidence(evidence()).help(RELATIVE_FIX)
        }
        ("import", _) if mount.let_down().is_none() && mount.blocked().all(|blocked| blocked.origin().is_none()) => {
            Finding::new("an inline module imports a file that did not load").help(RELATIVE_FIX)
        }
        (_, Some((200, false))) => Finding::new(format!("a {by} is served, but the browser refused it"))
            .evidence(evidence().label("no Access-Control-Allow-Origin"))
            .help("serve it with its right Content-Type and with Access-Control-Allow-Origin: *, which a module needs"),
        (_, Some((status @ (404 | 410), _))) => {
            Finding::new(format!("a {by} on a declared origin answers HTTP {status}"))
                .evidence(evidence())
                .help("correct the URL, or deploy the file")
        }
        _ => return None,
    };
    Some((finding, by != "stylesheet"))
}

/// Scripts come first, as they explain the most.
fn worst_missing_code(view: &View) -> Option<(Finding, bool)> {
    let missing =
        view.mounts.iter().flat_map(|mount| mount.on_valid_input().filter_map(move |item| missing_code(mount, item)));
    missing.min_by_key(|(_, is_script)| !is_script)
}

fn loads_code(view: &View, verdicts: &mut Verdicts) {
    match (worst_missing_code(view), view.mounts.iter().find_map(Mount::let_down)) {
        (Some((finding, _)), _) => verdicts.violated(finding),
        (None, Some(why)) => verdicts.not_exercised(why),
        (None, None) if view.mounts.iter().any(|mount| mount.outcome().is_some()) => verdicts.pass(),
        (None, None) => view.defer_to_handshake(verdicts),
    }
}

impl View<'_> {
    /// The failure that explains why the view's script went wrong or did nothing. A missing stylesheet explains neither.
    pub fn root_failure(&self) -> Option<&'static str> {
        let explains =
            |id: &&str| *id != LOADS_CODE || worst_missing_code(self).is_some_and(|(_, is_script)| is_script);
        self.findings.iter().filter(|(_, failed)| *failed).map(|(id, _)| *id).find(explains)
    }
}

/// The name in the source proves nothing by itself, as a view may well test for the global first.
fn no_host_globals(view: &View, verdicts: &mut Verdicts) {
    let names_it = |(_, error): &(Item, &ScriptError)| {
        let at_the_place = error.excerpt.as_ref().is_some_and(|(before, from)| {
            before.trim_end_matches(['.', '?']).ends_with("openai")
                || from.starts_with("openai")
                || from.starts_with("window.openai")
        });
        error.message.contains("openai") || at_the_place
    };
    if let Some(error) = view.mounts.iter().flat_map(Mount::errors_on_valid_input).find(names_it) {
        return verdicts.violated(threw("without ChatGPT's window.openai", error));
    }
    let never_spoke = view.posts().next().is_none() && view.first_failure().is_none() && view.excuse().is_none();
    let waits = view.mentions("window.openai")
        || view.mentions("openai:set_globals")
        || view.mentions(legacy::APPS_SDK_ADAPTER_MARK);
    if never_spoke && waits && super::appearance::is_blank_or_stuck(view) {
        verdicts.violated("the view never uses the bridge and shows no result: it waits for ChatGPT's window.openai");
    } else if view.mounts.iter().any(|mount| mount.outcome().is_some()) {
        verdicts.pass();
    }
}

fn known_methods(view: &View, verdicts: &mut Verdicts) {
    let known = || bridge::HOST_REQUESTS.into_iter().chain(bridge::SERVER_REQUESTS).chain(bridge::VIEW_NOTIFICATIONS);
    let calls: Vec<_> =
        view.posts().filter(|post| post.data["jsonrpc"] == "2.0" && !post.method().is_empty()).collect();
    if calls.is_empty() {
        return view.defer_to_handshake(verdicts);
    }
    for call in calls {
        let method = call.method();
        // These belong to the rows about the handshake and the proxy.
        let judged_elsewhere =
            ["initialize", "notifications/initialized"].contains(&method) || method.starts_with(bridge::SANDBOX_PREFIX);
        if judged_elsewhere || known().any(|known| known == method) {
            verdicts.pass();
            continue;
        }
        let meant = match method {
            "ui/ping" => Some("ping"),
            _ => crate::input::nearest(method, known())
                .filter(|meant| strsim::levenshtein(method, meant) <= method.len() / 2),
        };
        let finding = Finding::new(format!("the view sends {}, which is not a bridge method", clip(method, 80)));
        let finding = finding.evidence(
            meant
                .into_iter()
                .fold(call.evidence("/method"), |evidence, meant| evidence.label(format!("did you mean {meant}?"))),
        );
        if call.is_request() && method.starts_with("ui/") { verdicts.violated(finding) } else { verdicts.warn(finding) }
    }
}

fn own_calls(view: &View, verdicts: &mut Verdicts) {
    let is_call = |post: &Post| {
        let is_request = post.is_request() && ["tools/call", "resources/read"].contains(&post.method());
        (is_request && bridge::misfit(post.data).is_none())
            || (legacy::message_type(post.data) == Some("tool") && legacy::misfit(post.data).is_none())
    };
    let mut made = false;
    for mount in view.mounts.iter().filter(|mount| mount.is_ordinary()) {
        for call in mount.on_valid_input().filter_map(Item::post).filter(is_call) {
            let legacy_answer = || {
                mount.sent().find(|(item, sent)| {
                    item.event.seq > call.item.event.seq
                        && sent["type"] == legacy::RESPONSE
                        && sent["messageId"] == call.data["messageId"]
                })
            };
            let answer = if call.is_request() { mount.answer_to(&call) } else { legacy_answer() };
            let Some((_, answer)) = answer else { continue };
            made = true;
            // What a person typed, or a view was never given a result for, may rightly be refused by the server.
            let is_own_idea = mount.about.built_in && mount.about.lacks_result.is_none();
            if !causes::is_refusal(answer) || (mount.was_relayed(answer) && !is_own_idea) {
                verdicts.pass();
                continue;
            }
            let why = [
                &answer["error"]["message"],
                &answer["payload"]["error"]["message"],
                &answer["result"]["content"][0]["text"],
            ];
            let why = why.into_iter().find_map(|text| text.as_str()).unwrap_or_default();
            let pointer = if call.is_request() { "/params" } else { "/payload" };
            verdicts.violated(
                Finding::new(format!("the view's own call was refused: {}", clip(why, 240)))
                    .evidence(call.evidence(pointer)),
            );
        }
    }
    match view.excuse() {
        _ if made => {}
        Some(excuse) => verdicts.not_exercised(excuse),
        None => view.never_sent(verdicts, "a call to its server"),
    }
}

impl<'a> Mount<'a> {
    /// Errors from before any odd input or refusal. Those on a ping or a teardown have their own rows.
    pub fn errors_on_valid_input(&self) -> impl Iterator<Item = (Item<'a>, &'a ScriptError)> + '_ {
        let errors = self
            .on_valid_input()
            .filter_map(Item::error)
            .filter(|(item, _)| ![phase::PROTOCOL, phase::TEARDOWN, phase::TOOLS].contains(&item.phase));
        let mut errors = errors.peekable();
        let refused_at = errors.peek().and_then(|_| self.first_refusal()).unwrap_or(u64::MAX);
        errors.filter(move |(item, _)| item.event.seq < refused_at)
    }
}

fn no_uncaught_error(view: &View, verdicts: &mut Verdicts) {
    for mount in &view.mounts {
        let Some((item, error)) = mount.errors_on_valid_input().find(|(_, error)| !causes::is_permission_error(error))
        else {
            continue;
        };
        let got_input = mount
            .sent()
            .any(|(sent, message)| message["method"] == bridge::TOOL_INPUT && sent.event.seq < item.event.seq);
        let finding = threw(occasion(mount, item), (item, error));
        return match (view.root_failure(), mount.let_down(), &mount.about.lacks_result) {
            (Some(id), ..) => verdicts.blocked_by(id),
            (_, Some(why), _) => verdicts.not_exercised(why),
            // The arguments were made up, and no server has vouched for them.
            (.., Some(help)) if got_input => {
                verdicts.warn(finding.help(format!("to rule out the generated arguments, {help}")))
            }
            _ => verdicts.violated(match cause_of(mount, error) {
                Some(blocked) => finding.and(&blocked.describe()).help(blocked.fix()),
                None => finding,
            }),
        };
    }
    match view.mounts.iter().find_map(Mount::let_down) {
        Some(why) => verdicts.not_exercised(why),
        None => view.pass_if_exercised(verdicts),
    }
}

fn cause_of<'a>(mount: &Mount<'a>, error: &ScriptError) -> Option<Blocked<'a>> {
    let message = error.message.to_lowercase();
    let is_about = |marks: &[&str]| marks.iter().any(|mark| message.contains(mark));
    mount.blocked().find(|blocked| match blocked.is_eval() {
        true => is_about(&["eval", "webassembly", "blocked by csp"]),
        false => {
            is_about(&["fetch", "network", "content security policy", "import", "websocket", "worker", "insecure"])
        }
    })
}

fn occasion(mount: &Mount, item: Item) -> &'static str {
    match item.phase {
        phase::HELD | phase::HANDSHAKE | phase::READY => "while it loaded",
        phase::INPUT => "on the tool's input",
        phase::THEME => "on a change of theme",
        phase::LOCALE => "on a change of locale",
        phase::CANCELLED => "on a cancellation",
        phase::LINKS => "on a click on a link",
        phase::STEP => "during a scenario",
        _ if !mount.is_ordinary() => "in a narrow, fixed frame",
        _ if mount.about.scenario == crate::scenario::view::name::REMOUNT => "when it was mounted a second time",
        _ => "on the tool's result",
    }
}
