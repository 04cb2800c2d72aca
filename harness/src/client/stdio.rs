//! The stdio transport: a process of our own, with one message a line.

use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter};
use tokio::process::ChildStdout;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use wire::framing::Lines;
use wire::transcript::{ConnectionFact, Flaw, Obstacle, label};

use super::launch::{DRAIN, Launch, StderrTail};
use super::link::{Failure, Link, because};
use super::{GRACE, Outgoing, Reply, lock};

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
            let Some(mut stdin) = stdin.map(BufWriter::new) else { return };
            // A broken pipe means that the process has gone, which its supervisor reports.
            while let Some(Some(line)) = lines.recv().await {
                let _ = stdin.write_all((line + "\n").as_bytes()).await;
                if lines.is_empty() {
                    let _ = stdin.flush().await;
                }
            }
            let _ = stdin.flush().await;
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
    let text = String::from_utf8_lossy_owned(lines.rest());
    // Our own signal can cut a message short, which is no fault of the server's.
    let cut_by_us = stop.is_cancelled() && text.starts_with('{') && !text.ends_with('}');
    if !text.is_empty() && !cut_by_us {
        link.record(ConnectionFact::Received { exchange: None, event: None, text, flaw: Some(Flaw::NoNewline) });
    }
}
