//! Each check has a fault that trips it and nothing unrelated, and unusual but legal servers trip nothing.

use std::collections::BTreeSet;

use cases::report::Outcome;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::scripted::{Run, Scripted, for_all};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// `OUTCOME ID` without the `server.`; for a legal server, a description.
    #[serde(alias = "legal")]
    trips: String,
    /// Other findings that the same fault truly causes.
    #[serde(default)]
    also: Vec<String>,
    /// Text that the result must show.
    says: Option<String>,
    /// The name of a fault that shipped in a real server.
    shipped: Option<String>,
    /// The default is `http`.
    over: Option<String>,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    server: Map<String, Value>,
    /// One fault, in short.
    when: Option<Value>,
    set: Option<Value>,
    remove: Option<Value>,
}

impl Case {
    fn run(&self, transport: &str) -> Run {
        let mut config = self.server.clone();
        let parts = [("when", &self.when), ("set", &self.set), ("remove", &self.remove)];
        let fault: Value = parts.into_iter().filter_map(|(key, part)| Some((key, part.clone()?))).collect();
        config.entry("faults").or_insert(json!([])).as_array_mut().unwrap().push(fault);
        let flags: Vec<_> = ["--no-browser"].into_iter().chain(self.flags.iter().map(String::as_str)).collect();
        Scripted::new(config.into()).check(transport, &flags)
    }

    fn id(&self) -> String {
        format!("server.{}", self.trips.split_once(' ').unwrap().1)
    }
}

fn load(text: &str) -> Vec<Case> {
    cases::input::from_yaml("cases", text).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

fn mutants() -> Vec<Case> {
    let files = [
        include_str!("mutants-apps.yaml"),
        include_str!("mutants-core.yaml"),
        include_str!("mutants-hosts.yaml"),
        include_str!("mutants-transports.yaml"),
    ];
    files.into_iter().flat_map(load).collect()
}

/// The checks that these mutants trip.
pub fn ids() -> BTreeSet<String> {
    mutants().iter().map(Case::id).collect()
}

fn in_full(short: &str) -> String {
    short.replacen(' ', " server.", 1)
}

#[test]
fn each_mutant_trips_its_check_and_nothing_unrelated() {
    for_all(&mutants(), |case| {
        let run = case.run(case.over.as_deref().unwrap_or("http"));
        let expected = case.also.iter().chain([&case.trips]).filter(|short| !short.starts_with("note"));
        let expected: BTreeSet<_> = expected.map(|short| in_full(short)).collect();
        let own = run.report.results.iter().filter(|result| result.id == case.id()).min_by_key(|result| result.outcome);
        let shown =
            own.map(|own| format!("{} {}", own.message, own.evidence.as_ref().map_or("", |evidence| &evidence.text)));
        let sound = own.is_some_and(|own| {
            case.trips.starts_with(own.outcome.name()) && (own.help.is_some() || own.outcome == Outcome::Note)
        }) && run.findings() == expected
            && case.says.as_ref().is_none_or(|words| shown.as_ref().is_some_and(|shown| shown.contains(words)))
            && (run.code == 1) == expected.iter().any(|finding| finding.starts_with("fail"));
        let name = case.shipped.as_ref().unwrap_or(&case.trips);
        sound.ok_or_else(|| {
            format!("{name}: exit {}, {:?}, {shown:?}, {:?}", run.code, run.findings(), run.report.obstacles)
        })
    });
}

#[test]
fn the_unmutated_server_gets_no_finding_and_only_the_notes_that_describe_it() {
    for (transport, notes) in
        [("stdio", &[][..]), ("http", &["server.http.authenticates"]), ("sse", &["server.http.authenticates"])]
    {
        let run = Scripted::new(json!({})).check(transport, &["--no-browser"]);
        let noted = run.report.results.iter().filter(|result| result.outcome == Outcome::Note);
        let noted: Vec<_> =
            noted.map(|result| result.id.as_str()).filter(|id| *id != "server.tools.structured-as-text").collect();
        assert_eq!((run.code, run.findings(), &noted[..]), (0, BTreeSet::new(), notes), "{transport}: {}", run.output);
        assert!(run.report.count(Outcome::Pass) > 45, "{transport}: {}", run.output);
    }
}

#[test]
fn unusual_but_legal_servers_get_no_finding() {
    let cases = load(include_str!("legal.yaml"));
    let transports =
        |case: &Case| case.over.clone().map_or(vec!["stdio".to_owned(), "http".to_owned()], |only| vec![only]);
    let runs: Vec<_> =
        cases.iter().flat_map(|case| transports(case).into_iter().map(move |over| (case, over))).collect();
    for_all(&runs, |(case, transport)| {
        let run = case.run(transport);
        let sound =
            run.code == 0 && run.findings().is_empty() && run.result("server.resource.exists").outcome == Outcome::Pass;
        sound.ok_or_else(|| format!("{} over {transport}: {:?} {:?}", case.trips, run.findings(), run.report.obstacles))
    });
}
