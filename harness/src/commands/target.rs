//! The server that a command is about: how it is named, started and reached.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::Certificate;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use tokio::net::TcpStream;
use url::Url;
use wire::transcript::Obstacle;

use super::mcp_config;
use crate::client::{Address, Endpoint, Grant, Launch, OAuthSettings, StderrTail};
use crate::process::ProcessTree;
use crate::secrets::{self, Secrets};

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
    /// Get a token by OAuth
    #[arg(long, value_name = "GRANT", num_args = 0..=1, require_equals = true, default_missing_value = "login")]
    #[arg(help_heading = "Access", conflicts_with = "bearer_env")]
    pub oauth: Option<Grant>,
    /// A client that is already registered
    #[arg(long, value_name = "ID", help_heading = "Access")]
    pub oauth_client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VAR", help_heading = "Access")]
    pub oauth_client_secret_env: Option<String>,
    /// A scope to ask for, in place of those that the server names
    #[arg(long, value_name = "SCOPE", help_heading = "Access")]
    pub oauth_scope: Vec<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    pub ca_cert: Option<PathBuf>,
    /// Take the server from an mcpServers file, or from VS Code's mcp.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "command"])]
    pub config: Option<PathBuf>,
    /// Which server of that file
    #[arg(long)]
    pub name: Option<String>,
    /// What the command gets beside our own environment.
    #[arg(skip)]
    pub env: BTreeMap<String, String>,
}

pub struct Target {
    endpoint: Option<Arc<Endpoint>>,
    launch: Launch,
    oauth: Option<OAuthSettings>,
    secrets: Vec<String>,
}

impl TargetArgs {
    pub fn is_given(&self) -> bool {
        self.url.is_some() || !self.command.is_empty() || self.config.is_some()
    }

    pub fn resolve(mut self) -> anyhow::Result<Target> {
        let mut launch = Launch { command: self.command.clone(), env: self.env.clone(), directory: None };
        match &self.config {
            Some(_) if self.url.is_some() || !self.command.is_empty() => {
                bail!("`config` does not go with `url` or `command`")
            }
            Some(path) => {
                let entry = mcp_config::read(path, self.name.as_deref())?;
                self.header.splice(0..0, entry.headers.iter().map(|(name, value)| format!("{name}: {value}")));
                (self.url, launch.directory) = (entry.url, entry.cwd);
                launch.command = entry.command.into_iter().chain(entry.args).collect();
                launch.env.extend(entry.env);
            }
            None if self.name.is_some() => bail!("--name needs --config"),
            None => {}
        }
        let (headers, oauth) = (self.headers()?, self.oauth()?);
        let mut secrets = secrets::in_command(&launch.command);
        for (name, value) in &headers {
            secrets.extend(secrets::in_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes())));
        }
        secrets.extend(self.url.iter().flat_map(|url| secrets::in_url(url)));
        secrets.extend(oauth.as_ref().and_then(|oauth| oauth.client_secret.clone()));
        secrets.extend(secrets::in_our_arguments());
        if !launch.command.is_empty() || self.config.is_some() {
            secrets.extend([secrets::in_our_environment(), secrets::in_variables(&launch.env)].concat());
        }
        let endpoint = match &self.url {
            Some(url) => Some(Arc::new(Endpoint::new(parse_url(url)?, headers, self.roots()?))),
            None if launch.command.is_empty() => {
                bail!("give the server's URL, or its command after `--`, or name it in {}", super::project::FILE)
            }
            None if !headers.is_empty() || oauth.is_some() => bail!("headers and tokens need a URL: stdio has neither"),
            None => None,
        };
        Ok(Target { endpoint, launch, oauth, secrets })
    }

    /// A later header replaces an earlier one of the same name, so a flag wins over a file.
    pub fn headers(&self) -> anyhow::Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for header in &self.header {
            let (name, value) = header.split_once(':').context("--header needs the form 'Name: value'")?;
            let name = HeaderName::try_from(name.trim()).context("--header needs the form 'Name: value'")?;
            headers.insert(&name, secret_value(value).with_context(|| format!("--header {name}"))?);
        }
        if let Some(variable) = &self.bearer_env {
            let token = from_environment("--bearer-env", variable)?;
            let token = token.trim_prefix("Bearer ");
            headers.insert(AUTHORIZATION, secret_value(&format!("Bearer {token}")).context("--bearer-env")?);
        }
        Ok(headers)
    }

    fn oauth(&self) -> anyhow::Result<Option<OAuthSettings>> {
        let secret = self
            .oauth_client_secret_env
            .as_ref()
            .map(|variable| from_environment("--oauth-client-secret-env", variable));
        let (client_id, client_secret, scopes) =
            (self.oauth_client_id.clone(), secret.transpose()?, self.oauth_scope.clone());
        match self.oauth {
            None if client_id.is_some() || client_secret.is_some() || !scopes.is_empty() => {
                bail!("the --oauth-* flags need --oauth")
            }
            Some(Grant::ClientCredentials) if client_id.is_none() || client_secret.is_none() => {
                bail!("--oauth=client-credentials needs --oauth-client-id and --oauth-client-secret-env")
            }
            grant => Ok(grant.map(|grant| OAuthSettings { grant, client_id, client_secret, scopes })),
        }
    }

    fn roots(&self) -> anyhow::Result<Vec<Certificate>> {
        let Some(path) = &self.ca_cert else { return Ok(Vec::new()) };
        let pem = crate::files::read_lossy(path).context("--ca-cert")?;
        // A certificate that was copied out of a YAML file is indented.
        let pem = pem.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let roots = Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|roots| !roots.is_empty());
        roots.with_context(|| {
            let path = path.display();
            format!("{path} holds no PEM certificate; convert a binary one with `openssl x509 -inform der -in {path}`")
        })
    }
}

/// The message leaves out `variable`, as people pass the secret itself by mistake.
fn from_environment(flag: &str, variable: &str) -> anyhow::Result<String> {
    let value = std::env::var(variable).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    value.with_context(|| format!("{flag} needs the name of an environment variable that is set"))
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
        let command = || secrets::blanking::command_line(&self.launch.command);
        self.endpoint.as_ref().map_or_else(command, |endpoint| endpoint.url.to_string())
    }

    pub fn secrets(&self) -> Secrets {
        Secrets { given: self.secrets.clone(), endpoint: self.endpoint.clone() }
    }

    pub async fn authorize(&self, timeout: Duration) -> Result<(), Obstacle> {
        match self.endpoint.as_ref().zip(self.oauth.clone()) {
            Some((endpoint, settings)) => endpoint.authorize(settings, timeout).await,
            None => Ok(()),
        }
    }

    pub fn url(&self) -> Option<&Url> {
        self.endpoint.as_ref().map(|endpoint| &endpoint.url)
    }

    pub fn is_remote(&self) -> bool {
        self.endpoint.as_ref().is_some_and(|endpoint| !endpoint.is_loopback())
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
        self.launch.serve(&StderrTail::default(), &endpoint.shown(), accepts, timeout).await.map(Some)
    }
}
