//! Whether what a fixture said came through. A gateway may add to it.

use serde_json::Value;

use crate::checks::server::spot::Spot;
use crate::verdict::Verdicts;

/// Members that a gateway may rewrite, or that another check is about.
const RENAMED: [&str; 4] = ["name", "uri", "resourceUri", wire::apps::FLAT_LINK_KEY];
/// Members that a gateway may decorate, say with the upstream's name.
const PROSE: [&str; 2] = ["title", "description"];
/// The revision that brought each member or block.
const SINCE: [(&str, &str); 6] = [
    ("annotations", "2025-03-26"),
    ("title", "2025-06-18"),
    ("outputSchema", "2025-06-18"),
    ("structuredContent", "2025-06-18"),
    ("resource_link", "2025-06-18"),
    ("icons", "2025-11-25"),
];

/// Reports what `seen` lacks of `sent`. A loss at or under one of the `vital` paths fails, and any other warns.
pub fn compare(sent: &Value, seen: &Spot, revision: &str, vital: &[&str], verdicts: &mut Verdicts) {
    let mut lost = Vec::new();
    losses(sent, seen, revision, String::new(), &mut lost);
    let is_vital = |path: &&String| vital.iter().any(|vital| path.starts_with(vital));
    let Some(first) = lost.iter().find(is_vital).or(lost.first()) else { return verdicts.pass() };
    let names: Vec<_> = lost.iter().map(|path| path[1..].replace('/', ".").replace("~1", "/")).collect();
    let expected = sent.pointer(first).unwrap_or(&Value::Null);
    let finding = seen.within(first).expected(format!("lost or changed: {}", names.join(", ")), expected);
    if is_vital(&first) { verdicts.violated(finding) } else { verdicts.warn(finding) }
}

fn losses(sent: &Value, seen: &Value, revision: &str, path: String, lost: &mut Vec<String>) {
    let is_due = |word: &str| SINCE.iter().all(|(newer, since)| *newer != word || revision >= *since);
    match sent {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members.iter().filter(|(key, _)| !RENAMED.contains(&key.as_str()) && is_due(key)) {
                let holds = |(sent, seen): (&str, &str)| seen.contains(sent);
                let only_links = member.as_object().is_some_and(|inner| inner.keys().eq(["resourceUri"]));
                if !(only_links
                    || PROSE.contains(&key.as_str()) && member.as_str().zip(seen[key].as_str()).is_some_and(holds))
                {
                    losses(member, &seen[key], revision, format!("{path}/{}", key.replace('/', "~1")), lost);
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| item["type"].as_str().is_none_or(is_due)) {
                let matches = |candidate: &Value| {
                    let mut lost = Vec::new();
                    losses(item, candidate, revision, String::new(), &mut lost);
                    lost.is_empty()
                };
                if !seen.as_array().is_some_and(|seen| seen.iter().any(matches)) {
                    lost.push(format!("{path}/{index}"));
                }
            }
        }
        Value::Object(_) if seen.is_object() => {}
        Value::Number(number) if number.as_f64() == seen.as_f64() => {}
        _ if sent == seen => {}
        _ => lost.push(path),
    }
}
