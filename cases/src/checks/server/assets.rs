//! Apps: what a view's markup loads, for runs in which no browser shows it.

use scraper::Selector;
use url::Url;
use wire::csp::DomainList;

use super::views::readable;
use super::{Check, Server};
use crate::evidence::Evidence;
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[("server.meta.csp-covers-markup", csp_covers_markup)];

fn csp_covers_markup(server: &Server, verdicts: &mut Verdicts) {
    if !server.browserless {
        return verdicts.not_applicable("the browser shows what the view really loads");
    }
    let Ok(code) = Selector::parse("script[src]:not([nomodule]), link[rel~=stylesheet i][href]") else { return };
    for (view, item) in readable(server, verdicts) {
        let Some(document) = view.document() else { continue };
        let ui = view.ui();
        let declared = ui.as_ref().map(|ui| DomainList::Resource.entries(&ui.value()["csp"])).unwrap_or_default();
        let addresses = document.select(&code).filter_map(|element| element.attr("src").or(element.attr("href")));
        let mut remote =
            addresses.filter_map(|address| Url::parse(address).ok()).filter(|url| url.scheme().starts_with("http"));
        verdicts.pass_unless(remote.find(|url| !declared.iter().any(|source| may_admit(source, url))).map(|url| {
            let origin = url.origin().ascii_serialization();
            let evidence = Evidence::text(item.exchange.source(), url.as_str())
                .expected(format!("{origin} in csp.resourceDomains"));
            item.remark(format!("the view loads code from {origin}, which hosts will block")).evidence(evidence)
        }));
    }
}

/// Whether a CSP source names the host of `url`. Ports and paths are left to the browser.
fn may_admit(source: &str, url: &Url) -> bool {
    let source = source.to_ascii_lowercase();
    let authority = source.split_once("://").map_or(source.as_str(), |(_, rest)| rest);
    let (named, host) = (authority.split([':', '/']).next().unwrap_or_default(), url.host_str().unwrap_or_default());
    ["http:", "https:"].contains(&source.as_str())
        || named.strip_prefix('*').map_or(named == host, |suffix| host.ends_with(suffix))
}
