//! What every HTTP client here needs.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response, redirect};
use url::Url;

const MOST_REDIRECTS: usize = 5;
/// A request is lost if the server closes its connection as it is sent. Gunicorn closes an idle one after 2 s, and
/// Node and Uvicorn after 5.
const LONGEST_IDLE: Duration = Duration::from_secs(1);

/// A client for `url`, and for the other origins that it leads to.
pub fn roaming_client(url: &Url) -> ClientBuilder {
    let builder = Client::builder().pool_idle_timeout(LONGEST_IDLE);
    if wire::mcp::is_loopback(url) { builder.no_proxy() } else { builder }
}

/// A client that keeps to the origin of `url`.
pub fn client(url: &Url) -> ClientBuilder {
    let builder = roaming_client(url).redirect(redirects_within(url));
    // Loading the system's roots takes longer than a whole run over plain HTTP.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// Only 307 and 308 keep a POST's body, and credentials must not leave the origin.
fn redirects_within(url: &Url) -> redirect::Policy {
    let origin = url.origin();
    redirect::Policy::custom(move |attempt| {
        let kept = matches!(attempt.status().as_u16(), 307 | 308) && attempt.url().origin() == origin;
        if kept && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
    })
}

pub fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get("content-type").and_then(|value| value.to_str().ok());
    response.status().is_success()
        && content_type.is_some_and(|value| wire::mcp::media_type(value) == "text/event-stream")
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;

    use axum::extract::ConnectInfo;

    use super::*;

    #[tokio::test]
    async fn a_connection_that_its_server_may_be_closing_is_not_used_again() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = Url::parse(&format!("http://{}/", listener.local_addr().unwrap())).unwrap();
        let caller = axum::Router::new().fallback(async |ConnectInfo(from): ConnectInfo<SocketAddr>| from.to_string());
        tokio::spawn(axum::serve(listener, caller.into_make_service_with_connect_info::<SocketAddr>()).into_future());
        let client = client(&url).build().unwrap();
        let connection = async || client.get(url.clone()).send().await.unwrap().text().await.unwrap();
        let first = connection().await;
        tokio::time::sleep(Duration::from_millis(1900)).await;
        assert_ne!(connection().await, first);
    }
}
