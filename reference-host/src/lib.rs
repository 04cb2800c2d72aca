//! A model MCP Apps host.
//!
//! [`Bridge`] holds every rule of the protocol and does no I/O. Pages and sandbox proxies only mount frames and relay.
//! [`Host`] joins them to [`Apps`] and a model, for a person to use; [`Stage`] is the same frames under a test's control.

mod apps;
mod bridge;
mod codes;
mod frame;
pub mod gateway;
mod host;
pub mod http;
mod legacy;
mod model;
pub mod offer;
mod page;
mod port;
mod process;
pub mod registry;
mod sandbox;
mod session;
mod stage;
mod upstream;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use apps::{App, Apps, Change};
pub use bridge::{Bridge, Effect};
pub use frame::{Document, Frame, FrameEvent};
pub use host::Host;
pub use legacy::{LegacyBridge, POLICY as LEGACY_POLICY, legacy_document};
pub use model::Model;
pub use port::free_port;
pub use process::{ProcessTree, end_strays};
pub use stage::Stage;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
