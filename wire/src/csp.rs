//! The Content Security Policy that a host gives a view.

use serde_json::Value;

/// The policy that the specification requires when a resource has no `_meta.ui.csp`, with the
/// `base-uri` that its proxy rules add.
const DEFAULT_POLICY: &str = "default-src 'none'; script-src 'self' 'unsafe-inline'; \
    style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src 'self' data:; connect-src 'none'; \
    frame-src 'none'; object-src 'none'; base-uri 'self'";

/// One of the four lists in `_meta.ui.csp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DomainList {
    Connect,
    Resource,
    Frame,
    BaseUri,
}

impl DomainList {
    pub const ALL: [Self; 4] = [Self::Connect, Self::Resource, Self::Frame, Self::BaseUri];

    pub fn key(self) -> &'static str {
        match self {
            Self::Connect => "connectDomains",
            Self::Resource => "resourceDomains",
            Self::Frame => "frameDomains",
            Self::BaseUri => "baseUriDomains",
        }
    }

    /// The list that opens a directive, as a violation report names it.
    pub fn opening(directive: &str) -> Option<Self> {
        match directive.split('-').next()? {
            "connect" => Some(Self::Connect),
            "script" | "style" | "img" | "font" | "media" | "worker" => Some(Self::Resource),
            "frame" => Some(Self::Frame),
            "base" => Some(Self::BaseUri),
            _ => None,
        }
    }

    /// The entries that go into the policy. One that could end its directive, or that is a quoted
    /// keyword, is dropped.
    pub fn entries(self, csp: &Value) -> Vec<&str> {
        let is_one_source =
            |entry: &&str| !entry.is_empty() && entry.bytes().all(|b| b.is_ascii_graphic() && !b"'\";,".contains(&b));
        csp[self.key()].as_array().into_iter().flatten().filter_map(Value::as_str).filter(is_one_source).collect()
    }

    /// Whether an entry names the host of `url`. Schemes, ports and paths are the browser's to judge.
    pub fn admits(self, csp: &Value, url: &str) -> bool {
        let Some(host) = url::Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)) else {
            return false;
        };
        self.entries(csp).into_iter().any(|entry| {
            let authority = entry.split_once("://").map_or(entry, |(_, rest)| rest);
            let named = authority.split(['/', ':']).next().unwrap_or_default().to_lowercase();
            ["http:", "https:"].iter().any(|scheme| entry.eq_ignore_ascii_case(scheme))
                || named.strip_prefix('*').map_or(named == host, |suffix| host.ends_with(suffix))
        })
    }
}

/// The policy for a resource whose `_meta.ui.csp` is `csp`.
pub fn policy(csp: &Value) -> String {
    if !csp.is_object() {
        return DEFAULT_POLICY.to_owned();
    }
    let with = |fixed: &str, list: DomainList| [vec![fixed], list.entries(csp)].concat().join(" ");
    let or = |list: DomainList, fallback: &str| match list.entries(csp) {
        entries if entries.is_empty() => fallback.to_owned(),
        entries => entries.join(" "),
    };
    let code = with("'self' 'unsafe-inline'", DomainList::Resource);
    let media = with("'self' data:", DomainList::Resource);
    format!(
        "default-src 'none'; script-src {code}; style-src {code}; img-src {media}; media-src {media}; font-src {}; \
         connect-src {}; frame-src {}; object-src 'none'; base-uri {}",
        with("'self'", DomainList::Resource),
        with("'self'", DomainList::Connect),
        or(DomainList::Frame, "'none'"),
        or(DomainList::BaseUri, "'self'"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_list_opens_only_its_own_directives() {
        let built =
            policy(&json!({"connectDomains": ["https://api.invalid"], "frameDomains": ["https://map.invalid"]}));
        let naming = |host| built.split("; ").filter(|directive| directive.contains(host)).collect::<Vec<_>>();
        assert_eq!(naming("api.invalid"), ["connect-src 'self' https://api.invalid"]);
        assert_eq!(naming("map.invalid"), ["frame-src https://map.invalid"]);
    }

    #[test]
    fn an_entry_cannot_add_a_directive_or_a_keyword() {
        let entries = ["https://a.invalid; object-src *", "'unsafe-eval'", "https://a.invalid, script-src *", "a\nb"];
        assert_eq!(policy(&json!({"resourceDomains": entries})), policy(&json!({})));
    }
}
