//! One module for each subcommand, and what they share.

pub mod catalogue;
pub mod completions;
mod corpus;
pub mod demo;
pub mod doctor;
pub mod fuzz;
pub mod gateway;
pub mod host;
mod idle;
pub mod init;
pub mod judging;
pub mod manifest;
mod mcp_config;
pub mod project;
pub mod replay;
pub mod report;
pub mod serve;
mod serve_host;
pub mod server;
mod story;
pub mod target;
