//! What the policy kept a view from loading, and how to declare it.

use url::Url;
use wire::csp::DomainList;
use wire::text::clip;
use wire::transcript::{PageEvent, ViewFact};

use super::model::{Item, Mount, View};
use crate::evidence::Evidence;
use crate::verdict::Finding;

/// A load that the policy refused.
#[derive(Clone, Copy)]
pub struct Blocked<'a> {
    pub item: Item<'a>,
    pub directive: &'a str,
    pub url: &'a str,
}

impl<'a> Blocked<'a> {
    pub fn of(item: Item<'a>) -> Option<Self> {
        let PageEvent::Violation { directive, url } = item.page()? else { return None };
        // A URL that we made up as an argument says nothing about the view.
        (!url.contains(crate::arguments::SAMPLE_HOST)).then_some(Self { item, directive, url })
    }

    pub fn list(&self) -> Option<DomainList> {
        DomainList::opening(self.directive)
    }

    pub fn is_eval(&self) -> bool {
        self.url.ends_with("eval")
    }

    pub fn is_relative(&self) -> bool {
        is_on(self.url, &self.item.about.origin)
    }

    /// The foreign origin that would have to be declared.
    pub fn origin(&self) -> Option<String> {
        let origin = Url::parse(self.url).ok()?.origin();
        (origin.is_tuple() && !self.is_relative() && !self.url.starts_with("blob:"))
            .then(|| origin.ascii_serialization())
    }

    pub fn kind(&self) -> &'static str {
        match self.directive.split('-').next().unwrap_or_default() {
            "script" => "a script",
            "style" => "a stylesheet",
            "img" => "an image",
            "font" => "a font",
            "media" => "audio or video",
            "worker" => "a worker",
            "frame" => "a frame",
            "base" => "a base URI",
            "connect" => "a request",
            _ => "embedded content",
        }
    }

    pub fn describe(&self) -> String {
        let key = self.list().map_or("_meta.ui.csp", DomainList::key);
        match self.origin() {
            Some(origin) => {
                let way = if self.list() == Some(DomainList::Connect) { "to" } else { "from" };
                format!("the policy blocked {} {way} {origin}, which is not in {key}", self.kind())
            }
            None if self.url == "inline" => format!("the document's own policy blocked {} that is inline", self.kind()),
            None if self.is_eval() => format!("the policy blocked {}", self.url),
            None if self.is_relative() => format!("the policy blocked {} by a relative URL", self.kind()),
            None => format!(
                "the policy blocked {} from a {}: URL",
                self.kind(),
                clip(self.url.split(':').next().unwrap_or_default(), 20)
            ),
        }
    }

    pub fn fix(&self) -> String {
        match (self.origin(), self.list()) {
            (Some(origin), Some(list)) => {
                format!("add {origin:?} to _meta.ui.csp.{} on the content item that resources/read returns", list.key())
            }
            _ if self.is_eval() => "build the view without eval, new Function and WebAssembly".to_owned(),
            _ if self.url == "inline" => {
                "remove the Content-Security-Policy meta element; the host sets the policy".to_owned()
            }
            _ if self.is_relative() => RELATIVE_FIX.to_owned(),
            _ => "inline it in the document, or serve it from a declared origin".to_owned(),
        }
    }

    pub fn finding(&self) -> Finding {
        let evidence = Evidence::text(self.item.source("a policy violation"), &self.item.shown_url(self.url));
        Finding::new(self.describe())
            .evidence(evidence.label(format!("blocked by {}", self.directive)))
            .help(self.fix())
    }
}

pub const RELATIVE_FIX: &str = "a relative URL resolves against the host's sandbox, not your server: inline the file, or use an absolute URL on a declared origin";

pub fn is_on(url: &str, origin: &str) -> bool {
    url.strip_prefix(origin).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
}

impl<'a> Mount<'a> {
    pub fn blocked(&self) -> impl Iterator<Item = Blocked<'a>> + '_ {
        self.items.iter().copied().filter_map(Blocked::of)
    }

    /// A browser may report a blocked URL by its origin alone.
    pub fn was_blocked(&self, url: &str) -> bool {
        self.blocked().any(|blocked| is_on(url, blocked.url.trim_end_matches('/')) || blocked.url == url)
    }

    /// An eval that was blocked and caught, but not got round: the error was logged or shown.
    pub fn caught_eval(&self) -> Option<Blocked<'a>> {
        let tells = |text: &str| ["unsafe-eval", "EvalError", "blocked by CSP"].iter().any(|mark| text.contains(mark));
        let told = self.items.iter().any(|item| match item.fact {
            ViewFact::Page(PageEvent::ConsoleError { text }) => tells(text),
            ViewFact::Page(PageEvent::Error(error)) => tells(&error.message),
            ViewFact::Looked { look, .. } => tells(&look.text),
            _ => false,
        });
        self.blocked().find(|blocked| told && blocked.is_eval())
    }
}

impl<'a> View<'a> {
    pub fn blocked(&self) -> impl Iterator<Item = Blocked<'a>> + '_ {
        self.on_valid_input().filter_map(Blocked::of)
    }
}
