//! Saved reports, their baselines and the writers. The input is what `--json` writes.

use std::sync::LazyLock;

use cases::baseline::Baseline;
use cases::report::Outcome;
use cases::{Report, merge};
use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;
use reports::{Grid, Terminal};
use serde_json::Value;
use wire::Transcript;

pub fn check(input: &[u8]) {
    let Ok(mut report) = merge::read(&String::from_utf8_lossy(input)) else { return };
    assert_eq!(merge::read(&reports::json(&report).unwrap()).unwrap(), report);
    is_written_safely(&report, &Transcript::default());

    let runs = [(report.target.clone(), report.clone()), ("empty".to_owned(), Report::default())];
    let grid = Grid::new(&runs);
    gives_no_orders(&grid.terminal(true));
    markdown_is_inert(&grid.markdown());
    page_is_inert(&grid.html().unwrap());

    report.results.iter_mut().for_each(|result| result.excused = None);
    let baseline = Baseline::of(&report, cases::checks::ids().take(1));
    let saved = Baseline::parse("baseline.yaml", &baseline.to_yaml().unwrap()).unwrap();
    assert_eq!(saved, baseline);
    saved.apply("baseline.yaml", &mut report, |_| true);
    assert_ne!(report.exit_code(), 1, "a run fails against its own baseline: {:?}", report.baseline);
}

/// Every format is well formed, tells the same story, and keeps a target's text from being anything but text.
pub(crate) fn is_written_safely(report: &Report, transcript: &Transcript) {
    gives_no_orders(&reports::terminal(report, Terminal { verbose: true }));
    markdown_is_inert(&reports::markdown(report));
    page_is_inert(&reports::html(report, transcript).unwrap());

    let xml = String::from_utf8(reports::junit(report).unwrap()).unwrap();
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let count = |name| junit.descendants().filter(|node| node.has_tag_name(name)).count();
    assert_eq!(count("testcase"), report.results.len() + report.obstacles.len() + report.baseline_faults().len());
    assert_eq!(count("failure") > 0, report.exit_code() == 1);
    assert_eq!(count("failure") + count("error") == 0, report.exit_code() == 0);

    let sarif: Value = serde_json::from_str(&reports::sarif(report, "README.md").unwrap()).unwrap();
    let findings = report.count(Outcome::Fail) + report.count(Outcome::Warn);
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), findings);
}

/// To the terminal, or to a CI runner that reads the log.
fn gives_no_orders(styled: &str) {
    static STYLE: LazyLock<Regex> = LazyLock::new(|| Regex::new("\u{1b}\\[[0-9;]*m").unwrap());
    for line in STYLE.replace_all(styled, "").split('\n') {
        assert!(!line.contains(char::is_control), "{line:?}");
        assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{line:?}");
    }
}

fn markdown_is_inert(markdown: &str) {
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match &event {
            Event::Html(html) => {
                let ours = ["<details><summary>Not exercised, and how to reach it</summary>", "</details>"];
                assert!(ours.contains(&html.trim()), "{html}");
            }
            Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("{event:?}"),
            _ => {}
        }
    }
}

fn page_is_inert(html: &str) {
    let page = scraper::Html::parse_document(html);
    let elements = || page.tree.values().filter_map(scraper::Node::as_element);
    assert_eq!(elements().filter(|element| element.name() == "script").count(), 1);
    for (name, value) in elements().flat_map(|element| element.attrs()) {
        let is_safe = match name {
            "href" => value.starts_with("https://"),
            "src" => value.starts_with("data:image/png;"),
            _ => !name.starts_with("on"),
        };
        assert!(is_safe, "{name}={value:?}");
    }
}
