//! `server --no-browser`: the checks of the wire.

pub mod mutants;
