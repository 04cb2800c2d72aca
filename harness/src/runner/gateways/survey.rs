//! Lists, reads and calls each fixture through the gateway.

use cases::checks::gateway::fixture::{self, PAIR, part};
use cases::checks::gateway::probe;
use serde_json::{Value, json};
use wire::transcript::{Obstacle, label};
use wire::{apps, mcp};

use super::{Visit, find};
use crate::runner::survey::{View, walk};

/// A fixture whose tool and view were both its own.
pub struct Reached {
    pub fixture: &'static str,
    pub tool: Value,
    pub view: View,
    pub has_bare_route: bool,
}

impl Visit<'_> {
    pub async fn survey(&self) -> Result<Vec<Reached>, Obstacle> {
        let listed = async || {
            let tools = Value::from(self.tools("").await);
            PAIR.iter().filter(|name| fixture::bears(&tools, name, part::OWN)).count()
        };
        if !self.until(self.dialer.timeout, async || listed().await > 0).await {
            walk(self.dialer, &self.connection, "", mcp::TOOLS, Value::Null).await?;
            let help = "give it the fixtures with {config}, {manifests} or --template";
            return Err(Obstacle::new("no App found: the gateway lists none of the fixtures' tools").help(help));
        }
        self.until(self.patience, async || listed().await == PAIR.len()).await;
        let tools = walk(self.dialer, &self.connection, label::LIST, mcp::TOOLS, Value::Null).await?;
        let resources = walk(self.dialer, &self.connection, label::LIST, mcp::RESOURCES, Value::Null).await;
        let (resources, mut views) = (resources.unwrap_or_default(), Vec::new());
        for name in PAIR {
            views.extend(self.survey_one(name, &tools, &resources).await);
        }
        Ok(views)
    }

    /// In the order of a host: the call and its view, and then the calls that the view makes.
    async fn survey_one(&self, name: &'static str, tools: &[Value], resources: &[Value]) -> Option<Reached> {
        let read = async |label, uri: Option<&str>| match uri {
            Some(uri) => self.ask(&probe::of(label, name), "resources/read", json!({"uri": uri})).await,
            None => Value::Null,
        };
        let call = async |label, tool: Option<&Value>| match tool {
            Some(tool) => self.call(&probe::of(label, name), &tool["name"]).await,
            None => Value::Null,
        };
        let (tool, listed) = (find(tools, name, part::SHOW), find(resources, name, part::VIEW));
        read(probe::LISTED, listed.and_then(|entry| entry["uri"].as_str())).await;
        read(probe::UNLISTED, find(tools, name, part::LAST).and_then(apps::view_uri)).await;
        call(probe::REFUSE, find(tools, name, part::REFUSE)).await;
        let shown = call(probe::SHOW, tool).await;
        let is_own = fixture::answers(&shown, name, part::SHOW);
        let link =
            shown["result"]["content"].as_array().into_iter().flatten().find(|block| block["type"] == "resource_link");
        read(probe::RESULT_LINK, link.filter(|_| is_own).and_then(|block| block["uri"].as_str())).await;
        let uri = tool.and_then(apps::view_uri);
        let linked = read(probe::LINKED, uri).await;
        find(tools, name, part::OWN)?;
        let bare = call(probe::BARE_OWN, Some(&fixture::tool(name, part::OWN))).await;
        call(probe::BARE_SHARED, Some(&fixture::tool(name, part::REFRESH))).await;
        let item = &linked["result"]["contents"][apps::content_index(&linked["result"], uri?)?];
        let html = apps::document(item).filter(|html| is_own && html.contains(&fixture::marker(name, part::VIEW)))?;
        let view = View { uri: uri?.to_owned(), html, ui: apps::effective_ui(item, listed).clone(), calls: Vec::new() };
        Some(Reached {
            fixture: name,
            tool: tool?.clone(),
            view,
            has_bare_route: fixture::answers(&bare, name, part::OWN),
        })
    }
}
