//! The reference host's page, as a person uses it.

use std::process::Command;

use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::json;
use url::Url;

use crate::programs::{Killed, announce, chromedriver};

/// `serve host`, and a browser to open it in.
pub struct Workbench {
    url: Url,
    client: Client,
    _processes: [Killed; 2],
}

impl Workbench {
    pub async fn start(words: &[&str]) -> Self {
        let mut serve = Command::new(env!("CARGO_BIN_EXE_mcp-apps-test"));
        let (host, address) = announce(serve.args(["serve", "host", "--port", "0"]).args(words), "http://");
        let (driver, driver_url) = chromedriver();
        let args = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--window-size=1400,900"];
        let capabilities = json!({"goog:chromeOptions": {"args": args}}).as_object().cloned().unwrap();
        let client =
            ClientBuilder::new(HttpConnector::new()).capabilities(capabilities).connect(&driver_url).await.unwrap();
        Self { url: format!("http://{address}").parse().unwrap(), client, _processes: [host, driver] }
    }

    pub async fn open(&self, query: &[(&str, &str)]) {
        self.client.goto(self.url.clone().query_pairs_mut().extend_pairs(query).finish().as_str()).await.unwrap();
    }

    async fn find(&self, path: &str) -> fantoccini::elements::Element {
        let found = self.client.wait().for_element(Locator::XPath(path)).await;
        found.unwrap_or_else(|_| panic!("nothing matches {path}"))
    }

    pub async fn close(self) {
        self.client.close().await.unwrap();
    }
}

#[tokio::test]
async fn the_form_calls_a_tool_and_the_log_explains_what_goes_wrong() {
    let page = Workbench::start(&[]).await;
    page.open(&[]).await;
    page.find("//h3[span = 'Running']/following-sibling::button[starts-with(., 'query-inventory')]")
        .await
        .click()
        .await
        .unwrap();
    page.find("//select[@name = 'lowStockOnly']/option[. = 'true']").await.click().await.unwrap();
    page.find("//button[. = 'Call']").await.click().await.unwrap();
    page.find("//summary[contains(., 'tool-input')]").await.click().await.unwrap();
    page.find("//li//pre[contains(., '\"lowStockOnly\": true')]").await;
    for _ in 0..2 {
        page.find("//iframe").await.enter_frame().await.unwrap();
    }
    page.find("//*[contains(text(), 'Sourdough')]").await;
    let misbehave = "parent.postMessage({jsonrpc: '2.0', id: 'x', method: 'ui/open-link', params: {}}, '*'); \
                     new Image().src = 'https://cdn.invalid/<b>.png'";
    page.client.execute(misbehave, Vec::new()).await.unwrap();
    page.client.switch_to_window(page.client.window().await.unwrap()).await.unwrap();
    page.find("//mark[. = '/params/url must be a string.']").await;
    page.find("//mark[contains(., '_meta.ui.csp.resourceDomains')]").await;
    page.close().await;
}

#[tokio::test]
async fn the_page_shows_nothing_without_its_token() {
    let page = Workbench::start(&[]).await;
    page.client.goto(page.url.join("/?token=wrong&tool=query-inventory").unwrap().as_str()).await.unwrap();
    page.find("//p[starts-with(., 'Not connected')]").await;
    assert!(!page.client.source().await.unwrap().contains("check-expiry"));
    page.close().await;
}
