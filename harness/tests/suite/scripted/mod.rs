//! A conforming server whose tools, results, views and faults are data, and a way to run the binary against it.
//!
//! `protocol.mjs` has the keys of the configuration with their defaults, and `faults.mjs` the form of a fault.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use cases::Report;
use cases::report::CheckResult;
use serde_json::Value;
use tempfile::TempDir;

use crate::peers::launch::{Listening, tool, workspace};

pub struct Scripted {
    pub folder: TempDir,
}

impl Scripted {
    /// For example `{"tools": [...], "results": {"show": {...}}, "views": {"ui://a": {"html": "...", "ui": {}}}}`.
    pub fn new(mut config: Value) -> Self {
        let folder = TempDir::new().unwrap();
        config["log"] = folder.path().join("calls").to_str().into();
        config["pids"] = folder.path().join("pids").to_str().into();
        std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        Self { folder }
    }

    /// The command that serves HTTP on port `$PORT`.
    pub fn command(&self) -> Vec<String> {
        let script = workspace().join("harness/tests/suite/scripted/server.mjs");
        [tool("bin/node"), script, self.folder.path().join("config.json")].map(|path| path.display().to_string()).into()
    }

    /// What to put after `server --`.
    pub fn stdio(&self) -> Vec<String> {
        [self.command(), vec!["--stdio".to_owned()]].concat()
    }

    pub fn http(&self) -> Listening {
        let command = self.command();
        Listening::start(Command::new(&command[0]).args(&command[1..]))
    }

    /// Runs `server FLAGS` against it over `stdio`, `http` or `sse`.
    pub fn check(&self, transport: &str, flags: &[&str]) -> Run {
        let listening = (transport != "stdio").then(|| self.http());
        let target = match &listening {
            Some(server) => vec![server.url.replace("/mcp", if transport == "sse" { "/sse" } else { "/mcp" })],
            None => [vec!["--".to_owned()], self.stdio()].concat(),
        };
        let words = ["server"].iter().chain(flags).copied().chain(target.iter().map(String::as_str));
        Run::of(&words.collect::<Vec<_>>())
    }

    /// The lines of `calls` (each tool call that ran, as `NAME ARGUMENTS`) or `pids`.
    pub fn record(&self, name: &str) -> Vec<String> {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}

/// A finished run of the binary, with its JSON report and its transcript.
pub struct Run {
    pub code: i32,
    /// Its stdout, then its stderr.
    pub output: String,
    /// Empty if none was written.
    pub report: Report,
    pub folder: TempDir,
}

impl Run {
    /// `words` begin with the subcommand.
    pub fn of(words: &[&str]) -> Self {
        Self::with(words, |_| {})
    }

    pub fn with(words: &[&str], adjust: impl FnOnce(&mut Command)) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Self::command(words, folder.path());
        adjust(&mut command);
        Self::read(command.output().unwrap(), folder)
    }

    pub fn command(words: &[&str], folder: &Path) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
        let (subcommand, rest) = words.split_at(if words[0] == "fuzz" { 2 } else { 1 });
        command.args(subcommand);
        if words[0] != "serve" {
            command.arg("--json").arg(folder.join("report.json")).arg("--transcript").arg(folder.join("run.jsonl"));
        }
        command.args(rest).current_dir(folder);
        command
    }

    pub fn read(output: std::process::Output, folder: TempDir) -> Self {
        let report =
            std::fs::read(folder.path().join("report.json")).map(|json| serde_json::from_slice(&json).unwrap());
        // For scripts/mutants.
        if let Some(runs) =
            std::env::var_os("RECORDED_RUNS").filter(|_| report.is_ok() && folder.path().join("run.jsonl").exists())
        {
            let kept = TempDir::new_in(runs).unwrap().keep();
            for name in ["report.json", "run.jsonl"] {
                std::fs::copy(folder.path().join(name), kept.join(name)).unwrap();
            }
        }
        let text = String::from_utf8_lossy_owned([output.stdout, output.stderr].concat());
        Self { code: output.status.code().unwrap(), output: text, report: report.unwrap_or_default(), folder }
    }

    pub fn transcript(&self) -> PathBuf {
        self.folder.path().join("run.jsonl")
    }

    /// Each failure and warning, as `fail ID` or `warn ID`.
    pub fn findings(&self) -> BTreeSet<String> {
        let findings = self.report.results.iter().filter(|result| result.outcome.is_finding());
        findings.map(|result| format!("{} {}", result.outcome.name(), result.id)).collect()
    }

    /// The gravest result of one check.
    pub fn result(&self, id: &str) -> &CheckResult {
        let own = self.report.results.iter().filter(|result| result.id == id);
        own.min_by_key(|result| result.outcome).unwrap_or_else(|| panic!("no result for {id}:\n{}", self.output))
    }
}

/// Applies `test` to every case on all cores, and reports every complaint at once.
pub fn for_all<T: Sync>(cases: &[T], test: impl Fn(&T) -> Result<(), String> + Sync) {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::from_fn(|| cases.get(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)));
        claimed.filter_map(|case| test(case).err()).collect::<Vec<_>>()
    };
    let complaints: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..std::thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(complaints.is_empty(), "{} of {} cases:\n{}", complaints.len(), cases.len(), complaints.join("\n"));
}
