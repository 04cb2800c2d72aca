//! `server` with a browser: the checks of views.

mod cases;
mod mutants;
mod runs;
mod scale;
