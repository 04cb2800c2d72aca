//! JUnit XML: a test case for each result and obstacle, in a suite for each area of the catalogue.

use std::collections::{BTreeMap, HashMap};

use annotate_snippets::Renderer;
use cases::Report;
use cases::report::{CheckResult, Outcome};
use junit_report::{Duration, TestCase, TestCaseBuilder, TestSuite};

use crate::diagnostic;
use crate::text::printable;

pub fn junit(report: &Report) -> Result<Vec<u8>, junit_report::Error> {
    // Checks judge one shared recording and have no time of their own, so each takes an equal share of the run's.
    // A saved report may hold any number, and junit-report panics if a sum overflows.
    let seconds = report.seconds.clamp(0.0, u32::MAX.into());
    let share =
        Duration::saturating_seconds_f64(seconds / (report.results.len() + report.obstacles.len()).max(1) as f64);
    let mut suites: BTreeMap<String, Vec<TestCase>> = BTreeMap::new();
    let mut names: HashMap<String, usize> = HashMap::new();
    // CI systems drop a repeated name, and one subject may have a different outcome in each protocol era.
    let mut unique = |name: String| match names.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
        1 => name,
        uses => format!("{name} #{uses}"),
    };

    for obstacle in &report.obstacles {
        let name = unique("the run can be made".to_owned());
        let mut case = TestCaseBuilder::error(&name, share, "could-not-run", &printable(&obstacle.message));
        case.set_trace(&cdata(&diagnostic::obstacle(&Renderer::plain(), obstacle)));
        suites.entry("run".to_owned()).or_default().push(case.set_classname("run").build());
    }
    for fault in report.baseline_faults() {
        let name = unique("the baseline is up to date".to_owned());
        let mut case = TestCaseBuilder::failure(&name, Duration::ZERO, "baseline", &printable(&fault.message));
        case.set_trace(&cdata(&diagnostic::obstacle(&Renderer::plain(), &fault)));
        suites.entry("run".to_owned()).or_default().push(case.set_classname("run").build());
    }
    for result in &report.results {
        let area = printable(result.id.rsplit_once('.').map_or(&*result.id, |(area, _)| area));
        let name = unique(printable(&format!("{} [{}]", result.id, result.subject)));
        let case = test_case(report, result, &name, share).set_classname(&area).build();
        suites.entry(area).or_default().push(case);
    }

    let mut document = junit_report::Report::new();
    for (name, cases) in suites {
        let mut suite = TestSuite::new(&name);
        if let Ok(started) = humantime::parse_rfc3339_weak(&report.started) {
            suite.set_timestamp(started.into());
        }
        suite.add_testcases(cases);
        document.add_testsuite(suite);
    }
    let mut xml = Vec::new();
    document.write_xml(&mut xml)?;
    Ok(xml)
}

fn test_case(report: &Report, result: &CheckResult, name: &str, time: Duration) -> TestCaseBuilder {
    let message = printable(&result.message);
    let details = || cdata(&diagnostic::finding(&Renderer::plain(), result, &[]));
    let mut case = TestCaseBuilder::success(name, time);
    match result.outcome {
        _ if report.gates(result) => {
            case = TestCaseBuilder::failure(name, time, result.level.name(), &message);
            case.set_trace(&details());
        }
        Outcome::Error => {
            case = TestCaseBuilder::error(name, time, "internal", &message);
            case.set_trace(&details());
        }
        Outcome::Fail | Outcome::NotExercised | Outcome::NotApplicable => {
            let help = result.help.as_ref().map_or_default(|help| format!("; {}", printable(help)));
            let kind = if result.excused.is_some() { "excused-by-baseline" } else { result.outcome.name() };
            case = TestCaseBuilder::skipped_with_cause(name, kind, &format!("{kind}: {message}{help}"));
        }
        Outcome::Warn | Outcome::Note => _ = case.set_system_out(&details()),
        Outcome::Pass => {}
    }
    if let Some(file) = result.evidence.as_ref().and_then(|evidence| evidence.file.as_ref()) {
        case.set_filepath(&printable(&file.path));
    }
    case
}

/// junit-report puts text in a CDATA section as it is, so a `]]>` has to be split over two sections.
fn cdata(text: &str) -> String {
    text.replace("]]>", "]]]]><![CDATA[>")
}
