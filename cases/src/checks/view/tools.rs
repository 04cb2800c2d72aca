//! The tools that a view itself offers to the host.

use serde_json::Value;
use wire::bridge::INITIALIZE;
use wire::text::clip;

use super::causes::is_failure;
use super::model::{Mount, Post, View};
use super::{Check, Needs};
use crate::scenario::view::{name, tool_probe};
use crate::verdict::{Finding, Verdicts};

const LIST: &str = "view.tools.list";

pub const CHECKS: &[(&str, Needs, Check)] = &[
    (LIST, Needs::Connected, list),
    ("view.tools.call", Needs::Connected, |view, verdicts| with_tools(view, verdicts, call)),
    ("view.tools.validates", Needs::Connected, |view, verdicts| with_tools(view, verdicts, validates)),
    ("view.tools.error-result", Needs::Connected, |view, verdicts| with_tools(view, verdicts, error_result)),
    ("view.tools.metadata", Needs::Connected, |view, verdicts| with_tools(view, verdicts, metadata)),
    ("view.tools.may-filter", Needs::Connected, |view, verdicts| with_tools(view, verdicts, may_filter)),
    ("view.tools.list-changed", Needs::Connected, |view, verdicts| with_tools(view, verdicts, list_changed)),
];

fn capability<'a>(mount: &Mount<'a>) -> Option<&'a Value> {
    Some(&mount.posts_of(INITIALIZE).last()?.data["params"]["appCapabilities"]["tools"])
        .filter(|tools| tools.is_object())
}

fn probed<'v, 'a>(view: &'v View<'a>, verdicts: &mut Verdicts) -> Option<&'v Mount<'a>> {
    if view.mounts.iter().all(|mount| capability(mount).is_none()) {
        verdicts.not_applicable("the view declares no tools");
    }
    view.mount(name::LATE).filter(|mount| mount.asked(&tool_probe::LIST.into()))
}

fn listed<'a>(mount: &Mount<'a>, id: &str) -> Option<&'a Vec<Value>> {
    mount.reply(&id.into())?.data["result"]["tools"].as_array()
}

fn with_tools(view: &View, verdicts: &mut Verdicts, check: fn(&Mount, &mut Verdicts)) {
    match probed(view, verdicts) {
        Some(mount) if listed(mount, tool_probe::LIST).is_some() => check(mount, verdicts),
        Some(_) => verdicts.blocked_by(LIST),
        None => {}
    }
}

fn list(view: &View, verdicts: &mut Verdicts) {
    let Some(mount) = probed(view, verdicts) else { return };
    let Some(reply) = mount.reply(&tool_probe::LIST.into()) else {
        return verdicts.violated("the view declares tools and does not answer tools/list");
    };
    let is_list =
        listed(mount, tool_probe::LIST).is_some_and(|tools| tools.iter().all(|tool| tool["name"].is_string()));
    verdicts.pass_unless((!is_list).then(|| {
        Finding::new("the view declares tools and does not list them")
            .evidence(reply.evidence("/result/tools").expected("an array of named tools"))
    }));
}

/// The reply to the call of a read-only tool, if one was made and answered.
fn called<'a>(mount: &Mount<'a>, verdicts: &mut Verdicts) -> Option<Option<Post<'a>>> {
    if !mount.asked(&tool_probe::CALL.into()) {
        verdicts.not_exercised(
            Finding::new("the view has no tool that is safe to call").help("set annotations.readOnlyHint on one"),
        );
        return None;
    }
    Some(mount.reply(&tool_probe::CALL.into()))
}

fn call(mount: &Mount, verdicts: &mut Verdicts) {
    match (called(mount, verdicts), mount.excuse()) {
        (Some(Some(reply)), _) if reply.data["error"]["code"] == -32601 => {
            verdicts.violated(
                Finding::new("the view lists a tool and does not know tools/call").evidence(reply.evidence("/error")),
            );
        }
        (Some(Some(_)), _) => verdicts.pass(),
        (Some(None), Some(excuse)) => verdicts.not_exercised(excuse),
        (Some(None), None) => verdicts.violated("the view lists a tool and does not answer a call of it"),
        (None, _) => {}
    }
}

fn validates(mount: &Mount, verdicts: &mut Verdicts) {
    for (id, what) in
        [(tool_probe::UNKNOWN, "a tool that it does not list"), (tool_probe::MISTYPED, "an argument of the wrong type")]
    {
        if let Some(reply) = mount.reply(&id.into()) {
            let finding = || {
                Finding::new(format!("the view reports success for {what}")).evidence(reply.evidence("/result/isError"))
            };
            verdicts.pass_unless((!is_failure(reply.data)).then(finding));
        }
    }
}

fn error_result(mount: &Mount, verdicts: &mut Verdicts) {
    let Some(Some(reply)) = called(mount, verdicts) else { return };
    match reply.data["error"]["code"].as_i64() {
        None if reply.data["result"]["isError"] == true => verdicts.pass(),
        None | Some(-32601 | -32602) => verdicts.not_exercised("no run of a view's tool failed"),
        Some(_) => {
            let finding = Finding::new("the view reports a failed tool run as a protocol error");
            verdicts.violated(finding.evidence(reply.evidence("/error").expected("a result with isError true")));
        }
    }
}

fn metadata(mount: &Mount, verdicts: &mut Verdicts) {
    for tool in listed(mount, tool_probe::LIST).into_iter().flatten() {
        let lack = [("description", tool["description"].is_string()), ("inputSchema", tool["inputSchema"].is_object())]
            .into_iter()
            .find(|(_, has)| !has);
        verdicts.pass_unless(lack.map(|(member, _)| {
            format!("the view's tool {} has no {member}", clip(&tool["name"].to_string(), 80)).into()
        }));
    }
}

fn changed(mount: &Mount) -> Option<bool> {
    Some(listed(mount, tool_probe::LIST)? != listed(mount, tool_probe::LIST_AGAIN)?)
}

fn may_filter(mount: &Mount, verdicts: &mut Verdicts) {
    if let Some(changed) = changed(mount) {
        verdicts.note(if changed { "the view's tool list varies" } else { "the view's tool list stayed the same" });
    }
}

fn list_changed(mount: &Mount, verdicts: &mut Verdicts) {
    let first_list =
        mount.sent().find(|(_, request)| request["id"] == tool_probe::LIST).map_or(0, |(item, _)| item.event.seq);
    let announced = mount.posts_of("notifications/tools/list_changed").any(|post| post.item.event.seq > first_list);
    match changed(mount) {
        _ if capability(mount).is_some_and(|tools| tools["listChanged"] != true) => {
            verdicts.not_applicable("the view does not declare tools.listChanged")
        }
        Some(true) => verdicts.pass_unless(
            (!announced).then(|| "the view's tools changed, and it sent no notifications/tools/list_changed".into()),
        ),
        _ => verdicts.not_exercised("the view's tools did not change"),
    }
}
