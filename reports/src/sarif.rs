//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use cases::report::{CheckResult, Outcome};
use cases::{Report, catalogue};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::digest::excuse;
use crate::text::printable;

/// GitHub drops a result that names no file, so one that is not about a file of the user's is placed on `anchor`.
/// Paths are best relative to the root of the repository.
pub fn sarif(report: &Report, anchor: &str) -> serde_json::Result<String> {
    let findings: Vec<_> = report.results.iter().filter(|result| result.outcome.is_finding()).collect();
    let ids: BTreeSet<_> = findings.iter().map(|result| &*result.id).collect();
    let internal =
        report.results.iter().filter(|result| result.outcome == Outcome::Error).map(|result| &result.message);
    let notifications: Vec<_> = (report.obstacles.iter().map(|obstacle| &obstacle.message).chain(internal))
        .map(|text| json!({ "level": "error", "message": message(text) }))
        .collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "mcp-apps-test",
                "version": report.version,
                "rules": ids.into_iter().map(rule).collect::<Vec<_>>(),
            } },
            "invocations": [{
                "executionSuccessful": notifications.is_empty(),
                "exitCode": report.exit_code(),
                "toolExecutionNotifications": notifications,
            }],
            "results": findings.iter().map(|finding| result(report, finding, anchor)).collect::<Vec<_>>(),
        }],
    });
    Ok(serde_json::to_string_pretty(&log)? + "\n")
}

fn rule(id: &str) -> Value {
    let Some(requirement) = catalogue::find(id) else { return json!({ "id": id }) };
    let help = if requirement.fix.is_empty() { requirement.statement } else { requirement.fix };
    let mut rule = json!({
        "id": id,
        "shortDescription": { "text": requirement.statement },
        "fullDescription": { "text": requirement.statement },
        "help": { "text": help },
        "defaultConfiguration": { "level": if requirement.can_fail() { "error" } else { "warning" } },
        "properties": { "tags": [requirement.level.name(), requirement.profile().unwrap_or("conformance")] },
    });
    if let Some(link) = requirement.link() {
        rule["helpUri"] = link.into();
    }
    rule
}

fn result(report: &Report, finding: &CheckResult, anchor: &str) -> Value {
    let file = finding.evidence.as_ref().and_then(|evidence| evidence.file.as_ref());
    let (path, line) = file.map_or((anchor, 1), |file| (&file.path, file.line.max(1)));
    let help = finding.help.as_ref().map_or_default(|help| format!(" Fix: {help}"));
    // Findings share the anchor's first line, so its hash, which GitHub would otherwise use, cannot tell them apart.
    let digest = Sha256::digest(format!("{}\n{}", finding.id, finding.subject));
    let fingerprint: String = digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    let suppression = excuse(finding).map(|why| json!({ "kind": "external", "justification": why }));
    json!({
        "suppressions": suppression.as_slice(),
        "ruleId": finding.id,
        "level": if report.gates(finding) { "error" } else { "warning" },
        "message": message(&format!("{}: {}.{help}", finding.subject, finding.message.trim_end_matches('.'))),
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": uri(path) }, "region": { "startLine": line } },
            "logicalLocations": [{ "name": printable(&finding.subject) }],
        }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{fingerprint}:1") },
    })
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({ "text": escapes.iter().fold(printable(text), |text, (plain, escaped)| text.replace(plain, escaped)) })
}

fn uri(path: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    match url::Url::from_file_path(path) {
        Ok(absolute) => absolute.into(),
        Err(()) => {
            let relative = path.replace(std::path::MAIN_SEPARATOR, "/");
            percent_encoding::utf8_percent_encode(relative.trim_start_matches("./"), ESCAPED).to_string()
        }
    }
}
