//! A view's mounts, as the transcript tells them.

use std::collections::HashMap;

use serde_json::Value;
use wire::Transcript;
use wire::bridge;
use wire::transcript::{Event, Fact, Generation, Look, Mounted, PageEvent, Posted, ScriptError, ViewFact};

use crate::evidence::Evidence;
use crate::scenario::view::{name, phase};
use crate::verdict::{Finding, Verdicts};

pub struct View<'a> {
    pub subject: &'a str,
    pub generation: Generation,
    /// By scenario, so that the order in which they happened to run changes no finding.
    pub mounts: Vec<Mount<'a>>,
    /// The checks that have found something so far, and whether each failed.
    pub findings: Vec<(&'static str, bool)>,
    /// The messages of the failures so far, so that a cause is told once.
    pub told: Vec<(&'static str, String)>,
}

pub struct Mount<'a> {
    pub about: &'a Mounted,
    pub items: Vec<Item<'a>>,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub about: &'a Mounted,
    pub event: &'a Event,
    pub fact: &'a ViewFact,
    /// The label of the look that closed this stretch. Empty if none did.
    pub phase: &'a str,
}

/// Something that the view posted.
#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub item: Item<'a>,
    pub posted: &'a Posted,
    pub data: &'a Value,
}

pub fn views(transcript: &Transcript) -> Vec<View<'_>> {
    let mut views: Vec<View> = Vec::new();
    let mut index = HashMap::new();
    for mount in transcript.by_observer().iter().filter_map(|events| Mount::of(events)) {
        let Mounted { subject, generation, .. } = mount.about;
        let at = *index.entry(subject).or_insert(views.len());
        if at == views.len() {
            views.push(View {
                subject,
                generation: *generation,
                mounts: Vec::new(),
                findings: Vec::new(),
                told: Vec::new(),
            });
        }
        views[at].mounts.push(mount);
    }
    for view in &mut views {
        view.mounts
            .sort_by_key(|mount| (mount.about.scenario != name::LATE, !mount.about.built_in, &mount.about.scenario));
    }
    views
}

impl<'a> Mount<'a> {
    fn of(events: &[&'a Event]) -> Option<Self> {
        let Fact::View(ViewFact::Mounted(about)) = &events.first()?.fact else { return None };
        let (mut items, mut closing) = (Vec::new(), "");
        for event in events.iter().rev() {
            let Fact::View(fact) = &event.fact else { continue };
            if let ViewFact::Looked { label, .. } = fact {
                closing = label;
            }
            items.push(Item { about, event, fact, phase: closing });
        }
        items.reverse();
        let opens_fuzzing = |item: &Item| matches!(item.fact, ViewFact::Looked { label, .. } if label == phase::FUZZ);
        if let Some(at) = items.iter().position(opens_fuzzing) {
            let (before, fuzzed) = items.split_at_mut(at + 1);
            before.iter_mut().filter(|item| item.phase == phase::FUZZ).for_each(|item| item.phase = phase::READY);
            fuzzed.iter_mut().for_each(|item| item.phase = phase::FUZZ);
        }
        Some(Self { about, items })
    }

    pub fn is(&self, scenario: &str) -> bool {
        self.about.built_in && self.about.scenario == scenario
    }

    pub fn posts(&self) -> impl Iterator<Item = Post<'a>> + '_ {
        self.items.iter().filter_map(|item| item.post()).filter(|post| !post.posted.to_top)
    }

    pub fn posts_of(&self, method: &'static str) -> impl Iterator<Item = Post<'a>> + '_ {
        self.posts().filter(move |post| post.data["method"] == method && post.item.phase != phase::INTRUDER)
    }

    pub fn sent(&self) -> impl Iterator<Item = (Item<'a>, &'a Value)> + '_ {
        self.items.iter().filter_map(|item| match item.fact {
            ViewFact::Sent(message) => Some((*item, message)),
            _ => None,
        })
    }

    /// The host's response to a request of the view's.
    pub fn answer_to(&self, request: &Post) -> Option<(Item<'a>, &'a Value)> {
        let after = self.items.partition_point(|item| item.event.seq <= request.item.event.seq);
        self.items[after..].iter().find_map(|item| match item.fact {
            ViewFact::Sent(message) if bridge::is_response(message) && message["id"] == request.data["id"] => {
                Some((*item, message))
            }
            _ => None,
        })
    }

    /// The view's response to the host's request with this id.
    pub fn reply(&self, id: &Value) -> Option<Post<'a>> {
        self.posts().find(|post| bridge::is_response(post.data) && post.data["id"] == *id)
    }

    /// Whether the host sent a request with this id, and a barrier then passed.
    pub fn asked(&self, id: &Value) -> bool {
        self.sent()
            .any(|(item, message)| message["id"] == *id && !bridge::is_response(message) && !item.phase.is_empty())
    }

    /// The result of `ui/initialize`.
    pub fn offer(&self) -> Option<&'a Value> {
        self.sent().map(|(_, message)| &message["result"]).find(|result| result.get("hostInfo").is_some())
    }

    pub fn connected(&self) -> bool {
        self.offer().is_some() && self.posts_of(bridge::INITIALIZED).next().is_some()
    }

    pub fn look_item(&self, label: &str) -> Option<(Item<'a>, &'a Look)> {
        self.items.iter().rev().find_map(|item| match item.fact {
            ViewFact::Looked { label: own, look } if own == label => Some((*item, &**look)),
            _ => None,
        })
    }

    pub fn look(&self, label: &str) -> Option<&'a Look> {
        self.look_item(label).map(|(_, look)| look)
    }

    /// How the view looked with the result, or when it was plain that it would take none.
    pub fn outcome(&self) -> Option<(Item<'a>, &'a Look)> {
        self.look_item(phase::RESULT).or(self.look_item(phase::HANDSHAKE))
    }

    /// Whether the host was an ordinary one, with all its features and a whole context.
    pub fn is_ordinary(&self) -> bool {
        ![name::BARE, name::REFUSED, name::NARROW].iter().any(|scenario| self.is(scenario))
            && self.offer().is_none_or(|offer| !offer["hostContext"]["theme"].is_null())
    }

    /// What happened while the view was given only what every host gives.
    pub fn on_valid_input(&self) -> impl Iterator<Item = Item<'a>> + '_ {
        let odd = [phase::PARTIAL, phase::NO_ARGUMENTS, phase::ERROR_RESULT, phase::INTRUDER, phase::FUZZ];
        let lenient = self.is_ordinary() || self.is(name::NARROW);
        let before_any_odd = self.items.iter().copied().take_while(move |item| lenient && !odd.contains(&item.phase));
        // A cancellation is valid whatever came before it, unless that already broke the view.
        let is_sound = !self.items.iter().any(|item| odd.contains(&item.phase) && item.error().is_some());
        before_any_odd.chain(
            self.items
                .iter()
                .copied()
                .filter(move |item| is_sound && item.phase == phase::CANCELLED && item.error().is_some()),
        )
    }

    pub fn errors_in(&self, phase: &'static str) -> impl Iterator<Item = (Item<'a>, &'a ScriptError)> + '_ {
        self.items.iter().filter(move |item| item.phase == phase).filter_map(|item| item.error())
    }
}

impl<'a> Item<'a> {
    pub fn post(self) -> Option<Post<'a>> {
        match self.fact {
            ViewFact::Posted(posted) => Some(Post { item: self, posted, data: &posted.data }),
            _ => None,
        }
    }

    pub fn page(self) -> Option<&'a PageEvent> {
        match self.fact {
            ViewFact::Page(event) => Some(event),
            _ => None,
        }
    }

    pub fn error(self) -> Option<(Self, &'a ScriptError)> {
        match self.page()? {
            PageEvent::Error(error) => Some((self, error)),
            _ => None,
        }
    }

    /// Text without the sandbox's origin, which differs from run to run.
    pub fn shown_url(self, text: &str) -> String {
        text.replace(&format!("{}/", self.about.origin), "/").replace(&self.about.origin, "SANDBOX")
    }

    /// Names the event for a finding's evidence.
    pub fn source(self, what: &str) -> String {
        format!("{what} in {} ({})", self.about.scenario, self.event.place())
    }
}

impl Post<'_> {
    pub fn method(&self) -> &str {
        self.data["method"].as_str().unwrap_or_default()
    }

    pub fn is_request(&self) -> bool {
        self.data["method"].is_string() && self.data.get("id").is_some()
    }

    pub fn evidence(&self, pointer: &str) -> Evidence {
        let what = if self.method().is_empty() { "a message".to_owned() } else { wire::text::clip(self.method(), 60) };
        Evidence::json(self.item.source(&what), self.data, pointer)
    }
}

impl<'a> View<'a> {
    pub fn mount(&self, scenario: &str) -> Option<&Mount<'a>> {
        self.mounts.iter().find(|mount| mount.is(scenario))
    }

    pub fn about(&self) -> &'a Mounted {
        self.mounts[0].about
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.about().mentions.iter().any(|mention| mention == name)
    }

    /// All that the view posted to its parent of its own accord.
    pub fn posts(&self) -> impl Iterator<Item = Post<'a>> + '_ {
        self.mounts.iter().flat_map(Mount::posts).filter(|post| post.item.phase != phase::INTRUDER)
    }

    pub fn posts_of(&self, method: &'static str) -> impl Iterator<Item = Post<'a>> + '_ {
        self.mounts.iter().flat_map(move |mount| mount.posts_of(method))
    }

    pub fn on_valid_input(&self) -> impl Iterator<Item = Item<'a>> + '_ {
        self.mounts.iter().flat_map(Mount::on_valid_input)
    }

    pub fn connected(&self) -> bool {
        self.mounts.iter().any(Mount::connected)
    }

    /// How the view looks when it is connected and has been given nothing.
    pub fn baseline(&self) -> Option<&'a Look> {
        self.mount(name::LATE)?.look(phase::READY)
    }

    /// The first of `ids` that has failed.
    pub fn failed(&self, ids: &[&str]) -> Option<&'static str> {
        self.findings.iter().find(|(id, failed)| *failed && ids.contains(id)).map(|(id, _)| *id)
    }

    pub fn first_failure(&self) -> Option<&'static str> {
        self.findings.iter().find(|(_, failed)| *failed).map(|(id, _)| *id)
    }

    /// For a check that needs a connected view: points at whatever explains why there is none.
    pub fn defer_to_handshake(&self, verdicts: &mut Verdicts) {
        let completion = self.findings.iter().map(|(id, _)| *id).find(|id| *id == super::handshake::COMPLETES);
        match (self.first_failure().or(completion), self.excuse()) {
            (Some(id), _) => verdicts.blocked_by(id),
            (None, Some(excuse)) => verdicts.not_exercised(excuse),
            (None, None) => verdicts.not_exercised("the view did not complete its handshake"),
        }
    }

    /// For a row about a message that the view never sent.
    pub fn never_sent(&self, verdicts: &mut Verdicts, what: &str) {
        let finding = Finding::new(format!("the view never sent {what}"));
        verdicts.not_exercised(finding.help("if a control sends it, click that in a --scenario"));
    }

    /// Passes a check that found nothing, if the view got far enough for that to mean something.
    pub fn pass_if_exercised(&self, verdicts: &mut Verdicts) {
        let with_result = |mount: &Mount| mount.about.lacks_result.is_none() && mount.look(phase::RESULT).is_some();
        match &self.about().lacks_result {
            _ if self.mounts.iter().any(with_result) => verdicts.pass(),
            _ if !self.connected() => self.defer_to_handshake(verdicts),
            Some(help) => verdicts.not_exercised(Finding::new("the view was given no real result").help(help)),
            None => self.defer_to_handshake(verdicts),
        }
    }
}
