//! The server that a command is about: how it is named, started and reached.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use tokio::net::TcpStream;
use url::Url;
use wire::transcript::Obstacle;

use crate::client::{Address, Endpoint, Launch, StderrTail};
use crate::process::ProcessTree;

const POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default, clap::Args)]
pub struct TargetArgs {
    /// The server's MCP endpoint
    pub url: Option<String>,
    /// The command of a stdio server; with a URL, the command that starts the server there
    #[arg(last = true)]
    pub command: Vec<String>,
    /// Send a header with every request
    #[arg(long, value_name = "'NAME: VALUE'", help_heading = "Access")]
    pub header: Vec<String>,
    /// Send the token in this environment variable as a bearer token
    #[arg(long, value_name = "VAR", help_heading = "Access")]
    pub bearer_env: Option<String>,
}

pub struct Target {
    endpoint: Option<Arc<Endpoint>>,
    launch: Launch,
}

impl TargetArgs {
    pub fn resolve(self) -> anyhow::Result<Target> {
        let launch = Launch { command: self.command, ..Launch::default() };
        let mut headers = HeaderMap::new();
        for header in &self.header {
            let (name, value) = header.split_once(':').context("--header needs the form 'Name: value'")?;
            let name = HeaderName::try_from(name.trim()).context("--header needs the form 'Name: value'")?;
            headers.append(&name, secret_value(value).with_context(|| format!("--header {name}"))?);
        }
        if let Some(variable) = &self.bearer_env {
            let token = std::env::var(variable).ok().filter(|token| !token.trim().is_empty());
            let token = token.context("--bearer-env needs the name of an environment variable that is set")?;
            headers.insert(AUTHORIZATION, secret_value(&format!("Bearer {}", token.trim())).context("--bearer-env")?);
        }
        let endpoint = match &self.url {
            Some(url) => Some(Arc::new(Endpoint::new(parse_url(url)?, headers, Vec::new()))),
            None if launch.command.is_empty() => bail!("give the server's URL, or its command after `--`"),
            None if !headers.is_empty() => bail!("--header and --bearer-env need a URL: stdio has no headers"),
            None => None,
        };
        Ok(Target { endpoint, launch })
    }
}

fn secret_value(text: &str) -> anyhow::Result<HeaderValue> {
    let mut value = HeaderValue::try_from(text.trim()).context("the value has a line break or a control character")?;
    value.set_sensitive(true);
    Ok(value)
}

fn parse_url(text: &str) -> anyhow::Result<Url> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Err(error) if text.starts_with("http") => bail!("the URL is malformed: {error}"),
        _ => bail!(
            "a URL starts with http:// or https://, and a command goes after `--`:\n  \
             mcp-apps-test server http://localhost:3001/mcp\n  mcp-apps-test server -- node server.js"
        ),
    }
}

impl Target {
    /// The URL or command, for people.
    pub fn name(&self) -> String {
        let command = || shlex::try_join(self.launch.command.iter().map(String::as_str)).unwrap_or_default();
        self.endpoint.as_ref().map_or_else(command, |endpoint| endpoint.url.to_string())
    }

    pub fn address(&self) -> Address {
        self.endpoint.clone().map_or_else(|| Address::Stdio(self.launch.clone()), Address::Http)
    }

    /// Given both a URL and a command, starts the command and waits until the URL's port accepts.
    pub async fn start(&self, timeout: Duration) -> Result<Option<ProcessTree>, Obstacle> {
        let Some(endpoint) = self.endpoint.as_ref().filter(|_| !self.launch.command.is_empty()) else {
            return Ok(None);
        };
        let addresses = endpoint.url.socket_addrs(|| None).unwrap_or_default();
        let accepts = async || TcpStream::connect(&*addresses).await.is_ok();
        if tokio::time::timeout(timeout, accepts()).await == Ok(true) {
            let message = format!("something already listens at {}, so it would be tested instead", endpoint.shown());
            return Err(Obstacle::new(message).help("stop it, or leave out the command"));
        }
        let mut tree = self.launch.spawn()?;
        let (stdin, stdout, stderr) = tree.take_pipes();
        let output = StderrTail::default();
        let (stdout, following) = (output.follow(stdout), output.follow(stderr));
        // Some development servers stop when their stdin closes.
        tokio::spawn(async move { (stdout.await, stdin) });
        let listening = async {
            while !accepts().await {
                tokio::time::sleep(POLL).await;
            }
        };
        // A command that succeeds may have left the server running in the background.
        let failed = async { tree.exited().await.ok().filter(|status| !status.success()) };
        let message = tokio::select! {
            () = listening => return Ok(Some(tree)),
            Some(status) = failed => format!("the command ended ({status}) before it listened at {}", endpoint.shown()),
            () = tokio::time::sleep(timeout) => {
                format!("nothing listened at {} within {}", endpoint.shown(), humantime::format_duration(timeout))
            }
        };
        Err(Obstacle::new(message).detail(output.last_words(following).await))
    }
}
