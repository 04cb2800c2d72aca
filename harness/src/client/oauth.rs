//! Access tokens by OAuth. They are held in memory, for one run.

use std::net::Ipv4Addr;
use std::process::Stdio;
use std::time::Duration;

use axum::Router;
use axum::extract::RawQuery;
use axum::response::Redirect;
use axum::routing::get;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession, ClientCredentialsConfig,
};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, mpsc};
use url::Url;
use wire::transcript::Obstacle;

use super::lock;

const LOGIN_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grant {
    /// A person logs in, in their browser
    Login,
    /// No person is involved, as in CI
    ClientCredentials,
}

#[derive(Clone)]
pub struct OAuthSettings {
    pub grant: Grant,
    /// Without one, a client is registered.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub scopes: Vec<String>,
}

pub struct OAuth {
    /// Locked, so that concurrent requests do not each spend the refresh token.
    manager: Mutex<AuthorizationManager>,
    /// Set for the grant that has no refresh token, and is made again instead.
    client_credentials: Option<ClientCredentialsConfig>,
    issued: std::sync::Mutex<Vec<String>>,
}

fn failed(error: impl std::fmt::Display) -> Obstacle {
    Obstacle::new(format!("OAuth failed: {error}"))
}

impl OAuth {
    /// `challenge` is the `WWW-Authenticate` of the server's 401. `client` replaces the default one.
    pub async fn authorize(
        url: &Url,
        settings: OAuthSettings,
        challenge: Option<&str>,
        client: Option<reqwest::Client>,
    ) -> Result<Self, Obstacle> {
        let mut manager = AuthorizationManager::new(url.clone()).await.map_err(failed)?;
        client.map(|client| manager.with_client(client)).transpose().map_err(failed)?;
        let resolution = manager.resolve_metadata_from_challenge(challenge).await.map_err(failed)?;
        manager.set_metadata(resolution.metadata);
        let (manager, client_credentials) = match settings.grant {
            Grant::Login => (log_in(manager, settings).await?, None),
            Grant::ClientCredentials => {
                let config = ClientCredentialsConfig::ClientSecret {
                    client_id: settings.client_id.unwrap_or_default(),
                    client_secret: settings.client_secret.unwrap_or_default(),
                    scopes: settings.scopes,
                    resource: Some(url.to_string()),
                };
                manager.validate_client_credentials_metadata(&config).map_err(failed)?;
                manager.configure_client_credentials(&config).map_err(failed)?;
                manager.exchange_client_credentials(&config).await.map_err(failed)?;
                (manager, Some(config))
            }
        };
        Ok(Self { manager: Mutex::new(manager), client_credentials, issued: Default::default() })
    }

    /// A token that has not expired.
    pub async fn token(&self) -> Result<String, Obstacle> {
        let manager = self.manager.lock().await;
        let mut token = manager.get_access_token().await;
        if let (Err(_), Some(config)) = (&token, &self.client_credentials) {
            manager.exchange_client_credentials(config).await.map_err(failed)?;
            token = manager.get_access_token().await;
        }
        let (token, mut issued) = (token.map_err(failed)?, lock(&self.issued));
        if issued.last() != Some(&token) {
            issued.push(token.clone());
        }
        Ok(token)
    }

    /// Every token that has been sent to the server.
    pub fn issued(&self) -> Vec<String> {
        lock(&self.issued).clone()
    }
}

/// The authorization code grant with PKCE, which ends in a redirect to a loopback port of ours.
async fn log_in(manager: AuthorizationManager, settings: OAuthSettings) -> Result<AuthorizationManager, Obstacle> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
    let callback = format!("http://{}/callback", listener.local_addr().map_err(failed)?);
    let request =
        AuthorizationRequest::new(&callback).with_client_name("mcp-apps-test").with_application_type("native");
    let mut request = request.with_scopes(settings.scopes);
    (request.client_id, request.client_secret) = (settings.client_id, settings.client_secret);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| match error {
        AuthError::RegistrationFailed(_) => {
            failed(error).help("if the server registers no clients, pass --oauth-client-id")
        }
        error => failed(error),
    })?;
    let page = Url::parse(&session.auth_url).ok().filter(|page| matches!(page.scheme(), "http" | "https"));
    let page = page.ok_or_else(|| failed("the authorization endpoint is not a web address"))?;
    let parameter = |query: &str, name: &str| {
        url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    };
    let (arrived, mut arrivals) = mpsc::unbounded_channel();
    let state = parameter(page.query().unwrap_or_default(), "state");
    let receive = async move |RawQuery(query): RawQuery| match query.filter(|query| parameter(query, "state") == state)
    {
        Some(query) => arrived.send(query).map_or("This login has ended.", |()| "You can close this tab."),
        None => "This is not the login that mcp-apps-test is waiting for.",
    };
    // The page's address repeats the server's URL, with any secret in it, so a way there is printed instead.
    let (way, onward) = (format!("/login/{}", uuid::Uuid::new_v4().simple()), Redirect::temporary(page.as_str()));
    let routes = Router::new().route("/callback", get(receive)).route(&way, get(async move || onward));
    tokio::spawn(axum::serve(listener, routes).into_future());
    let address = callback.replace("/callback", &way);
    eprintln!("Log in to {} at {address}", page.origin().ascii_serialization());
    open_in_browser(&address);
    let query = tokio::time::timeout(LOGIN_LIMIT, arrivals.recv()).await.ok().flatten();
    let query = query
        .ok_or_else(|| failed("nobody logged in within 5 minutes").help("in CI, use --oauth=client-credentials"))?;
    if let Some(error) = parameter(&query, "error") {
        return Err(failed(format!("the login was refused: {error}"))
            .detail(parameter(&query, "error_description").unwrap_or_default()));
    }
    session.handle_callback_url(&format!("{callback}?{query}")).await.map_err(failed)?;
    Ok(session.auth_manager)
}

fn open_in_browser(address: &str) {
    let system = if cfg!(target_os = "macos") {
        "open"
    } else if cfg!(windows) {
        "explorer"
    } else {
        "xdg-open"
    };
    let chosen = std::env::var("BROWSER").ok().and_then(|command| shlex::split(&command)).unwrap_or_default();
    let (program, arguments) = chosen.split_first().map_or((system, &[][..]), |(program, rest)| (program, rest));
    // The address has been printed, so a machine without a browser loses nothing.
    let mut command = tokio::process::Command::new(program);
    let _ =
        command.args(arguments).arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
