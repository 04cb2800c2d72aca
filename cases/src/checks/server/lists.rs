//! Core MCP: paginated lists, and their stability.

use std::collections::{BTreeSet, HashSet};

use wire::apps;
use wire::mcp::{self, LISTS, List};
use wire::transcript::label;

use super::model::{entries, is_answered, pages, tool_name};
use super::traffic::{Exchange, Fate, Session};
use super::{Check, Server, each};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.pagination.stable", stable),
    ("server.pagination.invalid-cursor", invalid_cursor),
    ("server.tools.list-stable", list_stable),
    ("server.tools.list-order", list_order),
    ("server.stateless.no-prior-request", no_prior_request),
];

/// The walks that took more than one page.
pub fn paginated<'a>(server: &Server<'a>) -> impl Iterator<Item = (List, Vec<&'a Exchange<'a>>)> {
    let walks = LISTS
        .into_iter()
        .flat_map(|list| [label::LIST, "list-again"].map(|probe| (list, pages(server.main, probe, list))));
    walks.filter(|(_, pages)| pages.len() > 1)
}

fn stable(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no list has a second page", paginated(server), |(list, pages)| {
        let (mut cursors, mut seen) = (HashSet::new(), HashSet::new());
        pages.into_iter().filter(|page| matches!(page.fate(), Fate::Answered)).find_map(|page| {
            let (entries, cursor) = (page.result().at(list.member), page.result().at("nextCursor"));
            match () {
                () if !page.has_result() => {
                    Some(page.got(&format!("{} with the server's own cursor", list.method), "the next page"))
                }
                () if cursor.text().is_some_and(|cursor| !cursors.insert(cursor)) => Some(cursor.expected(
                    format!("{} gives the same cursor again, so it never ends", list.method),
                    "a new cursor, or none",
                )),
                () => (entries.get(0).is_some() && !seen.insert(entries.to_string()))
                    .then(|| entries.outlined(format!("{} repeats a page", list.method))),
            }
        })
    });
}

fn invalid_cursor(server: &Server, verdicts: &mut Verdicts) {
    for exchange in server.answered("invalid-cursor", verdicts) {
        let finding = exchange.got("tools/list with a made-up cursor", "error -32602");
        match () {
            () if exchange.code() == Some(-32602) => verdicts.pass(),
            () if paginated(server).any(|(list, _)| list == mcp::TOOLS) => verdicts.violated(finding),
            () => verdicts.note(finding),
        }
    }
}

/// The name and view of each tool that one walk found, if every page was served.
fn walk<'a>(session: &'a Session<'a>, probe: &str) -> Option<Vec<(&'a str, Option<&'a str>)>> {
    let pages = pages(session, probe, mcp::TOOLS);
    let served = !pages.is_empty() && pages.iter().all(|page| page.has_result());
    served.then(|| {
        entries(&pages, mcp::TOOLS).iter().map(|tool| (tool_name(tool), apps::view_uri(tool.value()))).collect()
    })
}

type Offer<'a> = BTreeSet<(&'a str, Option<&'a str>)>;

/// The tools as two connections saw them, each with Apps and without. The main one began with
/// Apps, the other without, and the main one read its list again last.
struct Alternation<'a> {
    main_with: Offer<'a>,
    main_without: Offer<'a>,
    other_with: Offer<'a>,
    other_without: Offer<'a>,
}

impl<'a> Alternation<'a> {
    fn of(server: &Server<'a>, verdicts: &mut Verdicts) -> Option<Self> {
        let offer = |session, probe| walk(session, probe).map(Offer::from_iter);
        let read = || {
            let (other, _) = server.plain_list()?;
            let main_with = offer(server.main, label::LIST)
                .filter(|first| offer(server.main, "list-again").as_ref() == Some(first))?;
            let main_without = offer(server.main, "list-swapped").unwrap_or_default();
            let other_without = offer(other, label::LIST).unwrap_or_default();
            Some(Self { main_with, main_without, other_with: offer(other, "list-swapped")?, other_without })
        };
        read().or_else(|| {
            verdicts.not_exercised("the tool list changed during the run, or a second connection could not read it");
            None
        })
    }

    /// Whether a connection kept to the views that its earlier request was offered.
    fn is_sticky(&self) -> bool {
        let views = |offer: &Offer<'a>| offer.iter().filter_map(|(_, view)| *view).collect::<BTreeSet<_>>();
        views(&self.main_with) != views(&self.other_without)
            && (self.main_without == self.main_with || self.other_with == self.other_without)
    }
}

fn list_stable(server: &Server, verdicts: &mut Verdicts) {
    let Some(lists) = Alternation::of(server, verdicts) else { return };
    match lists.main_with.symmetric_difference(&lists.other_with).next() {
        None => verdicts.pass(),
        Some(_) if lists.is_sticky() => verdicts.blocked_by("server.stateless.no-prior-request"),
        Some((name, _)) => {
            verdicts.violated(format!("two connections with the same capabilities differ over the tool {name}"))
        }
    }
}

fn no_prior_request(server: &Server, verdicts: &mut Verdicts) {
    let Some((_, opening)) = server.plain_list() else { return };
    let Some(opening) = opening.first().filter(|opening| is_answered(opening, verdicts)) else { return };
    if !opening.has_result() && walk(server.main, "list-swapped").is_some() {
        return verdicts
            .violated(opening.got("tools/list as a connection's first request", "the same result as later"));
    }
    if let Some(lists) = Alternation::of(server, verdicts) {
        let words = "the tools on offer follow the capabilities of an earlier request, not those of the request itself";
        verdicts.pass_unless(lists.is_sticky().then(|| words.into()));
    }
}

fn list_order(server: &Server, verdicts: &mut Verdicts) {
    let Some((first, again)) = walk(server.main, label::LIST).zip(walk(server.main, "list-again")) else { return };
    match first.iter().zip(&again).find(|(a, b)| a != b) {
        _ if BTreeSet::from_iter(&first) != BTreeSet::from_iter(&again) => {
            verdicts.not_exercised("the tools changed during the run")
        }
        Some(((was, _), (is, _))) => verdicts.violated(format!("listed again, {is} stands where {was} stood")),
        None => verdicts.pass(),
    }
}
