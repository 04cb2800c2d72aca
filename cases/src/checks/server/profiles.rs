//! What particular hosts demand of a server beyond the specification.

use sha2::{Digest, Sha256};
use url::Url;
use wire::csp::DomainList;

use super::model::has_view;
use super::spot::Spot;
use super::views::{NO_VIEW, readable};
use super::{Check, Server, each};
use crate::verdict::Verdicts;

pub const CHECKS: &[Check] = &[
    ("server.meta.domain-claude", claude_domain),
    ("server.profile.claude.result-size", claude_result_size),
    ("server.profile.chatgpt.domain", chatgpt_domain),
    ("server.profile.chatgpt.annotations", chatgpt_annotations),
    ("server.profile.chatgpt.widget-csp", chatgpt_widget_csp),
    ("server.profile.vscode.permissions", vscode_permissions),
];

const CLAUDE_SUFFIX: &str = ".claudemcpcontent.com";
const CLAUDE_RESULT_CHARACTERS: usize = 150_000;

fn claude_domain_of(url: &str) -> String {
    Sha256::digest(url)[..16].iter().map(|byte| format!("{byte:02x}")).collect::<String>() + CLAUDE_SUFFIX
}

/// The URLs that a server most easily hashes in place of its own.
fn slips(url: &Url) -> [String; 4] {
    let (origin, trimmed) = (url.origin().ascii_serialization(), url.as_str().trim_end_matches('/'));
    [format!("{origin}/"), origin, format!("{trimmed}/"), trimmed.to_owned()]
}

fn claude_domain(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no view sets a domain");
    let url = Url::parse(server.target).ok().filter(|url| url.has_host() && url.query().is_none());
    for domain in server.views.iter().filter_map(|view| view.ui()?.member("domain")) {
        let Some(given) = domain.text() else { continue };
        let is_hash =
            |hash: &str| hash.len() == 32 && hash.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        match (given.strip_suffix(CLAUDE_SUFFIX).is_some_and(is_hash), &url) {
            (false, _) => verdicts.violated(domain.expected(
                "Claude refuses to mount a view with this domain",
                format!("no domain, or 32 hex digits and {CLAUDE_SUFFIX}"),
            )),
            (true, None) => verdicts.not_exercised(
                domain.remark("the hash is of the URL that Claude connects to").help("check the server at that URL"),
            ),
            (true, Some(url)) if given == claude_domain_of(url.as_str()) => verdicts.pass(),
            (true, Some(url)) => {
                let words = match slips(url).into_iter().find(|slip| claude_domain_of(slip) == given) {
                    Some(slip) => {
                        format!("the domain is the hash of {slip}, not of {url}, so Claude refuses to mount the view")
                    }
                    None => {
                        format!("the domain is not the hash of {url}, so Claude refuses the view if it connects there")
                    }
                };
                verdicts.violated(domain.expected(words, format!("{:?}", claude_domain_of(url.as_str()))));
            }
        }
    }
}

fn claude_result_size(server: &Server, verdicts: &mut Verdicts) {
    for (_, result) in server.results(verdicts).into_iter().filter(|(tool, _)| has_view(tool)) {
        let characters = result.to_string().chars().count();
        verdicts.pass_unless((characters > CLAUDE_RESULT_CHARACTERS).then(|| {
            result.remark(format!("the result has {characters} characters; past about {CLAUDE_RESULT_CHARACTERS}, Claude gives the view a file pointer in its place"))
        }));
    }
}

fn chatgpt_domain(server: &Server, verdicts: &mut Verdicts) {
    let is_origin = |text: &str| {
        Url::parse(text).is_ok_and(|url| {
            url.scheme() == "https" && url.origin().ascii_serialization() == text.trim_end_matches('/')
        })
    };
    for (view, item) in readable(server, verdicts) {
        let own = view.ui().unwrap_or_else(|| item.at("_meta").at("ui")).at("domain");
        let domain = item.at("_meta").member("openai/widgetDomain").filter(|_| own.is_null()).unwrap_or(own);
        let words = "ChatGPT's directory wants each view to have an origin of its own as its domain";
        verdicts.pass_unless(
            (!domain.text().is_some_and(is_origin))
                .then(|| domain.expected(words, "an origin such as https://app.example.com")),
        );
    }
}

fn chatgpt_annotations(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, super::NO_TOOLS, &server.tools, |tool| {
        let unset: Vec<_> = ["readOnlyHint", "destructiveHint", "openWorldHint"]
            .into_iter()
            .filter(|hint| !tool["annotations"][hint].is_boolean())
            .collect();
        let words = format!("ChatGPT's directory wants {} set", unset.join(", "));
        Some(tool.at("annotations").at(unset.first()?).expected(words, "true or false"))
    });
}

fn chatgpt_widget_csp(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_VIEW, &server.views, |view| {
        let (csp, mirror) = (view.ui()?.member("csp")?, view.item.as_ref()?.at("_meta").at("openai/widgetCSP"));
        let declares = DomainList::ALL.iter().any(|list| !list.entries(&csp).is_empty());
        let words = "ChatGPT has been reported to block origins that are only in _meta.ui.csp";
        (declares && mirror.is_null()).then(|| mirror.expected(words, "openai/widgetCSP too"))
    });
}

fn vscode_permissions(server: &Server, verdicts: &mut Verdicts) {
    let asked = server.views.iter().filter_map(|view| view.ui()?.member("permissions"));
    each(verdicts, "no view asks for a permission", asked, |permissions: Spot| {
        let (name, permission) =
            permissions.members().find(|(name, _)| ["camera", "microphone", "geolocation"].contains(name))?;
        Some(permission.finding(format!("VS Code never grants {name}")))
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_domain_is_the_start_of_a_sha_256() {
        // The digest of "abc" from FIPS 180-2.
        assert_eq!(super::claude_domain_of("abc"), "ba7816bf8f01cfea414140de5dae2223.claudemcpcontent.com");
    }
}
