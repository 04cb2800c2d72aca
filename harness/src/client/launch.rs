//! Starting a user's program, and keeping its last words.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::TcpStream;
use tokio::process::Command;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use url::Url;
use wire::transcript::Obstacle;

use super::lock;
use crate::process::ProcessTree;

const POLL: Duration = Duration::from_millis(20);
const STDERR_KEPT: usize = 4096;
/// How long a pipe is read after its process has gone, as a grandchild may hold it open.
pub const DRAIN: Duration = Duration::from_millis(250);

/// How to start a server.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub directory: Option<PathBuf>,
}

impl Launch {
    pub fn spawn(&self) -> Result<ProcessTree, Obstacle> {
        let (program, arguments) = self.command.split_first().ok_or_else(|| Obstacle::new("the command is empty"))?;
        let mut command = Command::new(program);
        command.args(arguments).envs(&self.env).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        ProcessTree::spawn(command).map_err(|error| {
            Obstacle::new(format!("cannot start `{program}`: {error}")).help(match program.contains(' ') {
                true => "give the program and each argument as separate words, without quotes around them all",
                false => "check the name, and that it is executable and on PATH",
            })
        })
    }

    /// Starts a program that listens at `place`, and waits until that `accepts`. What it prints goes to `output`.
    pub async fn serve(
        &self,
        output: &StderrTail,
        place: &str,
        accepts: impl AsyncFn() -> bool,
        limit: Duration,
    ) -> Result<ProcessTree, Obstacle> {
        let mut tree = self.spawn()?;
        let (stdin, stdout, stderr) = tree.take_pipes();
        let (stdout, following) = (output.follow(stdout), output.follow(stderr));
        // Some development servers stop when their stdin closes.
        tokio::spawn(async move { (stdout.await, stdin) });
        let listening = async {
            while !accepts().await {
                sleep(POLL).await;
            }
        };
        // A command that succeeds may have left the server running in the background.
        let failed = async { tree.exited().await.ok().filter(|status| !status.success()) };
        let message = tokio::select! {
            () = listening => return Ok(tree),
            Some(status) = failed => format!("the command ended ({status}) before it listened at {place}"),
            () = sleep(limit) => format!("nothing listened at {place} within {}", humantime::format_duration(limit)),
        };
        Err(Obstacle::new(message).detail(output.last_words(following).await))
    }
}

/// The last words of a process. Reading them also keeps its pipes from filling.
#[derive(Clone, Default)]
pub struct StderrTail(Arc<Mutex<Vec<u8>>>);

impl StderrTail {
    pub fn follow(&self, pipe: Option<impl AsyncRead + Send + Unpin + 'static>) -> JoinHandle<()> {
        let tail = self.clone();
        tokio::spawn(async move {
            let (Some(mut pipe), mut chunk) = (pipe, vec![0; 16 << 10]) else { return };
            while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
                let mut kept = lock(&tail.0);
                kept.extend_from_slice(&chunk[..length]);
                let excess = kept.len().saturating_sub(STDERR_KEPT);
                kept.drain(..excess);
            }
        })
    }

    pub fn text(&self) -> String {
        let kept = lock(&self.0);
        let text = String::from_utf8_lossy(&kept);
        // A line that was cut says little, unless it is the only one.
        let cut_line = text.split_once('\n').filter(|(_, rest)| kept.len() == STDERR_KEPT && !rest.is_empty());
        cut_line.map_or(&*text, |(_, rest)| rest).trim_end().to_owned()
    }

    /// The text, once the pipe that `following` reads has closed.
    pub async fn last_words(&self, following: JoinHandle<()>) -> String {
        let _ = timeout(DRAIN, following).await;
        self.text()
    }
}

/// A server may outlive the wrapper that started it. A second start would then be refused, and the target blamed.
pub async fn stays_taken(url: &Url, patience: Duration) -> bool {
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    let freed = async {
        while TcpStream::connect(&*addresses).await.is_ok() {
            sleep(POLL).await;
        }
    };
    timeout(patience, freed).await.is_err()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::GRACE;

    #[tokio::test]
    async fn waits_for_a_port_to_be_freed() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap()).parse().unwrap();
        assert!(stays_taken(&url, GRACE / 10).await);
        let closing = async move {
            sleep(GRACE / 10).await;
            drop(listener);
        };
        assert!(!tokio::join!(stays_taken(&url, 30 * GRACE), closing).0);
    }
}
