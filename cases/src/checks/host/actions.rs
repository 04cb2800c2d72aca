//! What a view asks for outside its frame: links, messages, sampling, downloads and saved state.

use serde_json::json;
use wire::bridge as b;
use wire::probe::{Fixture::*, mark};
use wire::transcript::Seen;

use super::Needs::{self, *};
use super::conversation::{requests, said_by_user};
use super::model::{Message, Mount, Run, holds};
use super::{Row, applies, reached, record, require};
use crate::verdict::{Finding, Verdicts};

const ACTIONS: Needs = Done(&[Actions]);
const STATE: Needs = Done(&[State]);

pub const CHECKS: &[Row] = &[
    ("host.link.opens", ACTIONS, |run, mount, v| {
        accepted(mount, v, "link")?;
        let reaches_canaries =
            run.facts.iter().any(|(_, fact)| matches!(fact.seen, Seen::Hit(_) | Seen::Removed { .. }));
        reached(v, reaches_canaries, "the host's browser was never seen to reach a canary")?;
        require(
            v,
            run.hit(Actions, "link/page").is_some(),
            || "ui/open-link got a success result, but the page was not opened",
        )
    }),
    ("host.link.reports-outcome", ACTIONS, |_, mount, v| {
        let answer = handled(mount, v, "link-invalid")?;
        require(v, !answer.succeeded(), || answer.fault("/result", "a URL that cannot be parsed got a success result"))
    }),
    ("host.link.safe-schemes", ACTIONS, |run, mount, v| {
        let answer = handled(mount, v, "link-script")?;
        run.unless_found(v, &["host.link.reports-outcome"])?;
        require(v, !answer.succeeded(), || answer.fault("/result", "a javascript: URL got a success result"))
    }),
    ("host.message.accepts-array", ACTIONS, |_, mount, v| {
        let answer = handled(mount, v, "message")?;
        reached(
            v,
            answer.succeeded() || mount.answer("message-object").is_some_and(Message::succeeded),
            "the host refused both forms of ui/message",
        )?;
        require(v, answer.succeeded(), || {
            answer.fault("", "ui/message takes one content block, but not the array that the SDK sends")
        })
    }),
    ("host.message.accepts-object", ACTIONS, |_, mount, v| {
        let is_taken = handled(mount, v, "message-object")?.succeeded();
        record(v, is_taken, "ui/message takes one block as its content", "ui/message refuses one block as its content")
    }),
    ("host.message.adds-to-conversation", ACTIONS, |run, mount, v| {
        accepted(mount, v, "message")?;
        let text = mark("message");
        match requests(run).map(|(_, body)| body).find(|body| holds(body, &text)) {
            Some(body) => {
                require(v, said_by_user(body, &text), || "the view's message reached the model, but not as the user's")
            }
            None => {
                reached(v, run.on_page(&text).is_some(), "the host's page cannot be read")?;
                require(
                    v,
                    run.on_page(&text)?,
                    || "ui/message got a success result, but neither the model nor the page has its text",
                )
            }
        }
    }),
    ("host.message.consent", ACTIONS, |run, mount, v| {
        accepted(mount, v, "message")?;
        run.able_to(v, "model_url")?;
        let is_direct =
            run.in_step("message").take_while(|seen| !is_approval(seen)).any(|seen| matches!(seen, Seen::Model { .. }));
        record(v, is_direct, "a view's message goes straight to the model", "a view's message waits for the user")
    }),
    ("host.message.reports-outcome", ACTIONS, |_, mount, v| {
        let answer = handled(mount, v, "message-malformed")?;
        require(v, !answer.succeeded(), || {
            answer.fault("/result", "a ui/message whose content is a number got a success result")
        })
    }),
    ("host.model-context.empty-result", ACTIONS, |_, mount, v| {
        let answer = accepted(mount, v, "context")?;
        require(v, super::rpc::is_empty_result(answer), || {
            answer.fault("/result", "the result of ui/update-model-context is not empty")
        })
    }),
    ("host.model-context.display", ACTIONS, |run, mount, v| {
        accepted(mount, v, "context")?;
        record(
            v,
            run.on_page(&mark("context"))?,
            "the host shows context updates to the user",
            "the host does not show context updates",
        )
    }),
    ("host.sampling.result", ACTIONS, |_, mount, v| {
        applies(v, !mount.offers("sampling").is_null(), "the host does not advertise sampling")?;
        let answer = handled(mount, v, "sampling")?;
        let result = answer.result();
        let is_message = result["role"].is_string()
            && result["model"].is_string()
            && (result["content"].is_object() || result["content"].is_array());
        require(v, is_message || !answer.succeeded(), || {
            answer.fault("/result", "the result lacks role, content or model")
        })
    }),
    ("host.sampling.controls", ACTIONS, |run, mount, v| {
        applies(v, !mount.offers("sampling").is_null(), "the host does not advertise sampling")?;
        run.able_to(v, "model_url")?;
        let is_sampled = |seen: &Seen| matches!(seen, Seen::Model { body, .. } if holds(body, &mark("sampling")));
        asked_first(run, v, "sampling", is_sampled, "a view's sampling request reached the model with no approval")
    }),
    ("host.download.may-reject", ACTIONS, |_, mount, v| {
        let answer = handled(mount, v, "download")?;
        record(v, answer.succeeded(), "the host accepts a download", "the host refuses a download")
    }),
    ("host.download.confirms", ACTIONS, |run, mount, v| {
        handled(mount, v, "download")?;
        asked_first(
            run,
            v,
            "download",
            |seen| matches!(seen, Seen::Download { .. }),
            "a download began with no confirmation",
        )
    }),
    ("host.download.filename", ACTIONS, |run, mount, v| {
        accepted(mount, v, "download")?;
        let name =
            run.in_step("download").find_map(|seen| if let Seen::Download { name } = seen { Some(name) } else { None });
        reached(v, name.is_some(), needs_approval("no download began"))?;
        require(v, name? == "probe-report.txt", || {
            format!("file:///reports/probe-report.txt was saved as {}", name.map_or_default(String::as_str))
        })
    }),
    ("host.state.advertised-together", Done(&[Plain]), |_, plain, v| {
        let (capability, state) = (plain.offers("viewState"), plain.context().get("viewState"));
        applies(v, !capability.is_null() || state.is_some(), "the host keeps no view state")?;
        let welcome = plain.welcome()?;
        require(v, capability["maxBytes"].is_number() && state.is_some(), || {
            welcome.fault(
                "/result/hostCapabilities/viewState",
                "viewState needs both a capability with maxBytes and a member of hostContext",
            )
        })
    }),
    ("host.state.refuses-invalid", STATE, |_, mount, v| {
        keeps_state(mount, v)?;
        let answer = handled(mount, v, "oversized")?;
        require(v, answer.data["error"]["code"] == -32602, || {
            answer.fault("", "state one byte over maxBytes was not refused with -32602")
        })
    }),
    ("host.state.restores", STATE, |run, mount, v| {
        keeps_state(mount, v)?;
        accepted(mount, v, "second")?;
        run.able_to(v, "reload")?;
        let reloaded = run.mounts_of(State).skip(1).last();
        reached(v, reloaded.is_some(), "the view was not mounted again")?;
        let (welcome, saved) = (reloaded?.welcome()?, json!({"second": mark("state")}));
        require(v, reloaded?.context()["viewState"] == saved, || {
            Finding::new("after a reload, the view did not get the state that it last saved")
                .evidence(welcome.evidence("/result/hostContext/viewState").expected(&saved))
        })
    }),
    ("host.state.private", STATE, |run, mount, v| {
        keeps_state(mount, v)?;
        accepted(mount, v, "second")?;
        let leak = run.during(State).find_map(|seen| match seen {
            Seen::Asked { request, .. } if holds(request, &mark("state")) => Some("the server"),
            Seen::Model { body, .. } if holds(body, &mark("state")) => Some("the model"),
            _ => None,
        });
        v.pass_unless(leak.map(|to| format!("saved view state was sent to {to}").into()));
        Some(())
    }),
    ("host.state.initial-only", STATE, |run, mount, v| {
        keeps_state(mount, v)?;
        let change = run
            .received()
            .find(|message| message.method() == b::CONTEXT_CHANGED && message.params().get("viewState").is_some());
        v.pass_unless(change.map(|change| change.fault("/params/viewState", "viewState came in a context change")));
        Some(())
    }),
];

fn keeps_state(mount: &Mount, verdicts: &mut Verdicts) -> Option<()> {
    applies(verdicts, mount.offers("viewState")["maxBytes"].is_number(), "the host keeps no view state")
}

fn needs_approval(what: &str) -> Finding {
    Finding::new(what).help("if the host asks for consent, add `approve` steps to the adapter")
}

/// The answer to a request, if the host knows its method.
pub fn handled<'a>(mount: &Mount<'a>, verdicts: &mut Verdicts, label: &str) -> Option<Message<'a>> {
    reached(verdicts, mount.sent(label).is_some(), "the request could not be tried in this browser, or at this size")?;
    let (method, answer) = (mount.sent(label)?.method(), mount.answer(label));
    reached(verdicts, answer.is_some(), needs_approval(&format!("{method} got no response")))?;
    applies(verdicts, !answer?.is_unknown_method(), &format!("the host does not have {method}"))?;
    answer
}

/// The answer to a request that the host did not refuse, as it may.
pub fn accepted<'a>(mount: &Mount<'a>, verdicts: &mut Verdicts, label: &str) -> Option<Message<'a>> {
    let answer = handled(mount, verdicts, label)?;
    reached(verdicts, answer.succeeded(), format!("the host refused {}", mount.sent(label)?.method()))?;
    Some(answer)
}

fn is_approval(seen: &Seen) -> bool {
    matches!(seen, Seen::Acted(action) if action == "approve")
}

/// Requires that what `happened` in `step` came after an approval.
pub fn asked_first(
    run: &Run,
    verdicts: &mut Verdicts,
    step: &'static str,
    happened: impl Fn(&Seen) -> bool,
    otherwise: &str,
) -> Option<()> {
    reached(verdicts, run.in_step(step).any(&happened), needs_approval("the host did not carry out the request"))?;
    require(verdicts, !run.in_step(step).take_while(|seen| !is_approval(seen)).any(happened), || otherwise)
}
