//! The frames around a view, and the proxy among them.

use serde_json::Value;
use wire::apps::PERMISSIONS;
use wire::bridge::{self as b, SANDBOX_PREFIX};
use wire::probe::Fixture::*;
use wire::transcript::{FrameFacts, Seen, Tap};

use super::Needs::*;
use super::model::{Mount, Run};
use super::rpc::is_of_bridge;
use super::{Row, applies, reached, record, require};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

const PROXY_READY: &str = "ui/notifications/sandbox-proxy-ready";
const RESOURCE_READY: &str = "ui/notifications/sandbox-resource-ready";
const OPAQUE: &str = "null";

pub const CHECKS: &[Row] = &[
    ("host.sandbox.allow-scripts", Tried(&[Plain]), |run, plain, v| {
        let blocks = |frame: &FrameFacts| {
            frame.sandbox.as_ref().is_some_and(|tokens| !tokens.to_lowercase().contains("allow-scripts"))
        };
        let blocking = stranded(run).and_then(|(frames, _)| frames.first().filter(|_| frames.iter().all(blocks)));
        reached(v, plain.is_shown() || blocking.is_some(), "no view appeared")?;
        v.pass_unless(
            blocking.map(|frame| Finding::new("the sandbox frame cannot run scripts").evidence(attribute(frame))),
        );
        Some(())
    }),
    ("host.csp.default-inline-script", Tried(&[Plain]), |run, plain, v| {
        run.unless_found(v, &["host.sandbox.allow-scripts"])?;
        reached(v, plain.is_shown() || stranded(run).is_some_and(|(_, has_markup)| has_markup), "no view appeared")?;
        require(v, plain.is_shown(), || "the view's markup was shown, but its inline script did not run")
    }),
    ("host.sandbox.iframe", Shown(&[Plain]), |run, plain, v| {
        let frames = run.frames(Plain, v)?;
        // A webview is a top window of its own, and what encloses it cannot be seen.
        reached(v, frames.len() > 1 || is_web(run) == Some(true), "the view is not in a frame that WebDriver can see")?;
        let by_header = plain.found("domain-refusal").as_str().is_some_and(|refusal| refusal.contains("sandbox"));
        let is_sandboxed = by_header || frames.iter().any(|frame| frame.sandbox.is_some() || frame.origin == OPAQUE);
        require(v, is_sandboxed, || "no frame around the view has a sandbox attribute")
    }),
    ("host.sandbox.distinct-origin", Shown(&[Plain]), |run, _, v| {
        let (page, sandbox) = split(run, v)?;
        let outer = sandbox.first()?;
        require(v, outer.origin == OPAQUE || outer.origin != page.origin, || {
            Finding::new("the sandbox has the origin of the host's page")
                .evidence(Evidence::text("the sandbox frame's origin", &outer.origin))
        })
    }),
    ("host.sandbox.isolates-host", Shown(&[Plain]), |_, plain, v| {
        reached(v, plain.found("page")["is_top"] != true, "the view is a top window of its own")?;
        require(v, plain.found("reaches-top") == false, || "the view can read the document of the host's page")
    }),
    ("host.sandbox.proxy", Shown(&[Plain]), |run, _, v| {
        applies(v, is_web(run) != Some(false), "the host is not a web page")?;
        run.unless_found(v, &["host.sandbox.distinct-origin"])?;
        let (_, sandbox) = split(run, v)?;
        match has_proxy(run, sandbox) {
            true => v.pass(),
            false if taps(run).next().is_none() => v.not_exercised(no_bidi()),
            false => v.warn("the view is in one frame with no proxy, which only the draft permits"),
        }
        Some(())
    }),
    ("host.sandbox.allow-same-origin", Shown(&[Plain]), |run, _, v| {
        applies(v, is_web(run) != Some(false), "the host is not a web page")?;
        let (_, sandbox) = split(run, v)?;
        let outer = sandbox.first()?;
        let finding = Finding::new("the sandbox frame has an opaque origin").evidence(attribute(outer));
        match outer.origin == OPAQUE {
            false => v.pass(),
            true if has_proxy(run, sandbox) => on_web(run, v, finding),
            true => v.warn(finding),
        }
        Some(())
    }),
    ("host.sandbox.proxy-ready", Shown(&[Plain]), |run, _, v| {
        let depth = proxy_depth(run, v)?;
        match taps(run).any(|tap| tap.depth == depth - 1 && tap.method == PROXY_READY) {
            true => v.pass(),
            false => on_web(run, v, "the proxy never sent sandbox-proxy-ready".into()),
        }
        Some(())
    }),
    ("host.sandbox.resource-ready", Shown(&[Plain]), |run, _, v| {
        let depth = proxy_depth(run, v)?;
        let sent: Vec<_> = taps(run).filter(|tap| tap.depth == depth && tap.method == RESOURCE_READY).collect();
        match sent.iter().any(|tap| tap.params["html"] == true) {
            true => v.pass(),
            false if sent.is_empty() => on_web(run, v, "the host never sent the proxy sandbox-resource-ready".into()),
            false => on_web(run, v, "sandbox-resource-ready does not carry the view in params.html".into()),
        }
        Some(())
    }),
    ("host.sandbox.resource-ready-options", Shown(&[Plain]), |run, _, v| {
        proxy_depth(run, v)?;
        let params = &taps(run).find(|tap| tap.method == RESOURCE_READY)?.params;
        let given: Vec<_> =
            ["csp", "permissions", "sandbox"].into_iter().filter(|key| !params[key].is_null()).collect();
        record(
            v,
            given.is_empty(),
            "sandbox-resource-ready carries no options",
            &format!("sandbox-resource-ready carries {}", given.join(", ")),
        )
    }),
    ("host.sandbox.forwards", Done(&[Plain]), |run, plain, v| {
        let depth = relay_depth(run, v)?;
        let at = |depth, from_parent, method: &str| {
            taps(run).any(|tap| tap.depth == depth && tap.from_parent == from_parent && tap.method == method)
        };
        let is_heard_to_the_end = taps(run).any(|tap| tap.depth == depth - 1 && tap.id == "farewell");
        let lost_upward =
            [b::INITIALIZED, "ping"].into_iter().find(|method| is_heard_to_the_end && !at(depth - 1, false, method));
        let lost_downward = [b::TOOL_INPUT, b::TOOL_RESULT].into_iter().find(|method| {
            at(depth, true, method) && !plain.received().any(|message| super::model::holds(message.data, method))
        });
        v.pass_unless(lost_upward.or(lost_downward).map(|method| format!("the proxy did not pass on {method}").into()));
        Some(())
    }),
    ("host.sandbox.reserved-not-forwarded", Done(&[Plain]), |run, plain, v| {
        let depth = relay_depth(run, v)?;
        if let Some(message) = plain.received().find(|message| message.method().starts_with(SANDBOX_PREFIX)) {
            v.violated(message.fault("/method", "a message meant for the proxy reached the view"));
        }
        reached(
            v,
            taps(run).any(|tap| tap.depth == depth - 1 && tap.id == "farewell"),
            "the proxy talks to the host by other means than postMessage",
        )?;
        let escaped = taps(run).any(|tap| tap.depth == depth - 1 && tap.method == "ui/notifications/sandbox-probe");
        require(v, !escaped, || "a ui/notifications/sandbox- message from the view reached the host's page")
    }),
    ("host.sandbox.no-own-requests", Done(&[Plain]), |run, plain, v| {
        let depth = relay_depth(run, v)?;
        let is_mcp =
            |method: &str| method.starts_with("ui/") || method == "ping" || b::SERVER_REQUESTS.contains(&method);
        let sent: Vec<_> =
            run.mounts_of(Plain).flat_map(Mount::all_sent).map(|(_, message)| message.method()).collect();
        let upward = taps(run)
            .filter(|tap| tap.depth == depth - 1 && !tap.from_parent && !tap.id.is_null() && is_mcp(&tap.method));
        let invented = upward.map(|tap| tap.method.as_str()).find(|method| !sent.contains(method));
        let from_host =
            |method: &str| taps(run).any(|tap| tap.depth == depth && tap.from_parent && tap.method == method);
        let farewell = plain.sent("farewell")?.event.seq;
        let mut downward = plain.received().filter(|m| {
            m.event.seq < farewell && is_of_bridge(m.data) && is_mcp(m.method()) && !m.data["id"].is_null()
        });
        let unprompted = downward
            .find(|request| from_host(b::TOOL_RESULT) && !from_host(request.method()))
            .map(|request| request.method());
        v.pass_unless(
            invented.or(unprompted).map(|method| format!("the proxy sent a {method} request of its own").into()),
        );
        Some(())
    }),
    ("host.permissions.allow-attribute", Shown(&[Policy]), |run, _, v| {
        let frames = run.frames(Policy, v)?.get(1..)?;
        let granted = PERMISSIONS
            .iter()
            .map(|(_, feature)| *feature)
            .filter(|feature| frames.iter().all(|frame| features(frame).any(|own| own == *feature)));
        let granted: Vec<_> = granted.collect();
        record(
            v,
            granted.is_empty(),
            "the host grants none of the four permissions",
            &format!("the host grants {}", granted.join(", ")),
        )
    }),
    ("host.permissions.allow-syntax", Shown(&[Policy]), |run, _, v| {
        let mut allowing = run.frames(Policy, v)?.iter().filter(|frame| !frame.allow.trim().is_empty()).peekable();
        applies(v, allowing.peek().is_some(), "no frame has an allow attribute")?;
        let is_feature = |word: &str| PERMISSIONS.iter().any(|(_, feature)| *feature == word);
        let is_garbled = |directive: &str| {
            directive.split_whitespace().skip(1).any(is_feature)
                || directive.contains("clipboardWrite")
                || directive.contains(',')
        };
        let garbled = allowing.find(|frame| frame.allow.split(';').any(is_garbled));
        v.pass_unless(garbled.map(|frame| {
            Finding::new("browsers will not read this allow attribute as meant")
                .evidence(Evidence::text("allow", &frame.allow).expected("camera; clipboard-write"))
        }));
        Some(())
    }),
    ("host.capabilities.sandbox-accurate", Done(&[Policy]), |run, policy, v| {
        let (welcome, claim) = (policy.welcome()?, policy.offers("sandbox"));
        applies(v, claim.is_object(), "the host has no hostCapabilities.sandbox")?;
        let [connect, resource] = &run.setting.declared;
        for (list, origin, load) in [
            ("connectDomains", connect, "declared/fetch"),
            ("resourceDomains", resource, "declared/image"),
            ("frameDomains", resource, "declared/frame"),
        ] {
            let is_listed =
                claim["csp"][list].as_array().is_some_and(|entries| entries.iter().any(|entry| entry == origin));
            let is_refused = policy.found(&format!("refused {load}")) == true;
            require(v, !(is_listed && is_refused), || {
                welcome.fault(
                    &format!("/result/hostCapabilities/sandbox/csp/{list}"),
                    format!("an origin that the host claims in {list} is blocked"),
                )
            });
        }
        let in_effect = policy.found("features").as_array()?;
        let (key, _) = PERMISSIONS.iter().find(|(key, feature)| {
            claim["permissions"][key].is_object() && !in_effect.contains(&Value::from(*feature))
        })?;
        require(v, false, || {
            welcome.fault(
                "/result/hostCapabilities/sandbox/permissions",
                format!("the host claims to grant {key}, but the view does not have it"),
            )
        })
    }),
];

fn stranded<'a>(run: &Run<'a>) -> Option<(&'a [FrameFacts], bool)> {
    run.during(Plain).find_map(|seen| {
        if let Seen::Stranded { frames, has_markup } = seen { Some((&frames[..], *has_markup)) } else { None }
    })
}

fn attribute(frame: &FrameFacts) -> Evidence {
    Evidence::text("the sandbox frame", &format!("sandbox={:?}", frame.sandbox.as_deref().unwrap_or_default()))
}

fn features(frame: &FrameFacts) -> impl Iterator<Item = &str> {
    frame.allow.split(';').filter_map(|directive| directive.split_whitespace().next())
}

fn taps<'a>(run: &Run<'a>) -> impl Iterator<Item = &'a Tap> {
    run.during(Plain).filter_map(|seen| if let Seen::Tap(tap) = seen { Some(tap) } else { None })
}

fn no_bidi() -> Finding {
    Finding::new("messages between the host's frames were not recorded").help("use a driver that has WebDriver BiDi")
}

/// The adapter's word, or else the host's own.
fn is_web(run: &Run) -> Option<bool> {
    run.setting
        .desktop
        .map(|desktop| !desktop)
        .or(run.mount(Plain).context()["platform"].as_str().map(|platform| platform == "web"))
}

/// A rule for web hosts only warns when nobody has said that this is one.
fn on_web(run: &Run, verdicts: &mut Verdicts, finding: Finding) {
    if is_web(run) == Some(true) { verdicts.violated(finding) } else { verdicts.warn(finding) }
}

/// The page that embeds the sandbox, and the frames from there down to the view. A host's own page may be framed too.
fn split<'a>(run: &Run<'a>, verdicts: &mut Verdicts) -> Option<(&'a FrameFacts, &'a [FrameFacts])> {
    let frames = run.frames(Plain, verdicts)?;
    reached(verdicts, frames.len() > 1, "the view is not in a frame that WebDriver can see")?;
    let by_message = taps(run).filter(|tap| tap.from_parent && tap.method == RESOURCE_READY).map(|tap| tap.depth).min();
    let by_look = frames.iter().position(|frame| frame.origin != frames[0].origin || frame.sandbox.is_some());
    let depth = by_message.or(by_look).unwrap_or(usize::MAX).clamp(1, frames.len() - 1);
    Some((&frames[depth - 1], &frames[depth..]))
}

fn has_proxy(run: &Run, sandbox: &[FrameFacts]) -> bool {
    sandbox.len() > 1 || taps(run).any(|tap| tap.method == PROXY_READY || tap.method == RESOURCE_READY)
}

/// Where the proxy is, if there is one, and it and the page above it were listened to from their start.
fn proxy_depth(run: &Run, verdicts: &mut Verdicts) -> Option<usize> {
    applies(verdicts, is_web(run) != Some(false), "the host is not a web page")?;
    let (_, sandbox) = split(run, verdicts)?;
    let depth = run.frames(Plain, verdicts)?.len() - sandbox.len();
    let is_heard = |depth| taps(run).any(|tap| tap.depth == depth && tap.method.is_empty());
    reached(verdicts, is_heard(depth) && is_heard(depth - 1), no_bidi())?;
    applies(verdicts, has_proxy(run, sandbox), "the host has no proxy")?;
    Some(depth)
}

fn relay_depth(run: &Run, verdicts: &mut Verdicts) -> Option<usize> {
    let (depth, (_, sandbox)) = (proxy_depth(run, verdicts)?, split(run, verdicts)?);
    applies(verdicts, sandbox.len() > 1, "the proxy replaces itself with the view, and so relays nothing")?;
    Some(depth)
}
