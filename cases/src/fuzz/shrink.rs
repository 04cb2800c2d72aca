//! Smaller versions of a step.

use serde_json::Value;

use crate::scenario::server::{Notify, Request};
use crate::scenario::view::Alter;
use crate::scenario::{Edits, Step};

/// Steps that differ from `step` by one simplification, the boldest first. A tool's name is never
/// touched, as a shorter one could be that of a tool which may not be called.
pub fn simpler(step: &Step) -> Vec<Step> {
    let params = |params: &Option<Value>| {
        let keeps_name = |simpler: &Value| params.as_ref().is_some_and(|own| simpler["name"] == own["name"]);
        params.iter().flat_map(simpler_values).filter(keeps_name).map(Some).collect::<Vec<_>>()
    };
    match step {
        Step::Request(request) => {
            let plain_id = request.id.is_some().then(|| Request { id: None, ..request.clone() });
            let others = params(&request.params).into_iter().map(|params| Request { params, ..request.clone() });
            plain_id.into_iter().chain(others).map(Step::Request).collect()
        }
        Step::Notify(notify) => {
            params(&notify.params).into_iter().map(|params| Step::Notify(Notify { params, ..notify.clone() })).collect()
        }
        Step::Alter(Alter { deliver, with }) => {
            let altered = simpler_edits(with).into_iter().filter(|with| !with.is_empty());
            let altered = altered.map(|with| Step::Alter(Alter { deliver: *deliver, with }));
            [Step::Deliver(*deliver)].into_iter().chain(altered).collect()
        }
        Step::Post(message) if is_long(&message["params"]) => {
            let with = |params| {
                let mut message = message.clone();
                message["params"] = params;
                Step::Post(message)
            };
            simpler_values(&message["params"]).into_iter().map(with).collect()
        }
        _ => Vec::new(),
    }
}

/// In a browser each try costs a mount, so what can be read at a glance is left as it is.
fn is_long(value: &Value) -> bool {
    value.to_string().len() > 120
}

fn simpler_edits(edits: &Edits) -> Vec<Edits> {
    let without = edits.pointers().map(|pointer| {
        let mut rest = edits.clone();
        rest.set.remove(pointer);
        rest.remove.retain(|own| own != pointer);
        rest
    });
    let shorter = edits.set.iter().filter(|(_, value)| is_long(value)).flat_map(|(pointer, value)| {
        simpler_values(value).into_iter().map(|value| {
            let mut edits = edits.clone();
            edits.set.insert(pointer.clone(), value);
            edits
        })
    });
    without.chain(shorter).collect()
}

fn simpler_values(value: &Value) -> Vec<Value> {
    match value {
        Value::String(text) if text.chars().count() > 1 => {
            let (head, tail) =
                text.split_at(text.ceil_char_boundary(text.len() / 2).min(text.floor_char_boundary(text.len() - 1)));
            vec![head.into(), tail.into()]
        }
        Value::Array(items) if items.len() > 1 => {
            items.chunks(items.len().div_ceil(2)).map(|half| half.iter().cloned().collect()).collect()
        }
        Value::Array(items) => items.iter().flat_map(simpler_values).map(|item| Value::Array(vec![item])).collect(),
        Value::Object(members) => {
            let with = |key: &String, new: Option<Value>| {
                let kept = members
                    .iter()
                    .filter_map(|(own, value)| Some((own, if own == key { new.clone()? } else { value.clone() })));
                kept.collect::<Value>()
            };
            let without = members.keys().map(|key| with(key, None));
            let within = members
                .iter()
                .flat_map(|(key, member)| simpler_values(member).into_iter().map(|new| with(key, Some(new))));
            without.chain(within).collect()
        }
        _ => Vec::new(),
    }
}
