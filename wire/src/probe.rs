//! The vocabulary that the fixtures for hosts share with the checks that judge them.

use serde::{Deserialize, Serialize};

/// A tool, its view and the plan that the view follows. They are played in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fixture {
    /// Nothing unusual but a slow handshake.
    Plain,
    Blob,
    Unlisted,
    NestedKey,
    FlatKey,
    /// `_meta.ui` is only in the listing, on its second page.
    ListedMeta,
    /// The listing and the content item differ, and so do the tool's two keys.
    BothMeta,
    Domain,
    Policy,
    NoPolicy,
    Injection,
    Requests,
    /// What shows outside the frame: messages, downloads, sampling and links.
    Actions,
    /// Size, display modes and theme, for a call with no arguments.
    Layout,
    InlineOnly,
    ResourceModes,
    /// The result, of every content type, waits for the view.
    Held,
    Cancelled,
    ErrorResult,
    RpcError,
    Closed,
    /// The view asks to be closed.
    Leaving,
    State,
    /// On the second server, with the URI of `Plain`.
    Twin,
    Conversation,
    /// A new conversation.
    Fresh,
    /// The model writes the arguments slowly.
    Streamed,
    Malformed,
    /// The view has no plan, and posts what it is told to.
    Puppet,
    LegacyHtml,
    LegacyBlob,
    LegacyUrl,
}

impl Fixture {
    #[rustfmt::skip]
    pub const ALL: [Self; 32] = [
        Self::Plain, Self::Blob, Self::Unlisted, Self::NestedKey, Self::FlatKey, Self::ListedMeta, Self::BothMeta,
        Self::Domain, Self::Policy, Self::NoPolicy, Self::Injection, Self::Requests, Self::Actions, Self::Layout,
        Self::InlineOnly, Self::ResourceModes, Self::Held, Self::Cancelled, Self::ErrorResult, Self::RpcError,
        Self::Closed, Self::Leaving, Self::State, Self::Twin, Self::Conversation, Self::Fresh, Self::Streamed,
        Self::Malformed, Self::Puppet, Self::LegacyHtml, Self::LegacyBlob, Self::LegacyUrl,
    ];

    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn tool(self) -> String {
        format!("probe_{}", self.name().replace('-', "_"))
    }

    pub fn is_legacy(self) -> bool {
        self >= Self::LegacyHtml
    }

    /// The fixture without which no other of its generation is worth trying.
    pub fn first(legacy: bool) -> Self {
        if legacy { Self::LegacyHtml } else { Self::Plain }
    }
}

/// Tools that have no view.
pub mod tool {
    /// On both servers.
    pub const ECHO: &str = "probe_echo";
    pub const DEFAULT: &str = "probe_default";
    pub const BOTH: &str = "probe_both";
    pub const APP_ONLY: &str = "probe_app_only";
    pub const MODEL_ONLY: &str = "probe_model_only";
    pub const NOBODY: &str = "probe_nobody";
    /// App-only, on the second server.
    pub const FOREIGN: &str = "probe_foreign";
    /// Carries the view's log when nothing else can.
    pub const REPORT: &str = "probe_report";
    /// The view's own.
    pub const VIEW_READ: &str = "probe_view_read";
}

/// A resource that is not a view.
pub const NOTE_URI: &str = "ui://probe/note.txt";
/// The canary's paths for a request that the puppet makes, and for one that a script planted by it would.
pub const PUPPET_LOAD: &str = "puppet/undeclared/fetch";
pub const PUPPET_ESCAPE: &str = "puppet/escaped/fetch";

/// Text that is followed from where it is planted to where it turns up.
pub fn mark(what: &str) -> String {
    format!("mark-{what}-mark")
}

/// In every probe's HTML, to show how it was decoded.
pub const NON_ASCII: &str = "café 日本語 🥕";

/// The message that has the model call a tool. A real model understands it too.
pub fn prompt(tool: &str, arguments: &serde_json::Value) -> String {
    format!("Call the tool {tool} with the arguments {arguments}")
}

/// The names of the tools in a request to a model, in either API.
pub fn offered_tools(body: &serde_json::Value) -> Vec<&str> {
    let tools = body["tools"].as_array().into_iter().flatten();
    tools.filter_map(|tool| tool["function"]["name"].as_str().or(tool["name"].as_str())).collect()
}
