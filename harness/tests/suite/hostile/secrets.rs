//! A secret is in nothing that a run writes, wherever it was put and however the target repeats it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::targets::{Target, load};
use crate::scripted::{Run, for_all};

const SECRET: &str = "Zq7Xw9Kp2Vb3+Lm4Tn8Rs6~";
const REPORTS: &str = "--junit junit.xml --html page.html --sarif code.sarif --markdown summary.md --verbose";

/// Puts every spelling where a check will quote it, and the secret itself where our quotations end.
const ECHO: &str = r#"
    const secret = "{secret}", base64 = (text) => Buffer.from(text).toString("base64");
    const escaped = secret.replace(/\W/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
    const echo = [secret, encodeURIComponent(secret), escaped, ...["", "a", "ab"].map((s) => base64(s + secret))].join(" ");
    if (out === process.stdout) console.error(`${echo}${".".repeat(4096 - 2 * echo.length + 8)}${echo}`);
    reply.headers.location = echo;
    if (result?.tools?.[0]) Object.assign(result.tools[0], {description: echo, title: {[secret]: echo}});
    for (const {inputSchema} of result?.tools ?? []) if (inputSchema.properties) inputSchema.properties.city.default = secret;
    if (result?.tools) result.tools.push({name: secret, inputSchema: {type: "object"}});
    if (result?.contents) result.contents[0].mimeType = echo;
    if (result?.structuredContent) Object.assign(result, {content: [{type: "text", text: echo}], private: secret});
    if (reply.response?.error) Object.assign(reply.response.error, {message: echo, code: "x".repeat(5) + secret});
"#;

fn run(target: &Target) -> Result<Run, String> {
    let mut target = target.clone();
    if !target.line().starts_with("serve ") {
        target.run = Some(target.line().replacen(" --", &format!(" {REPORTS} --"), 1));
    }
    target.acts.insert("*".into(), ECHO.into());
    let planted = json!(target).to_string().replace("{secret}", SECRET);
    serde_json::from_str::<Target>(&planted).unwrap().run("")
}

/// The files that hold ten characters of the secret in a row, as it is or in base64.
fn leaks(target: &Target, run: &Run) -> Vec<String> {
    let encoded = ["", "a", "ab"].map(|before| BASE64_STANDARD.encode(format!("{before}{SECRET}")));
    let parts = [&SECRET[..10], &SECRET[13..22], &encoded[0][4..18], &encoded[1][4..18], &encoded[2][4..18]];
    let folders = [run.folder.path().to_owned(), run.folder.path().join("findings")];
    let files = folders.iter().flat_map(std::fs::read_dir).flatten().map(|entry| entry.unwrap().path());
    let written = files.filter(|file| file.is_file() && !target.files.keys().any(|given| file.ends_with(given)));
    let leak = |file: std::path::PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let at = parts.iter().chain(&["data:image/png", r#"{"screenshot":"#]).find_map(|part| text.find(part))?;
        let around = text.floor_char_boundary(at.saturating_sub(80))..text.ceil_char_boundary(at + 40);
        Some(format!("{}: {}", file.display(), &text[around]))
    };
    written.filter_map(leak).collect()
}

#[test]
fn none_is_in_a_report_a_transcript_a_finding_or_the_terminal() {
    for_all(&load("secrets"), |target| {
        let run = run(target)?;
        let was_seen = std::fs::read_to_string(run.transcript()).unwrap_or(run.output.clone()).contains("[redacted]");
        match leaks(target, &run) {
            leaks if leaks.is_empty() && was_seen && run.output.contains(&target.says) => Ok(()),
            leaks => Err(format!("{}: it leaks {leaks:#?}\n{}", target.name, wire::text::clip(&run.output, 600))),
        }
    });
}

#[test]
fn a_short_value_under_a_plain_name_is_not_written_by_us() {
    let manifest = r#"{"id": "a", "command": "x", "environment": {"TEAM": "s3cr3t"}, "headers": {"X-Team": "s3cr3t"}}"#;
    let project = r#"{command: "{stdio}", env: {TEAM: s3cr3t}}"#;
    let files = [("openclaw.mcpapp.json", manifest), ("mcp-apps-test.yaml", project)];
    let lines = [
        "server --no-browser --header 'X-Team: s3cr3t' {http}",
        "server --no-browser -- {stdio} --header 'X-Team: s3cr3t'",
        "server --no-browser",
        "gateway --no-browser --timeout 2s -- {stdio} --header 'X-Team: s3cr3t'",
        "manifest .",
    ];
    for_all(&lines, |line| {
        let mut target = Target::default();
        target.run = Some((*line).to_owned());
        target.files = files.map(|(name, text)| (name.to_owned(), text.to_owned())).into();
        let run = target.run("")?;
        let written = std::fs::read_to_string(run.transcript()).unwrap() + &json!(run.report).to_string() + &run.output;
        written.lines().find(|text| text.contains("s3cr3t")).map_or(Ok(()), |text| Err(format!("{line}: {text}")))
    });
}

#[test]
fn what_is_nobodys_secret_is_in_every_one_of_them() {
    let target = Target::default();
    let leaks = leaks(&target, &run(&target).unwrap());
    assert_eq!(leaks.len(), 7, "{leaks:#?}");
}
