//! How a view takes a host context, a theme and tool notifications that are not the usual ones.

use wire::bridge;

use super::appearance::{is_blank, is_stuck};
use super::causes::{explained, is_permission_error, threw};
use super::model::{Mount, View};
use super::works::NO_UNCAUGHT_ERROR;
use super::{Check, Needs};
use crate::scenario::view::{PARTIAL_MARK, name, phase};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[(&str, Needs, Check)] = &[
    ("view.context.optional-fields", Needs::Connected, optional_fields),
    ("view.context.merges", Needs::Connected, merges_context),
    ("view.theme.applies", Needs::Connected, applies_theme),
    ("view.theme.fallbacks", Needs::Connected, theme_fallbacks),
    ("view.permissions.not-assumed", Needs::App, permissions_not_assumed),
    ("view.partial.tolerates-gaps", Needs::Connected, tolerates_gaps),
    ("view.partial.may-ignore", Needs::Connected, may_ignore_partial),
    ("view.partial.no-critical-use", Needs::Connected, no_critical_use),
    ("view.input.no-arguments", Needs::Connected, no_arguments),
    ("view.experience.locale", Needs::Connected, follows_locale),
    ("view.experience.keyboard", Needs::Connected, works_by_keyboard),
    ("view.error-result.handled", Needs::Connected, error_result),
];

fn optional_fields(view: &View, verdicts: &mut Verdicts) {
    let Some((mount, (_, look))) = view.mount(name::BARE).and_then(|mount| Some((mount, mount.outcome()?))) else {
        return view.defer_to_handshake(verdicts);
    };
    let shows = |look| !is_blank(view, look) && !is_stuck(view, look);
    let shows_usually = mount.about.lacks_result.is_none()
        && view.mount(name::PROMPT).and_then(|usual| usual.look(phase::RESULT)).is_some_and(shows);
    let errors = mount.items.iter().filter_map(|item| item.error());
    match (view.new_error(mount, errors), mount.excuse()) {
        (Some(error), _) => verdicts.violated(threw("with an empty hostContext", error)),
        _ if mount.connected() && (shows(look) || !shows_usually) => verdicts.pass(),
        (_, Some(excuse)) => verdicts.not_exercised(excuse),
        _ if mount.connected() => {
            verdicts.violated(explained("with an empty hostContext, the view shows no result".to_owned(), mount))
        }
        _ => verdicts.violated(explained(
            "with an empty hostContext, the view does not complete its handshake".to_owned(),
            mount,
        )),
    }
}

/// The page's colours in the light theme, in the dark one, and after a later change of locale.
fn colours<'a>(view: &View<'a>) -> Option<[&'a str; 3]> {
    let mount = view.mount(name::PROMPT)?;
    let at = |label| mount.look(label).map(|look| look.colours.as_str());
    // Colours that change by themselves would pass for a reaction.
    (at(phase::RESULT)? == at(phase::PROTOCOL)?).then_some([
        at(phase::PROTOCOL)?,
        at(phase::THEME)?,
        at(phase::LOCALE)?,
    ])
}

fn merges_context(view: &View, verdicts: &mut Verdicts) {
    let throws = view
        .mount(name::PROMPT)
        .is_some_and(|mount| mount.errors_in(phase::THEME).chain(mount.errors_in(phase::LOCALE)).next().is_some());
    match (view.failed(&[NO_UNCAUGHT_ERROR]).filter(|_| throws), colours(view)) {
        (Some(id), _) => verdicts.blocked_by(id),
        (_, Some([light, dark, later])) if light != dark => {
            verdicts.pass_unless(
                (later != dark).then(|| "a change of locale alone made the view lose the dark theme".into()),
            );
        }
        _ => verdicts.not_exercised("the page's colours do not follow the theme"),
    }
}

fn applies_theme(view: &View, verdicts: &mut Verdicts) {
    let Some([light, dark, _]) = colours(view) else { return };
    let digests = view
        .mount(name::PROMPT)
        .and_then(|mount| Some((mount.look(phase::PROTOCOL)?.digest, mount.look(phase::THEME)?.digest)));
    let follows = light != dark || digests.is_some_and(|(before, after)| before != after);
    verdicts
        .pass_unless((!follows).then(|| "the view looks the same after the host switches to the dark theme".into()));
}

fn theme_fallbacks(view: &View, verdicts: &mut Verdicts) {
    let Some((_, look)) = view.mount(name::BARE).and_then(Mount::outcome) else { return };
    let unset = &look.unset_variables;
    verdicts.pass_unless(
        (!unset.is_empty())
            .then(|| format!("in a host that sends no styles, these have no value: {}", unset.join(", ")).into()),
    );
}

fn permissions_not_assumed(view: &View, verdicts: &mut Verdicts) {
    let denied =
        view.mounts.iter().flat_map(Mount::errors_on_valid_input).find(|(_, error)| is_permission_error(error));
    match denied {
        Some(error) => verdicts.violated(threw("without a permission that hosts need not grant", error)),
        None if view.about().ui["permissions"].is_null() => {
            verdicts.not_applicable("the resource asks for no permission")
        }
        None => view.pass_if_exercised(verdicts),
    }
}

fn mount_with<'v, 'a>(view: &'v View<'a>, label: &str) -> Option<&'v Mount<'a>> {
    view.mounts.iter().find(|mount| mount.about.built_in && mount.look(label).is_some())
}

fn survives(view: &View, verdicts: &mut Verdicts, label: &'static str, when: &str) {
    let Some(mount) = mount_with(view, label) else { return view.defer_to_handshake(verdicts) };
    verdicts.pass_unless(view.new_error(mount, mount.errors_in(label)).map(|error| threw(when, error)));
}

fn tolerates_gaps(view: &View, verdicts: &mut Verdicts) {
    survives(view, verdicts, phase::PARTIAL, "on partial arguments");
}

fn may_ignore_partial(view: &View, verdicts: &mut Verdicts) {
    let Some((before, after)) =
        view.baseline().zip(mount_with(view, phase::PARTIAL).and_then(|mount| mount.look(phase::PARTIAL)))
    else {
        return;
    };
    verdicts.note(if before.digest == after.digest {
        "partial input changes nothing that can be seen"
    } else {
        "the view changes as partial input arrives"
    });
}

fn no_critical_use(view: &View, verdicts: &mut Verdicts) {
    let Some(mount) = mount_with(view, phase::PARTIAL) else { return view.defer_to_handshake(verdicts) };
    if !mount.sent().any(|(_, message)| {
        message["method"] == bridge::TOOL_INPUT_PARTIAL && message.to_string().contains(PARTIAL_MARK)
    }) {
        return verdicts.not_exercised("the call's first argument is not a string, so it could not be marked");
    }
    let acts = ["tools/call", bridge::MESSAGE, bridge::OPEN_LINK];
    match mount.posts().find(|post| acts.contains(&post.method()) && post.data.to_string().contains(PARTIAL_MARK)) {
        Some(post) => verdicts.note(
            Finding::new(format!("the view sends {} with a value that was only ever partial input", post.method()))
                .evidence(post.evidence("/params")),
        ),
        None => verdicts.pass(),
    }
}

fn no_arguments(view: &View, verdicts: &mut Verdicts) {
    let omitted = |mount: &Mount| {
        mount
            .sent()
            .any(|(_, message)| message["method"] == bridge::TOOL_INPUT && message["params"].get("arguments").is_none())
    };
    match mount_with(view, phase::NO_ARGUMENTS) {
        Some(mount) if !omitted(mount) => verdicts.not_applicable("the tool has required arguments"),
        _ => survives(view, verdicts, phase::NO_ARGUMENTS, "on tool input without arguments"),
    }
}

fn error_result(view: &View, verdicts: &mut Verdicts) {
    // A view that throws on a good result most likely throws on a bad one for the same reason.
    let throws_anyway = view.mount(name::LATE).is_some_and(|mount| mount.errors_in(phase::RESULT).next().is_some());
    if let Some(id) = view.failed(&[NO_UNCAUGHT_ERROR]).filter(|_| throws_anyway) {
        return verdicts.blocked_by(id);
    }
    survives(view, verdicts, phase::ERROR_RESULT, "on a result with isError and no structuredContent");
}

fn follows_locale(view: &View, verdicts: &mut Verdicts) {
    let Some(mount) = view.mount(name::PROMPT) else { return };
    let [Some(first), Some(before), Some(after)] =
        [phase::PROTOCOL, phase::THEME, phase::LOCALE].map(|label| mount.look(label))
    else {
        return;
    };
    match first.text == before.text {
        true => verdicts.pass_unless(
            (before.text == after.text).then(|| "the view's text is the same after a switch to de-DE".into()),
        ),
        false => verdicts.not_exercised("the view's text changes by itself"),
    }
}

fn works_by_keyboard(view: &View, verdicts: &mut Verdicts) {
    match view.mount(name::PROMPT).and_then(|mount| mount.look(phase::RESULT)) {
        Some(look) if look.mouse_only_controls > 0 => {
            verdicts.note(format!(
                "a keyboard cannot reach {}",
                wire::text::count(look.mouse_only_controls as usize, "clickable element")
            ));
        }
        Some(look) if look.keyboard_controls > 0 => verdicts.pass(),
        _ => verdicts.not_applicable("the view shows no control"),
    }
}
