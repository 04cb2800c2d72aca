//! The states and controls that a gateway may offer at `/apps`, beside its MCP endpoint.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode};
use serde_json::Value;
use url::Url;

pub struct States {
    client: Client,
    url: Url,
}

impl States {
    pub fn beside(endpoint: &Url, headers: HeaderMap, timeout: Duration) -> Option<Self> {
        let builder = reference_host::http::client(endpoint).default_headers(headers).timeout(timeout);
        Some(Self { client: builder.build().ok()?, url: endpoint.join("apps").ok()? })
    }

    pub async fn wants_credentials(&self) -> bool {
        self.client
            .get(self.url.clone())
            .send()
            .await
            .is_ok_and(|response| response.status() == StatusCode::UNAUTHORIZED)
    }

    pub async fn of(&self, id: &str) -> Option<String> {
        let apps: Vec<Value> = self.client.get(self.url.clone()).send().await.ok()?.json().await.ok()?;
        Some(apps.iter().find(|app| app["id"] == id)?["state"].as_str()?.to_owned())
    }

    /// `verb` is `start` or `stop`. It says whether the gateway agreed.
    pub async fn order(&self, id: &str, verb: &str) -> bool {
        let sent = self.client.post(format!("{}/{id}/{verb}", self.url)).send().await;
        sent.is_ok_and(|response| response.status().is_success())
    }
}
