//! Drives a target and records what happens. It gives no verdicts.

pub mod discovery;
pub mod gateways;
pub mod hosts;
pub mod player;
pub mod policy;
pub mod probes;
mod server_steps;
pub mod survey;
pub mod views;

pub use player::Player;
pub use server_steps::{ServerContext, ServerSide};
