//! Targets that try to hang, crash, exhaust or fool a run.

mod caps;
mod control;
mod secrets;
mod targets;
