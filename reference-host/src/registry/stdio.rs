//! An App that is a process of ours.

use std::collections::BTreeMap;
use std::process::Stdio as Pipe;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use wire::framing::Lines;

use super::link::Link;
use crate::ProcessTree;

/// How long a process has to end by itself, once asked.
const PATIENCE: Duration = Duration::from_secs(1);
/// A longer line of stderr is logged as several.
const LONGEST_LINE: u64 = 64 << 10;

pub struct Stdio {
    lines: mpsc::Sender<String>,
    /// Cancelled once the process has been stopped.
    pub gone: CancellationToken,
}

impl Stdio {
    pub fn start(
        link: &Arc<Link>,
        words: &[String],
        environment: &BTreeMap<String, String>,
        directory: Option<&str>,
    ) -> Result<Self, String> {
        let (program, arguments) = words.split_first().ok_or("its command is empty")?;
        let mut command = Command::new(program);
        // With the host's token, one App could reach every other.
        command.args(arguments).env_remove(crate::gateway::TOKEN_VARIABLE).envs(environment);
        command.current_dir(directory.unwrap_or(".")).stdin(Pipe::piped()).stdout(Pipe::piped()).stderr(Pipe::piped());
        let mut tree =
            ProcessTree::spawn(command).map_err(|error| format!("its command cannot be started: {error}"))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) = tree.take_pipes() else {
            return Err("it has no pipes".to_owned());
        };
        let (lines, mut queued) = mpsc::channel::<String>(64);
        link.beside(async move {
            while let Some(line) = queued.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        let (own, gone) = (link.clone(), CancellationToken::new());
        let logging = tokio::spawn(log(link.clone(), stderr));
        let stopped = gone.clone().drop_guard();
        tokio::spawn(async move {
            let _stopped = stopped;
            let ended = |status: std::io::Result<std::process::ExitStatus>| {
                status.map_or("its process ended".to_owned(), |status| format!("its process ended ({status})"))
            };
            let why = tokio::select! {
                biased;
                () = own.closing.cancelled() => None,
                why = read(&own, stdout) => Some(tokio::time::timeout(PATIENCE, tree.exited()).await.map_or(why, ended)),
                status = tree.exited() => Some(ended(status)),
            };
            why.inspect(|why| drop(own.lose(why)));
            tree.stop(PATIENCE).await;
            // A daemon may hold the pipe open.
            let _ = tokio::time::timeout(PATIENCE / 4, logging).await;
        });
        Ok(Self { lines, gone })
    }

    pub async fn send(&self, message: &Value) -> Result<(), String> {
        // A closed pipe means that the process is ending, and its exit status tells more.
        let _ = self.lines.send(format!("{message}\n")).await;
        Ok(())
    }
}

async fn log(link: Arc<Link>, stderr: ChildStderr) {
    let (mut stderr, mut ours, mut line) = (BufReader::new(stderr), tokio::io::stderr(), Vec::new());
    while let Ok(1..) = (&mut stderr).take(LONGEST_LINE).read_until(b'\n', &mut line).await {
        let shown = (link.screen)(String::from_utf8_lossy(&line).trim_end()) + "\n";
        let _ = ours.write_all(shown.as_bytes()).await.and(ours.flush().await);
        line.clear();
    }
}

/// Gives the reason why no more can be read.
async fn read(link: &Arc<Link>, mut stdout: ChildStdout) -> String {
    let (mut lines, mut chunk) = (Lines::default(), vec![0; 64 << 10]);
    while let Ok(length @ 1..) = stdout.read(&mut chunk).await {
        match lines.feed(&chunk[..length]) {
            Ok(lines) => lines.iter().for_each(|line| link.receive(line)),
            Err(limit) => return link.lose(&limit.to_string()),
        }
    }
    "its process closed its output".to_owned()
}
