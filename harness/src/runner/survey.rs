//! Does what a host does with a server, in each era: lists, reads the views, and calls the permitted tools.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use wire::apps;
use wire::limits::list_excess;
use wire::mcp::{self, Era, List};
use wire::transcript::{Obstacle, label};

use super::discovery::{Greeted, discover, refusal};
use super::policy::CallPolicy;
use crate::client::{Connection, Dialer};

/// How many requests are in flight at once.
pub const CONCURRENCY: usize = 8;

pub struct Survey {
    /// In the newest era, with Apps advertised. It stays open for the whole run.
    pub connection: Connection,
    pub tools: Arc<[Value]>,
    pub views: Vec<View>,
    /// Newest first.
    pub eras: Vec<EraSurvey>,
}

/// A document that tools link to.
#[derive(Clone, Debug)]
pub struct View {
    pub uri: String,
    pub html: String,
    /// The resource's `_meta.ui`: the content item's, or else the listing entry's.
    pub ui: Value,
    pub calls: Vec<ViewCall>,
}

#[derive(Clone, Debug)]
pub struct ViewCall {
    pub tool: Value,
    /// Given or generated, even if the tool was not called.
    pub arguments: Value,
    /// The `CallToolResult`, if the tool was called and gave one.
    pub result: Option<Value>,
}

pub struct EraSurvey {
    pub connection: Connection,
    pub capabilities: Value,
    pub tools: Vec<Value>,
    /// A linked URI that could be read.
    pub readable_uri: Option<String>,
    pub calls: Vec<ViewCall>,
}

pub async fn survey(dialer: &Dialer, policy: &CallPolicy) -> Result<Survey, Obstacle> {
    let greeted = discover(dialer).await?;
    let listed = try_join_all(greeted.into_iter().map(|greeted| list_and_read(dialer, greeted))).await?;
    let (mut eras, mut views) = (Vec::<EraSurvey>::new(), Vec::<View>::new());
    let mut seen: HashMap<String, usize> = HashMap::new();
    for (mut era, own_views) in listed {
        era.calls = call_tools(&era.connection, era.tools.iter(), policy, true).await;
        let mut by_uri: HashMap<&str, Vec<ViewCall>> = HashMap::new();
        for (uri, call) in era.calls.iter().filter_map(|call| Some((apps::view_uri(&call.tool)?, call))) {
            by_uri.entry(uri).or_default().push(call.clone());
        }
        for view in own_views {
            let known = seen.get(&view.uri).is_some_and(|at| views[*at].html == view.html);
            if let Some(calls) = by_uri.remove(view.uri.as_str()).filter(|_| !known) {
                seen.insert(view.uri.clone(), views.len());
                views.push(View { calls, ..view });
            }
        }
        eras.push(era);
    }
    Ok(Survey { connection: eras[0].connection.clone(), tools: eras[0].tools.as_slice().into(), views, eras })
}

impl Survey {
    /// Whether anything links or embeds a view, in any generation of the protocol.
    pub fn has_app(&self) -> bool {
        self.eras.iter().flat_map(|era| &era.calls).any(|call| {
            linked_uri(&call.tool).is_some() || call.result.iter().flat_map(wire::legacy::embedded).next().is_some()
        })
    }
}

fn linked_uri(tool: &Value) -> Option<&str> {
    apps::view_uri(tool).or(apps::output_template(tool))
}

async fn list_and_read(dialer: &Dialer, greeted: Greeted) -> Result<(EraSurvey, Vec<View>), Obstacle> {
    let Greeted { connection, capabilities } = greeted;
    let optional = async |list: List, wanted: bool| match wanted {
        true => walk(dialer, &connection, label::LIST, list, Value::Null).await.unwrap_or_default(),
        false => Vec::new(),
    };
    let declares = |feature: &str| !capabilities[feature].is_null();
    let (tools, resources, ..) = tokio::join!(
        walk(dialer, &connection, label::LIST, mcp::TOOLS, Value::Null),
        optional(mcp::RESOURCES, declares("resources")),
        optional(mcp::TEMPLATES, declares("resources")),
        optional(mcp::PROMPTS, declares("prompts") && connection.era() == Era::Stateless),
    );
    let mut tools = if declares("tools") { tools? } else { tools.unwrap_or_default() };
    tools.retain(|tool| tool["name"].is_string());
    let listed: HashMap<_, _> = resources.iter().filter_map(|entry| Some((entry["uri"].as_str()?, entry))).collect();
    let mut unique = HashSet::new();
    let uris = tools.iter().filter_map(linked_uri).filter(|uri| unique.insert(*uri));
    let read = async |uri: &str| {
        let reply = connection.labelled(label::READ, "resources/read", json!({"uri": uri})).await.ok()?;
        let result = reply.response?.get_mut("result")?.take();
        let item = &result["contents"][apps::content_index(&result, uri)?];
        let ui = apps::effective_ui(item, listed.get(uri).copied()).clone();
        Some(View { uri: uri.to_owned(), html: apps::document(item).unwrap_or_default(), ui, calls: Vec::new() })
    };
    let views: Vec<_> = stream::iter(uris).map(read).buffered(CONCURRENCY).collect().await;
    let mut views: Vec<_> = views.into_iter().flatten().collect();
    let readable_uri = views.iter().min_by_key(|view| view.html.len()).map(|view| view.uri.clone());
    views.retain(|view| apps::has_markup(&view.html));
    Ok((EraSurvey { connection, capabilities, tools, readable_uri, calls: Vec::new() }, views))
}

/// Every entry of a list. A cursor that comes round again ends the walk, as does a later page that fails.
pub async fn walk(
    dialer: &Dialer,
    connection: &Connection,
    probe: &str,
    list: List,
    mut params: Value,
) -> Result<Vec<Value>, Obstacle> {
    let (mut entries, mut cursors) = (Vec::new(), HashSet::new());
    loop {
        let page = connection.labelled(probe, list.method, params.clone()).await.and_then(|mut reply| {
            let result = reply.response.as_mut().and_then(|response| response.get_mut("result")).map(Value::take);
            result.ok_or_else(|| refusal(list.method, &reply))
        });
        let mut result = if cursors.is_empty() { page? } else { page.unwrap_or_default() };
        if let Some(Value::Array(page)) = result.get_mut(list.member) {
            entries.append(page);
        }
        let next = result["nextCursor"].as_str().filter(|cursor| cursors.insert((*cursor).to_owned()));
        if let Some(excess) = list_excess(list, entries.len(), cursors.len() + 1) {
            return Err(dialer.recorder.past_limit("the server", excess));
        }
        match next {
            Some(cursor) => params["cursor"] = cursor.into(),
            None => return Ok(entries),
        }
    }
}

/// Calls each permitted tool once for each set of arguments: the read-only ones together, then the
/// others one at a time, in the order of the list.
pub async fn call_tools(
    connection: &Connection,
    tools: impl Iterator<Item = &Value>,
    policy: &CallPolicy,
    with_progress: bool,
) -> Vec<ViewCall> {
    let mut names = HashSet::new();
    let tools = tools.filter(|tool| names.insert(tool["name"].as_str()));
    let planned = tools.flat_map(|tool| policy.arguments(tool).into_iter().map(move |arguments| (tool, arguments)));
    let (reads, writes): (Vec<_>, Vec<_>) = planned.enumerate().partition(|(_, (tool, _))| mcp::is_read_only(tool));
    let call = async |(number, (tool, arguments)): (usize, (&Value, Value))| {
        let mut params = json!({"name": tool["name"], "arguments": arguments});
        if with_progress {
            params["_meta"] = json!({"progressToken": format!("progress-{number}")});
        }
        // A tool that has to run as a task refuses a plain call.
        let callable = policy.permits(tool, &arguments) && tool["execution"]["taskSupport"] != "required";
        let reply = if callable { connection.labelled(label::CALL, "tools/call", params).await.ok() } else { None };
        let result = reply.and_then(|reply| Some(reply.response?.get_mut("result")?.take())).filter(mcp::is_complete);
        ViewCall { tool: tool.clone(), arguments, result }
    };
    let reads = stream::iter(reads).map(&call).buffered(CONCURRENCY);
    reads.chain(stream::iter(writes).then(&call)).collect().await
}
