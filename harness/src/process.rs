//! Child processes, and our own interruption.

use futures::FutureExt;
pub use reference_host::ProcessTree;
use wire::transcript::Obstacle;

/// An [`interruption`], for a run that it leaves incomplete.
pub fn interrupted_run() -> std::io::Result<impl Future<Output = Obstacle>> {
    Ok(interruption()?.map(|()| Obstacle::new("the run was interrupted")))
}

/// Resolves on Ctrl-C, or when the terminal or a CI runner ends the job. The signals are caught
/// from the call on, not from the first poll.
pub fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]
    };
    #[cfg(windows)]
    let mut signals = [tokio::signal::windows::ctrl_c()?];
    Ok(async move {
        futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    })
}
