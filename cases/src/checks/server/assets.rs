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
        let Some(document) = view.document(verdicts) else { continue };
        let ui = view.ui();
        let csp = ui.as_ref().map_or(&serde_json::Value::Null, |ui| &ui.value()["csp"]);
        let addresses = document.select(&code).filter_map(|element| element.attr("src").or(element.attr("href")));
        let mut remote =
            addresses.filter_map(|address| Url::parse(address).ok()).filter(|url| url.scheme().starts_with("http"));
        verdicts.pass_unless(remote.find(|url| !DomainList::Resource.admits(csp, url.as_str())).map(|url| {
            let origin = url.origin().ascii_serialization();
            let evidence = Evidence::text(item.exchange.source(), url.as_str())
                .expected(format!("{origin} in csp.resourceDomains"));
            item.remark(format!("the view loads code from {origin}, which hosts will block")).evidence(evidence)
        }));
    }
}
