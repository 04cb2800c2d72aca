//! A WebDriver process of our own.

use std::path::Path;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use wire::transcript::Obstacle;

use super::Engine;
use crate::process::ProcessTree;

const PORT_DRAWS: usize = 20;
/// How much a driver may print before it names its port.
const MOST_SAID: usize = 64 << 10;

/// Dropping it kills the driver and its browser, and then removes their files.
pub struct Driver {
    pub url: String,
    _process: ProcessTree,
    _files: Scratch,
}

/// The profile and whatever else the browser writes.
struct Scratch(TempDir);

impl Drop for Scratch {
    /// A killed process can still finish the system call it was in, and so refill a folder under
    /// removal. Each pass leaves fewer writers.
    fn drop(&mut self) {
        let _ = (0..100).find(|_| std::fs::remove_dir_all(self.0.path()).is_ok());
    }
}

impl Driver {
    /// chromedriver has the system pick a free IPv6 port, and gives up if IPv4 has that number in use.
    pub async fn start(engine: Engine, program: &Path) -> Result<Self, Obstacle> {
        let drew_a_used_port =
            |obstacle: &Obstacle| obstacle.detail.as_ref().is_some_and(|said| said.contains("port not available"));
        for _ in 1..PORT_DRAWS {
            match Self::spawn(engine, program).await {
                Err(obstacle) if drew_a_used_port(&obstacle) => {}
                outcome => return outcome,
            }
        }
        Self::spawn(engine, program).await
    }

    async fn spawn(engine: Engine, program: &Path) -> Result<Self, Obstacle> {
        let failed = |error: std::io::Error| Obstacle::new(format!("cannot start {}: {error}", program.display()));
        let files = Scratch(TempDir::with_prefix("mcp-apps-test-").map_err(failed)?);
        let mut command = Command::new(program);
        command.arg("--port=0").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        for variable in ["TMPDIR", "TEMP", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"] {
            command.env(variable, files.0.path());
        }
        let mut path = String::new();
        if engine == Engine::Firefox {
            // Firefox will not run as root under another user's home, and leaves folders in it.
            command.arg("--websocket-port=0").env("HOME", files.0.path());
        } else {
            // chromedriver obeys any page on a loopback origin, and a new session can name any program to start.
            path = format!("/{}/", uuid::Uuid::new_v4().simple());
            command.arg(format!("--url-base={path}"));
        }
        let mut process = ProcessTree::spawn(command).map_err(failed)?;
        let mut stdout = BufReader::new(process.take_pipes().1.expect("stdout is piped"));
        let mut said = String::new();
        let port = loop {
            let start = said.len();
            if (&mut stdout).take((MOST_SAID - start) as u64).read_line(&mut said).await.map_err(failed)? == 0 {
                return Err(Obstacle::new(format!("{} did not become ready", program.display()))
                    .detail(wire::text::clip(&said, 2000)));
            }
            if let Some(port) = announced_port(&said[start..]) {
                break port;
            }
        };
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        Ok(Self { url: format!("http://127.0.0.1:{port}{path}"), _process: process, _files: files })
    }
}

fn announced_port(line: &str) -> Option<u16> {
    let (_, port) = line.split_once("started successfully on port ").or(line.split_once("Listening on 127.0.0.1:"))?;
    port.trim_end().trim_end_matches('.').parse().ok()
}
