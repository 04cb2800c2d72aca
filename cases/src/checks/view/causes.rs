//! Why a view went wrong, and when that is not its fault.

use serde_json::Value;
use wire::bridge;
use wire::csp::DomainList;
use wire::text::clip;
use wire::transcript::{PageEvent, ScriptError, ViewFact};

use super::blocked::{RELATIVE_FIX, is_on};
use super::model::{Item, Mount, View};
use crate::evidence::Evidence;
use crate::verdict::Finding;

fn error_evidence(item: Item, error: &ScriptError) -> Evidence {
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

impl Mount<'_> {
    /// The HTTP status and CORS permission that a failed load got from outside the browser.
    pub fn refetched(&self, failed: &str) -> Option<(u16, bool)> {
        self.items.iter().find_map(|item| match item.fact {
            ViewFact::Refetched { url, status, allows_cors } if url == failed => Some(((*status)?, *allows_cors)),
            _ => None,
        })
    }

    /// Whether the origin was up, and the fault is in the view's URL or in how the file is served.
    fn is_misserved(&self, url: &str) -> bool {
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
            }
            (_, Some(PageEvent::ConsoleError { text })) => {
                plain(format!("it logged {:?}", clip(&item.shown_url(text), 200)))
            }
            _ => None,
        })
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

impl View<'_> {
    pub fn excuse(&self) -> Option<Finding> {
        self.mounts.iter().filter(|mount| mount.is_ordinary()).find_map(Mount::excuse)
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
