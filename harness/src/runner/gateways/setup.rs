//! The fixtures of a run, and the files that tell a gateway about them.

use std::path::PathBuf;

use anyhow::Context;
use cases::checks::gateway::fixture::{NEWCOMER, PAIR, STEADY, TROUBLED};
use serde_json::{Value, json};
use tempfile::TempDir;
use wire::manifest::FILE_NAME;

use super::upstream::Upstream;
use crate::recorder::Recorder;

/// Long enough for a busy machine, and short enough to wait out.
pub const REQUEST_SECONDS: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Over {
    Http,
    Stdio,
}

pub struct Setup {
    pub steady: Upstream,
    pub troubled: Upstream,
    newcomer: Upstream,
    over: Over,
    program: PathBuf,
    folder: TempDir,
}

impl Setup {
    /// The fixtures listen on `first_port` and the next, or on free ports if that is 0.
    pub async fn start(over: Over, first_port: u16, recorder: &Recorder) -> anyhow::Result<Self> {
        let start = async |name, port| {
            let upstream = Upstream::start(name, port, over == Over::Http, recorder.observer("fixture")).await;
            upstream.with_context(|| format!("cannot listen on port {port}"))
        };
        let second_port = if first_port == 0 { 0 } else { first_port.wrapping_add(1) };
        let (steady, troubled) = (start(STEADY, first_port).await?, start(TROUBLED, second_port).await?);
        let (newcomer, program) = (start(NEWCOMER, 0).await?, std::env::current_exe()?);
        let setup = Self { steady, troubled, newcomer, over, program, folder: TempDir::new()? };
        PAIR.into_iter().try_for_each(|name| setup.write_manifest(name, &setup.manifest(name)))?;
        Ok(setup)
    }

    fn port(&self, name: &str) -> u16 {
        match name {
            STEADY => self.steady.port,
            TROUBLED => self.troubled.port,
            _ => self.newcomer.port,
        }
    }

    /// As an entry of `mcpServers`.
    fn entry(&self, name: &str) -> Value {
        match self.over {
            Over::Http => json!({"type": "http", "url": format!("http://127.0.0.1:{}/mcp", self.port(name))}),
            Over::Stdio => json!({"command": self.program, "args": ["serve", "fixture", self.port(name).to_string()]}),
        }
    }

    pub fn config(&self) -> Value {
        json!({"mcpServers": PAIR.into_iter().map(|name| (name, self.entry(name))).collect::<Value>()})
    }

    pub fn manifest(&self, name: &str) -> String {
        let entry = self.entry(name);
        let mut manifest = match self.over {
            Over::Http => json!({"transport": "http", "url": entry["url"]}),
            Over::Stdio => json!({"transport": "stdio", "command": entry["command"], "arguments": entry["args"]}),
        };
        (manifest["id"], manifest["toolNamePrefix"]) = (name.into(), format!("{name}_").into());
        manifest["requestTimeoutSeconds"] = REQUEST_SECONDS.into();
        format!("{manifest:#}\n")
    }

    pub fn manifests(&self) -> PathBuf {
        self.folder.path().join("manifests")
    }

    pub fn write_manifest(&self, name: &str, text: &str) -> std::io::Result<()> {
        std::fs::create_dir_all(self.manifests().join(name))?;
        std::fs::write(self.manifests().join(name).join(FILE_NAME), text)
    }

    /// Replaces `{alpha_url}`, `{alpha_command}`, `{alpha_args}` and the same for `beta`.
    pub fn fill(&self, text: &str) -> String {
        let members = PAIR.into_iter().flat_map(|name| ["url", "command", "args"].map(|key| (name, key)));
        members.fold(text.to_owned(), |text, (name, key)| match &self.entry(name)[key] {
            Value::Null => text,
            Value::String(value) => text.replace(&format!("{{{name}_{key}}}"), value),
            other => text.replace(&format!("{{{name}_{key}}}"), &other.to_string()),
        })
    }

    pub fn write_config(&self, file_name: &str, text: &str) -> std::io::Result<PathBuf> {
        let path = self.folder.path().join(file_name);
        std::fs::write(&path, text).map(|()| path)
    }
}
