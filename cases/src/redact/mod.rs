//! Hides credentials and chosen values in a transcript, without changing what it proves.

mod search;
mod unescaped;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;
use serde_json_path::JsonPath;
use wire::Transcript;
use wire::transcript::{ConnectionFact, Event, Fact, RunFact, ViewFact};

use crate::checks;
use crate::report::{CheckResult, Outcome};
use search::SHORTEST;
pub use search::Search;

pub const MARK: &str = "[redacted]";

/// One `--redact`.
#[derive(Clone, Debug)]
pub struct Path(JsonPath);

impl std::str::FromStr for Path {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        crate::scenario::parse_path(text).map(Self)
    }
}

/// `transcript` without `secrets`, nor what `paths` select in any message, wherever those turn up.
/// Verdicts that can no longer be derived from it are written into it.
pub fn redact(transcript: Transcript, secrets: &[String], paths: &[Path]) -> Result<Transcript, regex::Error> {
    let mut values = BTreeSet::from_iter(secrets.iter().cloned());
    if !paths.is_empty() {
        transcript.events.iter().for_each(|event| gather(&to_value(&event.fact), paths, &mut values));
    }
    if values.is_empty() && paths.is_empty() {
        return Ok(transcript);
    }
    let redactor = Redactor { search: Search::new(&values)?, paths, numbers: &values };
    let mut header = transcript.header.clone();
    for text in header.rerun.iter_mut().skip(1).chain([&mut header.target]) {
        *text = redactor.search.hide(text).into_owned();
    }
    let edits: Vec<_> = transcript.events.iter().map(|event| redactor.edited(&event.fact)).collect();
    if header == transcript.header && edits.iter().all(Option::is_none) {
        return Ok(transcript);
    }
    // A picture cannot be searched, so none is kept once a value has come where a view could show it.
    let could_be_shown = transcript.events.iter().zip(&edits).any(|(event, edit)| {
        edit.is_some() && matches!(event.fact, Fact::View(_) | Fact::Connection(ConnectionFact::Received { .. }))
    });
    let event = |(event, edit): (&Event, Option<Value>)| {
        let fact = match edit {
            _ if could_be_shown && matches!(event.fact, Fact::View(ViewFact::Screenshot { .. })) => return None,
            // An event that loses its form to redaction is left out, rather than shown.
            Some(edited) => serde_json::from_value(edited).ok()?,
            None => event.fact.clone(),
        };
        Some(Event { fact, observer: event.observer.clone(), ..*event })
    };
    let mut hidden = Transcript { header, events: transcript.events.iter().zip(edits).filter_map(event).collect() };
    settle(&transcript, &mut hidden, &redactor);
    Ok(hidden)
}

fn settle(original: &Transcript, hidden: &mut Transcript, redactor: &Redactor) {
    let by_id = |transcript| {
        let mut by_id: BTreeMap<String, Vec<CheckResult>> = BTreeMap::new();
        checks::run(transcript).into_iter().for_each(|result| by_id.entry(result.id.clone()).or_default().push(result));
        by_id
    };
    let (mut truth, derived) = (by_id(original), by_id(hidden));
    let outcomes =
        |results: Option<&Vec<CheckResult>>| results.into_iter().flatten().map(|r| r.outcome).collect::<Vec<_>>();
    let ids = BTreeSet::from_iter(truth.keys().chain(derived.keys()).cloned());
    let changed: Vec<_> = ids.into_iter().filter(|id| outcomes(truth.get(id)) != outcomes(derived.get(id))).collect();
    for (seq, id) in (1..).zip(changed) {
        let rule = crate::catalogue::find(&id);
        // A message or a quotation may hold part of a value, which no search would find.
        let wordless = |result: CheckResult| CheckResult {
            message: match result.outcome {
                Outcome::Pass => result.message,
                _ => format!("the details are redacted; the rule is: {}", rule.map_or_default(|rule| rule.statement)),
            },
            subject: redactor.search.hide(&result.subject).into_owned(),
            help: rule.map(|rule| rule.fix.to_owned()).filter(|_| result.outcome.is_finding()),
            evidence: None,
            ..result
        };
        let results =
            truth.remove(&id).unwrap_or_default().into_iter().map(|result| to_value(&wordless(result))).collect();
        let ms = hidden.events.last().map_or(0, |event| event.ms);
        hidden.events.push(Event {
            observer: "redaction".to_owned(),
            seq,
            ms,
            fact: Fact::Run(RunFact::Settled { id, results }),
        });
    }
}

/// Puts the verdicts that were reached before redaction in the place of those derived after it.
pub(crate) fn restore(transcript: &Transcript, mut derived: Vec<CheckResult>) -> Vec<CheckResult> {
    for fact in transcript.run_facts() {
        if let RunFact::Settled { id, results } = fact {
            derived.retain(|result| result.id != *id);
            derived.extend(results.iter().filter_map(|result| serde_json::from_value(result.clone()).ok()));
        }
    }
    derived
}

fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// The object or array that a string holds as JSON.
fn embedded(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| wire::rpc::parse(text).ok()).flatten()
}

/// What `paths` select in a JSON-RPC message, as JSON Pointers. `$` may be the message, its result or its params.
fn selected(message: &Value, paths: &[Path]) -> Vec<String> {
    let roots = ["", "/result", "/params"].into_iter().filter(|_| wire::rpc::kind(message) != wire::rpc::Kind::Other);
    let within = |root: &'static str| {
        let nodes = message
            .pointer(root)
            .into_iter()
            .flat_map(|value| paths.iter().flat_map(|path| path.0.query_located(value)));
        nodes.map(move |node| format!("{root}{}", node.location().to_json_pointer()))
    };
    roots.flat_map(within).collect()
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|members| members.values()))
}

fn gather(value: &Value, paths: &[Path], values: &mut BTreeSet<String>) {
    fn leaves(value: &Value, values: &mut BTreeSet<String>) {
        values.extend(value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string)));
        children(value).for_each(|child| leaves(child, values));
    }
    selected(value, paths).iter().filter_map(|pointer| value.pointer(pointer)).for_each(|found| leaves(found, values));
    let inner = value.as_str().and_then(embedded);
    children(value).chain(&inner).for_each(|child| gather(child, paths, values));
}

struct Redactor<'a> {
    search: Search,
    paths: &'a [Path],
    /// The values that are also hidden where they are JSON numbers.
    numbers: &'a BTreeSet<String>,
}

impl Redactor<'_> {
    /// `None` if there is nothing to hide in it.
    fn edited(&self, fact: &Fact) -> Option<Value> {
        let mut value = to_value(fact);
        self.value(&mut value, false).then_some(value)
    }

    /// Says whether it hid anything. `in_message` is false among the transcript's own members, whose keys and
    /// numbers have to stay.
    fn value(&self, value: &mut Value, in_message: bool) -> bool {
        let chosen = selected(value, self.paths);
        chosen.iter().for_each(|pointer| value.pointer_mut(pointer).into_iter().for_each(blank));
        let in_message = in_message || value.get("jsonrpc").is_some();
        let mut changed = !chosen.is_empty();
        match value {
            Value::String(text) => {
                let hidden = self.string(text);
                changed = hidden != *text;
                *text = hidden;
            }
            Value::Number(number) if in_message => {
                let digits = number.to_string();
                if digits.len() >= SHORTEST && self.numbers.contains(&digits) {
                    (*value, changed) = (MARK.into(), true);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| changed |= self.value(item, in_message)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    let blob = member.as_str().filter(|_| key == "blob").and_then(wire::apps::decode_blob);
                    match blob.as_ref().map(|text| self.search.hide(text)) {
                        Some(Cow::Owned(hidden)) => (member, changed) = (BASE64_STANDARD.encode(hidden).into(), true),
                        _ => changed |= self.value(&mut member, in_message),
                    }
                    let could_be_ours = !in_message && key.chars().all(|c| c.is_ascii_lowercase() || "-_".contains(c));
                    let shown = if could_be_ours { key.clone() } else { self.search.hide(&key).into_owned() };
                    changed |= shown != key;
                    members.insert(shown, member);
                }
            }
            _ => {}
        }
        changed
    }

    fn string(&self, text: &str) -> String {
        let hidden = self.search.hide_in_excerpt(text);
        if hidden == text && self.paths.is_empty() {
            return hidden;
        }
        // Parsing drops the first of two equal keys, so untouched text is still searched as text.
        let edited = embedded(text).and_then(|mut inner| self.value(&mut inner, true).then_some(inner));
        edited.map_or(hidden, |edited| edited.to_string())
    }
}

/// Hides every string and number in `value`, and keeps its shape.
fn blank(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(blank),
        Value::Object(members) => members.values_mut().for_each(blank),
        _ => *value = MARK.into(),
    }
}
