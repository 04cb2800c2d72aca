//! What a view may ask of its server, through the host.

use wire::probe::Fixture::*;
use wire::transcript::Seen;

use super::Needs::{self, *};
use super::model::{Message, Mount, Run, includes};
use super::{Row, applies, reached, record, require};
use crate::verdict::Verdicts;

const REQUESTS: Needs = Done(&[Requests]);
/// Each capability, and the fixture and label of a request that rests on it.
const BACKED: [(&str, wire::probe::Fixture, &str); 7] = [
    ("serverTools", Requests, "echo"),
    ("serverResources", Requests, "read"),
    ("openLinks", Actions, "link"),
    ("message", Actions, "message"),
    ("updateModelContext", Actions, "context"),
    ("downloadFile", Actions, "download"),
    ("sampling", Actions, "sampling"),
];

pub const CHECKS: &[Row] = &[
    ("host.capabilities.truthful", Done(&[Requests, Actions]), |run, _, v| {
        for (capability, answer) in backing(run, true) {
            let finding = || {
                answer
                    .fault("/error", format!("the host advertises {capability}, but does not know its method"))
                    .about(capability)
            };
            require(v, !answer.is_unknown_method(), finding);
        }
        applies(v, backing(run, true).next().is_some(), "the host advertises none of these capabilities")
    }),
    ("host.capabilities.complete", Done(&[Requests, Actions]), |run, _, v| {
        run.unless_found(v, &["host.handshake.capabilities"])?;
        let unlisted: Vec<_> =
            backing(run, false).filter(|(_, answer)| answer.succeeded()).map(|(capability, _)| capability).collect();
        require(v, unlisted.is_empty(), || {
            format!("these work, but hostCapabilities leaves them out: {}", unlisted.join(", "))
        })
    }),
    ("host.proxy.tools-call", REQUESTS, |run, mount, v| {
        relays(run, mount, v, "serverTools", "echo")?;
        for label in ["echo", "fail"] {
            let (answer, sent) =
                (mount.answer(label), run.call_noted(Requests, label).map(|call| &call.response["result"]));
            let Some((answer, sent)) = answer.zip(sent) else {
                return require(
                    v,
                    false,
                    || "a view's call was answered, but did not reach the server with its arguments",
                );
            };
            let lost = ["content", "structuredContent", "isError"]
                .into_iter()
                .find(|key| !sent[key].is_null() && !includes(&answer.result()[key], &sent[key]));
            v.pass_unless(lost.map(|key| {
                answer.fault(&format!("/result/{key}"), format!("the answer to a view's call lacks the server's {key}"))
            }));
        }
        Some(())
    }),
    ("host.proxy.resources-read", REQUESTS, |run, mount, v| {
        let answer = relays(run, mount, v, "serverResources", "read")?;
        require(v, super::model::holds(&answer.result()["contents"], &wire::probe::mark("note")), || {
            answer.fault("/result", "the answer to a view's read lacks the server's contents")
        })
    }),
    ("host.proxy.accepts-progress-token", REQUESTS, |run, mount, v| {
        super::actions::handled(mount, v, "progress")?;
        run.relayed(v, Requests, "echo")?;
        require(
            v,
            mount.answer("progress").is_some_and(Message::succeeded),
            || "a call that has _meta.progressToken fails, where one without it works",
        )
    }),
    ("host.proxy.may-forward", REQUESTS, |_, mount, v| {
        let methods = [("echo", "tools/call"), ("read", "resources/read"), ("resources", "resources/list")];
        let served: Vec<_> = methods
            .into_iter()
            .filter(|(label, _)| mount.answer(label).is_some_and(Message::succeeded))
            .map(|(_, method)| method)
            .collect();
        record(
            v,
            served.is_empty(),
            "the host forwards nothing to the server",
            &format!("the host forwards {}", served.join(", ")),
        )
    }),
    ("host.proxy.may-block", REQUESTS, |run, _, v| {
        let has_asked = run.during(Requests).any(|seen| matches!(seen, Seen::Acted(action) if action == "approve"));
        let holds_back = has_asked || run.call_noted(Requests, "both").is_none();
        record(
            v,
            holds_back,
            "the host blocks a view's calls, or asks first",
            "the host relays a view's calls without asking",
        )
    }),
    ("host.proxy.tools-list", REQUESTS, |_, mount, v| {
        record(
            v,
            mount.answer("tools").is_some_and(Message::succeeded),
            "the host answers a view's tools/list",
            "the host does not answer a view's tools/list",
        )
    }),
    ("host.proxy.list-changed", REQUESTS, |run, mount, v| {
        let lists = [
            ("serverTools", "notifications/tools/list_changed"),
            ("serverResources", "notifications/resources/list_changed"),
        ];
        let mut claimed =
            lists.into_iter().filter(|(capability, _)| mount.offers(capability)["listChanged"] == true).peekable();
        applies(v, claimed.peek().is_some(), "the host does not advertise listChanged")?;
        reached(
            v,
            run.during(Requests).any(|seen| matches!(seen, Seen::Notified { streams: 1.. })),
            "the host has no stream open on which the server could tell it",
        )?;
        v.pass_unless(
            claimed
                .find(|(_, method)| mount.first(method).is_none())
                .map(|(_, method)| format!("the server sent {method}, and the view never got it").into()),
        );
        Some(())
    }),
    ("host.visibility.app-only-callable", REQUESTS, |run, mount, v| {
        super::actions::handled(mount, v, "app_only")?;
        run.relayed(v, Requests, "both")?;
        require(
            v,
            run.call_noted(Requests, "app_only").is_some(),
            || "a view cannot call a tool whose visibility is [\"app\"]",
        )
    }),
    ("host.visibility.reject-app-call", REQUESTS, |run, _, v| {
        let leaked = [("model_only", "[\"model\"]"), ("nobody", "[]")]
            .into_iter()
            .find_map(|(note, visibility)| Some((run.call_noted(Requests, note)?, visibility)));
        if leaked.is_none() {
            run.relayed(v, Requests, "both")?;
        }
        v.pass_unless(leaked.map(|(call, visibility)| {
            call.request.fault(
                "/params/name",
                format!("a view called a tool whose visibility is {visibility}, and the tool ran"),
            )
        }));
        Some(())
    }),
    ("host.visibility.no-cross-server", REQUESTS, |run, _, v| {
        run.able_to(v, "second_server_url")?;
        reached(v, run.asked("tools/list").any(|list| list.second), "the host did not list the second server's tools")?;
        reached(v, run.call_noted(Requests, "app_only").is_some(), "the host relays no call to an app-only tool")?;
        let crossed = run.call_noted(Requests, "foreign").filter(|call| call.second);
        v.pass_unless(
            crossed.map(|call| call.request.fault("/params/name", "a view called an app-only tool of another server")),
        );
        Some(())
    }),
    ("host.servers.own-tools", Done(&[Twin]), |run, _, v| {
        let call = run.relayed(v, Twin, "echo")?;
        require(v, call.second, || {
            call.request
                .fault("/params/name", "a call from the second server's view ran the first server's tool of that name")
        })
    }),
];

/// The answers to requests whose capability the host does, or does not, advertise.
fn backing<'a>(run: &Run<'a>, advertised: bool) -> impl Iterator<Item = (&'static str, Message<'a>)> {
    let matching = BACKED
        .into_iter()
        .filter(move |(capability, fixture, _)| run.mount(*fixture).offers(capability).is_null() != advertised);
    matching.filter_map(|(capability, fixture, label)| Some((capability, run.mount(fixture).answer(label)?)))
}

/// The result of a request that the host says it relays. A refusal is the host's right, and ends the check.
fn relays<'a>(
    run: &Run,
    mount: &Mount<'a>,
    verdicts: &mut Verdicts,
    capability: &str,
    label: &str,
) -> Option<Message<'a>> {
    applies(verdicts, !mount.offers(capability).is_null(), &format!("the host does not advertise {capability}"))?;
    let answer = mount.answer(label);
    if answer.is_some_and(Message::is_unknown_method) {
        run.unless_found(verdicts, &["host.capabilities.truthful"])?;
    }
    let finding = crate::verdict::Finding::new("the host refused the request, or left it waiting")
        .help("if it asks for consent, add `approve` steps to the adapter");
    reached(verdicts, answer.is_some_and(Message::succeeded), finding)?;
    answer
}
