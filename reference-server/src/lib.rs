//! A model MCP Apps server: a grocery inventory with a dashboard, on rmcp.
//!
//! It speaks the `initialize` revisions and stateless 2026-07-28, over stdio and Streamable HTTP. What is particular to
//! MCP Apps is in [`apps`]; the view is in the `view` folder beside `src`.

pub mod apps;
mod dashboard;
pub mod fixtures;
mod inventory;
mod server;
mod tools;
mod transport;

pub use server::GroceryServer;
pub use transport::{MCP_PATH, router, serve_http, serve_stdio};

/// The manifest that runs this App in `serve host --apps`.
pub const MANIFEST: &str = include_str!("../openclaw.mcpapp.json");
