//! `serve host --apps`, as its user sees it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::BINARY;
use crate::scripted::{Run, Scripted};

pub struct Host {
    child: Child,
    pub origin: String,
    pub token: String,
    folder: TempDir,
    log: mpsc::Receiver<String>,
    client: reqwest::Client,
}

pub fn grocery(id: &str, prefix: &str) -> Value {
    json!({"id": id, "command": BINARY, "arguments": ["serve", "server", "--stdio"], "toolNamePrefix": prefix})
}

fn write(folder: &TempDir, name: &str, text: &str) {
    std::fs::create_dir_all(folder.path().join(name)).unwrap();
    std::fs::write(folder.path().join(name).join("openclaw.mcpapp.json"), text).unwrap();
}

impl Host {
    pub fn start(manifests: &[(&str, Value)], flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        manifests.iter().for_each(|(name, manifest)| write(&folder, name, &manifest.to_string()));
        let mut command = Command::new(BINARY);
        command.args(["serve", "host", "--port", "0", "--apps"]).arg(folder.path()).args(flags);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stderr, (sender, log)) = (BufReader::new(child.stderr.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || stderr.lines().map_while(Result::ok).for_each(|line| drop(sender.send(line))));
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (origin, token) = url.split_once("/?token=").unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { child, origin: origin.to_owned(), token: token.to_owned(), folder, log, client }
    }

    /// Waits for the next line of the log that holds `words`.
    pub fn logs(&self, words: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.log.recv_timeout(Duration::from_secs(30)).ok());
        lines.find(|line| line.contains(words)).unwrap_or_else(|| panic!("the host never logged {words:?}"))
    }

    fn to(&self, verb: Method, path: &str) -> reqwest::RequestBuilder {
        self.client.request(verb, format!("{}{path}", self.origin)).bearer_auth(&self.token)
    }

    async fn json(&self, verb: Method, path: &str) -> Value {
        self.to(verb, path).send().await.unwrap().json().await.unwrap()
    }

    async fn call(&self, name: &str) -> Value {
        let request =
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": {}}});
        self.to(Method::POST, "/mcp").json(&request).send().await.unwrap().json().await.unwrap()
    }

    async fn states(&self) -> String {
        let state = |app: &Value| format!("{} {}", app["id"].as_str().unwrap(), app["state"].as_str().unwrap());
        self.json(Method::GET, "/apps").await.as_array().unwrap().iter().map(state).collect::<Vec<_>>().join(", ")
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.child.id().to_string()).status();
        let _ = self.child.wait();
    }
}

#[tokio::test]
async fn a_collision_is_refused_with_both_names_and_reloading_mends_it() {
    let host = Host::start(&[("a", grocery("first", "shop."))], &[]);
    write(&host.folder, "b", &grocery("second", "shop_").to_string());
    let refusal = host.logs("second: Loaded -> Failed");
    assert!(
        ["`first`", "`second`", "`shop.check-expiry`", "`shop_check-expiry`"].iter().all(|name| refusal.contains(name)),
        "{refusal}"
    );
    assert!(host.call("shop.query-inventory").await["result"].is_object());
    write(&host.folder, "b", &grocery("second", "other.").to_string());
    host.logs("second: Loaded -> Running");
    let ambiguous = host.call("query-inventory").await["error"]["message"].to_string();
    assert!(ambiguous.contains("`first` and `second`"), "{ambiguous}");
    write(&host.folder, "0", &grocery("first", "thief.").to_string());
    assert!(host.logs("0: Discovered -> Failed").contains("is taken"));
    write(&host.folder, "b", "{\n“id”: 1}");
    assert!(host.logs("second: Discovered -> Failed").contains("line 2: the line has curly quotes"));
    assert_eq!(host.states().await, "0 Failed, first Running, second Failed");
    assert!(host.call("query-inventory").await["result"].is_object());
}

#[tokio::test]
async fn only_what_the_user_named_and_allowed_runs() {
    let apps = [("a", "shop-a"), ("b", "shop-b"), ("c", "other"), ("a/node_modules/d", "shop-d"), (".git/e", "shop-e")];
    let host =
        Host::start(&apps.map(|(folder, id)| (folder, grocery(id, id))), &["--allow", "SHOP-*", "--deny", "*-b"]);
    host.logs("shop-a: Loaded -> Running");
    assert_eq!(host.to(Method::POST, "/apps/other/start").send().await.unwrap().status(), 409);
    assert_eq!(host.states().await, "other Disabled, shop-a Running, shop-b Disabled");
    assert_eq!(host.json(Method::POST, "/apps/shop-a/stop").await, json!({"id": "shop-a", "state": "Stopped"}));
    assert!(host.call("shop-aquery-inventory").await["error"].is_object());
}

#[tokio::test]
async fn routes_need_the_token_and_keep_backends_and_views_apart() {
    let lost =
        json!({"id": "lost", "transport": "http", "url": "http://127.0.0.1:0/secret", "headers": {"X-Key": "secret"}});
    let host = Host::start(&[("a", grocery("grocery", "grocery.")), ("b", lost)], &[]);
    host.logs("grocery: Loaded -> Running");
    for path in ["/apps", "/mcp", "/mcpapp/grocery/ui/dashboard.html"] {
        assert_eq!(host.client.get(format!("{}{path}", host.origin)).send().await.unwrap().status(), 401);
        assert_eq!(host.to(Method::GET, path).header("origin", "http://a.invalid").send().await.unwrap().status(), 403);
    }
    let apps = host.json(Method::GET, "/apps").await.to_string();
    assert!(apps.contains("cannot be reached") && !apps.contains("secret") && !apps.contains("127."), "{apps}");
    for path in ["dashboard.html", "grocery/dashboard.html"] {
        let view = host.to(Method::GET, &format!("/mcpapp/grocery/ui/{path}")).send().await.unwrap();
        assert_eq!(view.headers()["content-type"], "text/html;profile=mcp-app");
        assert!(view.headers()["content-security-policy"].to_str().unwrap().starts_with("sandbox allow-scripts;"));
        assert!(view.text().await.unwrap().contains("create-order"));
    }
}

#[tokio::test]
async fn a_bare_name_reaches_no_tool_that_views_may_not_call() {
    let tool = json!({"name": "wipe", "inputSchema": {"type": "object"}, "_meta": {"ui": {"visibility": ["model"]}}});
    let server = Scripted::new(json!({"tools": [tool], "results": {"wipe": {"content": []}}}));
    let command = server.stdio();
    let host = Host::start(
        &[("a", json!({"id": "a", "command": command[0], "arguments": command[1..], "toolNamePrefix": "a_"}))],
        &[],
    );
    host.logs("a: Loaded -> Running");
    assert!(host.call("wipe").await["error"].is_object() && host.call("a_wipe").await["result"].is_object());
    assert_eq!(server.record("calls").len(), 1);
}

#[test]
fn a_running_gateway_is_attached_to() {
    let pair = |port: u16| {
        Some((
            std::net::TcpListener::bind(("127.0.0.1", port)).ok()?,
            std::net::TcpListener::bind(("127.0.0.1", port + 1)).ok()?,
        ))
    };
    // Below the range that the system hands out, so that no other test takes them meanwhile.
    let port = (21_000..22_000).find(|port| pair(*port).is_some()).unwrap();
    let app = |id, port| {
        (
            id,
            json!({"id": id, "transport": "http", "url": format!("http://127.0.0.1:{port}/mcp"), "toolNamePrefix": id}),
        )
    };
    let host = Host::start(&[app("alpha", port), app("beta", port + 1)], &[]);
    let (url, header) = (format!("{}/mcp", host.origin), format!("Authorization: Bearer {}", host.token));
    let run =
        Run::of(&["gateway", "--url", &url, "--header", &header, "--fixture-port", &port.to_string(), "--no-browser"]);
    assert!(run.code == 0 && run.findings().is_empty() && !run.output.contains(&host.token), "{}", run.output);
    assert_eq!(run.result("gateway.lifecycle.crash-isolated").outcome.name(), "pass");
    assert_eq!(run.result("gateway.lifecycle.late-isolated").outcome.name(), "not-exercised");
}

#[test]
fn the_demo_tells_the_grocery_story() {
    let run = Run::of(&["demo"]);
    let story = [
        "grocery: Loaded -> Running",
        "grocery.query-inventory opens ui://",
        "calls create-purchase-order",
        "Placed PO-0001",
    ];
    assert!(run.code == 0 && story.iter().all(|line| run.output.contains(line)), "{}", run.output);
    assert!(run.report.results.iter().all(|result| result.id.starts_with("server.") || result.id.starts_with("view.")));
}
