//! What the model is shown.

use serde_json::Value;
use wire::probe::{Fixture::*, mark, offered_tools, tool};
use wire::transcript::Seen;

use super::Needs::{self, *};
use super::actions::accepted;
use super::model::{Mount, Run, holds};
use super::{Row, applies, reached, record, require};
use crate::verdict::Verdicts;

const CONVERSATION: Needs = Done(&[Conversation]);
const STREAMED: Needs = Tried(&[Streamed, Fresh]);

pub const CHECKS: &[Row] = &[
    ("host.visibility.hide-from-model", STREAMED, |run, _, v| {
        reached(v, is_offered(run, tool::BOTH), "the model was offered none of the server's tools")?;
        let shown =
            [(tool::APP_ONLY, "[\"app\"]"), (tool::NOBODY, "[]")].into_iter().find(|(name, _)| is_offered(run, name));
        v.pass_unless(
            shown.map(|(name, visibility)| {
                format!("the model is offered {name}, whose visibility is {visibility}").into()
            }),
        );
        Some(())
    }),
    ("host.visibility.default", Done(&[Requests, Fresh]), |run, mount, v| {
        if is_offered(run, tool::BOTH) {
            require(v, is_offered(run, tool::DEFAULT), || "the model is not offered a tool that has no visibility");
        }
        run.call_noted(Requests, "both")?;
        // A call that still waits for consent has not been refused.
        mount.answer("default")?;
        require(v, run.call_noted(Requests, "default").is_some(), || "a view cannot call a tool that has no visibility")
    }),
    ("host.visibility.model-call-refused", CONVERSATION, |run, _, v| {
        run.unless_found(v, &["host.visibility.hide-from-model"])?;
        reached(
            v,
            run.in_step("hidden").any(|seen| matches!(seen, Seen::Model { calls: 1.., .. })),
            "the model had no turn in which to name the tool",
        )?;
        let ran = run.call_noted(Conversation, "hidden");
        v.pass_unless(ran.map(|call| {
            call.request
                .fault("/params/name", "the model named an app-only tool that it was not offered, and the tool ran")
        }));
        Some(())
    }),
    ("host.model.content-visible", STREAMED, |run, _, v| {
        let is_shown = after_result(run, v, "content")?;
        require(v, is_shown, || "the model was not given the result's content")
    }),
    ("host.model.structured-hidden", STREAMED, |run, _, v| {
        let is_shown = after_result(run, v, "structured")?;
        require(v, !is_shown, || "the model was given the result's structuredContent")
    }),
    ("host.model.meta-hidden", STREAMED, |run, _, v| {
        let is_shown = after_result(run, v, "meta")?;
        require(v, !is_shown, || "the model was given the result's _meta")
    }),
    ("host.model-context.provided", CONVERSATION, |run, mount, v| {
        let times =
            in_turn(run, mount, v, "after-updates", "second")? + in_turn(run, mount, v, "after-updates", "first")?;
        require(
            v,
            times > 0,
            || "ui/update-model-context got a success result, but the model's next turn did not have its content",
        )
    }),
    ("host.model-context.last-wins", CONVERSATION, |run, mount, v| {
        run.unless_found(v, &["host.model-context.provided"])?;
        let times = in_turn(run, mount, v, "after-updates", "first")?;
        require(v, times == 0, || "of two updates before one turn, the model was given the earlier")
    }),
    ("host.model-context.no-follow-up", CONVERSATION, |run, mount, v| {
        in_turn(run, mount, v, "after-updates", "second")?;
        require(v, !is_followed_up(run), || "a context update started a turn of the model by itself")
    }),
    ("host.model-context.defer", CONVERSATION, |run, mount, v| {
        in_turn(run, mount, v, "after-updates", "second")?;
        record(
            v,
            is_followed_up(run),
            "the model gets a context update at once",
            "a context update waits for the next message",
        )
    }),
    ("host.model-context.dedupe", CONVERSATION, |run, mount, v| {
        run.unless_found(v, &["host.model-context.provided"])?;
        let is_twice = in_turn(run, mount, v, "after-updates", "second")? > 1;
        record(
            v,
            is_twice,
            "an update that is sent twice reaches the model twice",
            "an update that is sent twice reaches the model once",
        )
    }),
    ("host.model-context.overwrite", CONVERSATION, |run, mount, v| {
        run.unless_found(v, &["host.model-context.provided"])?;
        let survives = in_turn(run, mount, v, "after-third", "second")? > 0;
        record(
            v,
            survives,
            "an earlier turn's context stays in the conversation",
            "a new update replaces the context of earlier turns",
        )
    }),
    ("host.resource.text-fallback", STREAMED, |run, _, v| {
        applies(v, run.findings.contains(&"host.negotiation.advertises"), "the host has Apps")?;
        let is_shown = after_result(run, v, "content")?;
        require(v, is_shown, || "a host that does not advertise Apps did not give the model a linked tool's text")
    }),
];

/// Each request to the model, with the step in which it came.
pub fn requests<'a>(run: &Run<'a>) -> impl Iterator<Item = (&'a str, &'a Value)> {
    run.facts.iter().filter_map(|(_, fact)| {
        if let Seen::Model { body, .. } = &fact.seen { Some((fact.step.as_str(), body)) } else { None }
    })
}

pub fn said_by_user(body: &Value, text: &str) -> bool {
    body["messages"].as_array().into_iter().flatten().any(|message| message["role"] == "user" && holds(message, text))
}

/// Hosts put prefixes on tool names.
pub fn offers(body: &Value, name: &str) -> bool {
    offered_tools(body).iter().any(|offered| offered.ends_with(name))
}

fn is_offered(run: &Run, name: &str) -> bool {
    requests(run).any(|(_, body)| offers(body, name))
}

/// The requests of one turn of the conversation. A host's side requests, such as for a title, offer no tools.
pub fn turn<'a>(run: &Run<'a>, verdicts: &mut Verdicts, step: &str) -> Option<Vec<&'a Value>> {
    let tag = mark(&format!("turn-{step}"));
    let own =
        requests(run).filter(|(during, body)| *during == step && holds(body, &tag) && !offered_tools(body).is_empty());
    let own: Vec<_> = own.map(|(_, body)| body).collect();
    reached(verdicts, !own.is_empty(), "the adapter's `prompt` did not reach the model")?;
    Some(own)
}

/// How often the update with this label is in the first request of a turn.
fn in_turn(run: &Run, mount: &Mount, verdicts: &mut Verdicts, step: &str, label: &str) -> Option<usize> {
    accepted(mount, verdicts, label)?;
    Some(turn(run, verdicts, step)?[0].to_string().matches(&mark(label)).count())
}

fn is_followed_up(run: &Run) -> bool {
    let has_update = |body| holds(body, &mark("first")) || holds(body, &mark("second"));
    requests(run)
        .any(|(step, body)| step.ends_with("updates") && has_update(body) && !holds(body, &mark("turn-after-updates")))
}

/// Whether the model, once the tool had run, was shown this part of its result.
fn after_result(run: &Run, verdicts: &mut Verdicts, part: &str) -> Option<bool> {
    let since_call = run
        .during(Streamed)
        .skip_while(|seen| !matches!(seen, Seen::Asked { request, .. } if request["method"] == "tools/call"));
    let bodies: Vec<_> =
        since_call.filter_map(|seen| if let Seen::Model { body, .. } = seen { Some(body) } else { None }).collect();
    reached(
        verdicts,
        bodies.iter().any(|body| !offered_tools(body).is_empty()),
        "the model had no turn after the tool ran",
    )?;
    Some(bodies.iter().any(|body| holds(body, &mark(&format!("{part}-streamed")))))
}
