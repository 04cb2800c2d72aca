//! Core MCP from 2026-07-28: caching hints.

use wire::json::is_integer;
use wire::mcp::{self, LISTS};

use super::lists::paginated;
use super::stateless::results;
use super::{Check, Server, each};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[("server.cache.fields", fields), ("server.cache.scope-consistent", scope_consistent)];

fn fields(server: &Server, verdicts: &mut Verdicts) {
    let is_cacheable = |method: &str| {
        ["server/discover", "resources/read"].contains(&method) || LISTS.iter().any(|list| list.method == method)
    };
    for result in results(server).filter(|result| mcp::is_complete(result) && is_cacheable(result.exchange.method())) {
        let lifetime =
            result.at("ttlMs").unless(|ttl| is_integer(ttl) && ttl.as_f64() >= Some(0.0), "an integer of 0 or more");
        verdicts.pass_unless(
            lifetime.or_else(|| result.at("cacheScope").unless_among("cacheScope", &["public", "private"])),
        );
    }
}

fn scope_consistent(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no list has a second page", paginated(server), |(list, pages)| {
        let mut scopes = pages.iter().map(|page| page.result().at("cacheScope")).filter(|scope| scope.is_string());
        let first = scopes.next()?;
        let other = scopes.find(|scope| **scope != *first)?;
        Some(other.expected(format!("the pages of {} differ in cacheScope", list.method), &*first))
    });
}
