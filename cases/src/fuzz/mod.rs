//! The fuzzer's cases, and how to make one smaller. They are scenario steps, so a finding is saved as it was played.

pub mod server;
pub mod shrink;
mod values;

/// The checks that hold whatever a server is sent. Refusing bad input breaks none of them.
pub const SERVER_ORACLES: [&str; 11] = [
    "server.works.survives-input",
    "server.rpc.envelope",
    "server.rpc.answers-requests",
    "server.rpc.echoes-id",
    "server.rpc.result-object",
    "server.rpc.error-shape",
    "server.stdio.stdout-pure",
    "server.stdio.one-line",
    "server.tools.result-shape",
    "server.tools.structured-object",
    "server.tools.output-conforms",
];
