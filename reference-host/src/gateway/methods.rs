//! The answer to each MCP request, from the App that it is meant for.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use wire::apps::{self, Audience};
use wire::mcp::{self, List};
use wire::text::clip;

use super::uris;
use crate::codes::{INVALID_PARAMS, METHOD_NOT_FOUND, NO_SUCH_RESOURCE};
use crate::registry::{Live, Registry};

/// An App, and its own name or URI for what was asked for.
type Route = Result<(Arc<Live>, String), (i64, String)>;

/// An object with `result` or `error`. `shows_apps`: the client advertised MCP Apps.
pub async fn answer(registry: &Registry, shows_apps: bool, method: &str, mut params: Value) -> Value {
    let text = |key: &str| params[key].as_str().ok_or_else(|| (INVALID_PARAMS, format!("`{key}` must be a string")));
    let (key, route) = match method {
        "initialize" => return json!({"result": greeting(&params)}),
        "ping" => return json!({"result": {}}),
        "tools/call" => ("name", text("name").and_then(|name| tool(registry, name))),
        "prompts/get" => ("name", text("name").and_then(|name| prompt(registry, name))),
        "resources/read" => ("uri", text("uri").and_then(|uri| resource(registry, uri))),
        _ => match mcp::LISTS.into_iter().find(|list| list.method == method) {
            Some(_) if !params["cursor"].is_null() => ("", Err((INVALID_PARAMS, "lists have one page".to_owned()))),
            Some(mcp::TOOLS) if shows_apps => {
                return json!({"result": {"tools": ([merged(registry, mcp::TOOLS), aliases(registry)].concat())}});
            }
            Some(list) => return json!({"result": {list.member: merged(registry, list)}}),
            None => ("", Err((METHOD_NOT_FOUND, "Method not found".to_owned()))),
        },
    };
    let (app, own) = match route {
        Ok(route) => route,
        Err((code, message)) => return json!({"error": {"code": code, "message": message}}),
    };
    let asked_in_own_words = key == "uri" && params[key] == own;
    params[key] = own.into();
    let mut response = app.request(method, params).await;
    if let Some(result) = response.get_mut("result").filter(|_| !asked_in_own_words) {
        uris::rewrite_result(&app.id, result);
    }
    response
}

fn greeting(params: &Value) -> Value {
    // Batches, which 2025-03-26 has, are answered too.
    let asked = params["protocolVersion"].as_str().filter(|version| mcp::HANDSHAKE_VERSIONS.contains(version));
    let mut capabilities = apps::client_capabilities();
    for feature in ["tools", "resources", "prompts"] {
        capabilities[feature] = json!({"listChanged": true});
    }
    let version = asked.unwrap_or(mcp::NEWEST_HANDSHAKE_VERSION);
    json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": super::identity()})
}

fn merged(registry: &Registry, list: List) -> Vec<Value> {
    let mut all = Vec::new();
    for app in registry.running() {
        for mut entry in app.list(list).iter().cloned() {
            uris::rewrite_entry(&app.id, &mut entry);
            if let Some(name) = entry["name"].as_str().filter(|_| [mcp::TOOLS, mcp::PROMPTS].contains(&list)) {
                entry["name"] = format!("{}{name}", app.prefix).into();
            }
            all.push(entry);
        }
    }
    all
}

/// Hosts refuse a view's call of a name that is not listed. So each bare name with a route is listed, for views alone.
fn aliases(registry: &Registry) -> Vec<Value> {
    let (running, mut holders) = (registry.running(), BTreeMap::<&str, Option<&Value>>::new());
    let tools = running.iter().flat_map(|app| app.list(mcp::TOOLS).iter());
    for tool in tools.filter(|tool| apps::visible_to(tool, Audience::App)) {
        if let Some(name) = tool["name"].as_str().filter(|name| registry.route(name).is_none()) {
            holders.entry(name).and_modify(|sole| *sole = None).or_insert(Some(tool));
        }
    }
    let alias = |tool: &Value| {
        let mut alias = tool.clone();
        alias["_meta"] = json!({"ui": {"visibility": ["app"]}});
        alias
    };
    holders.into_values().flatten().map(alias).collect()
}

/// A view knows only the bare name, which must not lead it to a tool that is for the model alone.
fn tool(registry: &Registry, name: &str) -> Route {
    registry.route(name).map(Ok).unwrap_or_else(|| {
        let has = |app: &Live| {
            let mut tools = app.list(mcp::TOOLS).iter();
            tools.any(|tool| tool["name"] == name && apps::visible_to(tool, Audience::App)).then(|| name.to_owned())
        };
        sole(registry, "tool", name, INVALID_PARAMS, has)
    })
}

fn prompt(registry: &Registry, name: &str) -> Route {
    sole(registry, "prompt", name, INVALID_PARAMS, |app| {
        let bare = name.strip_prefix(&app.prefix)?;
        app.list(mcp::PROMPTS).iter().any(|prompt| prompt["name"] == bare).then(|| bare.to_owned())
    })
}

/// A view may also ask for a resource by the URI that its own server lists.
fn resource(registry: &Registry, uri: &str) -> Route {
    let lists = |app: &Live, uri: &str| app.list(mcp::RESOURCES).iter().any(|entry| entry["uri"] == uri);
    match uris::inward(uri).and_then(|(id, own)| Some((registry.live(&id)?, own))) {
        // An App called `shop` may well have URIs that begin with `ui://shop/`.
        Some((app, own)) if lists(&app, uri) && !lists(&app, &own) => Ok((app, uri.to_owned())),
        Some(route) => Ok(route),
        None => sole(registry, "resource", uri, NO_SUCH_RESOURCE, |app| lists(app, uri).then(|| uri.to_owned())),
    }
}

/// The one App for which `own` gives an answer. To pick among several would be to guess.
fn sole(registry: &Registry, kind: &str, asked: &str, code: i64, own: impl Fn(&Live) -> Option<String>) -> Route {
    let mut found: Vec<_> = registry.running().into_iter().filter_map(|app| own(&app).map(|own| (app, own))).collect();
    let asked = clip(asked, 200);
    if found.len() > 1 {
        let ids: Vec<_> = found.iter().take(10).map(|(app, _)| format!("`{}`", app.id)).collect();
        return Err((code, format!("the {kind} `{asked}` is ambiguous: {} each have it", ids.join(" and "))));
    }
    found.pop().ok_or_else(|| (code, format!("no running App has the {kind} `{asked}`")))
}
