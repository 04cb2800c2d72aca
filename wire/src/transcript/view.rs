//! What the host page and the sandbox saw of one mounted view.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ViewFact {
    Mounted(Box<Mounted>),
    /// The host posted this to the view.
    Sent(Value),
    /// The next message that is sent differs from the real one at these JSON Pointers into its params.
    Altered(Vec<String>),
    Posted(Posted),
    Page(PageEvent),
    /// The view's request with this id went on to the server.
    Relayed {
        id: Value,
    },
    /// A request of the view's that was left unanswered on purpose, and what would let it through.
    Withheld {
        request: Value,
        help: String,
    },
    /// A load that failed in the view, tried again from outside the browser. No status: unreachable.
    Refetched {
        url: String,
        status: Option<u16>,
        allows_cors: bool,
    },
    /// A barrier: what came before it was caused by the steps since the last one.
    Looked {
        label: String,
        look: Box<Look>,
    },
    /// A PNG of the frame, in base64.
    Screenshot {
        theme: String,
        png: String,
    },
    /// The view's thread did not come back within the timeout.
    Unresponsive,
    /// The view went past a limit, and was not followed any further.
    Flooded {
        limit: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mounted {
    pub scenario: String,
    pub built_in: bool,
    /// Names the view in results: its URI.
    pub subject: String,
    pub generation: Generation,
    pub tool: String,
    /// The resource's `_meta.ui`.
    pub ui: Value,
    /// The origin of the sandbox, against which relative URLs resolve.
    pub origin: String,
    /// Without a real, successful result to deliver: the flag that would get one.
    pub lacks_result: Option<String>,
    /// Vendor interfaces that the document's source names. They explain a malfunction, and never prove one.
    pub mentions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Generation {
    Apps,
    /// An mcp-ui resource embedded in a tool result.
    Legacy,
}

/// Something that the view posted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posted {
    pub data: Value,
    /// Values that postMessage carries and JSON cannot, such as `NaN`. In `data` they are null.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_json: Vec<String>,
    /// It went to the top window instead of the view's parent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub to_top: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PageEvent {
    /// The policy blocked something. `url` may also be `eval`, `wasm-eval`, `inline`, `blob` or `data`.
    Violation {
        directive: String,
        url: String,
    },
    Error(ScriptError),
    ConsoleError {
        text: String,
    },
    /// `by` is an element's name, `stylesheet`, `fetch`, `xhr` or `websocket`.
    LoadFailed {
        by: String,
        url: String,
    },
    /// A load that went through, from a foreign origin.
    Loaded {
        by: String,
        url: String,
    },
    /// The view tried to show a page by itself: `how` is `window.open` or `link`.
    Popup {
        how: String,
        url: String,
    },
    /// A link was clicked, and the view's own code took over.
    LinkHandled {
        url: String,
    },
    /// The view's document was replaced.
    Navigated,
    /// The view answered a frame that is not its parent.
    AnsweredIntruder,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptError {
    pub message: String,
    /// The source just before and from the place of the error, where that could be found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<(String, String)>,
}

/// The view's document at a barrier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    /// The start of the visible text.
    pub text: String,
    /// Changes when any visible text, field value, graphic or box does.
    pub digest: u32,
    /// Whether the text that the look searched for is visible.
    pub found: bool,
    /// Visible images, canvases, frames and controls.
    pub graphics: u32,
    /// Other elements with a background or border.
    pub boxes: u32,
    /// The page's background and text colours.
    pub colours: String,
    /// All the text has the colour of the page behind it.
    pub camouflaged: bool,
    /// A loading message or spinner.
    pub loader: Option<String>,
    pub frame_width: u32,
    pub frame_height: u32,
    pub content_width: u32,
    pub content_height: u32,
    /// Standard style variables that are used with neither a value nor a fallback.
    pub unset_variables: Vec<String>,
    /// Whether the document has any script or event handler.
    pub scripted: bool,
    pub links: u32,
    /// Things that look clickable, by whether a keyboard reaches them.
    pub keyboard_controls: u32,
    pub mouse_only_controls: u32,
    /// The document or one of its requests has yet to load.
    pub loading: bool,
    /// A timer or animation frame is due, so more may happen unprompted.
    pub busy: bool,
}

impl Look {
    /// Nothing to read, see or operate. Boxes alone may be an empty card, or a picture.
    pub fn is_bare(&self) -> bool {
        (self.text.is_empty() || self.camouflaged) && self.graphics == 0 && self.boxes <= 2
    }

    /// A loading message and nothing else. A spinner alone could be a picture.
    pub fn shows_only_loader(&self) -> bool {
        self.loader.as_ref().is_some_and(|loader| *loader == self.text && self.graphics == 0)
    }

    /// The frame follows the view's own size report, down to nothing.
    pub fn is_collapsed(&self) -> bool {
        self.frame_height <= 1
    }
}
