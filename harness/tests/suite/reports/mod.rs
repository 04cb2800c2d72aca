//! Each report format, as an independent reader sees it, and the commands that work on saved reports.

mod baselines;
mod formats;
pub mod pages;

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Everything that could end a quotation, or give an order, in some format.
const HOSTILE: &str = "\u{1b}[2J\0\u{ffff} ]]> </script><img src=x onerror=\"document.title='ran'\"> &amp;\n::error::x";

/// An empty working directory.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, content: impl ToString) {
        std::fs::write(self.path(name), content.to_string()).unwrap();
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// Runs the binary, asserts its exit status, and gives all that it printed.
    #[track_caller]
    fn run(&self, status: i32, arguments: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
        let output =
            command.current_dir(&self.0).env("NO_COLOR", "1").args(shlex::split(arguments).unwrap()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}\n{printed}");
        printed
    }
}

/// A saved report with these ids and outcomes, and hostile text wherever a target has a say.
fn saved(results: &[(&str, &str)]) -> Value {
    let result = |(id, outcome): &(&str, &str)| {
        json!({
            "id": id, "level": "MUST", "outcome": outcome, "subject": HOSTILE, "message": HOSTILE, "help": HOSTILE,
            "spec": "https://spec.invalid/apps",
            "evidence": { "source": HOSTILE, "text": HOSTILE, "span": { "start": 0, "end": 4 }, "label": HOSTILE },
        })
    };
    let results: Vec<_> = results.iter().map(result).collect();
    json!({ "format": 1, "version": "1.0.0", "target": HOSTILE, "seconds": 2.0, "results": results })
}

fn one_of_each_outcome() -> Value {
    saved(&[
        ("server.resource.exists", "fail"),
        ("server.resource.exists", "pass"),
        ("server.resource.mime-type", "error"),
        ("server.rpc.batch", "not-applicable"),
        ("server.stdio.stderr-logs", "note"),
        ("server.tools.name-length", "warn"),
        ("view.ping.answers", "not-exercised"),
    ])
}
