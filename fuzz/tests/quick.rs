//! The properties without coverage guidance: on each seed, and on seeded changes to the seeds.

use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rstest::rstest;

fn seeds(target: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target);
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Garbles what is JSON. In anything else, one stretch takes the place of another.
fn changed(mut input: Vec<u8>, (seed, cuts): &(u64, [Index; 2])) -> Vec<u8> {
    properties::garble(&input, *seed).unwrap_or_else(|| {
        let stretch = |cut: Index, most| {
            let start = cut.index(input.len() + 1);
            start..input.len().min(start + most)
        };
        let (from, to) = (stretch(cuts[0], *seed as usize % 7), stretch(cuts[1], *seed as usize % 3));
        let piece = input[from].to_vec();
        input.splice(to, piece);
        input
    })
}

/// `PROPTEST_CASES` asks for a longer search.
#[rstest]
#[case::bridge("bridge", properties::bridge::check, 300, 12)]
#[case::framing("framing", properties::framing::check, 1000, 12)]
#[case::jsonrpc("jsonrpc", properties::jsonrpc::check, 500, 3)]
#[case::manifest("manifest", properties::manifest::check, 300, 3)]
#[case::metadata("metadata", properties::metadata::check, 500, 6)]
#[case::report("report", properties::report::check, 100, 3)]
#[case::transcript("transcript", properties::transcript::check, 30, 60)]
#[case::yaml("yaml", properties::yaml::check, 200, 2)]
fn holds_for_changed_seeds(#[case] target: &str, #[case] check: fn(&[u8]), #[case] cases: u32, #[case] most: usize) {
    let seeds: Vec<_> = seeds(target).iter().map(|path| std::fs::read(path).unwrap()).collect();
    let config = Config {
        cases: std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let changes = prop::collection::vec(any::<(u64, [Index; 2])>(), 1..=most);
    let inputs = (any::<Index>(), changes).prop_map(|(seed, all)| all.iter().fold(seed.get(&seeds).clone(), changed));
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        check(&input);
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(why, input)) = &outcome {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(target);
        std::fs::write(&path, input).unwrap();
        panic!("{why}\nThe input is in {}", path.display());
    }
    outcome.unwrap();
}

#[rstest]
fn libfuzzer_replays_the_seeds(
    #[values(
        env!("CARGO_BIN_EXE_bridge"),
        env!("CARGO_BIN_EXE_framing"),
        env!("CARGO_BIN_EXE_jsonrpc"),
        env!("CARGO_BIN_EXE_manifest"),
        env!("CARGO_BIN_EXE_metadata"),
        env!("CARGO_BIN_EXE_report"),
        env!("CARGO_BIN_EXE_transcript"),
        env!("CARGO_BIN_EXE_yaml")
    )]
    binary: &str,
) {
    let target = Path::new(binary).file_stem().unwrap().to_str().unwrap();
    let output = Command::new(binary).arg(format!("-dict=dictionaries/{target}.dict")).args(seeds(target)).output();
    let output = output.unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
    assert_eq!(said.matches("\nExecuted ").count(), seeds(target).len(), "{said}");
}

/// A seed that a change of format has made unreadable would pass every property and reach nothing.
#[test]
fn the_recorded_seeds_are_still_read() {
    let texts = |target| seeds(target).into_iter().map(|path| (std::fs::read_to_string(&path).unwrap(), path));
    let mut passed = std::collections::BTreeSet::new();
    for (text, path) in texts("transcript") {
        let transcript = wire::Transcript::from_json_lines(&text).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let results = cases::judge(&transcript).unwrap().results.into_iter();
        let passes = results.filter(|result| result.outcome == cases::report::Outcome::Pass);
        passed.extend(passes.filter_map(|result| Some(cases::catalogue::find(&result.id)?.role())));
    }
    assert_eq!(Vec::from_iter(passed), ["gateway", "host", "manifest", "server", "view"]);
    for (text, path) in texts("report") {
        cases::merge::read(&text).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    }
}
