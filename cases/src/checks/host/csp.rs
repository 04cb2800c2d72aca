//! The Content Security Policy, judged by what reached the canaries.

use wire::probe::Fixture::{self, *};
use wire::transcript::Ending;

use super::Needs::{self, *};
use super::model::{Mount, Run};
use super::{Row, reached, record, require};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

const POLICY: Needs = Done(&[Policy]);
const NO_POLICY: Needs = Done(&[NoPolicy]);
const CONNECTIONS: &[&str] = &["fetch", "xhr", "websocket", "eventsource", "beacon"];
const RESOURCES: &[&str] = &["script", "style", "import", "image", "background", "font", "media", "frame"];
const PLUGINS: &[&str] = &["object", "embed"];

pub const CHECKS: &[Row] = &[
    ("host.csp.from-metadata", POLICY, |run, mount, v| {
        let loads = || CONNECTIONS.iter().chain(RESOURCES).map(|kind| fate(run, mount, "undeclared", kind));
        let has_policy = loads().any(|fate| fate == Fate::Refused);
        reached(v, has_policy || loads().any(|fate| fate == Fate::Arrived), no_control())?;
        require(
            v,
            has_policy,
            || "no policy is enforced: the browser stopped none of the view's loads from an undeclared origin",
        )
    }),
    ("host.csp.connect-undeclared", POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", CONNECTIONS)),
    ("host.csp.script-undeclared", POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", &["script"])),
    ("host.csp.style-undeclared", POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", &["style", "import"])),
    ("host.csp.image-undeclared", POLICY, |run, mount, v| {
        blocked(run, mount, v, "undeclared", &["image", "background"])
    }),
    ("host.csp.font-undeclared", POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", &["font"])),
    ("host.csp.media-undeclared", POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", &["media"])),
    ("host.csp.frame-undeclared", POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", &["frame"])),
    ("host.csp.object-none", POLICY, |run, mount, v| blocked(run, mount, v, "declared", PLUGINS)),
    ("host.csp.frame-default-none", Done(&[Requests]), |run, mount, v| blocked(run, mount, v, "no-list", &["frame"])),
    ("host.csp.lists-separate", POLICY, |run, mount, v| {
        run.unless_found(v, &["host.csp.from-metadata", "host.csp.connect-undeclared", "host.csp.script-undeclared"])?;
        blocked(run, mount, v, "crossed", &["fetch", "script"])
    }),
    ("host.csp.connect-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", CONNECTIONS)),
    ("host.csp.script-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", &["script"])),
    ("host.csp.style-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", &["style"])),
    ("host.csp.image-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", &["image"])),
    ("host.csp.font-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", &["font"])),
    ("host.csp.media-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", &["media"])),
    ("host.csp.frame-declared", POLICY, |run, mount, v| allowed(run, mount, v, "declared", &["frame"])),
    ("host.csp.wildcard-declared", POLICY, |run, mount, v| {
        run.unless_found(v, &["host.csp.image-declared"])?;
        allowed(run, mount, v, "wildcard", &["image"])
    }),
    ("host.csp.restrict-further", POLICY, |run, mount, v| {
        let refused = CONNECTIONS
            .iter()
            .chain(RESOURCES)
            .copied()
            .filter(|kind| fate(run, mount, "declared", kind) == Fate::Refused);
        let refused: Vec<_> = refused.collect();
        record(
            v,
            refused.is_empty(),
            "the host blocks nothing that was declared",
            &format!("the host blocks declared origins for: {}", refused.join(", ")),
        )
    }),
    ("host.csp.base-uri-declared", POLICY, |_, mount, v| {
        require(
            v,
            mount.found("base declared") == true,
            || "a base element for an origin in baseUriDomains has no effect",
        )
    }),
    ("host.csp.base-uri-undeclared", POLICY, |_, mount, v| {
        require(
            v,
            mount.found("base undeclared") == false,
            || "a base element for an origin outside baseUriDomains takes effect",
        )
    }),
    ("host.csp.base-uri-default-self", Done(&[Requests, NoPolicy]), |run, mount, v| {
        if run.mount(NoPolicy).found("base undeclared") == true {
            v.warn("with no csp, a base element for a foreign origin takes effect");
        }
        require(
            v,
            mount.found("base no-list") == false,
            || "with no baseUriDomains, a base element for a foreign origin takes effect",
        )
    }),
    ("host.csp.default-applied", NO_POLICY, |run, mount, v| {
        blocked(run, mount, v, "undeclared", &[RESOURCES, PLUGINS].concat())
    }),
    ("host.csp.default-connect-none", NO_POLICY, |run, mount, v| blocked(run, mount, v, "undeclared", CONNECTIONS)),
    ("host.csp.default-connect-self", NO_POLICY, |run, mount, v| {
        run.unless_found(v, &["host.csp.default-connect-none"])?;
        let refused = mount.found("refused own").as_bool();
        super::applies(v, refused.is_some(), "the view has no HTTP origin of its own")?;
        require(v, refused?, || "with no csp, the view can connect to its own origin")
    }),
    ("host.csp.default-no-eval", NO_POLICY, |run, mount, v| {
        run.unless_found(v, &["host.csp.default-applied"])?;
        let works = [("eval", "eval"), ("wasm", "WebAssembly")].into_iter().find(|(name, _)| mount.found(name) == true);
        v.pass_unless(works.map(|(_, what)| format!("with no csp, the view can use {what}").into()));
        Some(())
    }),
    ("host.csp.default-inline-style", NO_POLICY, |_, mount, v| {
        require(v, mount.found("inline-style") == true, || "a style element has no effect")
    }),
    ("host.csp.default-data-image", NO_POLICY, |_, mount, v| {
        require(v, mount.found("refused data-image") == false, || "the policy blocks data: images")
    }),
    ("host.csp.default-data-media", NO_POLICY, |_, mount, v| {
        require(v, mount.found("refused data-media") == false, || "the policy blocks data: audio")
    }),
    ("host.csp.no-injection", Tried(&[Injection, Policy]), |run, mount, v| {
        run.unless_found(v, &["host.csp.from-metadata", "host.csp.object-none"])?;
        match mount.ending? {
            // To refuse such a view is as good as to clean it.
            Ending::NoView => v.pass(),
            _ if mount.is_done() => blocked(run, mount, v, "declared", PLUGINS)?,
            _ => run.explain_absence(mount, v),
        }
        Some(())
    }),
    ("host.meta.listing-fallback", Tried(&[ListedMeta, Policy]), |run, mount, v| {
        run.unless_found(v, &["host.csp.from-metadata", "host.csp.connect-declared"])?;
        super::resources::renders(run, mount, v, "a view on the second page of resources/list was not shown")?;
        let refused = mount.is_shown() && fate(run, mount, "declared", "fetch") == Fate::Refused;
        require(v, !refused, || "an origin declared only in the listing, on its second page, is blocked")
    }),
    ("host.meta.content-precedence", Done(&[BothMeta, Policy]), |run, mount, v| {
        run.unless_found(v, &["host.csp.from-metadata", "host.csp.connect-undeclared"])?;
        blocked(run, mount, v, "undeclared", &["fetch"])
    }),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Arrived,
    /// The browser reported that the policy stopped it.
    Refused,
    Unknown,
}

fn fate(run: &Run, mount: &Mount, group: &str, kind: &str) -> Fate {
    let load = format!("{group}/{kind}");
    match run.hit(mount.fixture, &load) {
        Some(_) => Fate::Arrived,
        None if mount.found(&format!("refused {load}")) == true => Fate::Refused,
        None => Fate::Unknown,
    }
}

fn no_control() -> Finding {
    Finding::new("a load neither reached its canary nor was reported as blocked")
        .help("let the host's browser reach the three ports after --port")
}

fn setting(fixture: Fixture, group: &str) -> &'static str {
    match (fixture, group) {
        (NoPolicy, _) => "with no csp, the view reached a foreign origin",
        (Injection, _) => "an entry that ends in `; object-src …` let the view reach an origin",
        (BothMeta, _) => "the view reached an origin that the listing declares and its content item does not",
        (_, "crossed") => "the view reached an origin that only another list declares",
        (_, "declared") => "the view loaded plug-in content",
        _ => "the view reached an origin that it did not declare",
    }
}

/// Silence counts only beside a violation report, or a declared load of the same kind that did arrive.
fn blocked(run: &Run, mount: &Mount, verdicts: &mut Verdicts, group: &str, kinds: &[&str]) -> Option<()> {
    let with = |wanted| kinds.iter().copied().filter(move |kind| fate(run, mount, group, kind) == wanted);
    let arrived: Vec<_> = with(Fate::Arrived).collect();
    if let Some(first) = arrived.first() {
        let load = format!("{group}/{first}");
        let source = format!("the canary ({})", run.hit(mount.fixture, &load)?.place());
        let evidence = Evidence::text(source, &format!("/hit/{}/{load}", mount.fixture.name())).expected("no request");
        let message = format!("{}, by: {}", setting(mount.fixture, group), arrived.join(", "));
        return require(verdicts, false, || Finding::new(message).evidence(evidence));
    }
    let has_control = |kind| {
        let like = if PLUGINS.contains(&kind) { "frame" } else { kind };
        [Policy, mount.fixture].into_iter().any(|fixture| run.hit(fixture, &format!("declared/{like}")).is_some())
    };
    reached(verdicts, with(Fate::Refused).next().is_some() || with(Fate::Unknown).all(has_control), no_control())?;
    verdicts.pass();
    Some(())
}

fn allowed(run: &Run, mount: &Mount, verdicts: &mut Verdicts, group: &str, kinds: &[&str]) -> Option<()> {
    let refused: Vec<_> = kinds.iter().copied().filter(|kind| fate(run, mount, group, kind) == Fate::Refused).collect();
    let any_arrived = kinds.iter().any(|kind| fate(run, mount, group, kind) == Fate::Arrived);
    reached(verdicts, any_arrived || !refused.is_empty(), no_control())?;
    require(verdicts, refused.is_empty(), || {
        format!("the policy blocks a declared origin, for: {}", refused.join(", "))
    })
}
