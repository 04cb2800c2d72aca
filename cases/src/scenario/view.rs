//! The steps that drive a view.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Edits, Scenario};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct Open {
    /// The tool to call, whose view is then shown. The default is that of the last `call` or `open`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The default is what `--call` gives, or else arguments made from the tool's `inputSchema`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// Whether the tool is called. If not, its view has no result.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub call: bool,
    /// Whether the tool's input and result are sent right after the handshake.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub deliver: bool,
    /// Start from an empty host context and only the capabilities that relay to the server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bare: bool,
    /// Members of the host context to replace.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub context: Map<String, Value>,
    /// Members of the host capabilities to replace.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub capabilities: Map<String, Value>,
    /// Answer every request for a display mode with the current one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refuse_modes: bool,
    #[serde(skip_serializing_if = "Handshake::is_answer")]
    pub handshake: Handshake,
}

impl Default for Open {
    fn default() -> Self {
        let (tool, arguments, bare, context, capabilities, refuse_modes, handshake) = Default::default();
        Self { tool, arguments, call: true, deliver: true, bare, context, capabilities, refuse_modes, handshake }
    }
}

/// How the host answers `ui/initialize`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Handshake {
    #[default]
    Answer,
    /// Only once the view has done all that it does unprompted.
    Hold,
    /// With an error.
    Refuse,
}

impl Handshake {
    fn is_answer(&self) -> bool {
        *self == Self::Answer
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    /// The arguments as a model streams them: none, then cut short, then changed.
    PartialInput,
    Input,
    /// Input without `arguments`, if the tool requires none; else the usual input.
    NoArguments,
    Result,
    /// A result with `isError` and no `structuredContent`.
    ErrorResult,
    Cancellation,
}

/// A tool notification that differs from the real one.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Alter {
    pub deliver: Delivery,
    /// Changes to its params.
    pub with: Edits,
}

/// A message from the host. With an `id` it is a request.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Send {
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Type {
    /// A field or a `select`, by CSS, or by XPath when it starts with `/`.
    pub into: String,
    /// Replaces the field's text, or names the option. A newline presses Enter.
    pub text: String,
}

/// An experiment whose next move depends on what the view does.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Probe {
    /// If the view keeps growing, find out whether resizing its frame is the cause.
    Growth,
    /// Post to the view from a frame that is not its parent.
    Intruder,
    /// Click its external links, without following them.
    Links,
    /// List and call the view's own tools, if it declares any.
    Tools,
}

/// The names of the built-in scenarios that checks tell apart.
pub mod name {
    pub const PROMPT: &str = "view/prompt";
    pub const LATE: &str = "view/late";
    pub const BARE: &str = "view/bare";
    pub const NARROW: &str = "view/narrow";
    pub const REMOUNT: &str = "view/remount";
    pub const REFUSED: &str = "view/refused";
    pub const OTHER_RESULT: &str = "view/other-result";
}

/// The labels of the looks that checks tell apart. A look closes the phase that it is named for.
pub mod phase {
    pub const HANDSHAKE: &str = "handshake";
    pub const HELD: &str = "held";
    pub const READY: &str = "ready";
    pub const INPUT: &str = "input";
    pub const RESULT: &str = "result";
    pub const GROWING: &str = "growing";
    pub const PINNED: &str = "pinned";
    pub const STILL_PINNED: &str = "still-pinned";
    pub const RELEASED: &str = "released";
    pub const PROTOCOL: &str = "protocol";
    pub const THEME: &str = "theme";
    pub const LOCALE: &str = "locale";
    pub const TOOLS: &str = "tools";
    pub const INTRUDER: &str = "intruder";
    pub const LINKS: &str = "links";
    pub const PARTIAL: &str = "partial";
    pub const NO_ARGUMENTS: &str = "no-arguments";
    pub const CANCELLED: &str = "cancelled";
    pub const ERROR_RESULT: &str = "error-result";
    pub const TEARDOWN: &str = "teardown";
    /// After a step of a user's scenario.
    pub const STEP: &str = "step";
    /// This look opens its phase instead: all that follows it is the fuzzer's doing.
    pub const FUZZ: &str = "fuzz";
}

/// Text that only the intruder sends, and the id of its ping.
pub const INTRUDER_MARK: &str = "sent-by-another-frame";
/// Text that only partial input holds.
pub const PARTIAL_MARK: &str = "only-partial";
/// The ids of the requests that probe a view's own tools.
pub mod tool_probe {
    pub const LIST: &str = "list-tools";
    pub const LIST_AGAIN: &str = "list-tools-again";
    pub const CALL: &str = "call-tool";
    pub const UNKNOWN: &str = "call-unknown-tool";
    pub const MISTYPED: &str = "call-tool-mistyped";
}

/// Played once for each view.
pub fn for_each_view() -> Vec<Scenario> {
    super::built_in(&[("view/each-view.yaml", include_str!("../../scenarios/view/each-view.yaml"))])
}

/// Played for each further kind of result that a view is shown, and for legacy views.
pub fn for_each_result() -> Vec<Scenario> {
    super::built_in(&[("view/each-result.yaml", include_str!("../../scenarios/view/each-result.yaml"))])
}

/// What a user might write for the reference server.
pub fn example() -> Vec<Scenario> {
    super::built_in(&[("order-low-stock.yaml", include_str!("../../scenarios/examples/order-low-stock.yaml"))])
}
