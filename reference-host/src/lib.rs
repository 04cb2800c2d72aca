//! A model MCP Apps host.
//!
//! [`Bridge`] holds every rule of the protocol and does no I/O. [`Stage`] serves the page and the
//! sandbox proxy, which only mount frames and relay.

mod bridge;
mod frame;
mod legacy;
pub mod offer;
mod stage;

pub use bridge::{Bridge, Effect};
pub use frame::{Document, Frame, FrameEvent};
pub use legacy::{LegacyBridge, legacy_document};
pub use stage::Stage;
