//! The requirement catalogue, the scenarios that drive a target, and the checks that judge a transcript. No I/O.

pub mod adapter;
pub mod arguments;
pub mod baseline;
pub mod catalogue;
pub mod checks;
pub mod evidence;
pub mod fuzz;
pub mod input;
mod judge;
mod maturity;
pub mod merge;
pub mod redact;
pub mod report;
pub mod scenario;
pub mod selection;
pub mod verdict;

pub use judge::judge;
pub use report::Report;
