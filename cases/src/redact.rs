//! Hides credentials and chosen values in a transcript, without changing what it proves.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex, RegexBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json_path::JsonPath;
use wire::Transcript;
use wire::transcript::{Event, Fact, RunFact};

use crate::checks;
use crate::report::{CheckResult, Outcome};

pub const MARK: &str = "[redacted]";
/// Shorter values are hidden only where a path selects them.
const SHORTEST: usize = 3;
/// Shorter values are hidden only as whole words.
const DISTINCTIVE: usize = 8;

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
    let mut forms: Vec<_> =
        values.iter().filter(|value| value.len() >= SHORTEST).flat_map(|value| spellings(value)).collect();
    if forms.is_empty() && paths.is_empty() {
        return Ok(transcript);
    }
    forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
    let alternatives: Vec<_> = forms.iter().map(|form| regex::escape(form)).chain([r"[^\s\S]".to_owned()]).collect();
    let pattern = RegexBuilder::new(&alternatives.join("|")).size_limit(1 << 30).build()?;
    let redactor = Redactor { pattern, paths, numbers: &values };
    // An event that loses its form to redaction is left out, rather than shown.
    let event =
        |event: &Event| Some(Event { fact: redactor.typed(&event.fact)?, observer: event.observer.clone(), ..*event });
    let mut hidden =
        Transcript { header: transcript.header.clone(), events: transcript.events.iter().filter_map(event).collect() };
    for text in hidden.header.rerun.iter_mut().skip(1).chain([&mut hidden.header.target]) {
        *text = redactor.text(text).into_owned();
    }
    if hidden != transcript {
        settle(&transcript, &mut hidden, &redactor);
    }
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
                _ => format!("the details are redacted; the rule is: {}", rule.map_or("", |rule| rule.statement)),
            },
            subject: redactor.text(&result.subject).into_owned(),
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

/// `value` as it is, and as JSON, a URL and HTML write it.
fn spellings(value: &str) -> BTreeSet<String> {
    let json = Value::from(value).to_string();
    let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    [
        value.to_owned(),
        json[1..json.len() - 1].to_owned(),
        value.replace('/', "\\/"),
        form.replace('+', "%20"),
        form,
        html,
    ]
    .into()
}

struct Redactor<'a> {
    pattern: Regex,
    paths: &'a [Path],
    /// The values that are also hidden where they are JSON numbers.
    numbers: &'a BTreeSet<String>,
}

impl Redactor<'_> {
    fn typed<T: Serialize + DeserializeOwned>(&self, fact: &T) -> Option<T> {
        let mut value = to_value(fact);
        self.value(&mut value, false);
        serde_json::from_value(value).ok()
    }

    fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let in_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
        self.pattern.replace_all(text, |found: &Captures| {
            let span = found.get_match().range();
            let partial = text[..span.start].ends_with(in_word) || text[span.end..].starts_with(in_word);
            if span.len() < DISTINCTIVE && partial { text[span].to_owned() } else { MARK.to_owned() }
        })
    }

    /// `in_message` is false among the transcript's own members, whose keys and numbers have to stay.
    fn value(&self, value: &mut Value, in_message: bool) {
        for pointer in selected(value, self.paths) {
            value.pointer_mut(&pointer).into_iter().for_each(blank);
        }
        let in_message = in_message || value.get("jsonrpc").is_some();
        match value {
            Value::String(text) if !self.paths.is_empty() || self.pattern.is_match(text) => *text = self.string(text),
            Value::Number(number) if in_message => {
                let digits = number.to_string();
                if digits.len() >= SHORTEST && self.numbers.contains(&digits) {
                    *value = MARK.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item, in_message)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    match member.as_str().filter(|_| key == "blob").and_then(wire::apps::decode_blob) {
                        Some(text) if self.text(&text) != text => {
                            member = BASE64_STANDARD.encode(&*self.text(&text)).into()
                        }
                        _ => self.value(&mut member, in_message),
                    }
                    members.insert(if in_message { self.text(&key).into_owned() } else { key }, member);
                }
            }
            _ => {}
        }
    }

    fn string(&self, text: &str) -> String {
        let Some(original) = embedded(text) else { return self.text(text).into_owned() };
        let mut edited = original.clone();
        self.value(&mut edited, true);
        // Parsing drops the first of two equal keys, so untouched text is still searched as text.
        if edited == original { self.text(text).into_owned() } else { edited.to_string() }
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
