//! Flags of every run that some commands have no use for. They are taken, so that one set of flags serves a whole script.

use std::path::PathBuf;

use anyhow::ensure;
use url::Url;

use crate::browser::Engine;

#[derive(clap::Args)]
pub struct NoBrowser {
    #[arg(long, value_enum, hide = true)]
    browser: Option<Engine>,
    #[arg(long, value_name = "URL", hide = true)]
    webdriver: Option<Url>,
}

#[derive(clap::Args)]
pub struct NoScenario {
    #[arg(long, value_name = "PATH", hide = true)]
    scenario: Vec<PathBuf>,
}

impl NoScenario {
    /// A run that ignored a scenario would pass without having played it.
    pub fn refuse(&self, why: &str) -> anyhow::Result<()> {
        ensure!(self.scenario.is_empty(), "--scenario cannot be played: {why}");
        Ok(())
    }
}
