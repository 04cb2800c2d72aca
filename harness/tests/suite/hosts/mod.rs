//! The `host` command, against the reference host, its mutants and other people's hosts.

mod mutants;
mod peers;
mod runs;
mod workbench;

use std::ffi::OsString;
use std::path::Path;

use crate::peers::launch::{tool, workspace};
use crate::scripted::Run;

pub const REFERENCE: &str = "examples/adapters/reference-host.yaml";

/// Adapters name their programs as a user would have them: on PATH.
pub fn path() -> OsString {
    let ours = Path::new(env!("CARGO_BIN_EXE_mcp-apps-test")).parent().unwrap().to_owned();
    let rest = std::env::var_os("PATH").unwrap();
    std::env::join_paths([ours, tool("bin"), tool("node_modules/.bin")].into_iter().chain(std::env::split_paths(&rest)))
        .unwrap()
}

pub fn read(file: &str) -> String {
    std::fs::read_to_string(workspace().join(file)).unwrap()
}

/// Runs `host` with an adapter that has this text.
pub fn check(adapter: &str, flags: &[&str]) -> Run {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&file, adapter).unwrap();
    let words = [&["host", "--adapter", file.path().to_str().unwrap()], flags].concat();
    Run::with(&words, |command| {
        // Screenshots then go with the run's other files.
        let folder = command.get_current_dir().unwrap().to_owned();
        command.current_dir(workspace()).env("PATH", path()).env("TMPDIR", folder);
    })
}

/// The reference host's adapter, with a batch or variant of `mutants.mjs` around the host.
fn altered(name: &str) -> String {
    let adapter = read(REFERENCE);
    let (start, end) = (adapter.find("start:").unwrap(), adapter.find("env:").unwrap());
    let command = format!(
        r#"start: [node, harness/tests/suite/hosts/front.mjs, "{name}", "{{port}}", "{{server_url}}", "{{second_server_url}}", "{{model_url}}"]"#
    );
    format!("{}{command}\n{}", &adapter[..start], &adapter[end..])
}
