//! One manifest, by itself and against its server.

use std::collections::HashSet;

use serde_json::{Value, json};
use wire::apps;
use wire::manifest::{self, FILE_NAME, Invalid, Manifest, Server};

use super::File;
use crate::input::nearest;
use crate::verdict::Verdicts;

type Check = fn(&File, &Manifest, &mut Verdicts);

pub const CHECKS: &[(&str, Check)] = &[
    ("manifest.file.name", file_name),
    ("manifest.id.present", id_present),
    ("manifest.transport.known", transport_known),
    ("manifest.transport.target", transport_target),
    ("manifest.url.valid", url_valid),
    ("manifest.keys.known", keys_known),
    ("manifest.keys.once", keys_once),
    ("manifest.keys.used", keys_used),
    ("manifest.values.literal", values_literal),
    ("manifest.timeouts.positive", timeouts_positive),
    ("manifest.ui.declared", ui_declared),
    ("manifest.server.ui-resource", ui_resource),
    ("manifest.server.has-ui", has_ui),
    ("manifest.server.capabilities", capabilities),
];

/// How `mcpServers` files spell it, and how a manifest does.
const OTHER_SPELLINGS: [(&str, &str); 5] = [
    ("args", "arguments"),
    ("env", "environment"),
    ("cwd", "workingDirectory"),
    ("type", "transport"),
    ("prefix", "toolNamePrefix"),
];
const MOST_UNKNOWN_KEYS: usize = 50;

fn file_name(file: &File, _: &Manifest, verdicts: &mut Verdicts) {
    match file.path.rsplit(['/', '\\']).next().unwrap_or_default() {
        FILE_NAME => verdicts.pass(),
        name if name.eq_ignore_ascii_case(FILE_NAME) => verdicts.violated(format!("on Linux, {name} is not found")),
        _ => verdicts.not_applicable("the file was given under another name"),
    }
}

/// A key that is missing, with the one that may have been meant for it.
fn missing(file: &File, manifest: &Manifest, key: &str, message: &str) -> crate::verdict::Finding {
    match manifest.members.keys().find(|own| *own != key && own.eq_ignore_ascii_case(key)) {
        Some(own) => file.at(own, format!("{message}; keys are case-sensitive, so `{own}` does not count")),
        None => file.at(key, message),
    }
}

fn id_present(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let message = match manifest.members.get("id") {
        None => "there is no `id`, so the loader skips the file",
        Some(Value::Null) => "`id` is null, which can also keep later Apps from loading",
        Some(_) => "`id` is blank, so the App never starts",
    };
    verdicts.pass_unless(manifest.id().is_none().then(|| missing(file, manifest, "id", message)));
}

fn transport_known(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    match manifest.server() {
        Err(invalid @ Invalid::Transport(_)) => verdicts.violated(file.at("transport", invalid.to_string())),
        _ => verdicts.pass(),
    }
}

fn transport_target(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    match manifest.server() {
        Ok(_) => verdicts.pass(),
        Err(Invalid::Transport(_)) => verdicts.blocked_by("manifest.transport.known"),
        Err(ref invalid @ Invalid::Missing { key, .. }) => {
            verdicts.violated(missing(file, manifest, key, &invalid.to_string()));
        }
    }
}

fn url_valid(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let Ok(Server::Http { url, .. }) = manifest.server() else { return verdicts.not_applicable("no URL is used") };
    let valid = url::Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    verdicts.pass_unless((!valid).then(|| file.at("url", "`url` is not an http or https URL, so connecting fails")));
}

fn keys_known(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    verdicts.pass();
    let is_unknown = |key: &&String| *key != "$schema" && manifest::known_keys().all(|known| known != *key);
    for key in manifest.members.keys().filter(is_unknown).take(MOST_UNKNOWN_KEYS) {
        let spelled = OTHER_SPELLINGS.iter().find(|(other, _)| other.eq_ignore_ascii_case(key)).map(|(_, own)| *own);
        let cased = manifest::known_keys().find(|known| known.eq_ignore_ascii_case(key));
        let near = nearest(key, manifest::known_keys().filter(|known| !manifest.members.contains_key(*known)));
        let finding = file.at_key(key, format!("the loader silently ignores `{key}`"));
        match spelled.or(cased).or(near) {
            Some(meant) => {
                verdicts.violated(finding.and(&format!("it reads `{meant}`")).help(format!("rename it to `{meant}`")))
            }
            None => verdicts.note(finding),
        }
    }
}

fn keys_once(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let mut seen = HashSet::new();
    let twice =
        manifest.keys.iter().find(|(key, _)| !seen.insert(key) && manifest::known_keys().any(|known| known == key));
    verdicts.pass_unless(twice.map(|(key, _)| file.at(key, format!("this `{key}` silently replaces an earlier one"))));
}

fn keys_used(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let (transport, others) = match manifest.server() {
        Ok(Server::Stdio { .. }) => ("stdio", &["url", "headers"][..]),
        Ok(Server::Http { .. }) => ("http", &["command", "arguments", "environment", "workingDirectory"][..]),
        Err(_) => return verdicts.not_applicable("the manifest names no server"),
    };
    verdicts.pass();
    for key in others.iter().filter(|key| ![json!(null), json!(""), json!([]), json!({})].contains(manifest.get(key))) {
        verdicts.violated(file.at_key(key, format!("`{key}` has no effect, as the transport is {transport}")));
    }
}

fn values_literal(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    verdicts.pass();
    for key in ["environment", "headers", "url"].into_iter().filter(|key| manifest.get(key).to_string().contains("${"))
    {
        verdicts.violated(file.at_key(key, format!("`{key}` holds ${{…}}, which is passed on unexpanded")));
    }
}

fn timeouts_positive(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    for key in ["startupTimeoutSeconds", "requestTimeoutSeconds"] {
        let seconds = manifest.get(key).as_i64().filter(|seconds| *seconds <= 0);
        verdicts.pass_unless(seconds.map(|seconds| file.at_key(key, format!("`{key}` is {seconds}"))));
    }
}

fn ui_declared(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    verdicts.pass_unless(match (manifest.get("hasUi") == true, manifest.text("uiResourceUri")) {
        (_, Some(uri)) if !uri.starts_with("ui://") => Some(file.at("uiResourceUri", "it does not begin with ui://")),
        (true, None) => Some(file.at("hasUi", "`hasUi` is true, and there is no `uiResourceUri`")),
        (false, Some(_)) => Some(file.at("uiResourceUri", "there is a `uiResourceUri`, and `hasUi` is not true")),
        _ => None,
    });
}

fn ui_resource(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let Some(uri) = manifest.text("uiResourceUri") else { return verdicts.not_applicable("it names no view") };
    let Some(live) = file.live(verdicts) else { return };
    let Some(readable) = live.ui_readable else { return verdicts.not_exercised("the read got no answer") };
    let linked = live.tools.iter().find_map(apps::view_uri).map(|linked| format!("; a tool links {linked}"));
    let message = format!("the server cannot read {uri}{}", linked.unwrap_or_default());
    verdicts.pass_unless((!readable).then(|| file.at("uiResourceUri", message)));
}

fn has_ui(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let Some(live) = file.live(verdicts) else { return };
    let message = match (manifest.get("hasUi") == true, live.tools.iter().any(|tool| apps::view_uri(tool).is_some())) {
        (true, false) => "no tool links a view for a client that, like OpenClaw.NET, does not advertise MCP Apps",
        (false, true) => "a tool links a view, and `hasUi` is not true",
        _ => return verdicts.pass(),
    };
    verdicts.violated(file.at("hasUi", message));
}

fn capabilities(file: &File, manifest: &Manifest, verdicts: &mut Verdicts) {
    let Some(live) = file.live(verdicts) else { return };
    let is_lacking = |name: &&str| {
        ["tools", "resources", "prompts", "completions"].contains(name) && live.capabilities[name].is_null()
    };
    let lacking: Vec<_> = manifest.texts("capabilities").filter(is_lacking).collect();
    let message = format!("the server does not declare {}", lacking.join(" or "));
    verdicts.pass_unless((!lacking.is_empty()).then(|| file.at("capabilities", message)));
}
