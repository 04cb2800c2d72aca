//! What the run is doing, on stderr when that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish};

/// The line is cleared when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Keeps the line off the terminal while something else writes there.
    pub fn suspend(&self, suspended: bool) {
        self.0.set_draw_target(if suspended { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() });
    }

    /// `activity` is printed as it is, so it must hold none of a target's text.
    pub fn show(&self, activity: impl Into<String>) {
        self.0.set_message(activity.into());
    }
}
