//! `fuzz view`.

use serde_json::json;

use super::{Planted, find_shrink_and_show_again, fuzz};
use crate::scripted::{Run, Scripted};
use crate::views::cases::{Case, load};

pub fn planted() -> Vec<Case> {
    load(include_str!("planted-views.yaml"))
}

pub fn expected(case: &Case) -> (&str, String) {
    let (outcome, id) = case.trips.split_once(' ').unwrap();
    (outcome, format!("view.{id}"))
}

/// A tool for each case, whose view hands each whole result to `on.result`.
fn server(cases: &[&Case], is_read_only: bool) -> Scripted {
    let day = json!({"type": "object", "properties": {"rain": {"type": "number"}}, "required": ["rain"]});
    let properties = json!({
        "city": {"type": "string"}, "stars": {"type": "integer", "maximum": 5},
        "days": {"type": "array", "items": day}, "warning": {"type": "string"},
    });
    let output = json!({"type": "object", "properties": properties, "required": ["city", "stars", "days"]});
    let structured = json!({"city": "Oslo", "stars": 4, "days": [{"rain": 1}, {"rain": 0}], "warning": "Wind"});
    let careful = r#"on["tool-result"] = ({ structuredContent: given }) => {
        const isWhole = typeof given?.city === "string" && Number.isInteger(given.stars) && given.stars <= 5
          && Array.isArray(given.days) && given.days.every((day) => day?.rain !== undefined) && typeof (given.warning ?? "") === "string";
        out.textContent = isWhole ? `${given.city}: sunny` : "It failed.";
        if (isWhole) on.result?.(given);
      };"#;
    let mut config = json!({"eras": ["handshake"], "tools": []});
    for (index, case) in cases.iter().enumerate() {
        let (name, uri) = (format!("show-{index}"), format!("ui://test/{index}"));
        config["views"][&uri] =
            json!({"html": case.document().replace("addEventListener(", &format!("{careful}addEventListener("))});
        config["results"][&name] =
            json!({"content": [{"type": "text", "text": structured.to_string()}], "structuredContent": structured});
        config["tools"].as_array_mut().unwrap().push(json!({
            "name": name, "inputSchema": {"type": "object"}, "outputSchema": output,
            "annotations": {"readOnlyHint": is_read_only}, "_meta": {"ui": {"resourceUri": uri}},
        }));
    }
    Scripted::new(config)
}

fn fuzz_views(server: &Scripted, flags: &[&str]) -> Run {
    fuzz("view", &[flags, &["--"], &server.stdio().iter().map(String::as_str).collect::<Vec<_>>()].concat(), |_| {})
}

impl Planted for Case {
    const FRAME: usize = 4;

    fn name(&self) -> String {
        format!("{} {}", self.trips, self.says.as_deref().unwrap_or_default())
    }

    fn finding(&self) -> String {
        format!("{} {}", expected(self).0, expected(self).1)
    }

    fn fuzz(&self, flags: &[&str]) -> Run {
        let run = fuzz_views(&server(&[self], true), flags);
        assert!(run.output.contains(self.says.as_deref().unwrap_or_default()), "{}", run.output);
        run
    }

    fn check(&self, flags: &[&str]) -> Run {
        server(&[self], true).check("stdio", &[flags, &["--timeout", "5s"]].concat())
    }
}

#[test]
fn each_planted_bug_is_found_shrunk_and_shown_again() {
    find_shrink_and_show_again(&planted());
}

#[test]
fn the_suite_alone_misses_each_planted_bug() {
    let run = server(&planted().iter().collect::<Vec<_>>(), true).check("stdio", &["--only", "view.*"]);
    assert!(run.code == 0 && run.findings().is_empty(), "{}", run.output);
}

#[test]
fn a_tool_that_is_not_read_only_is_called_neither_by_the_run_nor_by_its_finding() {
    let server = server(&[&planted()[0]], false);
    let run = fuzz_views(&server, &["--seed", "1", "--max-findings", "1", "--deny-warnings"]);
    let found = run.result("view.works.survives-input");
    assert!(
        run.findings().contains("warn view.works.survives-input") && found.message.contains("the result was made up"),
        "{}",
        run.output
    );
    let again = server.check("stdio", &["--scenario", found.scenario.as_ref().unwrap(), "--only", &found.id]);
    assert_eq!(again.findings(), run.findings());
    assert_eq!(server.record("calls"), [""; 0]);
}

#[test]
fn a_view_that_never_connects_is_not_passed() {
    let run = fuzz_views(&server(&[&Case { script: "connect = () => {}".to_owned(), ..Case::default() }], true), &[]);
    assert!(run.code == 3 && run.output.contains("did not complete its handshake"), "{}", run.output);
}

#[test]
fn the_reference_view_gives_no_finding() {
    let target = ["--", env!("CARGO_BIN_EXE_mcp-apps-test"), "serve", "server", "--stdio"];
    let run = fuzz("view", &[&["--seed", "1", "--cases", "520", "--deny-warnings"][..], &target].concat(), |_| {});
    assert_eq!((run.code, run.report.cases), (0, Some(520)), "{}", run.output);
}
