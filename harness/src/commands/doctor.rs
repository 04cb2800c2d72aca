//! `doctor`: what this machine has for opening views, and what it lacks.

use std::path::Path;

use clap::ValueEnum;
use tokio::process::Command;
use wire::transcript::Obstacle;

use crate::browser::{Browser, BrowserArgs, Engine, Reach};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    browser: BrowserArgs,
}

/// Exits 3 unless the chosen browser starts. The other one is only looked for.
pub async fn run(Args { browser: args }: Args) -> anyhow::Result<u8> {
    let mut report = String::new();
    let mut ready = true;
    for engine in Engine::value_variants().iter().copied() {
        let chosen = engine == args.browser;
        let args = if chosen { args.clone() } else { BrowserArgs { browser: engine, ..BrowserArgs::default() } };
        report += &format!("{}{}\n", engine.name(), if chosen { "" } else { " (only for --browser)" });
        match examine(&args, chosen, &mut report).await {
            Ok(state) => report += &format!("  ok       {state}\n"),
            Err(Obstacle { message, detail, help, .. }) => {
                ready &= !chosen;
                for (heading, text) in [("problem", Some(message)), ("detail", detail), ("fix", help)] {
                    report.extend(text.map(|text| format!("  {heading:<8} {}\n", text.replace(char::is_control, " "))));
                }
            }
        }
    }
    crate::output::print(&report)?;
    Ok(if ready { 0 } else { 3 })
}

async fn examine(args: &BrowserArgs, start: bool, report: &mut String) -> Result<&'static str, Obstacle> {
    let engine = args.browser;
    if args.webdriver.is_none() {
        let driver = engine.find_driver(args.driver.as_deref())?;
        let binary = args.browser_binary.clone().or_else(|| engine.find_browser());
        let mut majors = Vec::new();
        for (part, path) in [("driver", Some(driver)), ("browser", binary)] {
            let Some(path) = path else { continue };
            let version = version_of(&path).await;
            *report +=
                &format!("  {part:<8} {} ({})\n", path.display(), version.as_deref().unwrap_or("version unknown"));
            majors.extend(version.and_then(|version| Some(version.split('.').next()?.to_owned())));
        }
        // geckodriver has numbers of its own, and serves many versions of Firefox.
        if let [driver, browser] = &majors[..]
            && driver != browser
            && engine == Engine::Chromium
        {
            let help = format!(
                "install both from one source with `{}`, or name a match with --driver or --browser-binary",
                engine.install_command()
            );
            return Err(Obstacle::new(format!("chromedriver {driver} cannot drive Chromium {browser}")).help(help));
        }
    }
    if !start {
        return Ok("found");
    }
    Browser::start(args, Reach { nothing_else: true, ..Reach::default() }).await?.close().await;
    Ok("a session starts")
}

async fn version_of(program: &Path) -> Option<String> {
    let asking = Command::new(program).arg("--version").kill_on_drop(true).output();
    let output = tokio::time::timeout(std::time::Duration::from_secs(10), asking).await.ok()?.ok()?;
    let said = String::from_utf8_lossy(&output.stdout);
    said.split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
        .map(str::to_owned)
}
