//! `serve host`: the reference host, for a person to work in.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, bail};
use reference_host::upstream::Address;
use reference_host::{Host, Model, Servers};
use tokio::net::TcpListener;
use url::Url;
use wire::transcript::Obstacle;

use crate::process::interruption;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A server's MCP endpoint [default: the reference server's grocery App]
    url: Option<Url>,
    /// The command of a stdio server
    #[arg(last = true, conflicts_with = "url")]
    command: Vec<String>,
    /// A further server, and its name
    #[arg(long, value_name = "NAME=URL", value_parser = parse_named)]
    server: Vec<(String, Address)>,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 3000)]
    port: u16,
    /// The token that the page needs [default: a random one]
    #[arg(long, env = "MCP_APPS_TEST_TOKEN", hide_env_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    token: Option<String>,
    /// The base URL of an OpenAI-compatible API, which turns on the chat
    #[arg(long, value_name = "URL", help_heading = "Model")]
    model_url: Option<Url>,
    /// The model to ask for
    #[arg(long, value_name = "NAME", default_value = "default", help_heading = "Model")]
    model: String,
    /// The environment variable that holds the API's key
    #[arg(long, value_name = "VAR", requires = "model_url", help_heading = "Model")]
    model_key_env: Option<String>,
}

fn parse_named(text: &str) -> Result<(String, Address), String> {
    let named = text.split_once('=').filter(|(name, url)| wire::mcp::is_token(name) && Url::parse(url).is_ok());
    let (name, url) = named.ok_or("give a name and a URL, such as shop=http://localhost:3001/mcp")?;
    Ok((name.to_owned(), Address::Http(url.to_owned())))
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (interrupted, model) = (interruption()?, args.model()?);
    let serving = async {
        let servers = Servers::connect(&args.addresses().await?).await;
        let servers = servers.map_err(|error| Obstacle::new(format!("{error:#}")))?;
        let host = Host::bind(args.port, args.token.clone()).await;
        let host = host.with_context(|| format!("cannot listen on port {} (--port 0 picks a free one)", args.port))?;
        println!("{}", host.url());
        Ok(host.serve(Arc::new(servers), model, axum::Router::new()).await?)
    };
    tokio::select! { served = serving => served, () = interrupted => Ok(()) }
}

impl Args {
    fn model(&self) -> anyhow::Result<Option<Model>> {
        let key = self.model_key_env.as_ref().map(std::env::var).transpose();
        let key = key.ok().context("--model-key-env needs the name of an environment variable that is set")?;
        Ok(self.model_url.as_ref().map(|url| Model { url: url.to_string(), name: self.model.clone(), key }))
    }

    async fn addresses(&self) -> anyhow::Result<Vec<(String, Address)>> {
        let first = match &self.url {
            Some(url) => Some(("server", Address::Http(url.to_string()))),
            None if !self.command.is_empty() => Some(("server", Address::Stdio(self.command.clone()))),
            None if self.server.is_empty() => Some(("grocery", serve_grocery().await?)),
            None => None,
        };
        let all: Vec<_> =
            first.map(|(name, address)| (name.to_owned(), address)).into_iter().chain(self.server.clone()).collect();
        for (index, (name, _)) in all.iter().enumerate() {
            if all[..index].iter().any(|(earlier, _)| earlier == name) {
                bail!("two servers are called `{name}`");
            }
        }
        Ok(all)
    }
}

async fn serve_grocery() -> std::io::Result<Address> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}{}", listener.local_addr()?, reference_server::MCP_PATH);
    tokio::spawn(reference_server::serve_http(listener));
    Ok(Address::Http(url))
}
