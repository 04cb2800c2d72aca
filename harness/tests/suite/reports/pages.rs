//! The HTML report and the grid, in Chromium.

use fantoccini::{Client, ClientBuilder, Locator};
use futures::FutureExt;
use serde_json::{Value, json};

use super::{Folder, one_of_each_outcome, saved};

async fn in_phone_browser(test: impl AsyncFnOnce(&Client)) {
    in_browser((360, 740), test).await;
}

pub async fn in_browser((width, height): (u32, u32), test: impl AsyncFnOnce(&Client)) {
    let (_driver, url) = crate::programs::chromedriver();
    let is_root = std::process::Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let args: Vec<_> = ["--headless"].into_iter().chain(is_root.then_some("--no-sandbox")).collect();
    let phone = json!({ "deviceMetrics": { "width": width, "height": height, "touch": false } });
    let options = ("goog:chromeOptions".to_owned(), json!({ "args": args, "mobileEmulation": phone }));
    let mut builder = ClientBuilder::rustls().unwrap();
    let browser = builder.capabilities([options].into_iter().collect()).connect(&url).await.unwrap();

    let outcome = std::panic::AssertUnwindSafe(test(&browser)).catch_unwind().await;
    browser.close().await.unwrap();
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

async fn evaluate(browser: &Client, expression: &str) -> Value {
    browser.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
}

/// Opens a page, and asserts that the target's text became no element and made it no wider than the screen.
async fn open(browser: &Client, folder: &Folder, name: &str) {
    browser.goto(url::Url::from_file_path(folder.path(name)).unwrap().as_str()).await.unwrap();
    let facts = "[document.images.length, document.scripts.length, document.documentElement.scrollWidth]";
    assert_eq!(evaluate(browser, facts).await, json!([0, 1, 360]), "{name}");
    assert_eq!(evaluate(browser, "document.body.innerText.includes('</script><img src=x')").await, true);
}

async fn visible_rows(browser: &Client) -> Value {
    evaluate(browser, "[...document.querySelectorAll('tbody tr')].filter((row) => row.checkVisibility()).length").await
}

async fn press(browser: &Client, selector: &str, keys: &str) {
    browser.find(Locator::Css(selector)).await.unwrap().send_keys(keys).await.unwrap();
}

#[tokio::test]
async fn pages_filter_by_keyboard_and_keep_hostile_text_inert() {
    let folder = Folder::new();
    folder.save("one.json", one_of_each_outcome());
    folder.save("other.json", saved(&[("server.resource.exists", "fail"), ("server.tools.name-length", "warn")]));
    folder.run(1, "report one.json --html report.html");
    folder.run(0, "report one.json other.json --html grid.html");

    in_phone_browser(async |browser| {
        open(browser, &folder, "report.html").await;
        assert_eq!(visible_rows(browser).await, 7);
        press(browser, "#show-pass", " ").await;
        assert_eq!(visible_rows(browser).await, 6);
        press(browser, "#search", "NAME-length warn").await;
        assert_eq!(visible_rows(browser).await, 1);
        assert_eq!(evaluate(browser, "document.querySelectorAll('article:not([hidden])').length").await, 1);
        press(browser, "#search", " absent").await;
        assert_eq!(evaluate(browser, "document.querySelector('#no-match').checkVisibility()").await, true);

        open(browser, &folder, "grid.html").await;
        assert_eq!(visible_rows(browser).await, 6);
        press(browser, "#differences", " ").await;
        assert_eq!(visible_rows(browser).await, 4);
    })
    .await;
}

#[tokio::test]
async fn an_order_on_the_dashboard_passes_and_is_drawn_without_its_data() {
    let folder = Folder::new();
    folder.save("dashboard.yaml", include_str!("dashboard.yaml"));
    let server = shlex::try_join([env!("CARGO_BIN_EXE_mcp-apps-test"), "serve", "server", "--stdio"]).unwrap();
    let checks = "--deny-warnings --scenario dashboard.yaml --require view.scenario.steps-met";
    folder.run(0, &format!("server {checks} --html report.html -- {server}"));

    let page = std::fs::read_to_string(folder.path("report.html")).unwrap();
    assert!(page.contains("tools/call create-purchase-order") && !page.contains("DAI-003"));
    in_phone_browser(async |browser| {
        browser.goto(url::Url::from_file_path(folder.path("report.html")).unwrap().as_str()).await.unwrap();
        let drawn = "[...document.images].filter((image) => image.naturalWidth > 0).map((image) => image.alt)";
        assert_eq!(evaluate(browser, drawn).await, json!(["The view, light", "The view, dark"]));
        assert_eq!(evaluate(browser, "document.documentElement.scrollWidth").await, 360);
    })
    .await;
}
