//! The frame's size, and display modes.

use serde_json::Value;
use wire::apps::DISPLAY_MODES;
use wire::bridge as b;
use wire::probe::Fixture::*;

use super::Needs::{self, *};
use super::model::{Message, Mount};
use super::{Row, applies, reached, record, require};

const LAYOUT: Needs = Done(&[Layout]);
/// Borders and rounding, in pixels.
const SLACK: f64 = 4.0;

pub const CHECKS: &[Row] = &[
    ("host.size.follows-view", LAYOUT, |_, mount, v| {
        let (short, tall) = (mount.found("short"), mount.found("tall"));
        applies(v, !tall.is_null(), "the frame's height is fixed")?;
        let (from, to, wanted) = (height(short)?, height(tall)?, tall["reported"]["height"].as_f64()?);
        let message = format!(
            "the view reported a height of {} and then {wanted}, and its frame stayed at {to}",
            short["reported"]["height"]
        );
        match to > from + SLACK || (to - wanted).abs() <= SLACK || Some(from) != short["before"][1].as_f64() {
            true => v.pass(),
            false if tall["dimensions"].is_object() => v.violated(message),
            false => v.warn(message),
        }
        Some(())
    }),
    ("host.size.respects-maximum", LAYOUT, |run, mount, v| {
        let tried = mount.found("too-tall");
        applies(v, !tried.is_null(), "the host gives no maxHeight")?;
        run.unless_found(v, &["host.size.follows-view"])?;
        let (reached, most) = (height(tried)?, tried["dimensions"]["maxHeight"].as_f64()?);
        require(v, reached <= most + SLACK, || format!("the frame grew to {reached}, past the maxHeight of {most}"))
    }),
    ("host.size.fixed-stays", LAYOUT, |_, mount, v| {
        let tried = mount.found("fixed");
        applies(v, !tried.is_null(), "the host fixes neither axis")?;
        for (index, axis) in ["width", "height"].into_iter().enumerate() {
            let (Some(reported), Some(fixed)) = (tried["reported"][axis].as_f64(), tried["dimensions"][axis].as_f64())
            else {
                continue;
            };
            let (before, after) = (tried["before"][index].as_f64()?, tried["after"][index].as_f64()?);
            let has_followed = (before - after).abs() > SLACK && (after - reported).abs() < (after - fixed).abs();
            require(v, !has_followed, || {
                format!(
                    "the {axis} is said to be fixed at {fixed}, but became {after} when the view reported {reported}"
                )
            });
        }
        Some(())
    }),
    ("host.display.returns-mode", LAYOUT, |_, mount, v| {
        for (mode, answer) in answers(mount).filter(|(_, answer)| answer.data.get("result").is_some()) {
            let (given, tried) = (&answer.result()["mode"], mount.found(&format!("mode {mode}")));
            // A change that is never announced is another check's finding.
            let is_contradicted = tried["confirmed"] == false && tried["after"] != tried["before"];
            match DISPLAY_MODES.iter().any(|known| given == known) {
                false => v.violated(answer.fault("/result/mode", "the result has no valid mode")),
                true => require(v, !is_contradicted, || {
                    answer.fault(
                        "/result/mode",
                        format!("the result says {given}, but the context then says {}", tried["after"]),
                    )
                })?,
            }
        }
        applies(
            v,
            answers(mount).any(|(_, answer)| answer.succeeded()),
            "the host refuses every request for a display mode",
        )
    }),
    ("host.display.notifies-change", LAYOUT, |run, mount, v| {
        run.unless_found(v, &["host.display.returns-mode"])?;
        let mut switches = granted(mount).peekable();
        applies(v, switches.peek().is_some(), "the host grants no other mode")?;
        let silent = switches.find(|(mode, _)| mount.found(&format!("mode {mode}"))["confirmed"] == false);
        v.pass_unless(silent.map(|(mode, answer)| {
            answer.fault("/result/mode", format!("{mode} was granted, but no context change said so"))
        }));
        Some(())
    }),
    ("host.display.declares-modes", LAYOUT, |_, mount, v| {
        applies(v, granted(mount).next().is_some(), "the host grants no other mode")?;
        let unlisted = granted(mount).find(|(mode, _)| !offers_mode(mount, mode));
        v.pass_unless(unlisted.map(|(mode, answer)| {
            answer.fault("/result/mode", format!("{mode} was granted, but availableDisplayModes does not list it"))
        }));
        Some(())
    }),
    ("host.display.unavailable-returns-current", LAYOUT, |_, mount, v| {
        let mut unavailable =
            answers(mount).filter(|(mode, _)| *mode != "inline" && !offers_mode(mount, mode)).peekable();
        applies(v, unavailable.peek().is_some(), "the host offers every mode")?;
        let refused = unavailable.find(|(_, answer)| answer.data.get("error").is_some());
        v.pass_unless(refused.map(|(mode, answer)| {
            answer.fault("/error", format!("a request for {mode}, which the host does not offer, got an error"))
        }));
        Some(())
    }),
    ("host.display.no-undeclared-mode", Done(&[InlineOnly]), |_, mount, v| {
        reached(v, answers(mount).next().is_some(), "the host did not answer ui/request-display-mode")?;
        let start = mount.context()["displayMode"].as_str().unwrap_or("inline");
        let is_undeclared = |mode: &Value| (mode == "fullscreen" || mode == "pip") && mode != start;
        let by_answer = answers(mount)
            .find(|(_, answer)| is_undeclared(&answer.result()["mode"]))
            .map(|(_, answer)| (answer, "/result/mode"));
        let by_change = mount
            .all(b::CONTEXT_CHANGED)
            .find(|change| is_undeclared(&change.params()["displayMode"]))
            .map(|change| (change, "/params/displayMode"));
        v.pass_unless(
            by_answer
                .or(by_change)
                .map(|(message, at)| message.fault(at, "a view that listed only inline was switched to another mode")),
        );
        Some(())
    }),
    ("host.display.may-decline", Done(&[Requests]), |_, mount, v| {
        let is_granted = mount.answer("unlisted-mode")?.result()["mode"] == "fullscreen";
        record(
            v,
            is_granted,
            "a view that lists no modes is granted fullscreen",
            "a view that lists no modes is not granted fullscreen",
        )
    }),
    ("host.display.preferred-mode", Done(&[ResourceModes]), |_, mount, v| {
        record(
            v,
            starts_as_preferred(mount),
            "a view starts in its preferredDisplayMode",
            "preferredDisplayMode is not followed",
        )
    }),
    ("host.display.resource-modes-win", Done(&[ResourceModes, InlineOnly]), |run, mount, v| {
        run.unless_found(v, &["host.display.no-undeclared-mode"])?;
        let is_granted = |wanted: &str| granted(mount).any(|(mode, _)| mode == wanted);
        let knows_the_field =
            !mount.offers("viewState").is_null() || starts_as_preferred(mount) || is_granted("fullscreen");
        applies(v, knows_the_field, "the host shows no sign of knowing a resource's display modes")?;
        applies(
            v,
            is_granted("pip") || is_granted("fullscreen") || offers_mode(mount, "pip"),
            "the host grants no other mode",
        )?;
        require(v, !is_granted("pip"), || "pip was granted, which the view's handshake lists and its resource does not")
    }),
];

fn height(tried: &Value) -> Option<f64> {
    tried["after"][1].as_f64()
}

fn answers<'a>(mount: &Mount<'a>) -> impl Iterator<Item = (&'static str, Message<'a>)> {
    DISPLAY_MODES.into_iter().filter_map(|mode| Some((mode, mount.answer(mode)?)))
}

fn granted<'a>(mount: &Mount<'a>) -> impl Iterator<Item = (&'static str, Message<'a>)> {
    answers(mount).filter(|(mode, answer)| *mode != "inline" && answer.result()["mode"] == *mode)
}

fn offers_mode(mount: &Mount, mode: &str) -> bool {
    let mut lists =
        super::context::contexts_of(mount).filter_map(|(.., context)| context["availableDisplayModes"].as_array());
    lists.any(|modes| modes.iter().any(|offered| offered == mode))
}

fn starts_as_preferred(mount: &Mount) -> bool {
    mount.context()["displayMode"] == "fullscreen"
}
