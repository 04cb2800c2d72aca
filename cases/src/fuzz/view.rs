//! Cases for a view: what a host may send it.

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use wire::schema::Validator;

use super::values::{anything, id, like, near, text};
use crate::arguments;
use crate::checks::view::survival::{INJECTION, contract};
use crate::scenario::view::{Alter, Delivery, Open, Send, phase};
use crate::scenario::{Edits, Step};

/// The checks that hold whatever a view is sent. Ignoring or refusing bad input breaks none of them.
pub const ORACLES: [&str; 10] = [
    "view.works.survives-input",
    "view.works.escapes-data",
    "view.works.responsive",
    "view.works.no-uncaught-error",
    "view.rpc.envelope",
    "view.rpc.request-id",
    "view.rpc.answers-requests",
    "view.rpc.no-reply-to-notification",
    "view.rpc.params-shape",
    "view.size.numbers",
];
const MOST_SPOTS: usize = 500;
/// How often a strict surface draws again for a value that fits the schema.
const DRAWS: usize = 4;

/// One call whose view is fuzzed.
pub struct Surface {
    tool: String,
    is_called: bool,
    input: Payload,
    result: Payload,
    /// Keeps to the tool's schemas, so that what it finds is beyond doubt.
    is_strict: bool,
    pub answers_ping: bool,
}

/// The arguments or the structured result, within its notification's params.
struct Payload {
    member: &'static str,
    params: Value,
    schema: Value,
    validator: Option<Validator>,
    /// Each place in it, with the schema of that place.
    spots: Vec<(String, Value)>,
}

impl Surface {
    /// `result` is that of a call with `arguments`, if the tool may be called.
    pub fn new(tool: &Value, arguments: &Value, result: Option<&Value>, is_strict: bool) -> Self {
        Self {
            tool: tool["name"].as_str().unwrap_or_default().to_owned(),
            is_called: result.is_some(),
            input: Payload::new("arguments", json!({"arguments": arguments}), &tool["inputSchema"]),
            result: Payload::new("structuredContent", result.cloned().unwrap_or(stand_in(tool)), &tool["outputSchema"]),
            is_strict,
            answers_ping: true,
        }
    }

    /// The steps that open the view ahead of `cases`, and those that show afterwards that it is still there.
    pub fn around(&self, cases: &[Step]) -> (Vec<Step>, Vec<Step>) {
        let arguments = Some(self.input.params["arguments"].clone());
        let open =
            Open { tool: Some(self.tool.clone()), arguments, call: self.is_called, deliver: false, ..Open::default() };
        let barrier = |id: &str| self.answers_ping.then(|| ping(id.into(), None));
        let opening = [Some(Step::Open(open)), barrier("before"), Some(Step::Look(phase::FUZZ.to_owned()))];
        let closing = barrier("after").filter(|_| !matches!(cases.last(), Some(Step::Teardown)));
        (opening.into_iter().flatten().collect(), closing.into_iter().collect())
    }
}

/// What is altered where there is no real result.
pub fn stand_in(tool: &Value) -> Value {
    match &tool["outputSchema"] {
        Value::Null => json!({"content": []}),
        schema => json!({"content": [], "structuredContent": arguments::value_for(schema, schema)}),
    }
}

impl Payload {
    fn new(member: &'static str, params: Value, schema: &Value) -> Self {
        let mut spots = Vec::new();
        let mut queue = std::collections::VecDeque::from([(format!("/{member}"), &params[member], schema.clone())]);
        while let Some((pointer, value, own)) = queue.pop_front().filter(|_| spots.len() < MOST_SPOTS) {
            let own = arguments::flattened(schema, &own);
            let declared = own["properties"].as_object().filter(|_| value.is_object());
            let keys = value.as_object().into_iter().chain(declared).flat_map(|members| members.keys());
            for key in keys.collect::<std::collections::BTreeSet<_>>() {
                let other = Some(&own["additionalProperties"]).filter(|other| other.is_object());
                let within = own["properties"].get(key).or(other).cloned().unwrap_or_default();
                queue.push_back((wire::json::member(&pointer, key), &value[key], within));
            }
            let length = value.as_array().map_or(0, Vec::len);
            for index in (0..length).step_by(length.saturating_sub(1).max(1)) {
                queue.push_back((format!("{pointer}/{index}"), &value[index], own["items"].clone()));
            }
            spots.push((pointer, own));
        }
        Self { member, params: params.clone(), schema: schema.clone(), validator: contract(schema), spots }
    }

    fn edits(&self, u: &mut Unstructured) -> Result<Edits> {
        let mut edits = Edits::default();
        for _ in 0..*u.choose(&[1, 1, 1, 2, 3])? {
            let (pointer, schema) = u.choose(&self.spots)?;
            let real = self.params.pointer(pointer).unwrap_or(&Value::Null);
            // Where the real text is markup, the view is meant to show markup.
            let is_plain_text = real.as_str().is_some_and(|text| !text.contains('<'));
            let is_described = schema.as_object().is_some_and(|keywords| !keywords.is_empty());
            let value = match u.int_in_range(0..=11)? {
                0 | 1 if is_described => {
                    edits.remove.push(pointer.clone());
                    continue;
                }
                2 if is_plain_text && schema.get("contentMediaType").is_none() => INJECTION.into(),
                _ if is_described => near(u, &self.schema, schema, 1)?,
                _ => like(u, real)?,
            };
            edits.set.insert(pointer.clone(), value);
        }
        Ok(edits)
    }

    fn conforming_edits(&self, u: &mut Unstructured) -> Result<Edits> {
        for validator in self.validator.iter().cycle().take(DRAWS) {
            let (edits, mut params) = (self.edits(u)?, self.params.clone());
            edits.apply(&mut params);
            if validator.is_valid(&params[self.member]) {
                return Ok(edits);
            }
        }
        Ok(Edits::default())
    }
}

pub fn case(u: &mut Unstructured, surface: &Surface, number: u64) -> Result<Step> {
    let edits = |u: &mut Unstructured, payload: &Payload| match surface.is_strict {
        true => payload.conforming_edits(u),
        false => payload.edits(u),
    };
    let (deliver, with) = match u.int_in_range(0..=31)? {
        0..=3 => (Delivery::Input, edits(u, &surface.input)?),
        4 | 5 => (Delivery::PartialInput, edits(u, &surface.input)?),
        6 => (*u.choose(&[Delivery::Result, Delivery::ErrorResult, Delivery::NoArguments])?, Edits::default()),
        7 if u.arbitrary()? => (Delivery::Cancellation, removal("/reason")),
        7 => (Delivery::Cancellation, setting("/reason", text(u)?.into())),
        8..=12 => return Ok(Step::Context(context(u)?.as_object().cloned().unwrap_or_default())),
        13 if surface.answers_ping => {
            let params = u.choose(&[None, Some(json!({})), Some(json!({"_meta": {"progressToken": 0}}))])?.clone();
            return Ok(ping(id(u, number)?.unwrap_or(number.into()), params));
        }
        14 => return notification(u),
        15..=18 if !surface.is_strict => (Delivery::Result, envelope(u)?),
        _ if !surface.is_strict && surface.result.params["structuredContent"].is_null() => {
            (Delivery::Result, envelope(u)?)
        }
        _ => (Delivery::Result, edits(u, &surface.result)?),
    };
    Ok(if with.is_empty() { Step::Deliver(deliver) } else { Step::Alter(Alter { deliver, with }) })
}

/// `cases` with the input ahead of the first result, as every host has it.
pub fn with_input_first(cases: &[Step]) -> Vec<Step> {
    let delivery = |step: &Step| match step {
        Step::Deliver(deliver) | Step::Alter(Alter { deliver, .. }) => Some(*deliver),
        _ => None,
    };
    let first =
        |wanted: [Delivery; 2]| cases.iter().position(|step| delivery(step).is_some_and(|own| wanted.contains(&own)));
    let mut arranged = cases.to_vec();
    match (first([Delivery::Result, Delivery::ErrorResult]), first([Delivery::Input, Delivery::NoArguments])) {
        (Some(result), None) => arranged.insert(result, Step::Deliver(Delivery::Input)),
        (Some(result), Some(input)) if result < input => arranged[result..=input].rotate_right(1),
        _ => {}
    }
    arranged
}

fn ping(id: Value, params: Option<Value>) -> Step {
    Step::Send(Send { method: "ping".to_owned(), params, id: Some(id) })
}

fn setting(pointer: &str, value: Value) -> Edits {
    Edits { set: [(pointer.to_owned(), value)].into(), ..Edits::default() }
}

fn removal(pointer: &str) -> Edits {
    Edits { remove: vec![pointer.to_owned()], ..Edits::default() }
}

/// What a result may have around its structured part.
fn envelope(u: &mut Unstructured) -> Result<Edits> {
    Ok(match u.int_in_range(0..=6)? {
        0 => removal("/structuredContent"),
        1 => removal("/_meta"),
        2 => setting("/content", json!([])),
        3 => setting("/content", json!([{"type": "image", "data": "", "mimeType": "image/png"}])),
        4 => setting("/isError", true.into()),
        5 => setting("/content", json!([{"type": "text", "text": INJECTION}])),
        _ => setting("/content", json!([{"type": "text", "text": text(u)?}])),
    })
}

/// A change of the host context. Each is legal.
fn context(u: &mut Unstructured) -> Result<Value> {
    let size = |u: &mut Unstructured| u.choose(&[0.0, 1.0, 320.0, 333.5, 4000.0]).copied();
    Ok(match u.int_in_range(0..=12)? {
        0 => json!({"theme": u.choose(&["dark", "light"])?}),
        1 => json!({"locale": u.choose(&["de", "ar-EG", "zh-Hant-TW", "es-419", "fil", "th-TH-u-nu-thai", "und"])?}),
        2 => json!({"timeZone": u.choose(&["Asia/Kathmandu", "America/Argentina/Buenos_Aires", "Etc/GMT+12"])?}),
        3 => json!({"displayMode": u.choose(&wire::apps::DISPLAY_MODES)?}),
        4 => json!({"availableDisplayModes": &wire::apps::DISPLAY_MODES[..u.int_in_range(1..=3)?]}),
        5 => json!({"containerDimensions": {*u.choose(&["height", "maxHeight", "width", "maxWidth"])?: size(u)?}}),
        6 => json!({"safeAreaInsets": {"top": size(u)?, "right": 0, "bottom": size(u)?, "left": 0}}),
        7 => {
            json!({"styles": u.choose(&[json!({}), json!({"variables": {}}), json!({"css": {}}), json!({"css": {"fonts": ""}})])?})
        }
        8 => json!({"platform": u.choose(&["web", "desktop", "mobile"])?}),
        9 => json!({*u.choose(&["deviceCapabilities", "containerDimensions"])?: {}}),
        10 => json!({"userAgent": text(u)?}),
        11 => json!({"not-yet-invented": anything(u)?}),
        _ => json!({}),
    })
}

fn notification(u: &mut Unstructured) -> Result<Step> {
    let (method, params) = match u.int_in_range(0..=3)? {
        0 => ("notifications/tools/list_changed", None),
        1 => ("notifications/resources/list_changed", Some(json!({}))),
        2 => ("notifications/cancelled", Some(json!({"requestId": "never-asked"}))),
        _ => ("ui/notifications/not-yet-invented", Some(json!({"a": anything(u)?}))),
    };
    Ok(Step::Send(Send { method: method.to_owned(), params, id: None }))
}
