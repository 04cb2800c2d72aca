//! Why a view went wrong, and when that is not its fault.

use serde_json::Value;
use url::Url;
use wire::bridge;
use wire::csp::DomainList;
use wire::text::clip;
use wire::transcript::{PageEvent, ScriptError, ViewFact};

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

impl Item<'_> {
    /// Text without the sandbox's origin, which differs from run to run.
    pub fn shown_url(self, text: &str) -> String {
        text.replace(&format!("{}/", self.about.origin), "/").replace(&self.about.origin, "SANDBOX")
    }
}

pub fn error_evidence(item: Item, error: &ScriptError) -> Evidence {
    let source = item.source("an uncaught error");
    let Some((before, from)) = &error.excerpt else { return Evidence::text(source, &item.shown_url(&error.message)) };
    let word = from.char_indices().skip(1).find(|(_, c)| !c.is_alphanumeric()).map_or(from.len(), |(at, _)| at);
    let span = before.len()..before.len() + word;
    Evidence { source, text: format!("{before}{from}"), span, label: Some("thrown here".to_owned()), file: None }
}

/// "`when`, the view threw ...", with the place.
pub fn threw(when: &str, (item, error): (Item, &ScriptError)) -> Finding {
    Finding::new(format!("{when}, the view threw {}", item.shown_url(&error.message)))
        .evidence(error_evidence(item, error))
}

/// Whether two errors differ only in figures, such as a time, an id or the number of a mount.
pub fn is_same(one: &ScriptError, other: &ScriptError) -> bool {
    let words = |error: &ScriptError| error.message.replace(|c: char| c.is_ascii_digit(), "");
    words(one) == words(other)
}

/// A browser's refusal of a feature that needs a permission.
pub fn is_permission_error(error: &ScriptError) -> bool {
    let message = error.message.to_lowercase();
    ["notallowederror", "permissions policy", "denied geolocation", "geolocation has been disabled"]
        .iter()
        .any(|mark| message.contains(mark))
}

impl<'a> Mount<'a> {
    pub fn blocked(&self) -> impl Iterator<Item = Blocked<'a>> + '_ {
        self.items.iter().copied().filter_map(Blocked::of)
    }

    /// A browser may report a blocked URL by its origin alone.
    pub fn was_blocked(&self, url: &str) -> bool {
        self.blocked().any(|blocked| is_on(url, blocked.url.trim_end_matches('/')) || blocked.url == url)
    }

    /// The HTTP status and CORS permission that a failed load got from outside the browser.
    pub fn refetched(&self, failed: &str) -> Option<(u16, bool)> {
        self.items.iter().find_map(|item| match item.fact {
            ViewFact::Refetched { url, status, allows_cors } if url == failed => Some(((*status)?, *allows_cors)),
            _ => None,
        })
    }

    /// Whether the origin was up, and the fault is in the view's URL or in how the file is served.
    pub fn is_misserved(&self, url: &str) -> bool {
        matches!(self.refetched(url), Some((404 | 410, _) | (200, false)))
    }

    /// Something outside the view and its server's metadata let it down.
    pub fn let_down(&self) -> Option<Finding> {
        let unreachable = |what: &str| {
            let finding = Finding::new(format!("{} could not be loaded", clip(what, 120)));
            Some(finding.help("make the view's declared origins reachable, and run without --offline"))
        };
        let declares = |list: DomainList| !list.entries(&self.about.ui["csp"]).is_empty();
        let may_import = || {
            declares(DomainList::Resource) && !self.blocked().any(|b| b.directive.starts_with("script") && !b.is_eval())
        };
        self.items.iter().find_map(|item| match item.fact {
            ViewFact::Page(PageEvent::LoadFailed { by, .. }) if by == "import" && may_import() => {
                unreachable("an imported module")
            }
            ViewFact::Page(PageEvent::LoadFailed { by, url })
                if url.starts_with(['h', 'w']) && !by.contains("icon") =>
            {
                let own_fault = is_on(url, &self.about.origin) || self.was_blocked(url) || self.is_misserved(url);
                let harmless = by == "img" && self.outcome().is_some_and(|(_, look)| !look.text.is_empty());
                if own_fault || harmless { None } else { unreachable(url) }
            }
            ViewFact::Page(PageEvent::Error(error)) if error.message.contains("dynamically imported module") => {
                (may_import() && !error.message.contains(&self.about.origin))
                    .then(|| unreachable("an imported module"))?
            }
            ViewFact::Looked { look, .. }
                if look.loading && self.outcome().is_some_and(|(last, _)| last.event == item.event) =>
            {
                DomainList::ALL.into_iter().any(declares).then(|| unreachable("something that the view asked for"))?
            }
            ViewFact::Sent(answer) if self.was_relayed(answer) && is_failure(answer) && !is_refusal(answer) => {
                Some("a request that the view made failed on the server".into())
            }
            ViewFact::Flooded { limit } => Some(format!("the view sent {limit}").into()),
            _ => None,
        })
    }

    pub fn was_relayed(&self, answer: &Value) -> bool {
        let id = answer.get("id").unwrap_or(&answer["messageId"]);
        answer.get("method").is_none()
            && self.items.iter().any(|item| matches!(item.fact, ViewFact::Relayed { id: own } if own == id))
    }

    /// Why what the view failed to do is not held against it.
    pub fn excuse(&self) -> Option<Finding> {
        let withheld = self.items.iter().find_map(|item| match item.fact {
            ViewFact::Withheld { help, .. } => Some(Finding::new("the view was not followed to the end").help(help)),
            _ => None,
        });
        withheld.or_else(|| self.let_down())
    }

    /// When the host first said no to something that it is free to refuse.
    pub fn first_refusal(&self) -> Option<u64> {
        self.posts().filter(|post| post.is_request() && post.method() != bridge::INITIALIZE).find_map(|request| {
            let (item, answer) = self.answer_to(&request)?;
            let other_mode = request.method() == bridge::REQUEST_DISPLAY_MODE
                && answer["result"]["mode"] != request.data["params"]["mode"];
            (is_failure(answer) || other_mode).then_some(item.event.seq)
        })
    }

    /// The likeliest reason, from what the browser saw, for something that did not happen, and its fix.
    pub fn likely_cause(&self) -> Option<(String, Option<String>)> {
        let plain = |cause: String| Some((cause, None));
        if let Some((item, error)) = self.items.iter().find_map(|item| item.error()) {
            return plain(format!("it threw {}", item.shown_url(&error.message)));
        }
        if let Some(blocked) = self.blocked().find(|blocked| !blocked.is_eval()).or_else(|| self.caught_eval()) {
            return Some((blocked.describe(), Some(blocked.fix())));
        }
        self.items.iter().find_map(|item| match (item.fact, item.page()) {
            (ViewFact::Posted(posted), _) if posted.to_top => {
                plain("it posts to the top window, not to its parent".to_owned())
            }
            (ViewFact::Posted(posted), _) if super::rpc::wrapped(&posted.data).is_some() => {
                plain("it posts its messages as strings or arrays, which hosts drop".to_owned())
            }
            (_, Some(PageEvent::LoadFailed { url, .. })) if is_on(url, &self.about.origin) => {
                Some((format!("{} did not load", clip(&item.shown_url(url), 120)), Some(RELATIVE_FIX.to_owned())))
            }
            (_, Some(PageEvent::Navigated)) => {
                let fix = "a view has to stay in its own document: open other pages with ui/open-link, or embed them from frameDomains";
                Some(("it navigated its own frame away".to_owned(), Some(fix.to_owned())))
            },
            (_, Some(PageEvent::ConsoleError { text })) => {
                plain(format!("it logged {:?}", clip(&item.shown_url(text), 200)))
            }
            _ => None,
        })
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

pub fn is_failure(answer: &Value) -> bool {
    answer.get("error").is_some() || answer["result"]["isError"] == true || answer["payload"].get("error").is_some()
}

/// A failure that blames the request: no such tool or resource, or arguments that do not fit.
pub fn is_refusal(answer: &Value) -> bool {
    let code = answer["error"]["code"].as_i64().or(answer["payload"]["error"]["code"].as_i64());
    let text = answer["result"]["content"][0]["text"].as_str().unwrap_or_default();
    // The SDKs report arguments that miss the schema as a result, in these words.
    let misfit = ["-32602", "Input validation error", "validation error for", "validation errors for"]
        .iter()
        .any(|mark| text.contains(mark));
    matches!(code, Some(-32602 | -32601 | -32002)) || (answer["result"]["isError"] == true && misfit)
}

/// `message`, followed by its likely cause.
pub fn explained(message: String, mount: &Mount) -> Finding {
    match mount.likely_cause() {
        Some((cause, Some(fix))) => Finding::new(format!("{message}: {cause}")).help(fix),
        Some((cause, None)) => Finding::new(format!("{message}: {cause}")),
        None => Finding::new(message),
    }
}

impl<'a> View<'a> {
    pub fn excuse(&self) -> Option<Finding> {
        self.mounts.iter().filter(|mount| mount.is_ordinary()).find_map(Mount::excuse)
    }

    pub fn blocked(&self) -> impl Iterator<Item = Blocked<'a>> + '_ {
        self.on_valid_input().filter_map(Blocked::of)
    }

    /// The first of `errors` that ordinary mounts do not raise too, unless the view was let down.
    pub fn new_error<'e>(
        &self,
        mount: &Mount,
        mut errors: impl Iterator<Item = (Item<'e>, &'e ScriptError)>,
    ) -> Option<(Item<'e>, &'e ScriptError)> {
        let ordinary = |(_, error): &(Item, &ScriptError)| {
            let usual =
                self.mounts.iter().filter(|mount| mount.is_ordinary()).flat_map(|mount| mount.errors_on_valid_input());
            usual.into_iter().any(|(_, usual)| is_same(usual, error))
        };
        let refused_at = mount.first_refusal().unwrap_or(u64::MAX);
        errors.find(|found| found.0.event.seq < refused_at && !ordinary(found)).filter(|_| mount.let_down().is_none())
    }
}
