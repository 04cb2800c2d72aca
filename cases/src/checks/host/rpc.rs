//! The bridge as JSON-RPC.

use serde_json::{Value, json};
use wire::bridge as b;
use wire::probe::Fixture::*;
use wire::transcript::{Ending, Entry};

use super::Needs::{self, *};
use super::model::{Message, Mount, Run};
use super::{Row, applies, reached, require};
use crate::verdict::Verdicts;

/// Fixtures that between them draw every kind of message from a host.
const TRAFFIC: Needs = Shown(&[Plain, Requests, Cancelled, Closed]);

pub const CHECKS: &[Row] = &[
    ("host.rpc.envelope", TRAFFIC, |run, _, v| {
        for message in run.received().filter(|message| is_of_bridge(message.data)) {
            let data = message.data;
            let wrong = match () {
                () if data["jsonrpc"] != "2.0" => Some(("/jsonrpc", "a message lacks \"jsonrpc\": \"2.0\"")),
                () if data.get("method").is_some_and(|method| !method.is_string()) => {
                    Some(("/method", "a method is not a string"))
                }
                () if data
                    .get("error")
                    .is_some_and(|error| !error["code"].is_i64() || !error["message"].is_string()) =>
                {
                    Some(("/error", "an error lacks an integer code or a message"))
                }
                () => None,
            };
            v.pass_unless(wrong.map(|(at, what)| message.fault(at, what)));
        }
        Some(())
    }),
    ("host.rpc.plain-object", TRAFFIC, |run, _, v| {
        for message in run.received() {
            let wrapped = match message.data {
                Value::String(text) => wire::rpc::parse(text).is_ok_and(|inner| is_of_bridge(&inner)),
                Value::Array(batch) => batch.iter().any(is_of_bridge),
                _ => false,
            };
            let own = Some(message.data).filter(|data| is_of_bridge(data));
            match own.and_then(wire::rpc::extra_member) {
                _ if wrapped => v.violated(message.fault("", "a message was posted as text or in an array")),
                Some(extra) => v.violated(
                    message.fault(&wire::json::member("", extra), format!("a message has the extra member {extra}")),
                ),
                None if own.and_then(|data| data.get("params")).is_some_and(|params| !params.is_object()) => {
                    v.violated(message.fault("/params", "params is not an object"));
                }
                None => v.pass(),
            }
        }
        Some(())
    }),
    ("host.rpc.source-is-parent", Shown(&[Plain]), |run, _, v| {
        for (event, entry) in run.proper_mounts().flat_map(|mount| &mount.entries) {
            if let Entry::Received { data, from_parent } = entry
                && is_of_bridge(data)
            {
                require(v, *from_parent, || {
                    Message { event, data }.fault("", "a message came from a window other than the view's parent")
                });
            }
        }
        Some(())
    }),
    ("host.rpc.params-shape", TRAFFIC, |run, _, v| {
        for message in run.received() {
            let optional = |at: &'static str, fits: fn(&Value) -> bool, expected| {
                message.data.pointer(at).filter(|value| !fits(value)).map(|_| (at, expected))
            };
            let wrong = match message.method() {
                b::TOOL_INPUT | b::TOOL_INPUT_PARTIAL => optional("/params/arguments", Value::is_object, "an object"),
                b::TOOL_RESULT => optional("/params/content", Value::is_array, "an array").or(optional(
                    "/params/isError",
                    Value::is_boolean,
                    "a boolean",
                )),
                b::TOOL_CANCELLED | b::TEARDOWN => optional("/params/reason", Value::is_string, "a string"),
                _ => continue,
            };
            v.pass_unless(
                wrong.map(|(at, expected)| message.fault(at, format!("{} is not {expected}", &at["/params/".len()..]))),
            );
        }
        Some(())
    }),
    ("host.rpc.params-present", TRAFFIC, |run, _, v| {
        for message in
            run.received().filter(|message| [b::TOOL_INPUT, b::TOOL_CANCELLED, b::TEARDOWN].contains(&message.method()))
        {
            require(v, message.data.get("params").is_some(), || {
                message.fault("/params", format!("{} has no params", message.method()))
            });
        }
        Some(())
    }),
    ("host.rpc.answers-requests", Done(&[Requests]), |_, mount, v| {
        answered_barrier(mount, v)?;
        for (_, request) in mount.all_sent().filter(|(label, _)| label.starts_with("id ")) {
            let answers: Vec<_> = mount.answers_to(request).collect();
            match answers[..] {
                [] => {
                    v.violated(request.fault(
                        "/id",
                        format!("the request with id {} got no response with that id", request.data["id"]),
                    ))
                }
                [answer] if answer.data.get("result").is_some() == answer.data.get("error").is_some() => {
                    v.violated(answer.fault("", "a response does not have exactly one of result and error"));
                }
                [_] => v.pass(),
                [_, again, ..] => v.violated(again.fault("/id", "a request was answered twice")),
            }
        }
        Some(())
    }),
    ("host.rpc.no-reply-to-notification", Done(&[Requests]), |_, mount, v| {
        answered_barrier(mount, v)?;
        let is_reply = |data: &Value| {
            is_of_bridge(data) && data["id"].is_null() && (data.get("result").is_some() || data.get("error").is_some())
        };
        v.pass_unless(
            mount
                .received()
                .find(|message| is_reply(message.data))
                .map(|reply| reply.fault("", "the host answered a notification")),
        );
        Some(())
    }),
    ("host.rpc.unknown-method", Done(&[Requests]), |_, mount, v| match mount.answer("unknown") {
        Some(answer) => require(v, answer.is_unknown_method(), || {
            answer.fault("", "an unknown method was not answered with -32601")
        }),
        None => require(v, false, || "a request with an unknown method got no response"),
    }),
    ("host.ping.answers", Done(&[Requests]), |_, mount, v| match mount.answer("ping") {
        Some(answer) => {
            require(v, is_empty_result(answer), || answer.fault("", "ping was not answered with an empty result"))
        }
        None => require(v, false, || "ping got no response"),
    }),
    ("host.logging.accepts", Done(&[Requests]), |_, mount, v| {
        applies(v, !mount.offers("logging").is_null(), "the host does not advertise logging")?;
        answered_barrier(mount, v)?;
        require(v, mount.answer("after-log").is_some(), || "after a log message, the bridge stopped answering")
    }),
    ("host.rpc.ignores-other-frames", Done(&[Requests]), ignores_intruder),
    ("host.validation.incoming", Tried(&[Malformed]), |run, mount, v| {
        survives(run, mount, v, "before", "after-params", "params of the wrong type")?;
        // What is bound for the server is the server's to refuse.
        let accepted = ["params url", "params content"]
            .into_iter()
            .find(|label| mount.answer(label).is_some_and(Message::succeeded));
        v.pass_unless(
            accepted
                .and_then(|label| mount.sent(label))
                .map(|request| request.fault("/params", "params of the wrong type got a success result")),
        );
        Some(())
    }),
    ("host.validation.rejects-malformed", Tried(&[Malformed]), |run, mount, v| {
        survives(run, mount, v, "after-params", "after-envelopes", "broken envelopes")?;
        let mut broken = mount.all_sent().filter(|(label, _)| label.starts_with("envelope "));
        let accepted = broken.find(|(_, request)| mount.answers_to(*request).any(Message::succeeded));
        v.pass_unless(
            accepted.map(|(_, request)| request.fault("", "a message that is not JSON-RPC 2.0 got a success result")),
        );
        Some(())
    }),
    ("host.proxy.keeps-compliant", Done(&[Malformed]), |run, _, v| {
        run.relayed(v, Malformed, "after-params")?;
        let relayed =
            run.asked("tools/call").chain(run.asked("resources/read")).filter(|asked| asked.during == Malformed);
        let wrong = relayed.filter_map(|asked| Some((asked.request, b::misfit(asked.request.data)?))).next();
        v.pass_unless(wrong.map(|(request, misfit)| {
            request.fault(&misfit.pointer, "the host passed a malformed request on to the server")
        }));
        Some(())
    }),
];

/// Hosts and their libraries post other things too, which are none of our business.
pub fn is_of_bridge(data: &Value) -> bool {
    data.get("jsonrpc").is_some() || data["method"].as_str().is_some_and(|method| method.starts_with("ui/"))
}

pub fn is_empty_result(answer: Message) -> bool {
    answer.result().as_object().is_some_and(|members| members.keys().all(|key| key == "_meta"))
}

/// Ends the check unless the host answered the view's last request, and so had its chance with those before.
fn answered_barrier(mount: &Mount, verdicts: &mut Verdicts) -> Option<()> {
    reached(verdicts, mount.answer("last").is_some(), "the host answered no barrier")
}

pub fn ignores_intruder(run: &Run, mount: &Mount, verdicts: &mut Verdicts) -> Option<()> {
    reached(verdicts, *mount.found("intruded") == json!(true), "the view could not run a nested frame")?;
    run.relayed(verdicts, mount.fixture, "after-intruder")?;
    let relayed = run.call_noted(mount.fixture, "intruder");
    verdicts.pass_unless(
        relayed.map(|call| call.request.fault("/params", "a call that a nested frame posted reached the server")),
    );
    Some(())
}

/// Ends the check, with a finding, if the host answered the barrier `before` and not the one `after`.
fn survives(run: &Run, mount: &Mount, verdicts: &mut Verdicts, before: &str, after: &str, what: &str) -> Option<()> {
    if mount.answer(before).is_none() {
        run.unless_found(verdicts, &["host.validation.incoming"])?;
        run.explain_absence(mount, verdicts);
        return None;
    }
    let has_crashed = matches!(mount.ending, Some(Ending::Unplayed(_)));
    if mount.answer(after).is_none() && (has_crashed || mount.sent(after).is_some()) {
        verdicts.violated(format!("after {what}, the bridge stopped answering"));
        return None;
    }
    Some(())
}
