use serde_json::json;

use super::*;

const EXISTS: &str = "server.resource.exists";
const MIME: &str = "server.resource.mime-type";

fn report(results: &[(&str, &str, &str)]) -> Report {
    let result = |(id, subject, outcome): &(_, _, _)| json!({ "id": id, "level": "MUST", "outcome": outcome, "subject": subject, "message": "" });
    serde_json::from_value(json!({ "version": "0.1.0", "results": results.iter().map(result).collect::<Vec<_>>() }))
        .unwrap()
}

/// Goes through the file, so that every test also proves that it reads back.
fn baseline(results: &[(&str, &str, &str)]) -> Baseline {
    let written = Baseline::of(&report(results), [EXISTS, MIME].into_iter());
    let read = Baseline::parse("baseline.yaml", &written.to_yaml().unwrap()).unwrap();
    assert_eq!(read, written);
    read
}

fn compare(baseline: &Baseline, results: &[(&str, &str, &str)]) -> Report {
    let mut report = report(results);
    baseline.apply("baseline.yaml", &mut report, |_| true);
    report
}

#[test]
fn an_expected_failure_passes_and_a_new_one_fails() {
    let known = baseline(&[(MIME, "ui://a", "fail")]);
    assert_eq!(compare(&known, &[(MIME, "ui://a", "fail")]).exit_code(), 0);
    assert_eq!(compare(&known, &[(MIME, "ui://a", "fail"), (MIME, "ui://b", "fail")]).exit_code(), 1);
    assert_eq!(compare(&known, &[(MIME, "ui://a", "fail"), (EXISTS, "ui://a", "fail")]).exit_code(), 1);
}

#[test]
fn a_stale_entry_fails() {
    let run = compare(&baseline(&[(MIME, "ui://a", "fail")]), &[(MIME, "server", "pass")]);
    assert_eq!(run.exit_code(), 1);
    assert_eq!(run.baseline.unwrap().stale, ["server.resource.mime-type [ui://a]"]);
}

#[test]
fn a_check_that_stops_running_fails_but_a_removed_subject_does_not() {
    let known = baseline(&[(MIME, "ui://a", "pass"), (MIME, "ui://b", "pass")]);
    assert_eq!(compare(&known, &[(MIME, "ui://a", "pass")]).exit_code(), 0);
    assert_eq!(compare(&known, &[(MIME, "ui://a", "pass"), (MIME, "ui://b", "not-exercised")]).exit_code(), 1);
    assert_eq!(compare(&known, &[(MIME, "server", "not-applicable")]).baseline.unwrap().lost, [MIME]);
}

#[test]
fn a_new_hash_moves_nothing_and_hides_nothing() {
    let known = baseline(&[(MIME, "ui://app/card-3f9a2c1b.html", "fail")]);
    let rebuilt = (MIME, "ui://app/card-77e0d4aa.html", "fail");
    assert_eq!(compare(&known, &[rebuilt]).exit_code(), 0);
    assert_eq!(compare(&known, &[rebuilt, (MIME, "ui://app/card-00c0ffee.html", "fail")]).exit_code(), 1);
}

#[test]
fn a_check_from_an_upgrade_is_shown_but_does_not_fail() {
    let run = compare(&baseline(&[]), &[("server.rpc.envelope", "server", "fail")]);
    assert_eq!((run.exit_code(), run.results[0].excused), (0, Some(Excuse::NewCheck)));
}

#[test]
fn an_accepted_warning_does_not_excuse_a_failure() {
    let known = Baseline::parse("b", &format!("expected: [{{id: {MIME}, outcome: warn}}]")).unwrap();
    assert_eq!(compare(&known, &[(MIME, "ui://a", "fail")]).results[0].excused, None);
}

#[test]
fn unselected_checks_and_broken_runs_miss_nothing() {
    let known = baseline(&[(MIME, "ui://a", "fail")]);
    let mut narrowed = report(&[]);
    known.apply("b", &mut narrowed, |id| id != MIME);
    assert_eq!(narrowed.exit_code(), 0);

    let mut unreachable = Report { obstacles: vec![Obstacle::new("refused")], ..report(&[]) };
    known.apply("b", &mut unreachable, |_| true);
    assert_eq!(unreachable.exit_code(), 3);
}

#[test]
fn any_subject_survives_the_file() {
    for subject in ["tool a, b]: {c} #d", "x\n\u{1b}\0\"'", "null", "007", "", " ui://a?b=c ", "? :"] {
        baseline(&[(MIME, subject, "fail")]);
    }
}

#[test]
fn a_file_written_by_hand_may_name_only_ids() {
    let known = Baseline::parse("b", &format!("\u{feff}# ours\r\nexpected:\r\n  - id: {MIME} # later\r\n")).unwrap();
    assert_eq!(compare(&known, &[(MIME, "ui://a", "fail"), (MIME, "ui://b", "fail")]).exit_code(), 0);
    assert_eq!(compare(&known, &[(MIME, "ui://a", "fail"), (EXISTS, "ui://b", "fail")]).exit_code(), 1);
    assert_eq!(Baseline::parse("b", "# nothing yet\n").unwrap(), Baseline::default());
}

#[test]
fn a_fault_in_the_file_names_its_line() {
    for (text, line, message) in [
        ("expected:\n  - id: server.resource.mimetype\n", 2, "did you mean server.resource.mime-type?"),
        ("format: 1\nexpectd: []\n", 2, "did you mean `expected`?"),
        ("novelty: 1\nformat: 2\n", 2, "it has format 2"),
    ] {
        let error = Baseline::parse("b", text).unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{error}");
    }
}

#[test]
fn writing_from_a_narrowed_run_keeps_the_other_entries() {
    let both = [(EXISTS, "ui://a", "fail"), (MIME, "ui://b", "fail")];
    let mut narrowed = baseline(&both[1..]);
    narrowed.keep_unselected(baseline(&[both[0], (MIME, "ui://a", "fail")]), |id| id == MIME);
    assert_eq!(narrowed, baseline(&both));
}
