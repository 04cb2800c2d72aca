//! `demo`: the reference server's grocery App, checked in the reference host.

use std::net::Ipv4Addr;

use tokio::net::TcpListener;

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
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}{}", listener.local_addr()?, reference_server::MCP_PATH);
    tokio::spawn(reference_server::serve_http(listener));
    eprintln!("Checking the reference server's grocery App at {url}, and placing an order in its view.");
    let mut args = server::Args { browser, judging, offline: true, ..server::Args::default() };
    args.target.url = Some(url);
    let status = server::run_with(args, cases::scenario::view::example()).await?;
    eprintln!("\nNow check your own: mcp-apps-test server http://localhost:3001/mcp");
    Ok(status)
}
