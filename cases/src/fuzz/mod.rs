//! The fuzzer's cases, and how to make one smaller. They are scenario steps, so a finding is saved as it was played.

pub mod host;
pub mod messages;
pub mod server;
pub mod shrink;
mod values;
pub mod view;
