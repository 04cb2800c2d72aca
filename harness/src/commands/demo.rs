//! `demo`: the reference server's grocery App, checked in the reference host.

use super::judging::Judging;
use super::server;
use crate::browser::BrowserArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    browser: BrowserArgs,
    #[command(flatten)]
    judging: Judging,
}

pub async fn run(Args { browser, judging }: Args) -> anyhow::Result<u8> {
    eprintln!("The grocery App, from its manifest through the reference gateway to a browser:");
    super::story::tell(&browser).await?;
    let url = super::serve_host::serve_grocery().await?;
    eprintln!("\nChecking the reference server's grocery App at {url}, and placing an order in its view.");
    let mut args = server::Args { browser, judging, offline: true, ..server::Args::default() };
    args.target.url = Some(url);
    let status = server::run_with(args, cases::scenario::view::example()).await?;
    eprintln!("\nNow check your own: mcp-apps-test server http://localhost:3001/mcp");
    Ok(status)
}
