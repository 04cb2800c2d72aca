//! Whatever a server or a view says, the judge and the report writers come through.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use wire::Transcript;
use wire::transcript::{ConnectionFact, Fact, PageEvent, ViewFact};

use crate::scripted::Run;

fn awkward_value() -> impl Strategy<Value = Value> {
    let long = "é😀\u{0}".repeat(300);
    let values = json!([
        null, true, 0, -1, 0.5, 1e300, u64::MAX, "", " ", long, "\u{1b}[31m]]></script>\r\n", "ui://", "https://*", "/~0", "{",
        [], [null], [[]], ["é"], {}, {"": null}, {"é/~": {"type": 7}}, {"$ref": "#"}, {"jsonrpc": "2.0", "id": 1}
    ]);
    select(values.as_array().unwrap().clone())
}

/// Replaces the node that `path` leads to, stopping early at a leaf.
fn garble(value: &mut Value, path: &[Index], new: &Value) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().rev().collect(),
        _ => Vec::new(),
    };
    match path.split_first().filter(|_| !children.is_empty()) {
        Some((step, rest)) => {
            let at = step.index(children.len());
            garble(children.into_iter().nth(at).unwrap(), rest, new);
        }
        None => *value = new.clone(),
    }
}

fn garble_fact(fact: &mut Fact, path: &[Index], new: &Value) {
    let text = new.as_str().unwrap_or_default().to_owned();
    match fact {
        Fact::Connection(ConnectionFact::Received { text, .. }) => {
            let mut message = serde_json::from_str(text).unwrap_or_default();
            garble(&mut message, path, new);
            *text = message.to_string();
        }
        Fact::View(ViewFact::Posted(posted)) => garble(&mut posted.data, path, new),
        Fact::View(ViewFact::Mounted(mounted)) => garble(&mut mounted.ui, path, new),
        Fact::View(ViewFact::Looked { look, .. }) => (look.text, look.loader) = (format!("{text} NaN"), Some(text)),
        Fact::View(sent @ ViewFact::Sent(_)) if path.len() == 1 => {
            let error = wire::transcript::ScriptError { message: text.clone(), excerpt: Some((text.clone(), text)) };
            *sent = ViewFact::Page(PageEvent::Error(error));
        }
        Fact::View(sent @ ViewFact::Sent(_)) if path.len() == 2 => {
            *sent = ViewFact::Page(PageEvent::Violation { directive: "script-src".to_owned(), url: text });
        }
        _ => {}
    }
}

/// `PROPTEST_CASES` asks for a longer search.
#[test]
fn no_garbled_run_brings_the_judge_or_a_writer_down() {
    let run = Run::of(&[
        "server",
        "--profile",
        "claude",
        "--profile",
        "chatgpt",
        "--",
        env!("CARGO_BIN_EXE_mcp-apps-test"),
        "serve",
        "server",
        "--stdio",
    ]);
    let sound = Transcript::from_json_lines(&std::fs::read_to_string(run.transcript()).unwrap()).unwrap();
    let edit = (any::<Index>(), prop::collection::vec(any::<Index>(), 0..8), awkward_value());
    let cases = std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(edit, 1..120), |edits| {
        let mut transcript = sound.clone();
        for (event, path, new) in &edits {
            garble_fact(&mut event.get_mut(&mut transcript.events).fact, path, new);
        }
        let report = cases::judge(&transcript).unwrap();
        let plain =
            anstream::adapter::strip_str(&reports::terminal(&report, reports::Terminal { verbose: true })).to_string();
        prop_assert!(!plain.contains(['\0', '\r']));
        prop_assert!(!reports::junit(&report).unwrap().contains(&0));
        prop_assert_eq!(reports::html(&report, &transcript).unwrap().matches("</script>").count(), 1);
        prop_assert!(
            reports::sarif(&report, "README.md").is_ok() && !reports::markdown(&report).contains("</script>\r")
        );
        Ok(())
    });
    outcome.unwrap();
}
