//! Renders a [`cases::Report`] in each format. Nothing here does I/O, and a target's text stays text in all of them.

mod diagnostic;
mod digest;
mod grid;
mod html;
mod junit;
mod markdown;
mod page;
mod sarif;
mod scenes;
mod terminal;
mod text;

#[cfg(test)]
mod sample;
#[cfg(test)]
mod tests;

pub use grid::Grid;
pub use html::html;
pub use junit::junit;
pub use markdown::markdown;
pub use sarif::sarif;
pub use terminal::{Terminal, terminal};
pub use text::printable;

/// The report as `--json` writes it.
pub fn json(report: &cases::Report) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(report)? + "\n")
}
