//! What a server does with the fuzzer's cases, live or from a saved finding.

use wire::mcp::Transport;
use wire::transcript::{End, label};

use super::rpc::last_words;
use super::traffic::{Exchange, Fate};
use super::{Check, Server};
use crate::evidence::Evidence;
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[("server.works.survives-input", survives_input)];

/// An HTTP server may hang up on a request this long, rather than read it.
const OVERSIZED: usize = 8000;

fn loss(exchange: &Exchange) -> Option<String> {
    match (exchange.fate(), exchange.end) {
        (Fate::Lost(why), _) | (Fate::Inconclusive(why), Some(End::Unsent(_))) => Some(why),
        _ => None,
    }
}

fn survives_input(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no fuzz case was played");
    for session in &server.sessions {
        let asked: Vec<_> = session.exchanges.iter().filter(|exchange| exchange.probe == label::FUZZ).collect();
        let Some(last) = asked.last() else { continue };
        let is_alive = loss(last).is_none();
        let hung_up_on = |exchange: &Exchange| {
            session.transport != Transport::Stdio
                && exchange.text.len() > OVERSIZED
                && exchange.end != Some(&End::Expired)
        };
        let mut lost = asked.iter().filter(|exchange| !(is_alive && hung_up_on(exchange)));
        let Some((first, why)) = lost.find_map(|exchange| Some((exchange, loss(exchange)?))) else {
            verdicts.pass();
            continue;
        };
        let sent = Evidence::text(first.source(), first.text).label("the first request to go unanswered");
        match is_alive {
            false => verdicts.violated(
                Finding::new(format!("the server stopped answering: {why}"))
                    .evidence(last_words(session).unwrap_or(sent)),
            ),
            // A tool may rightly take as long as its arguments ask.
            true if first.method() == "tools/call" && first.end == Some(&End::Expired) => {
                verdicts.warn(Finding::new(format!("{} outlasted the timeout", first.name())).evidence(sent));
            }
            true => verdicts.violated(Finding::new(format!("{} was not answered: {why}", first.name())).evidence(sent)),
        }
    }
}
