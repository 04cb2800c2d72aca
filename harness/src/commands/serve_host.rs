//! `serve host`: the reference host, for a person to work in.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use cases::redact::{MARK, Search};
use reference_host::registry::discovery::Discovery;
use reference_host::registry::{Definition, Filter, Registry, Screen, State};
use reference_host::{Host, Model, gateway};
use tokio::net::TcpListener;
use url::Url;
use wire::manifest::Server;
use wire::transcript::Obstacle;

use crate::process::interruption;
use crate::secrets;

/// How long the URL is held back for Apps that are still starting.
const FIRST_START: Duration = Duration::from_secs(5);
/// `npx` and build steps take longer than a manifest's default allows.
const NAMED_START: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A server's MCP endpoint [default: the reference server's grocery App]
    url: Option<Url>,
    /// The command of a stdio server
    #[arg(last = true, conflicts_with = "url")]
    command: Vec<String>,
    /// A further server, and its name
    #[arg(long, value_name = "NAME=URL", value_parser = parse_named)]
    server: Vec<(String, Server)>,
    /// Run the Apps whose openclaw.mcpapp.json lie under this folder, and follow changes to them
    #[arg(long, value_name = "DIR", help_heading = "Apps")]
    apps: Vec<PathBuf>,
    /// Run only the Apps whose ids match
    #[arg(long, value_name = "GLOB", help_heading = "Apps")]
    allow: Vec<String>,
    /// Run no App whose id matches
    #[arg(long, value_name = "GLOB", help_heading = "Apps")]
    deny: Vec<String>,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 3000)]
    port: u16,
    /// The token that the page needs [default: a random one]
    #[arg(long, env = gateway::TOKEN_VARIABLE, hide_env_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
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

fn parse_named(text: &str) -> Result<(String, Server), String> {
    let named = text.split_once('=').filter(|(name, url)| wire::mcp::is_token(name) && Url::parse(url).is_ok());
    let (name, url) = named.ok_or("give a name and a URL, such as shop=http://localhost:3001/mcp")?;
    Ok((name.to_owned(), at(url)))
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (interrupted, model) = (interruption()?, args.model()?);
    let registry = Registry::screening(Filter::new(&args.allow, &args.deny)?, |change| eprintln!("{change}"), screen);
    let serving = async {
        let host = Host::bind(args.port, args.token.clone()).await;
        let host = host.with_context(|| format!("cannot listen on port {} (--port 0 picks a free one)", args.port))?;
        start_named(&registry, args.servers().await?).await?;
        let mut discovery = Discovery::new(registry.clone(), &args.apps).context("--apps")?;
        let _ = tokio::time::timeout(FIRST_START, futures::future::join_all(discovery.scan())).await;
        tokio::spawn(discovery.follow());
        println!("{}", host.url());
        let routes = gateway::routes(registry.clone(), host.token());
        Ok(host.serve(Arc::new(registry.clone()), model, routes).await?)
    };
    let served = tokio::select! { served = serving => served, () = interrupted => Ok(()) };
    registry.close().await;
    served
}

/// Hides the server's secrets, and keeps its words from commanding the terminal.
fn screen(server: &Server) -> Screen {
    let search = Search::new(&[secrets::in_server(server), secrets::in_our_environment()].concat());
    Box::new(move |text| {
        let plain = anstream::adapter::strip_str(text).to_string().replace(|c: char| c.is_control() && c != '\t', "");
        search.as_ref().map_or(MARK.to_owned(), |search| search.hide_in_excerpt(&plain))
    })
}

/// The servers of the command line, which have to start. With more than one, the model sees tools as `NAME_tool`.
async fn start_named(registry: &Registry, servers: Vec<(String, Server)>) -> Result<(), Obstacle> {
    for (id, server) in &servers {
        let prefix = if servers.len() > 1 { format!("{id}_") } else { String::new() };
        let plain = Definition::new(server.clone(), prefix);
        registry.load(id, Ok(Definition { startup_limit: NAMED_START, ..plain })).await;
        if let Some((State::Failed, cause)) = registry.status(id) {
            return Err(Obstacle::new(format!("cannot use the server `{id}`: {cause}")));
        }
    }
    Ok(())
}

fn at(url: impl ToString) -> Server {
    Server::Http { url: url.to_string(), headers: Default::default() }
}

impl Args {
    fn model(&self) -> anyhow::Result<Option<Model>> {
        let key = self.model_key_env.as_ref().map(std::env::var).transpose();
        let key = key.ok().context("--model-key-env needs the name of an environment variable that is set")?;
        Ok(self.model_url.as_ref().map(|url| Model { url: url.to_string(), name: self.model.clone(), key }))
    }

    async fn servers(&self) -> anyhow::Result<Vec<(String, Server)>> {
        let first = match &self.url {
            Some(url) => Some(("server", at(url))),
            None if !self.command.is_empty() => Some((
                "server",
                Server::Stdio { command: self.command.clone(), environment: Default::default(), directory: None },
            )),
            None if self.server.is_empty() && self.apps.is_empty() => Some(("grocery", at(serve_grocery().await?))),
            None => None,
        };
        let all: Vec<_> =
            first.map(|(name, server)| (name.to_owned(), server)).into_iter().chain(self.server.clone()).collect();
        for (index, (name, _)) in all.iter().enumerate() {
            if all[..index].iter().any(|(earlier, _)| earlier == name) {
                bail!("two servers are called `{name}`");
            }
        }
        Ok(all)
    }
}

/// Serves the grocery App in this process, on a free port, and gives its URL.
pub async fn serve_grocery() -> std::io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}{}", listener.local_addr()?, reference_server::MCP_PATH);
    tokio::spawn(reference_server::serve_http(listener));
    Ok(url)
}
