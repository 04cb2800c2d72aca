//! Views as data: edits of one conforming view, served many to a server so that they share a browser.

use std::collections::BTreeSet;
use std::net::TcpListener;

use axum::Router;
use axum::routing::get;
use cases::report::{CheckResult, Outcome};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::peers::launch::tool;
use crate::scripted::{Run, Scripted};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Case {
    /// `OUTCOME ID` without the `view.`; for a legal view, a description.
    #[serde(alias = "legal")]
    pub trips: String,
    /// Other findings that the same fault truly causes.
    pub also: Vec<String>,
    /// Outcomes that other checks must have.
    pub shows: Vec<String>,
    /// Text that the result must show.
    pub says: Option<String>,
    /// The name of a fault that shipped in a real view.
    pub shipped: Option<String>,
    /// It needs a browser to itself.
    pub alone: bool,
    /// A whole document, in place of view.html.
    pub html: Option<String>,
    /// A script for the official SDK's `app`, in place of the one in view.html.
    pub sdk: Option<String>,
    /// Added to the document. `{cdn}` is an origin that serves files, and `{dead}` one that refuses connections.
    pub head: String,
    pub body: String,
    pub script: String,
    pub patch: Vec<(String, String)>,
    /// The resource's `_meta.ui`.
    pub ui: Map<String, Value>,
    /// Members of the tool to replace.
    pub tool: Map<String, Value>,
    /// The document rides in the result under this type, as in legacy mcp-ui.
    pub embedded: Option<String>,
    /// A user's scenario, after its `open`.
    pub steps: Vec<Value>,
}

pub fn load(text: &str) -> Vec<Case> {
    cases::input::from_yaml("cases", text).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

impl Case {
    pub fn document(&self) -> String {
        let parts =
            [("<!--head-->", &self.head), ("<!--body-->", &self.body), ("/*script*/", &format!("{};", self.script))];
        let mut html = self.html.clone().unwrap_or_else(|| include_str!("view.html").to_owned());
        if let Some(script) = &self.sdk {
            let bundle =
                std::fs::read_to_string(tool("node_modules/@modelcontextprotocol/ext-apps/dist/src/app-with-deps.js"))
                    .unwrap();
            let (code, exports) = bundle.rsplit_once("export{").unwrap();
            let class = exports.split([',', '}']).find_map(|export| export.strip_suffix(" as App")).unwrap();
            let start = html.find("<script>").unwrap();
            html.replace_range(start.., &format!("<script type=module>const App = (() => {{{code}; return {class}}})();\nconst app = new App({{name: 'weather', version: '1'}}); {script}</script>"));
        }
        for (from, to) in &self.patch {
            assert!(html.contains(from), "{}: the view has no {from:?}", self.trips);
            html = html.replacen(from, to, 1);
        }
        parts.iter().fold(html, |html, (mark, part)| html.replacen(mark, part, 1))
    }
}

/// Serves `/library.js` with CORS, `/no-cors.js` without, and `/page`.
pub struct Cdn {
    pub origin: String,
    _runtime: tokio::runtime::Runtime,
}

impl Cdn {
    pub fn start() -> Self {
        let script = ("content-type", "text/javascript");
        let routes = Router::new()
            .route("/library.js", get(async move || ([script, ("access-control-allow-origin", "*")], "")))
            .route("/no-cors.js", get(async move || ([script], "")))
            .route("/page", get(async || axum::response::Html("<p>Map")));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { origin, _runtime: runtime }
    }
}

/// A server with a tool `show-N` for the nth case, and the tools that views call.
pub fn server(cases: &[&Case], cdn: &str) -> Scripted {
    let dead = format!("http://127.0.0.2:{}", TcpListener::bind("127.0.0.2:0").unwrap().local_addr().unwrap().port());
    let plain = |name: &str, read_only: bool, audience: &str| json!({"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": read_only}, "_meta": {"ui": {"visibility": [audience]}}});
    let mut tools = vec![
        plain("refresh", true, "app"),
        plain("wait", true, "app"),
        plain("order", false, "app"),
        plain("model-only", true, "model"),
    ];
    let mut config = json!({"eras": ["handshake"], "views": {}, "results": {"refresh": {"content": [{"type": "text", "text": "Fresh"}]}}});
    for (index, case) in cases.iter().enumerate() {
        let (name, uri) = (format!("show-{index}"), format!("ui://test/{index}"));
        let mut tool = json!({
            "name": name, "annotations": {"readOnlyHint": true},
            "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
        });
        let mut result =
            json!({"content": [{"type": "text", "text": "Sunny in Oslo"}], "structuredContent": {"city": "Oslo"}});
        if let Some(mime) = &case.embedded {
            let meta = json!({"mcpui.dev/ui-initial-render-data": {"city": "Oslo"}});
            let resource = json!({"uri": uri, "mimeType": mime, "text": case.document(), "_meta": meta});
            result["content"].as_array_mut().unwrap().push(json!({"type": "resource", "resource": resource}));
        } else {
            tool["_meta"] = json!({"ui": {"resourceUri": uri}});
            config["views"][&uri] = json!({"html": case.document(), "ui": case.ui});
        }
        tool.as_object_mut().unwrap().extend(case.tool.clone());
        config["results"][&name] = result;
        tools.push(tool);
    }
    config["tools"] = tools.into();
    Scripted::new(serde_json::from_str(&config.to_string().replace("{cdn}", cdn).replace("{dead}", &dead)).unwrap())
}

/// Checks all of `cases` in one run, under every profile.
pub fn check(cases: &[&Case], browser: &str) -> Run {
    let cdn = Cdn::start();
    let server = server(cases, &cdn.origin);
    let scenario = |(index, case): (usize, &&Case)| {
        let steps = [&[json!({"open": {"tool": format!("show-{index}")}})], &case.steps[..]].concat();
        (!case.steps.is_empty()).then(|| format!("---\n{}\n", json!({"name": index.to_string(), "steps": steps})))
    };
    let scenarios: String = cases.iter().enumerate().filter_map(scenario).collect();
    let (file, driver) = (server.folder.path().join("scenarios.yaml"), tool("bin/geckodriver"));
    let mut flags = vec![
        "--only",
        "view.*",
        "--browser",
        browser,
        "--profile",
        "claude",
        "--profile",
        "chatgpt",
        "--profile",
        "vscode",
    ];
    if browser == "firefox" {
        flags.extend(["--driver", driver.to_str().unwrap()]);
    }
    if !scenarios.is_empty() {
        std::fs::write(&file, scenarios).unwrap();
        flags.extend(["--scenario", file.to_str().unwrap()]);
    }
    if cases.iter().any(|case| case.alone) {
        flags.extend(["--timeout", "5s"]);
    }
    server.check("stdio", &flags)
}

/// The results about the nth case's view and scenario.
pub fn results(run: &Run, index: usize) -> Vec<&CheckResult> {
    let subjects =
        [format!("ui://test/{index}"), format!("view embedded by tool show-{index}"), format!("scenario {index}")];
    run.report.results.iter().filter(|result| subjects.contains(&result.subject)).collect()
}

/// `fail rpc.envelope`.
pub fn short(result: &CheckResult) -> String {
    format!("{} {}", result.outcome.name(), result.id.trim_start_matches("view."))
}

/// Hosts' own rules count only for the cases that are about them.
pub fn findings(case: &Case, results: &[&CheckResult]) -> BTreeSet<String> {
    let counts = |result: &&&CheckResult| result.profile.is_none() || case.trips.contains(" profile.");
    results
        .iter()
        .filter(counts)
        .filter(|result| matches!(result.outcome, Outcome::Fail | Outcome::Warn | Outcome::Error))
        .map(|result| short(result))
        .collect()
}
