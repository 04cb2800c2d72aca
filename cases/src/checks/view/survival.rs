//! What a view does with the fuzzer's cases, live or from a saved finding.

use serde_json::Value;
use wire::bridge as b;
use wire::schema::Validator;
use wire::transcript::{PageEvent, ViewFact};

use super::causes::{is_permission_error, threw};
use super::model::{Item, Mount, View};
use super::{Check, Needs};
use crate::checks::thrown;
use crate::evidence::Evidence;
use crate::scenario::view::phase;
use crate::verdict::{Finding, Verdicts};

pub(super) const CHECKS: &[(&str, Needs, Check)] =
    &[("view.works.survives-input", Needs::App, survives_input), ("view.works.escapes-data", Needs::App, escapes_data)];

/// Text that logs `INJECTED` if it is taken for markup. Logging the text itself does not spell that.
pub const INJECTION: &str = "<img src=data:, onerror=\"console.error('taken-for-'+'markup')\">";
const INJECTED: &str = "taken-for-markup";

/// What a view can count on under `schema`, formats included.
pub fn contract(schema: &Value) -> Option<Validator> {
    let is_tractable = || wire::schema::misfit(schema, &crate::arguments::value_for(schema, schema)).is_ok();
    (schema.is_object() && is_tractable()).then(|| wire::schema::validator(schema, true).ok())?
}

/// Something that happened in the view, and what it had been sent by then.
struct Moment<'a> {
    item: Item<'a>,
    last_sent: Option<(Item<'a>, &'a Value)>,
    /// Why a working server and a usual host might never have brought it this far.
    doubt: Option<&'static str>,
}

fn moments<'a>(mount: &Mount<'a>) -> Vec<Moment<'a>> {
    let tool = mount.offer().map_or(&Value::Null, |offer| &offer["hostContext"]["toolInfo"]["tool"]);
    let (input, output) = (contract(&tool["inputSchema"]), contract(&tool["outputSchema"]));
    let fits = |schema: &Option<Validator>, value| schema.as_ref().is_some_and(|schema| schema.is_valid(value));
    let (mut has_input, mut has_ended, mut doubt, mut last_sent) = (false, false, None, None);
    let (mut altered, mut moments): (&[String], _) = (&[], Vec::new());
    for item in mount.items.iter().copied().filter(|item| item.phase == phase::FUZZ) {
        let message = match item.fact {
            ViewFact::Sent(message) if !b::is_response(message) && message["method"] != "ping" => message,
            ViewFact::Altered(pointers) => {
                altered = pointers;
                continue;
            }
            _ => {
                moments.push(Moment { item, last_sent, doubt });
                continue;
            }
        };
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        let own = match method {
            b::TOOL_INPUT_PARTIAL => Some("the input was partial"),
            b::TOOL_INPUT | b::TOOL_RESULT | b::TOOL_CANCELLED if has_ended => Some("the call had already ended"),
            b::TOOL_INPUT if has_input => Some("the input came twice"),
            b::TOOL_INPUT if params["arguments"].is_null() => Some("the input had no arguments"),
            b::TOOL_INPUT if !fits(&input, &params["arguments"]) => Some("the arguments miss the tool's inputSchema"),
            b::TOOL_RESULT if !has_input => Some("the result came before the input"),
            b::TOOL_RESULT if params["isError"] == true => Some("the result was an error"),
            b::TOOL_RESULT if mount.about.lacks_result.is_some() => {
                Some("the result was made up, as the tool gave none")
            }
            b::TOOL_RESULT if altered.is_empty() => None,
            b::TOOL_RESULT if output.is_none() || altered.iter().any(|at| !at.starts_with("/structuredContent")) => {
                Some("no outputSchema says whether the server can send this")
            }
            b::TOOL_RESULT if !fits(&output, &params["structuredContent"]) => {
                Some("the result misses the tool's outputSchema")
            }
            _ => None,
        };
        has_input |= method == b::TOOL_INPUT;
        has_ended |= method == b::TOOL_RESULT || method == b::TOOL_CANCELLED;
        (doubt, last_sent, altered) = (doubt.or(own), Some((item, message)), &[]);
    }
    moments
}

impl Moment<'_> {
    fn report(&self, verdicts: &mut Verdicts, finding: Finding) {
        match self.doubt {
            Some(doubt) => verdicts.warn(finding.and(doubt)),
            None => verdicts.violated(finding),
        }
    }

    fn occasion(&self) -> String {
        let method = self.last_sent.and_then(|(_, message)| message["method"].as_str());
        format!("after {}", method.unwrap_or("its handshake"))
    }
}

/// Judges each fuzzed mount, and passes one that was followed to a last look.
fn each_fuzzed(view: &View, verdicts: &mut Verdicts, judge: impl Fn(&Mount, &[Moment], &mut Verdicts)) {
    verdicts.not_applicable("no fuzz case was played");
    for mount in view.mounts.iter().filter(|mount| mount.look(phase::FUZZ).is_some()) {
        if let Some(why) = mount.let_down() {
            verdicts.not_exercised(why);
            continue;
        }
        let moments = moments(mount);
        judge(mount, &moments, verdicts);
        match moments.iter().any(|moment| matches!(moment.item.fact, ViewFact::Looked { .. })) {
            true => verdicts.pass(),
            false => verdicts.not_exercised(mount.excuse().unwrap_or("the view was not followed to the end".into())),
        }
    }
}

fn survives_input(view: &View, verdicts: &mut Verdicts) {
    each_fuzzed(view, verdicts, |mount, moments, verdicts| {
        let errors = moments.iter().filter_map(|moment| Some((moment, moment.item.error()?)));
        for (moment, (item, error)) in errors.filter(|(_, (_, error))| !is_permission_error(error)) {
            // What a handler throws on purpose, and the SDK catches, is a way to refuse.
            if moment.doubt.is_some()
                && error.message.ends_with("SDK hides it)")
                && !thrown::is_accident(&error.message)
            {
                continue;
            }
            let subject = format!("{} throws {}", view.subject, thrown::kind(&item.shown_url(&error.message)));
            moment.report(verdicts, threw(&moment.occasion(), (item, error)).about(subject));
        }
        let Some(end) = moments.iter().rfind(|moment| matches!(moment.item.fact, ViewFact::Looked { .. })) else {
            return;
        };
        // A view that has thrown may well be dead, and that is one fault.
        if moments.iter().any(|moment| moment.item.error().is_some()) {
            return;
        }
        let pings = mount.sent().filter(|(item, sent)| sent["method"] == "ping" && item.event.seq < end.item.event.seq);
        let mut pings = pings.map(|(item, ping)| (item, ping, mount.reply(&ping["id"]).is_some()));
        if pings.next().is_some_and(|(.., is_answered)| is_answered)
            && let Some((item, ping, _)) = pings.find(|(.., is_answered)| !is_answered)
        {
            let finding = Finding::new("the view answered its first ping, but not this one");
            let finding = finding.evidence(Evidence::json(item.source("a request"), ping, "/id"));
            moments
                .iter()
                .find(|moment| moment.item.event.seq > item.event.seq)
                .unwrap_or(end)
                .report(verdicts, finding);
        }
    });
}

fn escapes_data(view: &View, verdicts: &mut Verdicts) {
    each_fuzzed(view, verdicts, |_, moments, verdicts| {
        let ran =
            |moment: &&Moment| matches!(moment.item.page(), Some(PageEvent::ConsoleError { text }) if text == INJECTED);
        if let Some(moment) = moments.iter().find(ran) {
            let finding = Finding::new(format!("{}, text that the view was sent ran as script", moment.occasion()));
            moment.report(verdicts, finding.evidence(Evidence::text(moment.item.source("the text"), INJECTION)));
        }
    });
}
