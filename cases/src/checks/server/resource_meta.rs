//! Apps: a view's `_meta.ui`.

use serde_json::Value;
use wire::apps::{DISPLAY_MODES, PERMISSIONS};
use wire::csp::DomainList;

use super::spot::Spot;
use super::views::readable;
use super::{Check, Server, each};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.meta.ui-object", ui_object),
    ("server.meta.placement", placement),
    ("server.meta.either-location", either_location),
    ("server.meta.prefer-content-item", prefer_content_item),
    ("server.meta.csp-shape", csp_shape),
    ("server.meta.csp-key-names", csp_key_names),
    ("server.meta.csp-origins", csp_origins),
    ("server.meta.permissions-shape", permissions_shape),
    ("server.meta.domain-type", domain_type),
    ("server.meta.prefers-border-type", prefers_border_type),
    ("server.meta.prefers-border-explicit", prefers_border_explicit),
    ("server.meta.display-modes", display_modes),
    ("server.meta.preferred-mode-listed", preferred_mode_listed),
];

/// Each `_meta.ui` of a view, on its content item and on its listing entry.
fn metas<'a>(server: &Server<'a>) -> impl Iterator<Item = Spot<'a>> {
    server.views.iter().flat_map(|view| view.item.iter().chain(&view.listed)).filter_map(Spot::ui)
}

fn settings<'a>(server: &Server<'a>, key: &'static str) -> impl Iterator<Item = Spot<'a>> {
    metas(server).filter_map(move |ui| ui.member(key))
}

fn ui_object(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no view has _meta.ui", metas(server), |ui| ui.unless_object());
}

fn placement(server: &Server, verdicts: &mut Verdicts) {
    for (view, item) in readable(server, verdicts) {
        let (result, meta) = (item.exchange.result().about(view.uri), item.at("_meta"));
        let holders =
            [result.at("_meta").at("ui"), item.at("meta").at("ui"), item.at("ui"), meta.clone(), item.clone()];
        let misplaced = |key: &str| {
            let flat = [format!("ui/{key}"), format!("ui.{key}")].map(|flat| meta.member(&flat));
            let found = holders.iter().map(|holder| holder.member(key)).chain(flat).flatten().next()?;
            let words = format!("{key} is where no host looks for it");
            let applied = view.ui().is_some_and(|ui| ui.member(key).is_some());
            (!applied).then(|| found.expected(words, format!("it at contents[…]._meta.ui.{key}")))
        };
        verdicts.pass_unless(["csp", "permissions"].into_iter().find_map(misplaced));
    }
}

fn either_location(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no view has _meta.ui");
    for (view, item) in readable(server, verdicts) {
        match (item.ui(), view.listed.as_ref().and_then(Spot::ui)) {
            (Some(_), Some(_)) => {
                verdicts.note(item.remark("_meta.ui is on both the content item and the listing entry"))
            }
            (None, Some(_)) => verdicts.note(item.remark("_meta.ui is only on the listing entry")),
            (Some(_), None) => verdicts.pass(),
            (None, None) => {}
        }
    }
}

fn prefer_content_item(server: &Server, verdicts: &mut Verdicts) {
    for (view, item) in readable(server, verdicts) {
        verdicts.pass_unless(["csp", "permissions"].into_iter().find_map(|key| {
            let listed = view.listed.as_ref()?.ui()?.member(key).filter(|_| item["_meta"]["ui"].get(key).is_none())?;
            let words =
                format!("{key} is only on the listing entry, so hosts that read the content item do not apply it");
            Some(listed.expected(words, "it on the content item too"))
        }));
    }
}

/// The list that `key` is most likely meant for, if it is not itself the name of one.
fn meant_list(key: &str) -> Option<DomainList> {
    let plain = key.to_lowercase().replace(['_', '-'], "");
    let near = |list: &DomainList| strsim::levenshtein(&plain, &list.key().to_lowercase()) <= 2;
    let stem = plain.trim_end_matches("domains").trim_end_matches("src").trim_end_matches("uri");
    let named = DomainList::opening(stem).or((stem == "resource").then_some(DomainList::Resource));
    DomainList::ALL.into_iter().find(near).or(named).filter(|list| list.key() != key)
}

fn is_list(key: &str) -> bool {
    DomainList::ALL.iter().any(|list| list.key() == key)
}

fn csp_shape(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no view has a csp");
    for csp in settings(server, "csp") {
        verdicts.pass_unless(csp.unless_object());
        for (key, list) in csp.members() {
            if is_list(key) {
                verdicts
                    .pass_unless(list.unless_array().or_else(|| list.items().find_map(|entry| entry.unless_string())));
            } else if meant_list(key).is_none() {
                verdicts.note(list.finding("hosts ignore this key of csp"));
            }
        }
    }
}

fn csp_key_names(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no view has a csp", settings(server, "csp"), |csp| {
        csp.members().find_map(|(key, list)| {
            let meant = meant_list(key).filter(|meant| csp.member(meant.key()).is_none())?.key();
            Some(list.expected(format!("hosts drop {key}, so its origins stay blocked"), format!("the key {meant}")))
        })
    });
}

fn csp_origins(server: &Server, verdicts: &mut Verdicts) {
    let lists = settings(server, "csp").flat_map(|csp| DomainList::ALL.map(|list| csp.at(list.key())));
    each(verdicts, "no view declares an origin", lists.flat_map(|list| list.items()), |entry| {
        let fault = origin_fault(entry.text()?)?;
        Some(entry.expected(format!("a CSP entry {fault}"), "an origin such as https://cdn.example.com"))
    });
}

fn origin_fault(entry: &str) -> Option<&'static str> {
    if entry.contains([' ', '\'', '"', ';', ',']) || entry.contains(char::is_control) {
        return Some("is a keyword, or holds a space, quote or separator");
    }
    let Some((scheme, rest)) = entry.split_once("://") else {
        return Some(if entry == "*" || entry.ends_with(':') { "names no host" } else { "has no scheme" });
    };
    let authority = rest.trim_suffix('/');
    let host = authority.trim_prefix("*.").trim_end_matches(":*");
    match () {
        () if authority.contains(['/', '?', '#', '@']) => Some("has more than a scheme, host and port"),
        () if host.contains('*') => Some("has a wildcard that is not a leading label"),
        () => {
            url::Url::parse(&format!("{scheme}://{host}")).map_or(true, |url| !url.has_host()).then_some("is malformed")
        }
    }
}

fn permissions_shape(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no view asks for a permission");
    let known = PERMISSIONS.map(|(key, _)| key);
    for permissions in settings(server, "permissions") {
        verdicts.pass_unless(permissions.unless_object());
        for (key, permission) in permissions.members() {
            match known.contains(&key) {
                true => verdicts.pass_unless(permission.unless(Value::is_object, "{}")),
                false => verdicts.note(permission.expected("hosts ignore this permission", known.join(", "))),
            }
        }
    }
}

fn domain_type(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no view sets a domain", settings(server, "domain"), |domain| domain.unless_string());
}

fn prefers_border_type(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, "no view sets prefersBorder", settings(server, "prefersBorder"), |border| {
        border.unless(Value::is_boolean, "true or false")
    });
}

fn prefers_border_explicit(server: &Server, verdicts: &mut Verdicts) {
    for (view, item) in readable(server, verdicts) {
        match view.ui().and_then(|ui| ui.member("prefersBorder")) {
            Some(_) => verdicts.pass(),
            None => verdicts.note(item.remark("prefersBorder is not set, so each host chooses for itself")),
        }
    }
}

fn display_modes(server: &Server, verdicts: &mut Verdicts) {
    let unknown = |mode: Spot| mode.unless_among("a display mode", &DISPLAY_MODES);
    let absence = "no view declares display modes";
    each(verdicts, absence, settings(server, "availableDisplayModes"), |modes| {
        modes.unless_array().or_else(|| modes.items().find_map(unknown))
    });
    each(verdicts, absence, settings(server, "preferredDisplayMode"), unknown);
}

fn preferred_mode_listed(server: &Server, verdicts: &mut Verdicts) {
    let both = metas(server)
        .filter_map(|ui| Some((ui.member("preferredDisplayMode")?, ui.value()["availableDisplayModes"].as_array()?)));
    each(verdicts, "no view sets both keys", both, |(preferred, available)| {
        let unlisted =
            preferred.text().is_some_and(|mode| DISPLAY_MODES.contains(&mode)) && !available.contains(&preferred);
        unlisted
            .then(|| preferred.expected("the preferred mode is not an available one", "one of availableDisplayModes"))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_origins_from_other_sources() {
        for origin in ["https://a.invalid", "wss://*.a.invalid:8443/", "http://localhost:*", "http://[::1]:3000"] {
            assert_eq!(origin_fault(origin), None, "{origin}");
        }
        for other in
            ["*", "data:", "'self'", "a.invalid", "https://*", "https://a.invalid/x", "https://", "https://a; b"]
        {
            assert!(origin_fault(other).is_some(), "{other}");
        }
    }

    #[test]
    fn knows_a_slip_from_another_key() {
        for slip in ["connect_domains", "ConnectDomains", "connectDomain", "connect-src", "connect"] {
            assert_eq!(meant_list(slip), Some(DomainList::Connect), "{slip}");
        }
        assert_eq!(["connectDomains", "redirectDomains", "wasmUnsafeEval"].map(meant_list), [None; 3]);
    }
}
