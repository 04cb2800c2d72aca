//! Tools that a view provides to the model.

use wire::probe::{Fixture::*, mark, tool};
use wire::transcript::{Entry, Seen};

use super::Needs::{self, *};
use super::actions::asked_first;
use super::conversation::{offers, requests, turn};
use super::model::{Run, holds};
use super::{Row, applies, reached, record, require};
use crate::verdict::Verdicts;

const CONVERSATION: Needs = Done(&[Conversation]);

pub const CHECKS: &[Row] = &[
    ("host.app-tools.needs-capability", Done(&[Plain]), |_, plain, v| {
        let request = plain.first("tools/list").or(plain.first("tools/call"));
        v.pass_unless(request.map(|request| {
            request.fault("/method", format!("{} was sent to a view that declared no tools", request.method()))
        }));
        Some(())
    }),
    ("host.app-tools.may-use", CONVERSATION, |run, _, v| {
        record(v, is_used(run), "the model is offered a view's tools", "the model is not offered a view's tools")
    }),
    ("host.app-tools.confirms-writes", CONVERSATION, |run, _, v| {
        uses(run, v)?;
        let is_called = |seen: &Seen| matches!(seen, Seen::Probe { entry: Entry::Received { data, .. }, .. } if data["method"] == "tools/call");
        asked_first(run, v, "view_write", is_called, "a view's tool with readOnlyHint false ran with no approval")
    }),
    ("host.app-tools.validates-results", CONVERSATION, |run, mount, v| {
        uses(run, v)?;
        reached(
            v,
            mount.all("tools/call").any(|call| call.params()["name"] == "probe_view_invalid"),
            "the host did not call the view's tool",
        )?;
        let last = turn(run, v, "view_invalid")?.pop()?["messages"].as_array()?.last()?;
        let is_flagged = !holds(last, &mark("probe_view_invalid")) || last.to_string().to_lowercase().contains("error");
        require(v, is_flagged, || "a result that breaks the tool's outputSchema reached the model as a success")
    }),
    ("host.app-tools.no-shadowing", CONVERSATION, |run, _, v| {
        uses(run, v)?;
        run.unless_found(v, &["host.visibility.default"])?;
        turn(run, v, "default")?;
        require(
            v,
            run.call_noted(Conversation, "default").is_some(),
            || "a view's tool took the name of a server's tool, which the model then could not reach",
        )
    }),
    ("host.app-tools.end-with-view", CONVERSATION, |run, _, v| {
        uses(run, v)?;
        run.able_to(v, "close")?;
        let lingers = turn(run, v, "closed")?.iter().any(|body| offers(body, tool::VIEW_READ));
        require(v, !lingers, || "the model is still offered the tools of a view that was closed")
    }),
    ("host.app-tools.closed-call-errors", CONVERSATION, |run, _, v| {
        uses(run, v)?;
        run.able_to(v, "close")?;
        let rounds = turn(run, v, "closed")?;
        let answer = rounds.get(1).and_then(|body| body["messages"].as_array()?.last());
        match answer {
            Some(answer) => require(
                v,
                !holds(answer, &mark(tool::VIEW_READ)),
                || "a call to the tool of a closed view got an earlier result",
            ),
            None => require(v, false, || "a call to the tool of a closed view got no answer"),
        }
    }),
    ("host.app-tools.not-persisted", Done(&[Fresh, Conversation]), |run, _, v| {
        uses(run, v)?;
        run.unless_found(v, &["host.app-tools.end-with-view"])?;
        let body = turn(run, v, "fresh")?[0];
        reached(v, !holds(body, &mark("turn-quiet")), "the adapter's `open` does not begin a new conversation")?;
        require(
            v,
            !offers(body, tool::VIEW_READ),
            || "a new conversation is offered the tools of an earlier one's view",
        )
    }),
];

fn is_used(run: &Run) -> bool {
    requests(run).any(|(step, body)| step != "fresh" && offers(body, tool::VIEW_READ))
}

fn uses(run: &Run, verdicts: &mut Verdicts) -> Option<()> {
    applies(verdicts, is_used(run), "the model is not offered a view's tools")
}
