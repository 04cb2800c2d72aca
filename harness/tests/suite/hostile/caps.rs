//! Runs the binary under caps on time and memory, and sees that it leaves nothing behind.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::scripted::Run;

/// Only a hang comes near it, even on a busy machine.
const SECONDS: &str = "150";
/// Of each process, the browser's included.
const MEMORY: u64 = 1536 << 20;

pub struct Capped {
    pub child: Child,
    folder: TempDir,
    /// The run's `TMPDIR`, by which its processes are known too.
    pub scratch: TempDir,
}

impl Capped {
    pub fn start(command: &Command, folder: TempDir) -> Self {
        let scratch = TempDir::new().unwrap();
        let mut capped = Command::new("timeout");
        capped.args(["--foreground", "--signal=KILL", SECONDS, "prlimit", &format!("--data={MEMORY}"), "--core=0"]);
        capped.arg(command.get_program()).args(command.get_args()).current_dir(&folder);
        capped.env("TMPDIR", scratch.path()).envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // Files, as a process that is left would hold a pipe open.
        let file = |name| std::fs::File::create(folder.path().join(name)).unwrap();
        let child = capped.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap();
        Self { child, folder, scratch }
    }

    pub fn finish(mut self) -> Result<Run, String> {
        let status = self.child.wait().unwrap();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| std::fs::read(self.folder.path().join(name)).unwrap());
        let left = end_survivors(self.scratch.path());
        // A host's screenshot is kept on purpose, and the report names it.
        let files = self.scratch.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files: Vec<_> = files.filter(|path| path.extension().is_none_or(|kind| kind != "png")).collect();
        let said = String::from_utf8_lossy(&stderr).into_owned();
        match status.code() {
            Some(0..=3) if !said.contains("panicked") && left.is_empty() && files.is_empty() => {
                Ok(Run::read(std::process::Output { status, stdout, stderr }, self.folder))
            }
            _ => Err(format!("it ended with {status}, and left {left:?} and {files:?}:\n{said}")),
        }
    }
}

/// The folders in /proc of the processes that name `folder` in their environment or command.
pub fn processes_under(folder: &Path) -> Vec<PathBuf> {
    let name = folder.to_str().unwrap();
    let names = |file| std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(name));
    let all = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| names(process.join("environ")) || names(process.join("cmdline"))).collect()
}

/// Kills the processes that have outlived their run, and gives their names.
pub fn end_survivors(scratch: &Path) -> Vec<String> {
    // The kernel takes a moment to finish what has been killed.
    let deadline = Instant::now() + Duration::from_secs(20);
    while !processes_under(scratch).is_empty() && Instant::now() < deadline {
        std::thread::yield_now();
    }
    let end = |process: PathBuf| {
        let name = std::fs::read_to_string(process.join("comm")).unwrap_or_default();
        Command::new("kill").arg("-KILL").arg(process.file_name().unwrap()).status().unwrap();
        name
    };
    processes_under(scratch).into_iter().map(end).collect()
}

pub fn write_program(path: &Path, text: &str) {
    std::fs::write(path, text).unwrap();
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
