//! The official Inspector, as a host in front of the reference gateway.

use std::process::Stdio;
use std::time::Duration;

use fantoccini::Locator::{Css, XPath};
use reference_host::ProcessTree;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::reference::{Host, grocery};
use crate::peers::launch::tool;
use crate::reports::pages::in_browser;

#[tokio::test]
async fn it_shows_a_view_whose_own_call_works() {
    let (host, storage) = (Host::start(&[("a", grocery("grocery", "grocery."))], &[]), tempfile::tempdir().unwrap());
    host.logs("grocery: Loaded -> Running");
    let port = reference_host::free_port().unwrap().to_string();
    let mut command = tokio::process::Command::new(tool("bin/node"));
    command.arg(tool("node_modules/.bin/mcp-inspector")).arg("--web").stdout(Stdio::piped()).stderr(Stdio::null());
    command.env("MCP_STORAGE_DIR", storage.path()).env("HOME", storage.path()).envs([
        ("CLIENT_PORT", &*port),
        ("MCP_SANDBOX_PORT", "0"),
        ("MCP_APP_ORIGIN_PORT", "0"),
        ("MCP_INSPECTOR_API_TOKEN", "test"),
        ("MCP_INSPECTOR_SECRET_STORE", "memory"),
        ("MCP_AUTO_OPEN_ENABLED", "false"),
    ]);
    let mut inspector = ProcessTree::spawn(command).unwrap();
    let mut lines = BufReader::new(inspector.take_pipes().1.unwrap()).lines();
    while !lines.next_line().await.unwrap().expect("the Inspector ended").contains(&format!(":{port}")) {}

    let endpoint = format!("{}/mcp?token={}", host.origin, host.token);
    let query = [
        ("serverUrl", &*endpoint),
        ("transport", "http"),
        ("autoConnect", "test"),
        ("openApp", "grocery.query-inventory"),
    ];
    let page = url::Url::parse_with_params(&format!("http://127.0.0.1:{port}/"), query).unwrap();
    in_browser((1600, 1200), async |browser| {
        let find = async |locator| match browser.wait().at_most(Duration::from_secs(60)).for_element(locator).await {
            Ok(element) => element,
            Err(_) => {
                panic!("no {locator:?} in {:?}", browser.execute("return document.body.innerText", Vec::new()).await)
            }
        };
        let press = async |locator| {
            let element = serde_json::to_value(find(locator).await).unwrap();
            browser.execute("arguments[0].click()", vec![element]).await.unwrap();
        };
        browser.goto(page.as_str()).await.unwrap();
        press(Css("[data-testid=open-app]:enabled")).await;
        find(Css("[data-app-status=ready]")).await;
        for _ in ["proxy", "view"] {
            find(Css("iframe")).await.enter_frame().await.unwrap();
        }
        find(XPath("//table//*[contains(text(), 'Sourdough')]")).await;
        press(Css("#pick-low:enabled")).await;
        press(Css("#create-order:enabled")).await;
        find(XPath("//*[contains(text(), 'Placed PO-0001')]")).await;
    })
    .await;
}
