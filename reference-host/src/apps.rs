//! Where the host gets its Apps.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::broadcast;

/// Some named MCP servers. Pages see only this, and so never an address or a header.
pub trait Apps: Send + Sync + 'static {
    fn list(&self) -> Vec<App>;

    /// Relays one request, with the App's own tool names and URIs. The answer has `result` or `error`, and dropping
    /// the future cancels the request.
    fn request(&self, app: &str, method: &str, params: Value) -> BoxFuture<'static, Value>;

    fn changes(&self) -> broadcast::Receiver<Change>;
}

#[derive(Clone, Debug, Serialize)]
pub struct App {
    pub id: String,
    /// A word for people, such as `Running` or `Failed`.
    pub state: String,
    /// Why it is in that state, when that needs saying.
    pub detail: Option<String>,
    /// What goes before each tool's name when the model is offered it.
    pub prefix: String,
    /// Under their own names. Empty unless it is running.
    pub tools: Arc<[Value]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// An App came, went or changed state.
    States,
    /// An App sent this `notifications/…/list_changed`, and [`Apps::list`] already reflects it.
    List { app: String, method: String },
}
