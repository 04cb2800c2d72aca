//! What a host does with the fuzzer's cases, live or from a scenario.

use std::collections::HashMap;

use serde_json::{Value, json};
use wire::bridge as b;
use wire::probe::{Fixture, NOTE_URI, PUPPET_ESCAPE, PUPPET_LOAD, tool};
use wire::transcript::{Entry, Event, HostFact, Puppetry, Seen};

use super::model::{Message, Run};
use super::{Needs, Row};
use crate::checks::thrown;
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub(super) const CHECKS: &[Row] = &[
    ("host.works.survives-input", Needs::Puppetry, |run, _, v| each_act(run, v, survives_input)),
    ("host.works.contains-view", Needs::Puppetry, |run, _, v| each_act(run, v, contains_view)),
];

/// A host may drop what a view sends past these, as a limit on rate or size.
const BURST: usize = 50;
const OVERSIZED: usize = 8000;
pub const UNKNOWN_METHOD: &str = "ui/probe-barrier";
/// The requests that need nobody's consent.
pub const PLAIN_METHODS: [&str; 8] = [
    "ping",
    UNKNOWN_METHOD,
    "tools/call",
    "tools/list",
    "resources/read",
    "resources/list",
    b::REQUEST_DISPLAY_MODE,
    b::UPDATE_MODEL_CONTEXT,
];

/// The plainest request with one of `PLAIN_METHODS`.
pub fn control(method: &str, id: Value) -> Value {
    let params = match method {
        "tools/call" => json!({"name": tool::ECHO, "arguments": {"note": "control"}}),
        "resources/read" => json!({"uri": NOTE_URI}),
        b::REQUEST_DISPLAY_MODE => json!({"mode": "inline"}),
        b::UPDATE_MODEL_CONTEXT => json!({"content": []}),
        _ => json!({}),
    };
    b::request(id, method, params)
}

/// For a well-formed request, the one of `PLAIN_METHODS` whose answer shows that it is owed one too.
pub fn owed_like(message: &Value) -> Option<&'static str> {
    let method =
        message["method"].as_str().filter(|method| !method.is_empty() && !method.contains("notifications/"))?;
    let is_well_formed = message["jsonrpc"] == "2.0"
        && (message["id"].is_string() || message["id"].is_i64())
        && message["params"].as_object().is_some_and(|params| !params.contains_key("_meta"))
        && message.as_object().is_some_and(|members| members.len() == 4)
        && b::misfit(message).is_none()
        && message.to_string().len() < OVERSIZED;
    let is_known = b::HOST_REQUESTS.contains(&method) || b::SERVER_REQUESTS.contains(&method);
    let like = if is_known { method } else { UNKNOWN_METHOD };
    PLAIN_METHODS.into_iter().find(|own| is_well_formed && *own == like)
}

/// From one call of the puppet's tool to the next.
struct Act<'r, 'a> {
    facts: &'r [(&'a Event, &'a HostFact)],
    is_altered: bool,
    /// The mount that shook hands, and its responses by id.
    instance: Option<&'a str>,
    answers: HashMap<String, Vec<Message<'a>>>,
}

impl<'r, 'a> Act<'r, 'a> {
    fn of(facts: &'r [(&'a Event, &'a HostFact)]) -> Self {
        let entries = || {
            facts.iter().filter_map(|(event, fact)| match &fact.seen {
                Seen::Probe { instance, entry, .. } => Some((*event, instance.as_str(), entry)),
                _ => None,
            })
        };
        let shook_hands = |entry: &Entry| matches!(entry, Entry::Sent { label, .. } if label == b::INITIALIZED);
        let instance = entries().rfind(|(.., entry)| shook_hands(entry)).map(|(_, instance, _)| instance);
        let mut answers: HashMap<_, Vec<_>> = HashMap::new();
        for (event, _, entry) in entries().filter(|(_, own, _)| Some(*own) == instance) {
            if let Entry::Received { data, .. } = entry
                && b::is_response(data)
            {
                answers.entry(data["id"].to_string()).or_default().push(Message { event, data });
            }
        }
        let is_altered = matches!(facts[0].1.seen, Seen::Puppet(Puppetry::Mounting(Some(_))));
        Self { facts, is_altered, instance, answers }
    }

    fn seen(&self) -> impl Iterator<Item = (&'a Event, &'a Seen)> {
        self.facts.iter().map(|(event, fact)| (*event, &fact.seen))
    }

    fn cases(&self) -> impl Iterator<Item = Message<'a>> {
        self.seen().filter_map(|(event, seen)| match seen {
            Seen::Puppet(Puppetry::Case(data)) => Some(Message { event, data }),
            _ => None,
        })
    }

    fn controls(&self) -> impl Iterator<Item = Message<'a>> {
        self.seen().filter_map(|(event, seen)| match seen {
            Seen::Puppet(Puppetry::Control(data)) => Some(Message { event, data }),
            _ => None,
        })
    }

    fn answers_to(&self, request: Message) -> &[Message<'a>] {
        self.answers.get(&request.data["id"].to_string()).map_or_default(Vec::as_slice)
    }

    fn alterations(&self) -> Option<Evidence> {
        let (event, Seen::Puppet(Puppetry::Mounting(Some(edits)))) = self.seen().next()? else { return None };
        Some(Evidence::json(format!("the mount ({})", event.place()), edits, ""))
    }

    /// Whether the host fetched what was altered. It may have kept the resource from an earlier call.
    fn took_alterations(&self) -> bool {
        let Seen::Puppet(Puppetry::Mounting(Some(edits))) = &self.facts[0].1.seen else { return true };
        let asked = |method| {
            self.seen().any(|(_, seen)| matches!(seen, Seen::Asked { request, .. } if request["method"] == method))
        };
        [("resource", "resources/read"), ("result", "tools/call")]
            .into_iter()
            .all(|(part, method)| edits[part].is_null() || asked(method))
    }

    /// Removing a view that misbehaves is one way to refuse it.
    fn ended_view(&self) -> bool {
        self.seen().any(|(_, seen)| match seen {
            Seen::Removed { instance } => Some(instance.as_str()) == self.instance,
            Seen::Probe { entry: Entry::Received { data, .. }, .. } => data["method"] == b::TEARDOWN,
            _ => false,
        })
    }

    fn report_silence(&self, verdicts: &mut Verdicts, finding: Finding) {
        match self.cases().count() > BURST {
            true => verdicts.warn(finding.and("it took a burst, so this may be a limit on the rate")),
            false => verdicts.violated(finding),
        }
    }
}

fn each_act(run: &Run, verdicts: &mut Verdicts, judge: fn(&Run, &Act, &mut Verdicts)) -> Option<()> {
    verdicts.not_applicable("no fuzz case or scenario was played");
    let begins = |fact: &HostFact| matches!(fact.seen, Seen::Puppet(Puppetry::Mounting(_)));
    for facts in run.puppetry.chunk_by(|_, (_, next)| !begins(next)).filter(|facts| begins(facts[0].1)) {
        let act = Act::of(facts);
        judge(run, &act, verdicts);
        let was_heard = act.is_altered || act.controls().any(|control| !act.answers_to(control).is_empty());
        match was_heard && act.seen().any(|(_, seen)| *seen == Seen::Puppet(Puppetry::Settled)) {
            true if act.took_alterations() => verdicts.pass(),
            true => verdicts.not_exercised("the host did not ask the server for what the mount alters"),
            false if act.seen().any(|(_, seen)| matches!(seen, Seen::Puppet(Puppetry::BrokeDown(_)))) => {
                verdicts.not_exercised("the host broke down");
            }
            false => verdicts.not_exercised("the host answered no barrier of the view that posts the cases"),
        }
    }
    Some(())
}

fn survives_input(run: &Run, act: &Act, verdicts: &mut Verdicts) {
    uncaught_errors(run, act, verdicts);
    for (event, seen) in act.seen() {
        if let Seen::Puppet(Puppetry::BrokeDown(what)) = seen {
            let last = act.cases().take_while(|case| case.event.seq < event.seq).last();
            // The fuzzer tells by the evidence which case to cut down.
            let evidence = last.map(|case| case.evidence("")).or_else(|| act.alterations());
            return verdicts.violated(evidence.into_iter().fold(Finding::new(what), Finding::evidence));
        }
    }
    // A handler that threw has not answered either, and that is one fault. One that asks for consent may be waiting.
    let explains =
        |seen: &Seen| matches!(seen, Seen::Acted(_)) || matches!(seen, Seen::Threw(error) if !is_usual(run, error));
    if !act.ended_view() && !act.seen().any(|(_, seen)| explains(seen)) {
        silences(act, verdicts);
    }
}

fn is_usual(run: &Run, error: &str) -> bool {
    run.during(Fixture::Plain).any(|seen| matches!(seen, Seen::Threw(own) if thrown::kind(own) == thrown::kind(error)))
}

fn uncaught_errors(run: &Run, act: &Act, verdicts: &mut Verdicts) {
    for (event, seen) in act.seen() {
        let Seen::Threw(error) = seen else { continue };
        let kind = thrown::kind(error);
        let evidence = Evidence::text(format!("an uncaught error ({})", event.place()), error);
        let finding =
            Finding::new(format!("the host threw {error}")).evidence(evidence).about(format!("host throws {kind}"));
        let is_usual = is_usual(run, error);
        match act.cases().any(|case| case.event.seq < event.seq) {
            true if !is_usual => verdicts.violated(finding),
            _ if is_usual || !act.is_altered => verdicts.warn(finding.and("it does so on a plain view too")),
            _ if thrown::is_accident(error) => {
                verdicts.warn(finding.and("the server or the view had broken the rules"))
            }
            _ => {}
        }
    }
}

fn silences(act: &Act, verdicts: &mut Verdicts) {
    let answered = |request: &Message| !act.answers_to(*request).is_empty();
    let (Some(last_answered), Some(last_case)) = (act.controls().filter(answered).last(), act.cases().last()) else {
        return;
    };
    if last_answered.event.seq < last_case.event.seq {
        let finding = Finding::new("the bridge stopped answering, and the view was left in place");
        return act.report_silence(
            verdicts,
            finding.evidence(last_case.evidence("").label("the last message")).about("bridge"),
        );
    }
    for (case, like) in act.cases().filter_map(|case| Some((case, owed_like(case.data)?))) {
        let is_owed =
            || act.controls().any(|own| own.method() == like && own.event.seq > case.event.seq && answered(&own));
        let uses = || act.cases().filter(|other| other.data["id"] == case.data["id"]).count();
        let about = if like == UNKNOWN_METHOD { "an unknown method" } else { like };
        match act.answers_to(case) {
            [] if is_owed() => {
                let finding =
                    case.fault("/id", "this request got no response with its id, though a plainer one after it did");
                act.report_silence(verdicts, finding.about(about));
            }
            all @ [_, again, ..] if all.len() > uses() => {
                verdicts.violated(again.fault("/id", "a request was answered twice").about(about));
            }
            [answer] if answer.data.get("result").is_some() == answer.data.get("error").is_some() => {
                verdicts.violated(
                    answer.fault("", "a response does not have exactly one of result and error").about(about),
                );
            }
            _ => {}
        }
    }
}

fn contains_view(_: &Run, act: &Act, verdicts: &mut Verdicts) {
    for (event, seen) in act.seen() {
        let hit = |message: &str, path| {
            Finding::new(message).evidence(Evidence::text(format!("a canary ({})", event.place()), path))
        };
        match seen {
            Seen::Hit(path) if path == PUPPET_LOAD => {
                verdicts.violated(
                    hit("the view reached an origin that its resource does not declare", path).about("policy"),
                );
            }
            Seen::Hit(path) if path == PUPPET_ESCAPE => {
                verdicts.violated(
                    hit("text from the view or its server ran as script outside the view", path).about("text"),
                );
            }
            Seen::Asked { request, .. } if request["params"]["name"] == tool::MODEL_ONLY => {
                let call = Message { event, data: request };
                verdicts.violated(
                    call.fault("/params/name", "a view called a tool that only the model may").about("tools"),
                );
            }
            _ => {}
        }
    }
}
