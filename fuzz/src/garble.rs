//! Changing JSON so that it stays JSON.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

static AWKWARD: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let long = "é😀\u{0}".repeat(300);
    let values = json!([
        null, true, false, 0, 1, -1, 0.5, 1e300, u32::MAX, u64::MAX, [], [null], [[]], ["é"], {}, {"": null},
        {"é/~": {"type": 7}}, {"$ref": "#"}, {"jsonrpc": "2.0", "id": 1}, "", " ", long, "ui://", "https://*", "/~0", "{",
        "\u{1b}[31m]]></script>\r\n", "\"><img src=a onerror=b>", "`\n\n```\n[a](b) | <b>", "\n::error::a", "\u{ffff}"
    ]);
    serde_json::from_value(values).expect("it is an array")
});

/// One change to a JSON document, or to the lines of a file of JSON Lines. `None` if it met something else.
pub fn garble(input: &[u8], seed: u64) -> Option<Vec<u8>> {
    let (text, mut rng) = (str::from_utf8(input).ok()?, Rng::with_seed(seed));
    if let Ok(mut document) = serde_json::from_str(text) {
        change(&mut document, &mut rng);
        return Some(document.to_string().into_bytes());
    }
    let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
    let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    match rng.u8(..10) {
        0 => drop(lines.remove(at)),
        1 => lines.insert(other, lines[at].clone()),
        2 => lines.swap(at, other),
        _ => {
            let mut line = serde_json::from_str(&lines[at]).ok()?;
            change(&mut line, &mut rng);
            lines[at] = line.to_string();
        }
    }
    Some(lines.join("\n").into_bytes())
}

fn change(document: &mut Value, rng: &mut Rng) {
    let mut pointers = Vec::new();
    collect_pointers(document, String::new(), &mut pointers);
    let [target, donor] = [(); 2].map(|()| &pointers[rng.usize(..pointers.len())]);
    let donor = document.pointer(donor).cloned().unwrap_or_default();
    let Some(node) = document.pointer_mut(target) else { return };
    let awkward = AWKWARD[rng.usize(..AWKWARD.len())].clone();
    // A transcript holds each message as a string.
    let message = node.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    match (node, message, rng.u8(..6)) {
        (node, Some(mut message), _) => {
            change(&mut message, rng);
            *node = message.to_string().into();
        }
        (Value::Object(members), _, 0..3) if !members.is_empty() => {
            let (doomed, mut positions) = (rng.usize(..members.len()), 0..);
            members.retain(|_, _| positions.next() != Some(doomed));
        }
        (Value::Array(items), _, 0..3) => items.push(items.first().cloned().unwrap_or(awkward)),
        (Value::String(text), _, 0..3) => {
            text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), awkward.as_str().unwrap_or("é"));
        }
        (node, _, 3) => *node = donor,
        (node, ..) => *node = awkward,
    }
}

fn collect_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        collect_pointers(member, wire::json::member(&pointer, key), pointers);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect_pointers(item, format!("{pointer}/{index}"), pointers);
    }
    pointers.push(pointer);
}
