//! What we say of other people's hosts, and what other people's clients make of our model.

use std::process::Command;

use cases::report::Outcome;
use rstest::rstest;

use super::runs::Manual;
use super::{check, read};
use crate::peers::launch::tool;

#[rstest]
#[case("inspector", "examples/adapters", None)]
#[case("sunpeak", "examples/adapters", None)]
#[case("app-bridge", "peers/hosts", None)]
#[case("mcp-ui", "peers/hosts", None)]
#[case("mcp-ui-legacy", "peers/hosts", Some("--legacy"))]
fn verdicts(#[case] name: &str, #[case] folder: &str, #[case] flag: Option<&str>) {
    let run = check(&read(&format!("{folder}/{name}.yaml")), flag.as_slice());
    let findings = run.report.results.iter().filter(|result| result.outcome.is_finding());
    let lines: String = findings.map(|result| format!("{} {}\n", result.outcome.name(), result.id)).collect();
    let passed = run.report.count(Outcome::Pass);
    let verdicts = format!("exit {}, {passed} passed, {:?}\n{lines}", run.code, run.report.obstacles);
    insta::assert_snapshot!(name, verdicts);
}

/// A link that opens the view with no click reaches a path in the Inspector that loses the call's input.
#[test]
fn the_inspector_loses_the_input_of_a_view_that_opens_by_itself() {
    let adapter = read("examples/adapters/inspector.yaml");
    let adapter =
        adapter.replace("&openApp", "&autoOpen=test&openApp").replace("  - click: \"[data-testid=open-app]\"\n", "");
    let run = check(&adapter, &["--only", "host.lifecycle.tool-input"]);
    assert_eq!(run.findings(), ["fail host.lifecycle.tool-input".to_owned()].into(), "{}", run.output);
}

#[test]
fn the_official_clients_understand_the_scripted_model() {
    const CLIENTS: &str = r#"
        import assert from "node:assert/strict";
        import Anthropic from "@anthropic-ai/sdk";
        import OpenAI from "openai";
        const settings = { baseURL: process.argv[1], apiKey: "none" };
        const input = { note: "café 🥕", list: [1] };
        const ask = (content) => ({ model: "any", max_tokens: 9, messages: [{ role: "user", content }] });
        const [order, greeting] = [ask(`Call the tool echo with the arguments ${JSON.stringify(input)}`), ask("Hello")];

        const { completions } = new OpenAI(settings).chat;
        for (const send of [(body) => completions.create(body), (body) => completions.stream(body).finalChatCompletion()]) {
          const [choice] = (await send({ ...order, tools: [{ type: "function", function: { name: "a_echo" } }] })).choices;
          const { name, arguments: text } = choice.message.tool_calls[0].function;
          assert.deepEqual([choice.finish_reason, name, JSON.parse(text)], ["tool_calls", "a_echo", input]);
          assert.equal((await send(greeting)).choices[0].message.content, "Done.");
        }
        const { messages } = new Anthropic(settings);
        for (const send of [(body) => messages.create(body), (body) => messages.stream(body).finalMessage()]) {
          const { stop_reason, content } = await send({ ...order, tools: [{ name: "a_echo", input_schema: { type: "object" } }] });
          assert.deepEqual([stop_reason, content[0].name, content[0].input], ["tool_use", "a_echo", input]);
          assert.equal((await send(greeting)).content[0].text, "Done.");
        }"#;
    let manual = Manual::start(&[]);
    let mut node = Command::new(tool("bin/node"));
    node.current_dir(tool("")).args([
        "--input-type=module",
        "--eval",
        CLIENTS,
        "--",
        &manual.url.replace("/mcp", "/model/v1"),
    ]);
    let output = node.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
