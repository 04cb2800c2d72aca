//! Targets that try to hang, crash, exhaust or fool a run.

mod caps;
mod targets;
