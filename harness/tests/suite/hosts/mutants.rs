//! Each host check has a fault that trips it, and the reference host trips none.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::LazyLock;

use cases::report::Outcome;
use serde::Deserialize;

use super::{REFERENCE, altered, check, read};
use crate::peers::launch::{tool, workspace};
use crate::scripted::{Run, for_all};

#[derive(Deserialize)]
struct Batch {
    name: String,
    mutants: Vec<Mutant>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mutant {
    fails: String,
    warns: String,
    notes: BTreeMap<String, String>,
    also: String,
}

static BATCHES: LazyLock<Vec<Batch>> = LazyLock::new(|| {
    let front = workspace().join("harness/tests/suite/hosts/front.mjs");
    let listed = Command::new(tool("bin/node")).arg(front).arg("--list").output().unwrap();
    serde_json::from_slice(&listed.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&listed.stderr)))
});

impl Batch {
    fn ids(&self, of: fn(&Mutant) -> &String) -> impl Iterator<Item = String> {
        self.mutants.iter().flat_map(move |mutant| of(mutant).split_whitespace()).map(|id| format!("host.{id}"))
    }

    fn notes(&self) -> impl Iterator<Item = (String, &String)> {
        self.mutants.iter().flat_map(|mutant| &mutant.notes).map(|(id, words)| (format!("host.{id}"), words))
    }

    fn tripped(&self) -> BTreeSet<String> {
        self.ids(|m| &m.fails).chain(self.ids(|m| &m.warns)).chain(self.notes().map(|(id, _)| id)).collect()
    }
}

/// A full stop in `words` stands for the end of the note.
fn says(run: &Run, id: &str, words: &str) -> bool {
    run.result(id).outcome == Outcome::Note && format!("{}.", run.result(id).message).contains(words)
}

#[test]
fn every_check_has_a_mutant_and_a_fix() {
    let tripped: BTreeSet<_> = BATCHES
        .iter()
        .flat_map(Batch::tripped)
        .chain(crate::fuzzing::tripped().filter(|id| id.starts_with("host.")))
        .collect();
    let checked: BTreeSet<_> = cases::checks::ids().filter(|id| id.starts_with("host.")).map(str::to_owned).collect();
    assert_eq!(checked.symmetric_difference(&tripped).collect::<Vec<_>>(), Vec::<&String>::new());
    for row in cases::catalogue::all().iter().filter(|row| row.role() == "host") {
        assert_ne!(checked.contains(row.id), row.method.starts_with("Not observable"), "{}", row.id);
        assert!(
            !checked.contains(row.id) || row.level == cases::catalogue::Level::May || !row.fix.is_empty(),
            "{}",
            row.id
        );
    }
}

#[rstest::rstest]
fn the_reference_host_passes_everything(#[values("chromium", "firefox")] browser: &str) {
    for suite in [&[][..], &["--legacy"]] {
        let run = check(&read(REFERENCE), &[&["--browser", browser, "--deny-warnings"], suite].concat());
        assert_eq!((run.code, run.report.count(Outcome::NotExercised)), (0, 0), "{}", run.output);
        for (id, words) in BATCHES.iter().flat_map(Batch::notes).filter(|_| suite.is_empty()) {
            assert!(!says(&run, &id, words), "{id} says `{words}` without its mutant");
        }
    }
}

/// Only the fixtures that a batch needs are played, and then every check is asked about them.
#[test]
fn each_mutant_trips_its_checks_and_no_other() {
    let wanted = std::env::var("HOST_MUTANTS").unwrap_or_default();
    let batches: Vec<_> =
        BATCHES.iter().filter(|batch| wanted.split(',').any(|name| batch.name.contains(name))).collect();
    for_all(&batches, |batch| {
        let tripped = batch.tripped();
        let shows_nothing = ["no text", "no scripts", "no inline scripts"].contains(&batch.name.as_str());
        let mut flags = vec!["--timeout", if shows_nothing { "8s" } else { "15s" }];
        flags.extend(tripped.iter().flat_map(|id| ["--only", id]));
        flags.extend(batch.name.starts_with("legacy").then_some("--legacy"));
        let live = check(&altered(&batch.name), &flags);
        let run = Run::of(&["replay", live.transcript().to_str().unwrap(), "--only", "host.*"]);
        let (fails, warns) = (batch.ids(|m| &m.fails), batch.ids(|m| &m.warns));
        let expected: BTreeSet<_> =
            fails.map(|id| format!("fail {id}")).chain(warns.map(|id| format!("warn {id}"))).collect();
        let (mut found, also) = (run.findings(), batch.ids(|m| &m.also).collect::<Vec<_>>());
        found.retain(|finding| !also.iter().any(|id| finding[5..] == *id));
        let unnoted = batch.notes().filter(|(id, words)| !says(&run, id, words)).map(|(id, _)| format!("note {id}"));
        let wrong = expected.symmetric_difference(&found).cloned().chain(unnoted).map(|finding| {
            let result = run.result(&finding[5..]);
            format!("\n  {finding}: it is {}, {}", result.outcome.name(), result.message)
        });
        match wrong.collect::<String>() {
            wrong if wrong.is_empty() => Ok(()),
            wrong => Err(format!("{}: {:?}{wrong}", batch.name, run.report.obstacles)),
        }
    });
}
