//! Targets that try to hang, crash, exhaust or fool a run.

pub mod caps;
mod control;
mod secrets;
mod targets;
