//! `server --no-browser`: the checks of the wire, and all that it takes to reach a server.

mod access;
mod bad_input;
mod calls;
mod files;
pub mod mutants;
mod settings;
