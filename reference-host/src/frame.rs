//! One view mounted on the page.

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use wire::transcript::{PageEvent, Posted};

use crate::page::Page;

/// What to show in a frame.
pub struct Document<'a> {
    pub html: &'a str,
    /// The Content Security Policy, from [`wire::csp::policy`].
    pub policy: String,
    /// Frames with one `site` may share a browser process, and those with one `name` too share storage.
    /// Each is a DNS label.
    pub site: &'a str,
    pub name: &'a str,
    pub width: f64,
    pub height: f64,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FrameEvent {
    /// The view's document has been written, and inspections are answered from now on.
    Started,
    Posted(Posted),
    Page(PageEvent),
    /// The answer to [`Frame::inspect`].
    Inspected(Value),
    /// The view went past this limit, and nothing more comes from it.
    Flooded(String),
}

/// Dropping it removes the frame.
pub struct Frame {
    pub(crate) id: u64,
    pub(crate) origin: String,
    pub(crate) page: Page,
    pub(crate) events: mpsc::UnboundedReceiver<FrameEvent>,
}

impl Frame {
    /// The origin of the sandbox, and of the view within it.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The next event, or `None` once the page has gone.
    pub async fn next(&mut self) -> Option<FrameEvent> {
        self.events.recv().await
    }

    pub fn post(&self, message: &Value) {
        self.command("post", message);
    }

    /// Has the proxy itself send these notifications the moment that the view is initialized. They
    /// still have to be posted, and then go no further.
    pub fn prime(&self, messages: &[Value]) {
        self.post(&wire::bridge::notification(
            &format!("{}prime", wire::bridge::SANDBOX_PREFIX),
            json!({"messages": messages}),
        ));
    }

    pub fn resize(&self, height: f64) {
        self.command("resize", &json!(height));
    }

    /// Puts the frame in front of the others, on the background of `theme`.
    pub fn show(&self, theme: &str) {
        self.command("show", &json!(theme));
    }

    /// Asks the sandbox about the view's document; `assets/inspect.js` lists the questions. The
    /// answer comes after everything that earlier posts caused at once.
    pub fn inspect(&self, question: &Value) {
        self.command("inspect", question);
    }

    pub(crate) fn command(&self, verb: &str, argument: &Value) {
        self.page.command(self.id, verb, argument);
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.command("remove", &Value::Null);
        self.page.forget(self.id);
    }
}
