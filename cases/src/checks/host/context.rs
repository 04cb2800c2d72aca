//! The handshake, and what the host says about itself in it and afterwards.

use serde_json::Value;
use wire::apps::{DISPLAY_MODES, is_style_variable};
use wire::bridge as b;
use wire::probe::Fixture::*;

use super::Needs::{self, *};
use super::model::{Message, Mount, Run};
use super::{Row, applies, reached, record, require};
use crate::verdict::{Finding, Verdicts};

const CONTEXTS: Needs = Done(&[Plain, Layout]);
const CAPABILITIES: [&str; 11] = [
    "experimental",
    "openLinks",
    "serverTools",
    "serverResources",
    "logging",
    "sandbox",
    "downloadFile",
    "sampling",
    "message",
    "updateModelContext",
    "viewState",
];
const AXES: [&str; 4] = ["height", "maxHeight", "width", "maxWidth"];

pub const CHECKS: &[Row] = &[
    ("host.handshake.responds", Shown(&[Plain]), |_, plain, v| {
        let request = plain.sent("initialize")?;
        require(v, plain.welcome().is_some(), || match plain.answer("initialize") {
            Some(refusal) => refusal.fault("/error", "the host refused a valid ui/initialize"),
            None => request.fault("", "the host did not answer ui/initialize"),
        })
    }),
    ("host.handshake.capabilities", Done(&[Plain]), |_, plain, v| {
        let welcome = plain.welcome()?;
        let is_wrong = |key: &&str| !plain.offers(key).is_object() && !plain.offers(key).is_null();
        let wrong = match welcome.result()["hostCapabilities"].is_object() {
            true => CAPABILITIES.into_iter().find(is_wrong).map(|key| format!("hostCapabilities/{key}")),
            false => Some("hostCapabilities".to_owned()),
        };
        v.pass_unless(
            wrong.map(|at| {
                welcome.fault(&format!("/result/{at}"), format!("{} is not an object", at.replace('/', ".")))
            }),
        );
        Some(())
    }),
    ("host.handshake.host-context", Done(&[Plain]), |_, plain, v| {
        let welcome = plain.welcome()?;
        require(v, plain.context().is_object(), || {
            welcome.fault(
                "/result/hostContext",
                "the result has no hostContext, without which a view on the SDK cannot connect",
            )
        })
    }),
    ("host.handshake.result-members", Done(&[Plain]), |_, plain, v| {
        let welcome = plain.welcome()?;
        let strings = ["/result/protocolVersion", "/result/hostInfo/name", "/result/hostInfo/version"];
        let missing = strings.into_iter().find(|at| !welcome.data.pointer(at).is_some_and(Value::is_string));
        v.pass_unless(
            missing
                .map(|at| welcome.fault(at, format!("{} is not a string", at["/result/".len()..].replace('/', ".")))),
        );
        Some(())
    }),
    ("host.handshake.version-fallback", Shown(&[InlineOnly]), |run, mount, v| {
        run.unless_found(v, &["host.handshake.responds"])?;
        let request = mount.sent("odd-version")?;
        let version = mount
            .answer("odd-version")
            .map(|answer| &answer.result()["protocolVersion"])
            .filter(|version| !version.is_null());
        match version {
            Some(version) => require(v, *version != request.params()["protocolVersion"], || {
                format!("the host claims to speak {version}, which the probe made up")
            }),
            None if mount.answer("odd-version").is_some_and(Message::succeeded) => {
                run.unless_found(v, &["host.handshake.result-members"])
            }
            None => require(v, false, || {
                request.fault("/params/protocolVersion", "a view with an unfamiliar protocolVersion cannot connect")
            }),
        }
    }),
    ("host.handshake.repeat", Done(&[InlineOnly]), |_, mount, v| {
        require(v, mount.answer("again").is_some_and(Message::succeeded), || "a second ui/initialize got no result")
    }),
    ("host.context.tool-info", CONTEXTS, |_, plain, v| {
        let (welcome, info) = (plain.welcome()?, &plain.context()["toolInfo"]);
        applies(v, !info.is_null(), "the host sends no toolInfo")?;
        let fault = |at: &str, what: &str| {
            welcome.fault(
                &format!("/result/hostContext/toolInfo/{at}"),
                format!("toolInfo.{} {what}", at.replace('/', ".")),
            )
        };
        match info["tool"]["name"].as_str() {
            None => v.violated(fault("tool/name", "is not a string")),
            _ if !info["tool"]["inputSchema"].is_object() => v.violated(fault("tool/inputSchema", "is not an object")),
            _ if !(info["id"].is_null() || info["id"].is_string() || info["id"].is_number()) => {
                v.violated(fault("id", "is neither a string nor a number"))
            }
            Some(name) if !name.ends_with(&Plain.tool()) => {
                v.warn(fault("tool/name", "is not the name of the tool that was called"))
            }
            Some(_) => v.pass(),
        }
        Some(())
    }),
    ("host.context.enums", CONTEXTS, |run, _, v| {
        each_member(run, v, |key, value| {
            let known: &[&str] = match key {
                "theme" => &["light", "dark"],
                "displayMode" => &DISPLAY_MODES,
                "platform" => &["web", "desktop", "mobile"],
                _ => return None,
            };
            Some((!known.iter().any(|name| value == name)).then(|| format!("is not one of {}", known.join(", "))))
        })
    }),
    ("host.context.field-types", CONTEXTS, |run, _, v| {
        each_member(run, v, |key, value| {
            let (fits, expected) = match key {
                "locale" | "timeZone" | "userAgent" => (value.is_string(), "a string"),
                "availableDisplayModes" => {
                    (value.as_array().is_some_and(|all| all.iter().all(Value::is_string)), "an array of strings")
                }
                "deviceCapabilities" => (
                    value.is_object()
                        && ["touch", "hover"].iter().all(|key| value[key].is_boolean() || value[key].is_null()),
                    "an object of booleans",
                ),
                "safeAreaInsets" => {
                    (["top", "right", "bottom", "left"].iter().all(|side| value[side].is_number()), "four numbers")
                }
                _ => return None,
            };
            Some((!fits).then(|| format!("is not {expected}")))
        })
    }),
    ("host.context.locale-format", Done(&[Plain]), |_, plain, v| {
        let mut given = ["locale", "timeZone"].into_iter().filter(|key| plain.context()[key].is_string()).peekable();
        applies(v, given.peek().is_some(), "the host sends neither locale nor timeZone")?;
        let (welcome, refused) = (
            plain.welcome()?,
            given.find(|key| plain.found("intl")[key].as_str().is_some_and(|error| !error.is_empty())),
        );
        v.pass_unless(refused.map(|key| {
            welcome.fault(&format!("/result/hostContext/{key}"), format!("Intl throws on the host's {key}"))
        }));
        Some(())
    }),
    ("host.context.dimensions-shape", CONTEXTS, |run, _, v| {
        one_member(run, v, "containerDimensions", |value| {
            let fits = value.is_object() && AXES.iter().all(|axis| value[axis].is_number() || value[axis].is_null());
            (!fits).then(|| "is not an object of numbers".to_owned())
        })
    }),
    ("host.context.dimensions-exclusive", CONTEXTS, |run, _, v| {
        one_member(run, v, "containerDimensions", |value| {
            let both = AXES.chunks(2).find(|pair| pair.iter().all(|axis| !value[axis].is_null()))?;
            Some(format!("has both {}", both.join(" and ")))
        })
    }),
    ("host.context.known-modes-only", CONTEXTS, |run, _, v| {
        one_member(run, v, "availableDisplayModes", |value| {
            let unknown =
                value.as_array()?.iter().filter_map(Value::as_str).find(|mode| !DISPLAY_MODES.contains(mode))?;
            Some(format!("has the unknown mode {unknown}"))
        })
    }),
    ("host.theme.known-variables-only", CONTEXTS, |run, _, v| {
        one_member(run, v, "styles", |value| {
            let (name, _) = value["variables"]
                .as_object()?
                .iter()
                .find(|(name, value)| !is_style_variable(name) || !value.is_string())?;
            Some(format!("has {name}, which is not a standard variable with a string value"))
        })
    }),
    ("host.context.no-nulls", CONTEXTS, |run, _, v| {
        for (message, at, context) in contexts(run) {
            let null = context.as_object()?.iter().find(|(key, value)| value.is_null() && *key != "viewState");
            v.pass_unless(null.map(|(key, _)| message.fault(&format!("{at}/{key}"), format!("{key} is null"))));
        }
        Some(())
    }),
    ("host.theme.variables", Done(&[Plain]), |_, plain, v| {
        v.note(format!("the host supplies {} style variables", variables(plain).count()));
        Some(())
    }),
    ("host.theme.light-dark", Done(&[Plain]), |_, plain, v| {
        let colours: Vec<_> = variables(plain).filter(|(name, _)| name.starts_with("--color-")).collect();
        applies(v, !colours.is_empty(), "the host supplies no colours")?;
        let adapts = colours.iter().any(|(_, value)| value.as_str().is_some_and(|value| value.contains("light-dark(")));
        require(v, adapts, || "none of the host's colour variables uses light-dark()")
    }),
    ("host.theme.fonts", Done(&[Plain]), |_, plain, v| {
        record(
            v,
            plain.context()["styles"]["css"]["fonts"].is_string(),
            "the host supplies font rules",
            "the host supplies no font rules",
        )
    }),
    ("host.context.changed", Done(&[Layout]), |run, layout, v| {
        run.able_to(v, "theme")?;
        record(
            v,
            layout.first(b::CONTEXT_CHANGED).is_some(),
            "the host announces changes of its context",
            "the host announced no change of its context",
        )
    }),
    ("host.theme.follows-user", Done(&[Layout]), |run, layout, v| {
        applies(v, layout.context()["theme"].is_string(), "the host reports no theme")?;
        run.able_to(v, "theme")?;
        reached(
            v,
            run.in_step("theme").any(|seen| matches!(seen, wire::transcript::Seen::Acted(_))),
            "the theme was not switched",
        )?;
        let themes = run.mounts_of(Layout).flat_map(contexts_of).filter_map(|(.., context)| context["theme"].as_str());
        let has_changed = themes.collect::<std::collections::HashSet<_>>().len() > 1;
        require(v, has_changed, || {
            format!("after the adapter switched the theme, the view was still told {}", layout.context()["theme"])
        })
    }),
    ("host.context.whole-fields", Done(&[Layout]), |_, layout, v| {
        reached(v, layout.first(b::CONTEXT_CHANGED).is_some(), "the context never changed")?;
        for change in layout.all(b::CONTEXT_CHANGED) {
            let lost = ["styles/variables", "safeAreaInsets", "deviceCapabilities"].into_iter().find_map(|field| {
                let (pointer, top) = (format!("/{field}"), field.split('/').next()?);
                change.params().get(top)?;
                let (before, after) =
                    (layout.context().pointer(&pointer)?.as_object()?, change.params().pointer(&pointer));
                Some((top, before.keys().find(|key| after.is_none_or(|after| after.get(key).is_none()))?))
            });
            v.pass_unless(lost.map(|(top, key)| {
                change.fault(
                    &format!("/params/{top}"),
                    format!("a change of {top} leaves out {key}, which a view on the SDK then loses"),
                )
            }));
        }
        Some(())
    }),
    ("host.capabilities.modalities", Done(&[Plain]), |_, plain, v| {
        let lists = ["message", "updateModelContext"]
            .iter()
            .any(|key| plain.offers(key).as_object().is_some_and(|kinds| !kinds.is_empty()));
        record(v, lists, "the host lists the kinds of content that it accepts", "the host lists no kinds of content")
    }),
];

fn variables<'a>(mount: &Mount<'a>) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    mount.context()["styles"]["variables"].as_object().into_iter().flatten()
}

/// The handshake's context and each change, with the message and a pointer to it.
pub fn contexts_of<'a>(mount: &Mount<'a>) -> impl Iterator<Item = (Message<'a>, &'static str, &'a Value)> {
    let initial = mount.welcome().map(|welcome| (welcome, "/result/hostContext", mount.context()));
    let changes = mount.all(b::CONTEXT_CHANGED).map(|change| (change, "/params", change.params()));
    initial.into_iter().chain(changes).filter(|(.., context)| context.is_object())
}

fn contexts<'a>(run: &Run<'a>) -> impl Iterator<Item = (Message<'a>, &'static str, &'a Value)> {
    run.proper_mounts().flat_map(contexts_of)
}

/// Judges each member of each context. `judge` gives `None` for one that is not its concern, and else what is wrong.
fn each_member(
    run: &Run,
    verdicts: &mut Verdicts,
    judge: impl Fn(&str, &Value) -> Option<Option<String>>,
) -> Option<()> {
    let mut any = false;
    for (message, at, context) in contexts(run) {
        for (key, value) in context.as_object()?.iter().filter(|(_, value)| !value.is_null()) {
            let Some(wrong) = judge(key, value) else { continue };
            let finding = |wrong| -> Finding { message.fault(&format!("{at}/{key}"), format!("{key} {wrong}")) };
            verdicts.pass_unless(wrong.map(finding));
            any = true;
        }
    }
    applies(verdicts, any, "the host's context has no such member")
}

fn one_member(run: &Run, verdicts: &mut Verdicts, name: &str, judge: impl Fn(&Value) -> Option<String>) -> Option<()> {
    each_member(run, verdicts, |key, value| (key == name).then(|| judge(value)))
}
