//! One module for each subcommand, and what they share.

pub mod catalogue;
mod judging;
pub mod replay;
pub mod serve;
pub mod server;
mod target;
