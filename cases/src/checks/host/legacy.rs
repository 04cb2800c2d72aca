//! Hosts of the first generation of mcp-ui.

use wire::legacy::RESPONSE;
use wire::probe::{Fixture::*, mark};

use super::Needs::{self, *};
use super::conversation::requests;
use super::model::{Message, Mount, holds};
use super::resources::{decoded, renders};
use super::{Row, reached, require};
use crate::verdict::Verdicts;

const HTML: Needs = Done(&[LegacyHtml]);

pub const CHECKS: &[Row] = &[
    ("host.legacy.renders-blob", Tried(&[LegacyBlob]), |run, mount, v| {
        renders(run, mount, v, "embedded HTML that comes as a base64 blob was not shown")?;
        decoded(mount, v)
    }),
    ("host.legacy.renders-url", Tried(&[LegacyUrl]), |run, mount, v| {
        renders(run, mount, v, "the URL of an embedded text/uri-list was not loaded")
    }),
    ("host.legacy.isolates-host", HTML, |_, mount, v| {
        require(v, mount.found("reaches-top") == false, || "embedded HTML can read the document of the host's page")
    }),
    ("host.legacy.render-data", HTML, |_, mount, v| {
        let data = reply(mount, "ui-lifecycle-iframe-render-data", "render-data");
        require(
            v,
            data.is_some_and(|data| holds(&data.data["payload"]["renderData"], &mark("render-data"))),
            || "ui-request-render-data was not answered with the resource's initial render data",
        )
    }),
    ("host.legacy.acknowledges", HTML, |_, mount, v| {
        require(
            v,
            reply(mount, "ui-message-received", "tool").is_some(),
            || "an action got no ui-message-received with its messageId",
        )
    }),
    ("host.legacy.responds", HTML, |_, mount, v| {
        require(
            v,
            reply(mount, RESPONSE, "tool").is_some(),
            || "an action got no ui-message-response with its messageId",
        )
    }),
    ("host.legacy.tool", HTML, |run, mount, v| {
        reached(
            v,
            run.call_noted(LegacyHtml, "tool").is_some() || !is_refused(mount, "tool"),
            "the host refused the action",
        )?;
        require(v, run.call_noted(LegacyHtml, "tool").is_some(), || "a tool action did not reach the server")
    }),
    ("host.legacy.prompt", HTML, |run, mount, v| {
        let text = mark("prompt");
        let is_said = requests(run).any(|(_, body)| holds(body, &text)) || run.on_page(&text)?;
        reached(v, is_said || !is_refused(mount, "prompt"), "the host refused the action")?;
        require(v, is_said, || "a prompt action reached neither the model nor the page")
    }),
    ("host.legacy.link", HTML, |run, mount, v| {
        let is_opened = run.hit(LegacyHtml, "link/page").is_some();
        reached(v, is_opened || !is_refused(mount, "link"), "the host refused the action")?;
        require(v, is_opened, || "a link action opened no page")
    }),
    ("host.legacy.intent", HTML, |run, mount, v| {
        run.unless_found(v, &["host.legacy.responds"]).and_then(|()| answered(mount, v, "intent"))
    }),
    ("host.legacy.notify", HTML, |run, mount, v| {
        run.unless_found(v, &["host.legacy.responds"]).and_then(|()| answered(mount, v, "notify"))
    }),
    ("host.legacy.ignores-other-frames", HTML, super::rpc::ignores_intruder),
];

fn reply<'a>(mount: &Mount<'a>, kind: &str, id: &str) -> Option<Message<'a>> {
    mount.received().find(|message| message.data["type"] == kind && message.data["messageId"] == id)
}

fn is_refused(mount: &Mount, action: &str) -> bool {
    reply(mount, RESPONSE, action).is_some_and(|response| response.data["payload"].get("error").is_some())
}

/// What such an action means is the host's own affair, but a view may wait for the response.
fn answered(mount: &Mount, verdicts: &mut Verdicts, action: &str) -> Option<()> {
    require(verdicts, reply(mount, RESPONSE, action).is_some(), || format!("the {action} action got no response"))
}
