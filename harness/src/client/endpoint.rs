//! A server's URL, with the HTTP client and the credentials that go with it.

use std::error::Error;
use std::sync::OnceLock;

use reference_host::http;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, ClientBuilder, Response, redirect};
use url::Url;
use wire::limits::Amount;
use wire::transcript::{ConnectionFact, Obstacle};

use super::Outgoing;
use super::link::{Failure, Link};
use super::oauth::{OAuth, OAuthSettings};

/// Response headers that checks read or that explain a refusal. Others, such as cookies, are not recorded.
const RECORDED_HEADERS: [&str; 5] = ["allow", "content-type", "location", "mcp-session-id", "www-authenticate"];

pub struct Endpoint {
    pub url: Url,
    /// The user's headers, which are never recorded.
    headers: HeaderMap,
    roots: Vec<Certificate>,
    oauth: OnceLock<OAuth>,
    /// One client writes header names in title case, the other in lower case.
    clients: [OnceLock<Client>; 2],
}

impl Endpoint {
    pub fn new(url: Url, headers: HeaderMap, roots: Vec<Certificate>) -> Self {
        Self { url, headers, roots, oauth: OnceLock::new(), clients: Default::default() }
    }

    pub fn is_loopback(&self) -> bool {
        wire::mcp::is_loopback(&self.url)
    }

    pub fn is_local(&self) -> bool {
        self.url.scheme() == "http" && self.is_loopback()
    }

    pub fn sends_headers(&self) -> bool {
        !self.headers.is_empty() || self.oauth.get().is_some()
    }

    pub fn has_credentials(&self) -> bool {
        self.sends_headers() || self.url.query().is_some() || !self.url.username().is_empty()
    }

    /// The scheme, host, port and path: the parts that hold no secret.
    pub fn shown(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    fn as_ours(&self, builder: ClientBuilder) -> ClientBuilder {
        builder.user_agent(concat!("mcp-apps-test/", env!("CARGO_PKG_VERSION"))).tls_certs_merge(self.roots.clone())
    }

    fn client(&self, lowercase: bool) -> reqwest::Result<&Client> {
        let slot = &self.clients[usize::from(lowercase)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let builder = self.as_ours(http::client(&self.url));
        let builder = if lowercase { builder } else { builder.http1_title_case_headers() };
        let client = builder.build()?;
        Ok(slot.get_or_init(|| client))
    }

    /// Gets the token that later requests carry.
    pub async fn authorize(&self, settings: OAuthSettings, timeout: std::time::Duration) -> Result<(), Obstacle> {
        let failure = |error| self.failure(error).1;
        let ping = serde_json::json!({"jsonrpc": "2.0", "id": 0, "method": "ping"});
        let request = self.client(false).map_err(failure)?.post(self.url.clone()).headers(self.headers.clone());
        let request = request.header("Accept", "application/json, text/event-stream").json(&ping).timeout(timeout);
        let response = request.send().await.map_err(failure)?;
        let challenge = response.headers().get("www-authenticate").and_then(|value| value.to_str().ok());
        let trusting =
            || self.as_ours(http::roaming_client(&self.url)).redirect(redirect::Policy::none()).timeout(timeout);
        let client = (!self.roots.is_empty()).then(|| trusting().build()).transpose().map_err(failure)?;
        let oauth = OAuth::authorize(&self.url, settings, challenge, client).await?;
        self.oauth.get_or_init(|| oauth);
        Ok(())
    }

    pub fn tokens(&self) -> Vec<String> {
        self.oauth.get().map_or_default(OAuth::issued)
    }

    /// Sends a request, and records the head of its response.
    pub(super) async fn send(
        &self,
        link: &Link,
        exchange: u64,
        url: &Url,
        request: &Outgoing,
    ) -> Result<Response, Failure> {
        let mut headers = if request.anonymous { HeaderMap::new() } else { self.headers.clone() };
        if let Some(oauth) = self.oauth.get().filter(|_| !request.anonymous) {
            let token = oauth.token().await.map_err(|obstacle| link.obstructed(obstacle))?;
            headers.extend(HeaderValue::try_from(format!("Bearer {token}")).ok().map(|value| (AUTHORIZATION, value)));
        }
        for (name, value) in &request.headers {
            // Values are held as Latin-1, so that a session id goes back as the bytes that came.
            let bytes: Vec<u8> = value.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect();
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(&bytes).ok());
            let (name, value) =
                header.ok_or_else(|| Failure::unsent(Obstacle::new(format!("{name} cannot be sent as a header"))))?;
            headers.insert(name, value);
        }
        let client = self.client(request.lowercase).map_err(|error| self.failure(error))?;
        let sending =
            client.request(request.verb.clone(), url.clone()).headers(headers).body(request.text.clone()).send();
        let response = sending.await.map_err(|error| match is_head_too_large(&error) {
            true => link.past_limit("the head of a response has over 100 headers or 400 KiB"),
            false => self.failure(error),
        })?;
        let headers = head(&response);
        link.count(Amount { bytes: headers.iter().map(|(_, value)| value.len()).sum(), ..Amount::default() })?;
        link.record(ConnectionFact::Status { exchange, status: response.status().as_u16(), headers });
        Ok(response)
    }

    pub(super) fn failure(&self, error: reqwest::Error) -> Failure {
        let (unsent, error) = (error.is_connect() || error.is_builder(), error.without_url());
        let cause = causes(&error).last().map_or_default(ToString::to_string);
        if !unsent {
            return Failure::broken(Obstacle::new(format!("the connection to {} broke: {cause}", self.shown())));
        }
        Failure::unsent(Obstacle::new(format!("cannot connect to {}: {cause}", self.shown())).help(match () {
            () if cause.contains("certificate") => "to trust a private certificate authority, pass --ca-cert FILE",
            () if cause.contains("corrupt message") => "the server does not speak TLS; try http://",
            () => "check the URL, and that the server is running",
        }))
    }
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |&cause| cause.source())
}

fn is_head_too_large(error: &reqwest::Error) -> bool {
    causes(error).filter_map(|cause| cause.downcast_ref()).any(hyper::Error::is_parse_too_large)
}

pub(super) fn head(response: &Response) -> Vec<(String, String)> {
    let kept = response.headers().iter().filter(|(name, _)| RECORDED_HEADERS.contains(&name.as_str()));
    kept.map(|(name, value)| (name.to_string(), value.as_bytes().iter().copied().map(char::from).collect())).collect()
}
