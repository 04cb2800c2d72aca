//! The stdio transport: a process of our own, with one message a line.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use wire::framing::Lines;
use wire::transcript::{ConnectionFact, Flaw, Obstacle, label};

use super::link::{Failure, Link, because};
use super::{GRACE, Outgoing, Reply, lock};
use crate::process::ProcessTree;

const STDERR_KEPT: usize = 4096;
/// How long a pipe is read after its process has gone, as a grandchild may hold it open.
const DRAIN: Duration = Duration::from_millis(250);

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

/// A line for the server, or `None` to close its stdin.
type Input = mpsc::UnboundedSender<Option<String>>;

pub struct Process {
    link: Arc<Link>,
    input: Input,
    stderr: StderrTail,
    stop: CancellationToken,
    gone: CancellationToken,
}

impl Process {
    pub fn start(launch: &Launch, link: &Arc<Link>) -> Result<Self, Obstacle> {
        let mut tree = launch.spawn()?;
        let (stdin, stdout, stderr_pipe) = tree.take_pipes();
        let (input, mut lines) = mpsc::unbounded_channel::<Option<String>>();
        tokio::spawn(async move {
            let Some(mut stdin) = stdin else { return };
            while let Some(Some(line)) = lines.recv().await {
                // A broken pipe means that the process has gone, which its supervisor reports.
                let _ = stdin.write_all((line + "\n").as_bytes()).await;
            }
        });
        let (stderr, stop, gone) = (StderrTail::default(), CancellationToken::new(), CancellationToken::new());
        let following = stderr.follow(stderr_pipe);
        let mut reading = tokio::spawn(read(stdout, link.clone(), input.clone(), stop.clone()));
        let process =
            Self { link: link.clone(), input, stderr: stderr.clone(), stop: stop.clone(), gone: gone.clone() };
        let link = link.clone();
        tokio::spawn(async move {
            let _gone = gone.drop_guard();
            let status = stop.run_until_cancelled(tree.exited()).await.and_then(Result::ok);
            tree.stop(GRACE).await;
            if timeout(DRAIN, &mut reading).await.is_err() {
                reading.abort();
            }
            let text = stderr.last_words(following).await;
            let message = match status {
                Some(status) => {
                    link.record(ConnectionFact::Exited { status: status.to_string() });
                    format!("the server's process ended ({status})")
                }
                None => "the server's process was stopped".to_owned(),
            };
            link.close(Failure::broken(Obstacle::new(message).detail(&text)));
            if !text.is_empty() {
                link.record(ConnectionFact::Stderr { text });
            }
        });
        Ok(process)
    }

    pub async fn send(&self, outgoing: Outgoing) -> Result<Reply, Obstacle> {
        let exchange = self.link.sent(outgoing.cause, &outgoing.text, None, Vec::new());
        let work = async {
            let awaited = self.link.expect(outgoing.id.as_ref())?;
            let _ = self.input.send(Some(outgoing.text));
            Ok(Reply { response: Link::response(awaited).await?, ..Reply::default() })
        };
        self.link.bounded(exchange, work).await.map_err(|obstacle| obstacle.detail(self.stderr.text()))
    }

    /// Closes stdin, and gives the process time to exit by itself.
    pub async fn hang_up(&self) {
        if !self.link.is_closed() {
            self.link.record(ConnectionFact::HungUp);
            let _ = self.input.send(None);
            let limit = lock(&self.link.timeout).min(5 * GRACE);
            let _ = timeout(limit, self.gone.cancelled()).await;
        }
    }

    pub async fn close(&self) {
        self.stop.cancel();
        let _ = self.input.send(None);
        self.gone.cancelled().await;
    }
}

async fn read(stdout: Option<ChildStdout>, link: Arc<Link>, input: Input, stop: CancellationToken) {
    let Some(mut stdout) = stdout else { return };
    let (mut lines, mut chunk) = (Lines::default(), vec![0; 64 << 10]);
    let reading = async {
        while let Ok(length @ 1..) = stdout.read(&mut chunk).await {
            for line in lines.feed(&chunk[..length]).map_err(|limit| link.past_limit(limit))? {
                for answer in link.received(None, "", line)?.answers {
                    link.sent(because(label::ANSWER), &answer, None, Vec::new());
                    let _ = input.send(Some(answer));
                }
            }
        }
        Ok(())
    };
    if let Err(failure) = reading.await {
        link.close(failure);
        return stop.cancel();
    }
    let text = String::from_utf8_lossy(&lines.rest()).into_owned();
    // Our own signal can cut a message short, which is no fault of the server's.
    let cut_by_us = stop.is_cancelled() && text.starts_with('{') && !text.ends_with('}');
    if !text.is_empty() && !cut_by_us {
        link.record(ConnectionFact::Received { exchange: None, event: None, text, flaw: Some(Flaw::NoNewline) });
    }
}
