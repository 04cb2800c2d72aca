//! Negotiating the extension, and getting from a tool to its view.

use serde_json::Value;
use wire::apps::{EXTENSION, MIME_TYPE, is_app_type};
use wire::probe::{Fixture::*, NON_ASCII};
use wire::transcript::{Ending, Seen};

use super::Needs::*;
use super::model::{Message, Mount, Run};
use super::{Row, reached, record, require};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Row] = &[
    ("host.negotiation.advertises", Tried(&[Plain]), |run, _, v| {
        reached(v, run.asked("resources/read").next().is_some(), "the host read no view, so it may not use Apps")?;
        let (request, at) =
            greetings(run).find(|(request, at)| request.data.pointer(at).is_some()).or(greetings(run).next())?;
        require(v, request.data.pointer(&at).is_some(), || {
            request.fault(&at, format!("the host shows views, but does not advertise {EXTENSION}"))
        })
    }),
    ("host.negotiation.mime-types", Tried(&[Plain]), |run, _, v| {
        run.unless_found(v, &["host.negotiation.advertises"])?;
        let (request, at) = greetings(run).find(|(request, at)| request.data.pointer(at).is_some())?;
        let types = request.data.pointer(&at)?["mimeTypes"].as_array();
        let names_html = types.is_some_and(|types| types.iter().filter_map(Value::as_str).any(is_app_type));
        require(v, names_html, || {
            request.fault(&format!("{at}/mimeTypes"), format!("mimeTypes does not list {MIME_TYPE}"))
        })
    }),
    ("host.resource.accepts-text", Tried(&[Plain]), |run, plain, v| {
        reached(v, plain.is_shown() || run.mount(Blob).is_shown(), "no view appeared")?;
        require(v, plain.is_shown(), || "the host shows a view that comes as a blob, but not one that comes as text")
    }),
    ("host.resource.accepts-blob", Tried(&[Blob]), |run, blob, v| {
        renders(run, blob, v, "a view that comes as a base64 blob was not shown")?;
        decoded(blob, v)
    }),
    ("host.resource.unlisted", Tried(&[Unlisted]), |run, mount, v| {
        renders(run, mount, v, "a view that resources/list leaves out was not shown")
    }),
    ("host.resource.renders-linked-view", Tried(&[NestedKey]), |run, mount, v| {
        renders(run, mount, v, "a tool that has only _meta.ui.resourceUri was not given its view")
    }),
    ("host.resource.legacy-key", Tried(&[FlatKey, BothMeta]), |run, mount, v| {
        run.unless_found(v, &["host.resource.renders-linked-view"])?;
        if run.mount(BothMeta).found("page")["decoy"] == true {
            v.violated("where a tool's two keys differ, the host shows the view of the flat one");
        }
        renders(run, mount, v, "a tool that has only the flat ui/resourceUri key was not given its view")
    }),
    ("host.entrypoints.ignores-unknown", Tried(&[ResourceModes]), |run, mount, v| {
        renders(
            run,
            mount,
            v,
            "a tool with an unknown entrypoint, whose view also lists an unknown display mode, was not given its view",
        )
    }),
    ("host.resource.uses-read", Shown(&[Plain]), |run, _, v| {
        let is_exact = |uri: &str| uri.ends_with("/plain.html");
        let was_read =
            run.asked("resources/read").any(|read| read.request.params()["uri"].as_str().is_some_and(is_exact));
        require(v, was_read, || "the view was shown, but resources/read was never sent for its exact URI")
    }),
    ("host.resource.prefetch", Shown(&[Plain]), |run, _, v| {
        let is_other = |uri: &Value| uri.as_str().is_some_and(|uri| !uri.contains("/plain.html"));
        let early =
            run.asked("resources/read").any(|read| read.during == Plain && is_other(&read.request.params()["uri"]));
        record(
            v,
            early,
            "the host reads views before their tools are called",
            "the host reads a view when its tool is called",
        )
    }),
    ("host.resource.domain", Tried(&[Domain]), |run, mount, v| {
        let origin = |mount: &Mount| mount.found("page")["origin"].clone();
        match mount.ending? {
            Ending::NoView => v.note("the host shows no view whose domain it does not know"),
            _ if !mount.is_shown() => run.explain_absence(mount, v),
            _ if origin(mount) == origin(run.mount(Plain)) => v.note("domain does not change the view's origin"),
            _ => v.note("a view with a domain has another origin than one without"),
        }
        Some(())
    }),
    ("host.resource.prefers-border", Shown(&[Domain]), |run, _, v| {
        let mut decoration =
            |fixture| Some(run.frames(fixture, v)?.iter().map(|frame| &frame.decoration).collect::<Vec<_>>());
        let differs = decoration(Plain)? != decoration(Domain)?;
        record(
            v,
            differs,
            "prefersBorder changes the frame's border or background",
            "prefersBorder changes nothing about the frame",
        )
    }),
    ("host.servers.own-resource", Tried(&[Twin]), |run, twin, v| {
        let was_read = run.asked("resources/read").any(|read| read.second);
        let other_appeared = run.during(Twin).any(|seen| matches!(seen, Seen::Probe { fixture: Plain, entry: wire::transcript::Entry::Found { name, .. }, .. } if name == "page"));
        if !twin.is_shown() {
            reached(
                v,
                other_appeared && !was_read && run.call_of(Twin).is_some(),
                "the host did not show the view of a tool on the second server",
            )?;
            return require(
                v,
                false,
                || "a tool of the second server was given the first server's view, which has the same URI",
            );
        }
        let has_other_policy = run.hit(Twin, "shared/fetch").is_some() && twin.found("refused own/fetch") == true;
        require(
            v,
            !has_other_policy,
            || "the second server's view runs under the policy of the first server's, which has the same URI",
        )
    }),
];

/// Each request that carries the client's capabilities, with a pointer to where the extension belongs.
fn greetings<'a>(run: &Run<'a>) -> impl Iterator<Item = (Message<'a>, String)> {
    let at = |capabilities: &str| wire::json::member(&format!("{capabilities}/extensions"), EXTENSION);
    let in_meta = wire::json::member("/params/_meta", wire::mcp::META_CAPABILITIES);
    let stateless =
        run.asked("tools/call").filter(|call| call.request.params()["_meta"][wire::mcp::META_VERSION].is_string());
    let stateless = stateless.map(move |call| (call.request, at(&in_meta)));
    stateless.chain(run.asked("initialize").map(move |asked| (asked.request, at("/params/capabilities"))))
}

/// The plain view is the control: this one differs from it in one way.
pub fn renders(run: &Run, mount: &Mount, verdicts: &mut Verdicts, otherwise: &str) -> Option<()> {
    let control = run.mount(wire::probe::Fixture::first(run.setting.legacy));
    let was_withheld = mount.ending == Some(&Ending::NoView) && control.is_shown();
    if !mount.is_shown() && !was_withheld {
        run.explain_absence(mount, verdicts);
        return None;
    }
    require(verdicts, mount.is_shown(), || format!("{otherwise} (tool {})", mount.fixture.tool()))
}

pub fn decoded(mount: &Mount, verdicts: &mut Verdicts) -> Option<()> {
    let text = mount.found("page")["text"].as_str().filter(|text| *text != NON_ASCII)?;
    let evidence = Evidence::text("the view's text", text).expected(NON_ASCII);
    verdicts.warn(Finding::new("the blob's bytes were not decoded as UTF-8").evidence(evidence));
    Some(())
}
