//! `server` with a browser: the checks of views.

pub mod cases;
mod mutants;
mod runs;
mod scale;
