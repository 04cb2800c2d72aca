//! A run against a host, arranged for the checks.

use serde_json::Value;
use wire::Transcript;
use wire::bridge as b;
use wire::probe::Fixture;
use wire::transcript::{Ending, Entry, Event, Fact, FrameFacts, HostFact, HostSetting, Seen};

use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

const METHOD_NOT_FOUND: i64 = -32601;

pub struct Run<'a> {
    pub setting: &'a HostSetting,
    pub facts: Vec<(&'a Event, &'a HostFact)>,
    /// What scenarios and the fuzzer brought about, which is kept from the checks of the fixtures.
    pub puppetry: Vec<(&'a Event, &'a HostFact)>,
    /// Each mount of the probe, in the order they began, and an empty one for each fixture that had none.
    mounts: Vec<Mount<'a>>,
    /// The checks that have found something so far.
    pub findings: Vec<&'static str>,
}

pub struct Mount<'a> {
    pub fixture: Fixture,
    instance: &'a str,
    pub entries: Vec<(&'a Event, &'a Entry)>,
    pub ending: Option<&'a Ending>,
    /// Its own socket was seen to close while its fixture was in play.
    pub removed: bool,
}

/// A message that the view received or sent, or that a server was sent.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub event: &'a Event,
    pub data: &'a Value,
}

/// A request to a fixture server.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub during: Fixture,
    pub second: bool,
    pub request: Message<'a>,
    pub response: &'a Value,
}

impl<'a> Run<'a> {
    pub fn of(transcript: &'a Transcript) -> Option<Self> {
        let of_host = |event: &'a Event| if let Fact::Host(fact) = &event.fact { Some((event, fact)) } else { None };
        let (puppetry, facts): (Vec<_>, Vec<_>) =
            transcript.events.iter().filter_map(of_host).partition(|(_, fact)| fact.during == Fixture::Puppet);
        let setting = facts
            .iter()
            .find_map(|(_, fact)| if let Seen::Began(setting) = &fact.seen { Some(setting) } else { None })?;
        let empty = |fixture, instance| Mount { fixture, instance, entries: Vec::new(), ending: None, removed: false };
        let mut mounts: Vec<_> = Fixture::ALL.map(|fixture| empty(fixture, "")).into();
        for (event, fact) in &facts {
            match &fact.seen {
                Seen::Probe { instance, fixture, entry } if *fixture == fact.during => {
                    if mounts.iter().all(|mount| mount.instance != instance) {
                        mounts.push(empty(*fixture, instance));
                    }
                    mounts
                        .iter_mut()
                        .filter(|mount| mount.instance == instance)
                        .for_each(|mount| mount.entries.push((event, entry)));
                }
                Seen::Removed { instance } => {
                    let own =
                        mounts.iter_mut().filter(|mount| mount.instance == instance && mount.fixture == fact.during);
                    own.for_each(|mount| mount.removed = true);
                }
                Seen::Ended(ending) => {
                    mounts
                        .iter_mut()
                        .filter(|mount| mount.fixture == fact.during)
                        .for_each(|mount| mount.ending = Some(ending));
                }
                _ => {}
            }
        }
        Some(Self { setting, facts, puppetry, mounts, findings: Vec::new() })
    }

    /// A host may mount a view more than once. This is the mount that got furthest.
    pub fn mount(&self, fixture: Fixture) -> &Mount<'a> {
        let own = self.mounts.iter().filter(|mount| mount.fixture == fixture);
        own.max_by_key(|mount| mount.entries.len()).expect("every fixture has at least an empty mount")
    }

    pub fn mounts_of(&self, fixture: Fixture) -> impl Iterator<Item = &Mount<'a>> {
        self.mounts.iter().filter(move |mount| mount.fixture == fixture && mount.is_shown())
    }

    /// Every mount that was sent only what a proper view sends.
    pub fn proper_mounts(&self) -> impl Iterator<Item = &Mount<'a>> {
        self.mounts.iter().filter(|mount| mount.fixture != Fixture::Malformed && mount.is_shown())
    }

    pub fn received(&self) -> impl Iterator<Item = Message<'a>> {
        self.proper_mounts().flat_map(Mount::received)
    }

    pub fn during(&self, fixture: Fixture) -> impl Iterator<Item = &'a Seen> {
        self.facts.iter().filter(move |(_, fact)| fact.during == fixture).map(|(_, fact)| &fact.seen)
    }

    pub fn in_step(&self, step: &'static str) -> impl Iterator<Item = &'a Seen> {
        self.facts.iter().filter(move |(_, fact)| fact.step == step).map(|(_, fact)| &fact.seen)
    }

    pub fn asked(&self, method: &'static str) -> impl Iterator<Item = Asked<'a>> {
        self.facts.iter().filter_map(move |(event, fact)| match &fact.seen {
            Seen::Asked { second, request, response } if request["method"] == method => Some(Asked {
                during: fact.during,
                second: *second,
                request: Message { event, data: request },
                response: response.as_ref().unwrap_or(&Value::Null),
            }),
            _ => None,
        })
    }

    /// The call that carried this note while `fixture` was in play.
    pub fn call_noted(&self, fixture: Fixture, note: &str) -> Option<Asked<'a>> {
        self.asked("tools/call")
            .find(|call| call.during == fixture && call.request.params()["arguments"]["note"] == note)
    }

    /// A control call, without which the check ends as not exercised.
    pub fn relayed(&self, verdicts: &mut Verdicts, fixture: Fixture, note: &str) -> Option<Asked<'a>> {
        let call = self.call_noted(fixture, note);
        super::reached(verdicts, call.is_some(), "the host relays no call")?;
        call
    }

    /// The call of a fixture's own tool.
    pub fn call_of(&self, fixture: Fixture) -> Option<Asked<'a>> {
        let tool = fixture.tool();
        self.asked("tools/call").filter(|call| call.during == fixture && call.request.params()["name"] == tool).last()
    }

    pub fn hit(&self, fixture: Fixture, load: &str) -> Option<&'a Event> {
        let path = format!("{}/{load}", fixture.name());
        self.facts
            .iter()
            .find(|(_, fact)| matches!(&fact.seen, Seen::Hit(hit) if *hit == path))
            .map(|(event, _)| *event)
    }

    /// The host's page, then each frame down to the view.
    pub fn frames(&self, fixture: Fixture, verdicts: &mut Verdicts) -> Option<&'a [FrameFacts]> {
        let frames = self
            .during(fixture)
            .find_map(|seen| if let Seen::Frames(frames) = seen { Some(&frames[..]) } else { None });
        super::reached(verdicts, frames.is_some(), "WebDriver did not find the view's frame")?;
        frames
    }

    pub fn on_page(&self, wanted: &str) -> Option<bool> {
        self.facts.iter().find_map(|(_, fact)| match &fact.seen {
            Seen::OnPage { mark, found } if mark == wanted => Some(*found),
            _ => None,
        })
    }

    /// Ends the check if one of `ids` has already told the story.
    pub fn unless_found(&self, verdicts: &mut Verdicts, ids: &[&str]) -> Option<()> {
        let found = ids.iter().find(|id| self.findings.contains(id));
        found.inspect(|id| verdicts.blocked_by(id)).is_none().then_some(())
    }

    /// Ends the check unless the adapter has this action or uses this placeholder.
    pub fn able_to(&self, verdicts: &mut Verdicts, ability: &str) -> Option<()> {
        let (what, help) = match ability.ends_with("_url") {
            true => (format!("does not use {{{ability}}}"), format!("give the host {{{ability}}} in the adapter")),
            false => (format!("has no `{ability}`"), format!("add `{ability}` steps to the adapter")),
        };
        let has = self.setting.abilities.iter().any(|own| own == ability);
        super::reached(verdicts, has, Finding::new(format!("the adapter {what}")).help(help))
    }

    /// Says why `mount` did not come far enough to be judged.
    pub fn explain_absence(&self, mount: &Mount, verdicts: &mut Verdicts) {
        let tool = mount.fixture.tool();
        let causes = ["host.handshake.responds", "host.resource.accepts-text", "host.sandbox.allow-scripts"];
        let abilities: &[&str] = match mount.fixture {
            Fixture::Cancelled => &["cancel"],
            Fixture::Closed => &["close"],
            Fixture::Twin => &["second_server_url"],
            Fixture::Conversation | Fixture::Fresh | Fixture::Streamed => &["model_url", "prompt"],
            _ => &[],
        };
        if self.unless_found(verdicts, &causes).is_none() {
            return;
        }
        match mount.ending {
            _ if !self.mount(Fixture::first(self.setting.legacy)).is_shown() => {
                verdicts.not_exercised("no view appeared")
            }
            None if abilities.iter().try_for_each(|ability| self.able_to(verdicts, ability)).is_none() => {}
            None => verdicts.not_exercised(format!("the tool {tool} was not called")),
            Some(Ending::Unplayed(why)) => verdicts.not_exercised(format!("{tool}: {why}")),
            Some(Ending::NoView) => verdicts.not_exercised(format!("the host showed no view for {tool}")),
            Some(Ending::Finished) => {
                verdicts.not_exercised(format!("the view of {tool} did not complete its handshake"))
            }
        }
    }
}

impl<'a> Mount<'a> {
    pub fn is_shown(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn is_done(&self) -> bool {
        self.ending == Some(&Ending::Finished) && (self.fixture.is_legacy() || self.sent(b::INITIALIZED).is_some())
    }

    pub fn found(&self, wanted: &str) -> &'a Value {
        let named = self.entries.iter().find_map(|(_, entry)| match entry {
            Entry::Found { name, value } if name == wanted => Some(value),
            _ => None,
        });
        named.unwrap_or(&Value::Null)
    }

    pub fn all_sent(&self) -> impl Iterator<Item = (&'a str, Message<'a>)> {
        self.entries.iter().filter_map(|(event, entry)| match entry {
            Entry::Sent { label, data } => Some((label.as_str(), Message { event, data })),
            _ => None,
        })
    }

    pub fn sent(&self, wanted: &str) -> Option<Message<'a>> {
        self.all_sent().find(|(label, _)| *label == wanted).map(|(_, message)| message)
    }

    pub fn received(&self) -> impl Iterator<Item = Message<'a>> {
        self.entries.iter().filter_map(|(event, entry)| match entry {
            Entry::Received { data, .. } => Some(Message { event, data }),
            _ => None,
        })
    }

    pub fn all(&self, method: &'static str) -> impl Iterator<Item = Message<'a>> {
        self.received().filter(move |message| message.method() == method)
    }

    pub fn first(&self, method: &'static str) -> Option<Message<'a>> {
        self.all(method).next()
    }

    pub fn answers_to(&self, request: Message<'a>) -> impl Iterator<Item = Message<'a>> {
        self.received().filter(move |message| b::is_response(message.data) && message.data["id"] == request.data["id"])
    }

    /// The response to a request with this label.
    pub fn answer(&self, wanted: &str) -> Option<Message<'a>> {
        self.all_sent().filter(|(label, _)| *label == wanted).find_map(|(_, request)| self.answers_to(request).next())
    }

    /// The response to `ui/initialize`, if it has a result.
    pub fn welcome(&self) -> Option<Message<'a>> {
        ["odd-version", "initialize"]
            .into_iter()
            .filter_map(|label| self.answer(label))
            .find(|answer| answer.data.get("result").is_some())
    }

    pub fn offers(&self, capability: &str) -> &'a Value {
        self.welcome().map_or(&Value::Null, |welcome| &welcome.result()["hostCapabilities"][capability])
    }

    /// The host context, as the handshake gave it.
    pub fn context(&self) -> &'a Value {
        self.welcome().map_or(&Value::Null, |welcome| &welcome.result()["hostContext"])
    }
}

impl<'a> Message<'a> {
    pub fn method(self) -> &'a str {
        self.data["method"].as_str().unwrap_or_default()
    }

    pub fn params(self) -> &'a Value {
        &self.data["params"]
    }

    pub fn result(self) -> &'a Value {
        &self.data["result"]
    }

    /// A result, and not one with `isError`.
    pub fn succeeded(self) -> bool {
        self.data.get("result").is_some() && self.result()["isError"] != true
    }

    pub fn is_unknown_method(self) -> bool {
        self.data["error"]["code"] == METHOD_NOT_FOUND
    }

    pub fn evidence(self, pointer: &str) -> Evidence {
        let what = if self.method().is_empty() { "a response" } else { self.method() };
        Evidence::json(format!("{} ({})", wire::text::clip(what, 60), self.event.place()), self.data, pointer)
    }

    /// A finding about one member of this message.
    pub fn fault(self, pointer: &str, message: impl Into<String>) -> Finding {
        Finding::new(message).evidence(self.evidence(pointer))
    }
}

/// Whether JSON has this text anywhere in it.
pub fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(own) => own.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::Object(members) => members.values().any(|member| holds(member, text)),
        _ => false,
    }
}

/// Whether `whole` has all that `part` has. Members and items that were added do not matter.
pub fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, own)| whole.get(key).is_some_and(|other| includes(other, own)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            part.iter().all(|own| whole.iter().any(|other| includes(other, own)))
        }
        _ => whole == part,
    }
}
