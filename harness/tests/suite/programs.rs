//! Programs that a test keeps running beside it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

pub struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts a program, and gives what follows `prefix` in its output.
pub fn announce(command: &mut Command, prefix: &str) -> (Killed, String) {
    let mut child = Killed(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(child.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let said = lines.find_map(|line| Some(line.split_once(prefix)?.1.to_owned())).unwrap();
    (child, said)
}

/// The driver and its URL. Left to pick a port, it asks for one on IPv6, and gives up if IPv4 has that in use.
pub fn chromedriver() -> (Killed, String) {
    let port = reference_host::free_port().unwrap();
    let (driver, _) = announce(Command::new("chromedriver").arg(format!("--port={port}")), "successfully on port");
    (driver, format!("http://127.0.0.1:{port}"))
}
