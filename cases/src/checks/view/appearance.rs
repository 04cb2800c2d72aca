//! What a person sees: something rather than nothing, at a size that holds still.

use wire::bridge;
use wire::text::clip;
use wire::transcript::{Generation, Look};

use super::causes::explained;
use super::model::{Item, Mount, View};
use super::{Check, Needs};
use crate::evidence::Evidence;
use crate::scenario::view::{name, phase};
use crate::verdict::{Finding, Verdicts};

pub const NOT_BLANK: &str = "view.works.not-blank";
pub const NOT_STUCK: &str = "view.works.not-stuck";

const LISTENS_EARLY: &str = "view.lifecycle.listens-early";

pub const CHECKS: &[(&str, Needs, Check)] = &[
    (NOT_BLANK, Needs::AnyView, not_blank),
    (NOT_STUCK, Needs::AnyView, not_stuck),
    ("view.works.shows-values", Needs::AnyView, shows_values),
    ("view.works.size-settles", Needs::Connected, size_settles),
    (LISTENS_EARLY, Needs::Connected, listens_early),
    ("view.size.reports", Needs::Connected, reports_size),
    ("view.size.fits-container", Needs::Connected, fits_container),
];

pub fn is_stuck(view: &View, look: &Look) -> bool {
    let unchanged = view.baseline().map_or(!view.connected(), |before| before.digest == look.digest);
    look.shows_only_loader() || (look.loader.is_some() && unchanged && view.generation == Generation::Apps)
}

/// A box or a page colour that the result brought about is content, however plain.
pub fn is_blank(view: &View, look: &Look) -> bool {
    let (same_colours, same_boxes) =
        view.baseline().map_or((true, view.generation == Generation::Apps && !view.connected()), |before| {
            (before.colours == look.colours || look.colours.is_empty(), before.digest == look.digest)
        });
    look.is_collapsed() || (look.is_bare() && look.loader.is_none() && same_colours && (look.boxes == 0 || same_boxes))
}

/// The ordinary mounts that had a real result to show, with how they ended up.
fn outcomes<'v, 'a>(view: &'v View<'a>) -> impl Iterator<Item = (&'v Mount<'a>, Item<'a>, &'a Look)> {
    let fair = view
        .mounts
        .iter()
        .filter(|mount| mount.about.built_in && mount.is_ordinary() && mount.about.lacks_result.is_none());
    fair.filter_map(|mount| mount.outcome().map(|(item, look)| (mount, item, look)))
}

/// A mount that ended up so, if another did for the same tool.
fn seen_twice<'v, 'a>(
    view: &'v View<'a>,
    is_so: fn(&View, &Look) -> bool,
) -> Option<(&'v Mount<'a>, Item<'a>, &'a Look)> {
    let all: Vec<_> = outcomes(view).filter(|(_, _, look)| is_so(view, look)).collect();
    all.iter()
        .copied()
        .find(|(mount, ..)| all.iter().filter(|(other, ..)| other.about.tool == mount.about.tool).count() >= 2)
}

pub fn is_blank_or_stuck(view: &View) -> bool {
    seen_twice(view, is_blank).or(seen_twice(view, is_stuck)).is_some()
}

fn judge_outcome(view: &View, verdicts: &mut Verdicts, is_so: fn(&View, &Look) -> bool, describe: fn(&Look) -> String) {
    let Some((mount, item, look)) = seen_twice(view, is_so) else {
        return match outcomes(view).filter(|(_, _, look)| !is_so(view, look)).count() {
            0 => view.say_why_unseen(verdicts),
            _ => verdicts.pass(),
        };
    };
    if let Some(id) = view.root_failure() {
        return verdicts.blocked_by(id);
    }
    if let Some(excuse) = mount.excuse() {
        return verdicts.not_exercised(excuse);
    }
    // Whether a real host is quick enough to show this is a matter of luck.
    if missed_prompt_result(view) {
        return verdicts.blocked_by(LISTENS_EARLY);
    }
    if mount.posts_of(bridge::REQUEST_TEARDOWN).next().is_some() {
        return verdicts.not_applicable("the view asks to be closed");
    }
    let message = format!("after tool {} succeeded, {}", clip(&mount.about.tool, 80), describe(look));
    let finding = match mount.likely_cause() {
        None if !look.scripted => Finding::new(format!("{message}: the document has no script")),
        None if !mount.connected() && view.generation == Generation::Apps => {
            Finding::new(format!("{message}: it never completed the handshake, so no host sends it the result"))
        }
        _ => explained(message, mount),
    };
    let shown =
        (!look.text.is_empty()).then(|| Evidence::text(item.source("the visible text"), &clip(&look.text, 120)));
    verdicts.violated(shown.into_iter().fold(finding, Finding::evidence));
}

impl View<'_> {
    fn say_why_unseen(&self, verdicts: &mut Verdicts) {
        match &self.about().lacks_result {
            Some(help) => verdicts.not_exercised(Finding::new("the view was given no real result").help(help)),
            None => self.defer_to_handshake(verdicts),
        }
    }
}

fn not_blank(view: &View, verdicts: &mut Verdicts) {
    judge_outcome(view, verdicts, is_blank, |look| match look {
        look if look.is_collapsed() => "the view reports a height of 0, so its frame is invisible".to_owned(),
        look if look.camouflaged => "the view's text has the colour of its background".to_owned(),
        _ => "the view shows nothing".to_owned(),
    });
    let themed = view.mount(name::PROMPT).and_then(|mount| mount.look(phase::RESULT).zip(mount.look(phase::THEME)));
    if themed.is_some_and(|(light, dark)| !light.is_bare() && dark.is_bare()) && view.first_failure().is_none() {
        verdicts.warn("after a switch to the dark theme, nothing in the view can be seen");
    }
}

fn not_stuck(view: &View, verdicts: &mut Verdicts) {
    judge_outcome(view, verdicts, is_stuck, |look| match look.loader.as_deref() {
        Some(text) if look.text.contains(text) => format!("the view still shows {text:?}"),
        _ => "the view is unchanged, and still shows a spinner".to_owned(),
    });
}

/// JavaScript's words for a value that is not there, where neither the page nor the data had them.
fn shows_values(view: &View, verdicts: &mut Verdicts) {
    for (mount, item, look) in outcomes(view).filter(|(mount, ..)| mount.look(phase::RESULT).is_some()) {
        let given = |word: &str| mount.sent().any(|(_, message)| message.to_string().contains(word));
        let was_there = |word: &str| view.baseline().is_none_or(|before| before.text.contains(word));
        let stands_alone = |word: &str, at: usize| {
            let (before, after) = (look.text[..at].chars().next_back(), look.text[at + word.len()..].chars().next());
            !before.into_iter().chain(after).any(char::is_alphabetic)
        };
        let leaked = ["undefined", "NaN", "[object Object]"].into_iter().find_map(|word| {
            let (at, _) = look.text.match_indices(word).find(|(at, _)| stands_alone(word, *at))?;
            (!was_there(word) && !given(word) && mount.excuse().is_none()).then_some((word, at))
        });
        let Some((word, at)) = leaked else {
            verdicts.pass();
            continue;
        };
        let start = look.text.floor_char_boundary(at.saturating_sub(30));
        let shown = Evidence::text(item.source("the visible text"), &look.text[start..at + word.len()]);
        let evidence = Evidence { span: at - start..at - start + word.len(), ..shown };
        verdicts.warn(Finding::new(format!("with the tool's result, the view shows {word:?}")).evidence(evidence));
    }
    if outcomes(view).all(|(mount, ..)| mount.look(phase::RESULT).is_none()) {
        view.pass_if_exercised(verdicts);
    }
}

fn heights(mount: &Mount, label: &str) -> Vec<f64> {
    let reports = mount.posts_of(bridge::SIZE_CHANGED).filter(|post| post.item.phase == label);
    reports.filter_map(|post| post.data["params"]["height"].as_f64()).collect()
}

fn size_settles(view: &View, verdicts: &mut Verdicts) {
    let Some(mount) = view.mount(name::PROMPT).filter(|mount| mount.look(phase::RESULT).is_some()) else {
        return view.defer_to_handshake(verdicts);
    };
    let released = heights(mount, phase::RELEASED);
    let changes = released.windows(2).filter(|pair| pair[1] != pair[0]).count();
    let while_held = heights(mount, phase::STILL_PINNED);
    let still_while_held = while_held.windows(2).all(|pair| pair[0] == pair[1]);
    let Some((item, _)) = mount.look_item(phase::RELEASED).filter(|_| changes >= 5 && still_while_held) else {
        return verdicts.pass();
    };
    let series: Vec<_> = released.iter().take(6).map(f64::to_string).collect();
    let evidence = Evidence::text(item.source("the reported heights"), &format!("{}, …", series.join(", ")));
    let message = match released.is_sorted() {
        true => "the view grows without end: each height that the host applies makes it report a greater one",
        false => "the view resizes without end: each height that the host applies makes it report another",
    };
    verdicts.violated(Finding::new(message).evidence(evidence));
}

/// The result changes the view when it comes late, and leaves no mark when it comes at once.
fn missed_prompt_result(view: &View) -> bool {
    let (Some(before), Some(late)) =
        (view.baseline(), view.mount(name::LATE).and_then(|mount| mount.look(phase::RESULT)))
    else {
        return false;
    };
    let prompt = view.mount(name::PROMPT).filter(|mount| mount.look(phase::RESULT).is_some());
    let unmoved = |mount: &Mount| {
        [phase::RESULT, phase::PROTOCOL]
            .iter()
            .filter_map(|label| mount.look(label))
            .all(|look| look.digest == before.digest)
    };
    late.digest != before.digest && prompt.is_some_and(unmoved)
}

fn listens_early(view: &View, verdicts: &mut Verdicts) {
    let late = view.mount(name::LATE).and_then(|mount| mount.look(phase::RESULT));
    match view.failed(&[NOT_BLANK, NOT_STUCK]) {
        Some(id) => verdicts.blocked_by(id),
        None if missed_prompt_result(view) => verdicts
            .violated("the view shows a result that comes late, and misses one that comes right after its handshake"),
        None if view.about().lacks_result.is_none()
            && late.map(|look| look.digest) == view.baseline().map(|look| look.digest) =>
        {
            verdicts.not_exercised("the result changes nothing that can be seen");
        }
        None => view.pass_if_exercised(verdicts),
    }
}

fn reports_size(view: &View, verdicts: &mut Verdicts) {
    if let Some(id) = view.failed(&[NOT_BLANK]) {
        return verdicts.blocked_by(id);
    }
    let Some(mount) = view.mount(name::LATE) else { return };
    let (Some((input, before)), Some(after)) = (mount.look_item(phase::INPUT), mount.look(phase::RESULT)) else {
        return view.defer_to_handshake(verdicts);
    };
    let reports = || mount.posts_of(bridge::SIZE_CHANGED);
    let (from, to) = (before.content_height, after.content_height);
    // A report that is late for the first look, or ahead of the content, has still sized the frame.
    let is_sized =
        after.frame_height.abs_diff(to) <= 2 || reports().any(|report| report.item.event.seq > input.event.seq);
    if from.abs_diff(to) > 2 && !is_sized {
        verdicts
            .violated(format!("the content went from {from} to {to} pixels high, and the view reported no new size"));
    } else if reports().next().is_some() {
        verdicts.pass();
    } else if to > after.frame_height + 2 {
        verdicts.violated(format!(
            "the content is {to} pixels high in a frame of {}, and the view reports no size",
            after.frame_height
        ));
    } else {
        verdicts.not_exercised("the content's height never changed");
    }
}

fn fits_container(view: &View, verdicts: &mut Verdicts) {
    let Some((mount, look)) = view.mount(name::NARROW).and_then(|mount| Some((mount, mount.look(phase::RESULT)?)))
    else {
        return;
    };
    let is_fine = |look: &Look| !is_blank(view, look) && !is_stuck(view, look);
    if !is_fine(look)
        && mount.excuse().is_none()
        && outcomes(view).next().is_some()
        && outcomes(view).all(|(.., look)| is_fine(look))
    {
        verdicts.violated(explained("in a narrow, fixed frame the view shows no content".to_owned(), mount));
    } else if look.content_width > look.frame_width + 1 {
        verdicts
            .note(format!("in a frame {} pixels wide, the content is {} wide", look.frame_width, look.content_width));
    } else {
        view.pass_if_exercised(verdicts);
    }
}
