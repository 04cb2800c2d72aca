//! What travels between servers, hosts and views, and how a run records it. No I/O.

pub mod apps;
pub mod bridge;
pub mod csp;
pub mod framing;
pub mod json;
pub mod legacy;
pub mod limits;
pub mod manifest;
pub mod mcp;
pub mod probe;
pub mod rpc;
pub mod schema;
pub mod text;
pub mod transcript;

pub use transcript::Transcript;
