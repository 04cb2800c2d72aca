//! URIs as clients see them. The App's id goes after the scheme, so that a view's URI still begins with `ui://`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const VIEW: &str = "ui://";
/// It wraps a URI of any other scheme whole.
const OTHER: &str = "mcpapp://";
const LINKS: [&str; 3] = ["/_meta/ui/resourceUri", "/_meta/ui~1resourceUri", "/_meta/openai~1outputTemplate"];

fn outward(app: &str, uri: &str) -> String {
    let app = utf8_percent_encode(app, ENCODED);
    match uri.strip_prefix(VIEW) {
        Some(rest) => format!("{VIEW}{app}/{rest}"),
        None => format!("{OTHER}{app}/{uri}"),
    }
}

/// The App's id, and its own URI.
pub fn inward(uri: &str) -> Option<(String, String)> {
    let (scheme, rest) =
        uri.strip_prefix(VIEW).map(|rest| (VIEW, rest)).or(uri.strip_prefix(OTHER).map(|rest| ("", rest)))?;
    let (app, rest) = rest.split_once('/')?;
    Some((percent_decode_str(app).decode_utf8().ok()?.into_owned(), format!("{scheme}{rest}")))
}

fn rewrite_at(app: &str, value: &mut Value, pointer: &str) {
    if let Some(Value::String(uri)) = value.pointer_mut(pointer) {
        *uri = outward(app, uri);
    }
}

/// Rewrites an entry of a list, or an item of a read.
pub fn rewrite_entry(app: &str, entry: &mut Value) {
    LINKS.iter().chain(&["/uri", "/uriTemplate"]).for_each(|pointer| rewrite_at(app, entry, pointer));
}

/// Rewrites the result of a call, a read or a prompt.
pub fn rewrite_result(app: &str, result: &mut Value) {
    LINKS.iter().for_each(|pointer| rewrite_at(app, result, pointer));
    items(result, "contents").for_each(|item| rewrite_entry(app, item));
    items(result, "content").for_each(|block| rewrite_block(app, block));
    items(result, "messages")
        .filter_map(|message| message.get_mut("content"))
        .for_each(|block| rewrite_block(app, block));
}

fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// A link to the web stays as it is, since a client fetches that by itself.
fn rewrite_block(app: &str, block: &mut Value) {
    for pointer in ["/uri", "/resource/uri"] {
        let uri = block.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        if !uri.starts_with("https://") && !uri.starts_with("http://") {
            rewrite_at(app, block, pointer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_uri_finds_its_way_back() {
        for app in ["shop", "a/b c", "é"] {
            for uri in ["ui://a/b.html?c#d", "ui:///a", "urn:a:b", "file:///a", "mcpapp://x/y"] {
                assert_eq!(inward(&outward(app, uri)), Some((app.to_owned(), uri.to_owned())));
            }
        }
    }
}
