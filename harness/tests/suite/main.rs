//! Every integration test, in one binary because each extra one costs a link.

mod fuzzing;
mod gateways;
mod hosts;
mod manifests;
mod manual;
mod peers;
mod reports;
mod scripted;
mod server;
mod views;
