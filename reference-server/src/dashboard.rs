//! The dashboard as a `ui://` resource.

use std::sync::LazyLock;

use rmcp::model::{MetaObject, Resource, ResourceContents};
use serde_json::json;

use crate::apps;

pub const URI: &str = "ui://grocery/dashboard.html";

/// In dependency order, as they become one inline module.
const MODULES: [&str; 4] = [
    include_str!("../view/bridge.js"),
    include_str!("../view/appearance.js"),
    include_str!("../view/table.js"),
    include_str!("../view/dashboard.js"),
];

/// One document with everything inlined, so that the view needs no origin in its content security policy.
static HTML: LazyLock<String> = LazyLock::new(|| {
    let script: Vec<_> =
        MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import ")).collect();
    include_str!("../view/dashboard.html")
        .replace("/* styles */", include_str!("../view/dashboard.css"))
        .replace("/* scripts */", &script.join("\n"))
});

fn meta() -> MetaObject {
    apps::ui_meta(json!({ "prefersBorder": true, "availableDisplayModes": ["inline", "fullscreen"] }))
}

pub fn listing() -> Resource {
    Resource::new(URI, "dashboard")
        .with_title("Inventory dashboard")
        .with_description("A store's stock, to filter, sort and reorder from")
        .with_mime_type(apps::MIME_TYPE)
        .with_meta(meta())
}

/// Hosts read `_meta.ui` from this item; the copy on the listing only lets them review it earlier.
pub fn contents() -> ResourceContents {
    ResourceContents::TextResourceContents {
        uri: URI.to_owned(),
        mime_type: Some(apps::MIME_TYPE.to_owned()),
        text: HTML.clone(),
        meta: Some(meta()),
    }
}
