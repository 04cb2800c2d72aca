//! Child processes that never outlive us.

use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// A process and all that it starts. Dropping this kills them.
pub struct ProcessTree(Box<dyn ChildWrapper>);

impl ProcessTree {
    pub fn spawn(command: Command) -> std::io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        command.spawn().map(Self)
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// Waits for the first process alone, as a grandchild may linger.
    pub async fn exited(&mut self) -> std::io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Asks the tree to end, and kills what is left once the first process has gone or `patience` has run out.
    pub async fn stop(mut self, patience: Duration) {
        #[cfg(unix)]
        if self.0.signal(15).is_ok() {
            let _ = tokio::time::timeout(patience, self.exited()).await;
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // It fails only when the whole tree has already gone.
        let _ = self.0.start_kill();
    }
}
