//! What a view is told about its call, in what order, and how it is taken down.

use serde_json::Value;
use wire::bridge as b;
use wire::probe::Fixture::*;
use wire::transcript::{Ending, Seen};

use super::Needs::*;
use super::model::{Message, Mount, Run, includes};
use super::rpc::is_of_bridge;
use super::{Row, applies, reached, record, require};
use crate::verdict::{Finding, Verdicts};

/// A message that these checks would miss is the finding of one of these.
const LOST: &[&str] = &["host.rpc.plain-object", "host.sandbox.forwards"];
const ANSWERED: &str = "answer to ui/resource-teardown";

pub const CHECKS: &[Row] = &[
    ("host.lifecycle.silent-before-initialized", Done(&[Plain]), |_, plain, v| {
        let initialized = plain.sent(b::INITIALIZED)?.event.seq;
        let is_hosts = |message: &Message| {
            is_of_bridge(message.data)
                && !message.method().is_empty()
                && !message.method().starts_with(b::SANDBOX_PREFIX)
        };
        let early = plain.received().filter(is_hosts).find(|message| message.event.seq < initialized);
        v.pass_unless(early.map(|message| {
            message.fault(
                "/method",
                format!("{} came before the view sent ui/notifications/initialized", message.method()),
            )
        }));
        Some(())
    }),
    ("host.lifecycle.tool-input", Done(&[Plain]), |run, plain, v| {
        let Some(input) = plain.first(b::TOOL_INPUT) else {
            run.unless_found(v, LOST)?;
            return require(v, false, || "the view never got ui/notifications/tool-input");
        };
        let (given, called) = (&input.params()["arguments"], &run.call_of(Plain)?.request.params()["arguments"]);
        let is_whole = given == called
            || [given, called].iter().all(|arguments| arguments.as_object().is_none_or(|all| all.is_empty()));
        require(v, is_whole, || {
            Finding::new("tool-input does not have the arguments that the server was sent")
                .evidence(input.evidence("/params/arguments").expected(called))
        })
    }),
    ("host.lifecycle.tool-input-once", Done(&[Plain, Layout]), |run, _, v| {
        for mount in [Plain, Layout]
            .map(|fixture| run.mount(fixture))
            .into_iter()
            .filter(|mount| mount.first(b::TOOL_INPUT).is_some())
        {
            v.pass_unless(
                mount.all(b::TOOL_INPUT).nth(1).map(|again| again.fault("", "tool-input was sent twice for one call")),
            );
        }
        run.unless_found(v, &["host.lifecycle.tool-input"])
    }),
    ("host.lifecycle.input-before-result", Done(&[Plain, Layout]), |run, _, v| {
        run.unless_found(v, &[LOST, &["host.lifecycle.tool-input"]].concat())?;
        for mount in [Plain, Layout].map(|fixture| run.mount(fixture)).into_iter().filter(|mount| mount.is_done()) {
            let Some(result) = mount.first(b::TOOL_RESULT) else { continue };
            match mount.first(b::TOOL_INPUT) {
                Some(input) => require(v, input.event.seq < result.event.seq, || {
                    result.fault("/method", "tool-result came before tool-input")
                }),
                None => require(v, false, || {
                    result
                        .fault("/method", "for a call with no arguments, tool-result came with no tool-input before it")
                }),
            };
        }
        Some(())
    }),
    ("host.lifecycle.tool-result", Done(&[Held]), |run, held, v| {
        if held.first(b::TOOL_RESULT).is_none() {
            run.unless_found(v, LOST)?;
        }
        require(
            v,
            held.first(b::TOOL_RESULT).is_some(),
            || "the tool finished while its view was shown, and the view never got the result",
        )
    }),
    ("host.lifecycle.late-view-result", Done(&[Plain, Held]), |run, plain, v| {
        run.unless_found(v, &[LOST, &["host.lifecycle.tool-result"]].concat())?;
        require(
            v,
            plain.first(b::TOOL_RESULT).is_some(),
            || "a view that connected after its tool had finished never got the result",
        )
    }),
    ("host.lifecycle.result-intact", Done(&[Plain, Held]), |run, _, v| {
        let (got, sent) = delivered(run, v)?;
        let text = Value::from(vec![sent["content"][0].clone()]);
        let lost = match () {
            () if !includes(&got.params()["content"], &text) => Some("content"),
            () if !includes(&got.params()["structuredContent"], &sent["structuredContent"]) => {
                Some("structuredContent")
            }
            () => None,
        };
        v.pass_unless(
            lost.map(|key| got.fault(&format!("/params/{key}"), format!("the view did not get the server's {key}"))),
        );
        Some(())
    }),
    ("host.lifecycle.result-meta", Done(&[Plain, Held]), |run, _, v| {
        let (got, sent) = delivered(run, v)?;
        require(v, includes(&got.params()["_meta"], &sent["_meta"]), || {
            got.fault("/params/_meta", "the view did not get the result's _meta")
        })
    }),
    ("host.lifecycle.result-blocks", Done(&[Held]), |run, held, v| {
        run.unless_found(v, &["host.lifecycle.tool-result", "host.lifecycle.result-intact"])?;
        let (got, sent) = (held.first(b::TOOL_RESULT)?, run.call_of(Held)?.response["result"]["content"].as_array()?);
        let lost = sent.iter().find(|block| !includes(&got.params()["content"], &vec![(*block).clone()].into()));
        v.pass_unless(lost.map(|block| {
            got.fault("/params/content", format!("the view did not get the result's {} block", block["type"]))
        }));
        Some(())
    }),
    ("host.lifecycle.partial-input", Done(&[Streamed, Fresh]), |_, mount, v| {
        record(
            v,
            mount.first(b::TOOL_INPUT_PARTIAL).is_some(),
            "the host streams partial arguments to the view",
            "the host streams no partial arguments",
        )
    }),
    ("host.lifecycle.partial-stops", Done(&[Streamed, Fresh]), |_, mount, v| {
        applies(v, mount.first(b::TOOL_INPUT_PARTIAL).is_some(), "the host streams no partial arguments")?;
        let input = mount.first(b::TOOL_INPUT)?.event.seq;
        let late = mount.all(b::TOOL_INPUT_PARTIAL).find(|partial| partial.event.seq > input);
        v.pass_unless(late.map(|partial| partial.fault("/method", "tool-input-partial came after tool-input")));
        Some(())
    }),
    ("host.lifecycle.tool-cancelled", Done(&[Cancelled]), |run, mount, v| {
        let was_told = mount.first(b::TOOL_CANCELLED).is_some();
        let was_cancelled = run.in_step("cancel").any(|seen| *seen == Seen::CallCancelled);
        reached(v, was_told || was_cancelled, "the call was not cancelled while its view was shown")?;
        applies(v, was_told || !is_taken_down(mount), "the host removes the view of a cancelled call")?;
        require(v, was_told, || "the call was cancelled, and its view was left waiting")
    }),
    ("host.error-result.may-hide", Tried(&[ErrorResult]), |run, mount, v| {
        if matches!(mount.ending?, Ending::Unplayed(_)) {
            run.explain_absence(mount, v);
            return None;
        }
        record(
            v,
            !mount.is_shown() || is_taken_down(mount),
            "the host shows no view for an error result",
            "the host keeps the view of an error result",
        )
    }),
    ("host.error-result.not-cancelled", Tried(&[ErrorResult]), |run, mount, v| {
        stays(run, mount, v)?;
        let in_place = mount.first(b::TOOL_CANCELLED).filter(|_| mount.first(b::TOOL_RESULT).is_none());
        v.pass_unless(
            in_place
                .map(|cancelled| cancelled.fault("/method", "a result with isError was reported as a cancellation")),
        );
        Some(())
    }),
    ("host.error-result.delivered", Tried(&[ErrorResult]), |run, mount, v| {
        stays(run, mount, v)?;
        run.unless_found(
            v,
            &["host.error-result.not-cancelled", "host.lifecycle.tool-result", "host.lifecycle.result-intact"],
        )?;
        let Some(got) = mount.first(b::TOOL_RESULT) else {
            return require(v, false, || "the view of a result with isError was left waiting");
        };
        let sent = &run.call_of(ErrorResult)?.response["result"];
        // A host that drops _meta from every result is told so once.
        let keeps_meta = !run.findings.contains(&"host.lifecycle.result-meta");
        let lost = ["isError", "content", "structuredContent"]
            .into_iter()
            .chain(keeps_meta.then_some("_meta"))
            .find(|key| !includes(&got.params()[key], &sent[key]));
        v.pass_unless(lost.map(|key| {
            got.fault(&format!("/params/{key}"), format!("an error result reached the view without its {key}"))
        }));
        Some(())
    }),
    ("host.error-result.resolves-wait", Tried(&[RpcError]), |run, mount, v| {
        stays(run, mount, v)?;
        let is_told = mount.first(b::TOOL_CANCELLED).or(mount.first(b::TOOL_RESULT)).is_some();
        require(v, is_told, || "the call failed with a JSON-RPC error, and its view was left waiting")
    }),
    ("host.teardown.announced", Done(&[Closed]), |run, _, v| {
        reached(
            v,
            run.mounts_of(Closed).any(|mount| mount.removed),
            "the view's frame was not seen to go after `close`",
        )?;
        let at_proxy = run.during(Closed).any(|seen| matches!(seen, Seen::Tap(tap) if tap.method == b::TEARDOWN));
        match teardown(run) {
            Some(request) if request.data["id"].is_null() => {
                v.warn(request.fault("/id", "ui/resource-teardown has no id, so the view cannot answer it"))
            }
            Some(_) => v.pass(),
            None => require(v, at_proxy, || "the view was removed, and no ui/resource-teardown was delivered")?,
        }
        Some(())
    }),
    ("host.teardown.waits", Done(&[Closed]), |run, _, v| {
        run.unless_found(v, &["host.teardown.announced"])?;
        let mut removed = run.mounts_of(Closed).filter(|mount| mount.removed).peekable();
        reached(v, removed.peek().is_some(), "the view's frame was not seen to go after `close`")?;
        require(
            v,
            removed.any(|mount| mount.sent(ANSWERED).is_some()),
            || "the frame was removed before the view, which took 200 ms, had answered the teardown",
        )
    }),
    ("host.teardown.reason", Done(&[Closed]), |run, _, v| {
        run.unless_found(v, &["host.teardown.announced", "host.teardown.waits"])?;
        record(
            v,
            teardown(run)?.params()["reason"].is_string(),
            "the teardown request gives a reason",
            "the teardown request gives no reason",
        )
    }),
    ("host.teardown.may-ignore-request", Done(&[Leaving]), |_, mount, v| {
        record(
            v,
            is_taken_down(mount),
            "the host closes a view that asks to be closed",
            "the host keeps a view that asks to be closed",
        )
    }),
    ("host.teardown.request-is-graceful", Done(&[Leaving]), |run, mount, v| {
        applies(v, is_taken_down(mount), "the host keeps a view that asks to be closed")?;
        run.unless_found(v, &["host.teardown.announced", "host.teardown.waits"])?;
        require(
            v,
            mount.first(b::TEARDOWN).is_some(),
            || "the view asked to be closed, and was removed with no ui/resource-teardown",
        )
    }),
];

fn is_taken_down(mount: &Mount) -> bool {
    mount.removed || mount.first(b::TEARDOWN).is_some()
}

/// Ends the check unless the view of a failed call stayed on show.
fn stays(run: &Run, mount: &Mount, verdicts: &mut Verdicts) -> Option<()> {
    applies(
        verdicts,
        mount.ending != Some(&Ending::NoView) && !is_taken_down(mount),
        "the host shows no view for such a call",
    )?;
    if !mount.is_done() {
        run.explain_absence(mount, verdicts);
    }
    mount.is_done().then_some(())
}

/// A result as a view got it, and as the server sent it.
fn delivered<'a>(run: &Run<'a>, verdicts: &mut Verdicts) -> Option<(Message<'a>, &'a Value)> {
    let both = |fixture| Some((run.mount(fixture).first(b::TOOL_RESULT)?, &run.call_of(fixture)?.response["result"]));
    let found = both(Plain).or_else(|| both(Held));
    if found.is_none() {
        run.unless_found(verdicts, &["host.lifecycle.tool-result"])?;
    }
    found
}

fn teardown<'a>(run: &Run<'a>) -> Option<Message<'a>> {
    run.mounts_of(Closed).find_map(|mount| mount.first(b::TEARDOWN))
}
