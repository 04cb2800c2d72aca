//! Core MCP: the stdio transport.

use serde_json::Value;
use wire::mcp::Transport;
use wire::rpc::{self, Kind};
use wire::transcript::Flaw;

use super::traffic::{Payload, Session};
use super::{Check, Server};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.stdio.stdout-pure", stdout_pure),
    ("server.stdio.one-line", one_line),
    ("server.stdio.stderr-logs", stderr_logs),
    ("server.stdio.exits-on-eof", exits_on_eof),
];

/// How many stray lines of a process are tried as the start of a message.
const STARTS_TRIED: usize = 8;

fn impure(line: &Payload) -> Finding {
    Finding::new("the server wrote something to stdout that is not an MCP message")
        .evidence(line.evidence().expected("it on stderr"))
}

fn stdout_pure(server: &Server, verdicts: &mut Verdicts) {
    for line in server.payloads() {
        match () {
            () if line.text.starts_with('\u{feff}') => {
                verdicts.violated("stdout has a byte order mark, which JSON parsers refuse")
            }
            () if line.is_rpc() || line.messages.iter().any(|message| message.get("jsonrpc").is_some()) => {
                verdicts.pass()
            }
            () if line.text.trim().is_empty() => {
                verdicts.warn("stdout has a blank line, which clients report as a parse error")
            }
            () => verdicts.violated(impure(line)),
        }
    }
}

/// Messages that no client can read, because other output stands before them on their line.
pub fn buried_messages(sessions: &[Session], verdicts: &mut Verdicts) {
    let lines =
        sessions.iter().filter(|session| session.transport == Transport::Stdio).flat_map(|session| &session.payloads);
    for line in lines.filter(|line| !line.is_rpc() && !line.text.starts_with('{')) {
        let buried = line.text.find("{\"").and_then(|at| rpc::parse(&line.text[at..]).ok());
        if buried.is_some_and(|message| rpc::kind(&message) == Kind::Response) {
            verdicts.violated(impure(line));
        }
    }
}

fn one_line(server: &Server, verdicts: &mut Verdicts) {
    split_messages(server.sessions.iter().copied(), verdicts);
    verdicts.pass();
}

/// Messages that are not one whole line of UTF-8.
pub fn split_messages<'a>(sessions: impl IntoIterator<Item = &'a Session<'a>>, verdicts: &mut Verdicts) {
    let finding = |line: &Payload, words: &str| {
        Finding::new(words).evidence(line.evidence().expected("one message, then a newline"))
    };
    for lines in
        sessions.into_iter().filter(|session| session.transport == Transport::Stdio).map(|session| &session.payloads)
    {
        for line in lines.iter().filter(|line| line.is_rpc()) {
            match line.flaw {
                Some(Flaw::NotUtf8) => verdicts.violated(finding(line, "a message is not UTF-8")),
                Some(Flaw::NoNewline) => {
                    verdicts.violated(finding(line, "a message has no newline after it, so clients wait for ever"))
                }
                None => {}
            }
        }
        let starts =
            lines.iter().enumerate().filter(|(_, line)| line.messages.is_empty() && line.text.starts_with('{'));
        for (at, start) in starts.take(STARTS_TRIED) {
            let joined: String =
                lines[at..].iter().take_while(|line| !line.is_rpc()).map(|line| line.text.trim_end()).collect();
            let first = serde_json::Deserializer::from_str(&joined).into_iter::<Value>().next().and_then(Result::ok);
            if first.is_some_and(|message| rpc::kind(&message) != Kind::Other) {
                verdicts.violated(finding(start, "a message is spread over several lines, or shares one with another"));
            }
        }
    }
}

fn stderr_logs(server: &Server, verdicts: &mut Verdicts) {
    match server.sessions.iter().find_map(|session| session.stderr?.lines().next()) {
        Some(line) => verdicts.note(Finding::new("the server logs to stderr").evidence(Evidence::text("stderr", line))),
        None => verdicts.not_applicable("the server wrote nothing to stderr"),
    }
}

fn exits_on_eof(server: &Server, verdicts: &mut Verdicts) {
    for session in server.sessions.iter().filter(|session| session.hung_up) {
        verdicts
            .pass_unless((!session.exited).then(|| "the process went on running after its stdin had closed".into()));
    }
}
