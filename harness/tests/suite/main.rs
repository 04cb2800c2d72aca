//! Every integration test, in one binary because each extra one costs a link.

mod corpus;
mod fuzzing;
mod gateways;
#[cfg(target_os = "linux")]
mod hostile;
mod hosts;
mod manifests;
mod manual;
mod peers;
mod programs;
mod reports;
mod scripted;
mod server;
mod views;
