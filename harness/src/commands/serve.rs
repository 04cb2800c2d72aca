//! `serve`: runs a reference implementation, to test a host or a gateway against.

use std::net::Ipv4Addr;

use anyhow::Context;
use tokio::net::TcpListener;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    reference: Reference,
}

#[derive(Debug, clap::Subcommand)]
enum Reference {
    /// The grocery inventory App, over Streamable HTTP on loopback
    Server {
        /// The port to listen on; 0 picks a free one
        #[arg(long, value_name = "N", default_value_t = 3001)]
        port: u16,
        /// Speak on stdin and stdout instead
        #[arg(long, conflicts_with = "port")]
        stdio: bool,
    },
    /// Joins stdin and stdout to a fixture of a `gateway` run
    #[command(hide = true)]
    Fixture { port: u16 },
    /// A host to work in: a page that calls tools, shows their views and logs the bridge
    Host(Box<super::serve_host::Args>),
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    match args.reference {
        Reference::Fixture { port } => Ok(crate::runner::gateways::relay(port).await?),
        Reference::Host(args) => super::serve_host::run(*args).await,
        Reference::Server { stdio: true, .. } => reference_server::serve_stdio().await,
        Reference::Server { port, .. } => {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
                .await
                .with_context(|| format!("cannot listen on port {port} (--port 0 picks a free one)"))?;
            println!("http://{}{}", listener.local_addr()?, reference_server::MCP_PATH);
            reference_server::serve_http(listener).await
        }
    }
}
