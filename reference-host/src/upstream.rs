//! What every request to an App's server has in common.

use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::{Value, json};
use wire::limits::{Amount, RUN, list_excess};
use wire::mcp::List;

use crate::codes::INTERNAL_ERROR;

pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// The answer to a request that could not be made.
pub fn failure(message: impl Into<String>) -> Value {
    json!({"error": {"code": INTERNAL_ERROR, "message": message.into()}})
}

/// Every entry of a list. `ask` makes one request, given its method and params.
pub async fn list_all<F: Future<Output = Value>>(
    list: List,
    ask: impl Fn(&'static str, Value) -> F,
) -> anyhow::Result<Arc<[Value]>> {
    let (mut entries, mut params, mut read) = (Vec::new(), json!({}), Amount::default());
    loop {
        let response = ask(list.method, params).await;
        let page = response["result"][list.member].as_array();
        entries.extend_from_slice(page.with_context(|| format!("{}: {}", list.method, response["error"]["message"]))?);
        read = read.plus(Amount { messages: 1, ..Amount::of(&response) });
        let too_much = || read.excess(RUN).map(|excess| format!("for {} it {excess}", list.method));
        if let Some(excess) = list_excess(list, entries.len(), read.messages).or_else(too_much) {
            bail!(excess);
        }
        match response["result"]["nextCursor"].as_str() {
            Some(cursor) => params = json!({"cursor": cursor}),
            None => return Ok(entries.into()),
        }
    }
}
