//! Pairs each document with the tool calls that it is shown for.

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use cases::arguments::call_flag;
use serde_json::Value;
use wire::apps::{self, Audience};
use wire::legacy;

use crate::runner::survey::{Survey, View, ViewCall};

/// How many kinds of result one view is shown.
const RESULT_KINDS: usize = 8;
const VENDOR_NAMES: [&str; 5] = [
    "window.openai",
    "openai:set_globals",
    legacy::APPS_ADAPTER_MARK,
    legacy::APPS_SDK_ADAPTER_MARK,
    "waitForRenderData",
];

pub struct Showing {
    pub page: Rc<Page>,
    /// The embedded resource, when the view is a legacy one.
    pub legacy: Option<Value>,
    pub call: ViewCall,
    /// Without a successful result to deliver: how to get one.
    pub lacks_result: Option<String>,
    pub looked_unready: Cell<bool>,
}

pub struct Page {
    pub subject: String,
    pub html: String,
    pub ui: Value,
    pub mentions: Vec<String>,
}

impl Page {
    fn new(subject: String, html: String, ui: Value) -> Rc<Self> {
        let mentions = VENDOR_NAMES.into_iter().filter(|name| html.contains(name)).map(str::to_owned).collect();
        Rc::new(Self { subject, html, ui, mentions })
    }

    fn of_view(view: &View, subject: String) -> Rc<Self> {
        Self::new(subject, view.html.clone(), view.ui.clone())
    }
}

impl Showing {
    fn new(page: Rc<Page>, legacy: Option<Value>, call: ViewCall) -> Self {
        let name = call.tool["name"].as_str().unwrap_or_default();
        let lacks_result = match &call.result {
            Some(result) if result["isError"] != true => None,
            Some(_) => {
                Some(format!("tool {name} gave an error result; pass arguments that work: {}", call_flag(&call.tool)))
            }
            None => Some(format!("pass {}", call_flag(&call.tool))),
        };
        Self { page, legacy, call, lacks_result, looked_unready: Cell::new(false) }
    }

    /// What a host would show for this call: the linked view, or else an embedded one.
    pub fn of_call(survey: &Survey, call: ViewCall) -> Option<Self> {
        match survey.views.iter().find(|view| Some(view.uri.as_str()) == apps::view_uri(&call.tool)) {
            Some(view) => Some(Self::new(Page::of_view(view, view.uri.clone()), None, call)),
            None => embedded(&call),
        }
    }
}

/// An embedded URI often holds a counter or a time, so the tool names the view.
fn embedded_subject(tool: &Value) -> Option<String> {
    Some(format!("view embedded by tool {}", tool["name"].as_str()?))
}

/// What names the view that a call of `tool` opens.
pub fn subject_of(tool: &Value) -> Option<String> {
    apps::view_uri(tool).map(str::to_owned).or_else(|| embedded_subject(tool))
}

fn embedded(call: &ViewCall) -> Option<Showing> {
    let subject = embedded_subject(&call.tool)?;
    let shown = |(_, resource)| Some((reference_host::legacy_document(resource)?, resource));
    let (html, resource) = legacy::embedded(call.result.as_ref()?).find_map(shown)?;
    Some(Showing::new(Page::new(subject, html, Value::Null), Some(resource.clone()), call.clone()))
}

/// For each document, the calls that it is shown for, with the most telling first.
pub fn of_survey(survey: &Survey) -> Vec<Vec<Showing>> {
    let mut subjects = HashSet::new();
    // A document that only the Apps SDK's key names is not offered to a host of this protocol.
    let linked = survey.views.iter().filter(|view| !view.calls.is_empty()).map(|view| {
        let is_first = subjects.insert(&view.uri);
        of_view(view, if is_first { view.uri.clone() } else { format!("{} (in the older era)", view.uri) })
    });
    let mut documents = HashSet::new();
    let embeds = survey.eras.iter().take(1).flat_map(|era| &era.calls).filter_map(embedded);
    linked.chain(embeds.filter(|showing| documents.insert(showing.page.html.clone())).map(|one| vec![one])).collect()
}

/// The calls that open a view of MCP Apps, each with its result only if that was a success.
pub fn calls_to_show(survey: &Survey) -> Vec<ViewCall> {
    let showings = of_survey(survey).into_iter().flatten().filter(|showing| showing.legacy.is_none());
    showings
        .map(|Showing { call, lacks_result, .. }| ViewCall {
            result: call.result.filter(|_| lacks_result.is_none()),
            ..call
        })
        .collect()
}

fn of_view(view: &View, subject: String) -> Vec<Showing> {
    let page = Page::of_view(view, subject);
    // The result of an app-only tool goes back to the view's own call, and never opens a view.
    let opens_view = |call: &&ViewCall| {
        apps::visible_to(&call.tool, Audience::Model) || call.tool["_meta"]["ui"]["entrypoints"].is_array()
    };
    let mut kinds = HashSet::new();
    let is_new_success = |call: &&ViewCall| {
        call.result.as_ref().is_some_and(|result| result["isError"] != true && kinds.insert(shape(result)))
    };
    let successes = view.calls.iter().filter(opens_view).filter(is_new_success).take(RESULT_KINDS);
    let showings: Vec<_> = successes.map(|call| Showing::new(page.clone(), None, call.clone())).collect();
    if !showings.is_empty() {
        return showings;
    }
    match view.calls.iter().find(opens_view) {
        Some(call) => vec![Showing::new(page, None, call.clone())],
        None => {
            let lacks_result = Some("link the view from a tool that the model can call".to_owned());
            vec![Showing { lacks_result, ..Showing::new(page, None, view.calls[0].clone()) }]
        }
    }
}

/// The paths and types in a result, without its values. Results of one shape exercise the same code.
fn shape(result: &Value) -> BTreeSet<String> {
    fn walk(value: &Value, path: &str, paths: &mut BTreeSet<String>) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| walk(member, &format!("{path}.{key}"), paths))
            }
            Value::Array(items) => items.iter().take(50).for_each(|item| walk(item, &format!("{path}[]"), paths)),
            scalar => drop(paths.insert(format!("{path} {:?}", std::mem::discriminant(scalar)))),
        }
    }
    let mut paths = BTreeSet::new();
    walk(result, "", &mut paths);
    paths
}
