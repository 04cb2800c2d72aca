//! Child processes that never outlive us.

use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// The name of a variable that all our descendants inherit, and no other process has.
static MARK: OnceLock<String> = OnceLock::new();

/// Kills the descendants that left their process group, as a daemon does. It is for the end of the program. On
/// Windows nothing leaves its job, and other systems give no way to find them.
pub fn end_strays() {
    #[cfg(target_os = "linux")]
    if let Some(mark) = MARK.get() {
        use rustix::process::{Pid, Signal, kill_process};
        let marked = |entry: std::fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = std::fs::read(entry.path().join("environ")).ok()?;
            String::from_utf8_lossy(&environment).contains(mark).then_some(pid)
        };
        // One may fork between being found and being killed.
        let mut killed = std::collections::HashSet::new();
        for _ in 0..100 {
            let found = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(marked);
            let new: Vec<_> = found.filter(|pid| killed.insert(*pid)).collect();
            new.iter().for_each(|pid| _ = kill_process(*pid, Signal::KILL));
            if new.is_empty() {
                break;
            }
        }
    }
}

/// A process and all that it starts. Dropping this kills them.
pub struct ProcessTree(Box<dyn ChildWrapper>);

impl ProcessTree {
    pub fn spawn(mut command: Command) -> std::io::Result<Self> {
        command.env(MARK.get_or_init(|| format!("MCP_APPS_TEST_RUN_{}", uuid::Uuid::new_v4().simple())), "1");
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
