//! Finds a browser and its driver on this machine.

use std::path::{Path, PathBuf};

use wire::transcript::Obstacle;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    #[default]
    Chromium,
    Firefox,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "Chromium",
            Self::Firefox => "Firefox",
        }
    }

    pub fn driver_name(self) -> &'static str {
        match self {
            Self::Chromium => "chromedriver",
            Self::Firefox => "geckodriver",
        }
    }

    pub fn find_driver(self, chosen: Option<&Path>) -> Result<PathBuf, Obstacle> {
        which::which(chosen.unwrap_or(self.driver_name().as_ref())).map_err(|_| {
            let message = match chosen {
                Some(path) => format!("there is no driver at {}", path.display()),
                None => format!("{} is not on PATH", self.driver_name()),
            };
            Obstacle::new(message).help(format!("run `{}`", self.install_command()))
        })
    }

    /// The headless shell comes first, as it starts in half the time. `None` leaves the search to
    /// the driver, which knows the usual places on macOS and Windows.
    pub fn find_browser(self) -> Option<PathBuf> {
        let names: &[&str] = match self {
            Self::Chromium => &[
                // Debian's launcher of this name keeps the pipe to the driver from reaching the browser's end.
                "/usr/lib/chromium/chromium-headless-shell",
                "chrome-headless-shell",
                "chromium",
                "chromium-browser",
                "google-chrome",
            ],
            Self::Firefox => &["firefox", "firefox-esr"],
        };
        names.iter().find_map(|name| which::which(name).ok())
    }

    pub fn install_command(self) -> &'static str {
        let has = |program| which::which(program).is_ok();
        match self {
            Self::Chromium if has("apt-get") => "sudo apt-get install chromium chromium-driver",
            Self::Chromium if has("dnf") => "sudo dnf install chromium chromedriver",
            Self::Chromium if has("pacman") => "sudo pacman -S chromium",
            Self::Chromium if has("apk") => "sudo apk add chromium chromium-chromedriver",
            Self::Chromium if has("brew") => "brew install --cask google-chrome chromedriver",
            Self::Chromium => "winget install Google.Chrome Chromium.ChromeDriver",
            Self::Firefox if has("apt-get") => "sudo apt-get install firefox-esr && cargo install geckodriver",
            Self::Firefox if has("brew") => "brew install geckodriver && brew install --cask firefox",
            Self::Firefox => "cargo install geckodriver",
        }
    }
}
