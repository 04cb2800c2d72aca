//! `--config`: a server from the file that an MCP client already reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::files::read_text;

/// Clients add other members, whose `${…}` are not ours to fill.
const USED: [&str; 9] = ["url", "serverUrl", "httpUrl", "headers", "command", "args", "env", "cwd", "envFile"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    env_file: Option<String>,
}

pub fn read(path: &Path, name: Option<&str>) -> anyhow::Result<Entry> {
    let (text, shown) = (read_text(path)?, path.display());
    let document = wire::manifest::read_object(&text).with_context(|| format!("cannot read {shown}"))?;
    let tables = [&document["mcpServers"], &document["servers"], &document["mcp"]["servers"]];
    let servers = tables.into_iter().find_map(|table| table.as_object().filter(|table| !table.is_empty()));
    let servers = servers.with_context(|| format!("{shown} has no server under `mcpServers` or `servers`"))?;
    let only = servers.keys().next().filter(|_| servers.len() == 1).map(String::as_str);
    let Some((name, entry)) = name.or(only).and_then(|name| servers.get_key_value(name)) else {
        let names: Vec<_> = servers.keys().map(String::as_str).collect();
        bail!("choose a server of {shown} with --name: {}", names.join(", "));
    };
    let folder = std::path::absolute(path)?.with_file_name("");
    // `.vscode/mcp.json` and `.cursor/mcp.json` lie one level below their workspace.
    let is_nested = folder.ends_with(".vscode") || folder.ends_with(".cursor");
    let workspace = folder.parent().filter(|_| is_nested).unwrap_or(&folder);
    let mut entry = entry.clone();
    entry.as_object_mut().into_iter().for_each(|members| members.retain(|key, _| USED.contains(&key.as_str())));
    let entry = expand(&entry, workspace).and_then(typed);
    let entry = entry.with_context(|| format!("the server {name} in {shown}"))?;
    match (&entry.url, &entry.command, &entry.env_file) {
        (None, None, _) => bail!("the server {name} in {shown} has neither `command` nor `url`"),
        (.., Some(_)) => {
            bail!("the server {name} in {shown} has `envFile`, which is not read: set those variables under `env`")
        }
        _ => Ok(Entry { cwd: entry.cwd.as_ref().map(|cwd| workspace.join(cwd)), ..entry }),
    }
}

/// serde quotes a string that stands where none belongs, and this one may hold a credential.
fn typed(entry: Value) -> anyhow::Result<Entry> {
    ensure!(!entry.is_string(), "it has to be an object, with `command` or `url`");
    for (key, form) in [("headers", "an object"), ("env", "an object"), ("args", "a list")] {
        ensure!(!entry[key].is_string(), "`{key}` has to be {form}");
    }
    Ok(serde_json::from_value(entry)?)
}

/// `value` with each `${…}` filled in, each number as text, and each null left out.
fn expand(value: &Value, workspace: &Path) -> anyhow::Result<Value> {
    Ok(match value {
        Value::String(text) => fill(text, workspace)?.into(),
        Value::Array(items) => items.iter().map(|item| expand(item, workspace)).collect::<Result<_, _>>()?,
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| anyhow::Ok((key.clone(), expand(member, workspace)?));
            members.iter().filter(|(_, member)| !member.is_null()).map(member).collect::<Result<_, _>>()?
        }
        other => other.to_string().into(),
    })
}

fn fill(mut text: &str, workspace: &Path) -> anyhow::Result<String> {
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((variable, after)) = rest.split_once('}')
    {
        filled += before;
        filled += &value_of(variable, workspace)?;
        text = after;
    }
    Ok(filled + text)
}

fn value_of(variable: &str, workspace: &Path) -> anyhow::Result<String> {
    let (name, fallback) =
        variable.split_once(":-").map_or((variable, None), |(name, fallback)| (name, Some(fallback)));
    let value = match name {
        "workspaceFolder" => Some(workspace.display().to_string()),
        "userHome" => std::env::home_dir().map(|home| home.display().to_string()),
        _ if name.starts_with("input:") => bail!("${{{name}}} asks a person; use ${{env:NAME}}"),
        _ => std::env::var(name.trim_prefix("env:")).ok(),
    };
    value.or(fallback.map(str::to_owned)).with_context(|| format!("${{{name}}} is not set"))
}
