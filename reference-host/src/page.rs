//! One host page in a browser, at the other end of a control socket.

use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::frame::{Document, Frame, FrameEvent};
use crate::sandbox::{OpenFrame, Sandbox};

pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
/// In place of a frame's id, it marks what is for or from the page itself.
const THE_PAGE: u64 = 0;

#[derive(Clone)]
pub(crate) struct Page {
    pub sandbox: Arc<Sandbox>,
    commands: mpsc::UnboundedSender<String>,
}

impl Page {
    /// Commands wait in the receiver until it is given to [`Self::relay`].
    pub fn new(sandbox: Arc<Sandbox>) -> (Self, mpsc::UnboundedReceiver<String>) {
        let (commands, receiver) = mpsc::unbounded_channel();
        (Self { sandbox, commands }, receiver)
    }

    /// `permissions` is the resource's `_meta.ui.permissions`.
    pub fn mount(&self, document: Document, permissions: &Value) -> Frame {
        let Document { html, policy, site, name, width, height } = document;
        let (sender, events) = mpsc::unbounded_channel();
        let mut frames = self.sandbox.frames();
        frames.mounted += 1;
        let id = frames.mounted;
        if !self.commands.is_closed() {
            frames.open.insert(id, OpenFrame { policy, events: sender, page: self.commands.clone() });
        }
        // Browsers resolve every name under `localhost` to loopback, and treat each as a site of its own.
        let origin = format!("http://{name}.{site}.localhost:{}", self.sandbox.port);
        let url = format!("{origin}/?frame={id}");
        let granted = wire::apps::PERMISSIONS.iter().filter(|(key, _)| permissions[key].is_object());
        let allow = granted.map(|(_, feature)| *feature).collect::<Vec<_>>().join("; ");
        self.command(id, "mount", &json!({"url": url, "html": html, "width": width, "height": height, "allow": allow}));
        Frame { id, origin, page: self.clone(), events }
    }

    /// Updates the page's own interface; `assets/workbench.js` lists the verbs.
    pub fn tell(&self, verb: &str, argument: Value) {
        self.command(THE_PAGE, verb, &argument);
    }

    pub fn command(&self, frame: u64, verb: &str, argument: &Value) {
        // When the page has gone, frames learn it from the end of their events.
        let _ = self.commands.send(format!(r#"{{"frame":{frame},"verb":"{verb}","argument":{argument}}}"#));
    }

    pub fn forget(&self, id: u64) {
        self.sandbox.frames().open.remove(&id);
    }

    /// Runs until the page goes. What the user does there is passed to `acted`.
    pub async fn relay(&self, socket: WebSocket, mut commands: mpsc::UnboundedReceiver<String>, acted: impl Fn(&str)) {
        let (mut sink, mut stream) = socket.split();
        let sending = async {
            while let Some(command) = commands.recv().await
                && sink.send(Message::text(command)).await.is_ok()
            {}
        };
        let receiving = async move {
            while let Some(Ok(message)) = stream.next().await {
                if let Message::Text(line) = message {
                    self.route(&line, &acted);
                }
            }
        };
        tokio::select! { () = sending => {}, () = receiving => {} }
        commands.close();
        self.sandbox.frames().open.retain(|_, frame| !frame.page.is_closed());
    }

    /// A line from the page is a frame's id, a space, and an event.
    fn route(&self, line: &str, acted: impl Fn(&str)) -> Option<()> {
        let (id, event) = line.split_once(' ')?;
        let id = id.parse().ok()?;
        if id == THE_PAGE {
            acted(event);
            return Some(());
        }
        let event = serde_json::from_str(event)
            .unwrap_or_else(|error| FrameEvent::Flooded(format!("a message that cannot be read ({error})")));
        self.sandbox.frames().open.get(&id)?.events.send(event).ok()
    }
}
