//! What a tool call returns, under core MCP and under Apps.

use serde_json::Value;
use wire::apps::{self, Audience};

use super::model::{ToolCall, has_view, tool_name, why_no_success};
use super::spot::Spot;
use super::views::NO_VIEW;
use super::{Check, Server};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.result.meaningful-content", meaningful_content),
    ("server.result.no-nulls", no_nulls),
    ("server.result.structured-object", structured_object_for_views),
    ("server.error-result.no-view-reliance", no_view_reliance),
    ("server.tools.result-shape", result_shape),
    ("server.tools.structured-object", structured_object),
    ("server.tools.structured-as-text", structured_as_text),
    ("server.tools.output-conforms", output_conforms),
];

/// What JavaScript and Python print for a value that was not serialised.
const SLIPS: [&str; 4] = ["[object Object]", "[object Promise]", "undefined", "None"];

fn texts(result: &Value) -> impl Iterator<Item = &str> {
    result["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str())
}

pub fn has_text(result: &Value) -> bool {
    texts(result).any(|text| !text.trim().is_empty())
}

/// The successful calls of each tool that `wanted` picks. A tool with a view is named if it has none.
fn successes<'s, 'a>(
    server: &'s Server<'a>,
    verdicts: &mut Verdicts,
    wanted: fn(&Value) -> bool,
) -> Vec<Vec<&'s ToolCall<'a>>> {
    let mut by_tool = server.calls_by_tool(true);
    let (mut names, mut found, mut unreached) = (std::collections::HashSet::new(), Vec::new(), None);
    for tool in server.tools.iter().filter(|tool| names.insert(tool_name(tool)) && wanted(tool)) {
        let calls = by_tool.remove(tool_name(tool)).unwrap_or_default();
        let successful: Vec<_> = calls.iter().copied().filter(|call| call.success().is_some()).collect();
        match () {
            () if !successful.is_empty() => found.push(successful),
            () if has_view(tool) || !calls.is_empty() => verdicts.not_exercised(why_no_success(tool, &calls)),
            () => unreached = unreached.or(Some(tool)),
        }
    }
    if let Some(tool) = unreached.filter(|_| found.is_empty()) {
        verdicts.not_exercised(why_no_success(tool, &[]));
    }
    found
}

fn meaningful_content(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NO_VIEW);
    for calls in successes(server, verdicts, has_view) {
        for (call, result) in calls.iter().filter_map(|call| Some((call, call.success()?))) {
            let content = result.at("content");
            let finding = |words| content.expected(words, "text that says what the view shows");
            // A summary with figures in it can come out the same for other data, by rounding.
            let has_figures = texts(result).any(|text| text.contains(|c: char| c.is_ascii_digit()));
            let is_fixed = |first: &Spot| {
                !has_figures
                    && first["content"] == result["content"]
                    && first["structuredContent"] != result["structuredContent"]
                    && first.exchange.request["params"]["arguments"] != call.exchange.request["params"]["arguments"]
            };
            if !has_text(result) && content.items().all(|block| block["type"] == "text") {
                let finding = finding("the result has no content, so the model and hosts without Apps get nothing");
                if apps::visible_to(&call.tool, Audience::Model) {
                    verdicts.violated(finding)
                } else {
                    verdicts.warn(finding)
                }
            } else if texts(result).any(|text| SLIPS.contains(&text)) {
                verdicts.warn(finding("the text is a value that was not serialised"));
            } else if calls[0].success().is_some_and(is_fixed) {
                verdicts.warn(finding("the content is one fixed text, though arguments and structuredContent differ"));
            } else {
                verdicts.pass();
            }
        }
    }
}

fn no_nulls(server: &Server, verdicts: &mut Verdicts) {
    for (_, result) in server.results(verdicts) {
        let own = ["isError", "_meta", "structuredContent"].map(|key| result.member(key));
        let of_blocks =
            result.at("content").items().flat_map(|block| ["annotations", "_meta"].map(|key| block.member(key)));
        let null = own.into_iter().chain(of_blocks).flatten().find(|member| member.is_null());
        let words = "an unset member is null, which makes views on the SDK drop the result";
        verdicts.pass_unless(null.map(|null| null.expected(words, "no such member")));
    }
}

fn structured<'s, 'a>(server: &'s Server<'a>, verdicts: &mut Verdicts) -> Vec<(&'s Spot<'a>, &'s Spot<'a>, Spot<'a>)> {
    verdicts.not_applicable("no result has structuredContent");
    let results =
        server.results(verdicts).into_iter().map(|(tool, result)| (tool, result, result.at("structuredContent")));
    results.filter(|(.., structured)| !structured.is_null()).collect()
}

fn structured_object(server: &Server, verdicts: &mut Verdicts) {
    for (.., structured) in structured(server, verdicts) {
        verdicts.pass_unless(structured.unless_object());
    }
}

fn structured_object_for_views(server: &Server, verdicts: &mut Verdicts) {
    for (.., structured) in structured(server, verdicts).into_iter().filter(|(tool, ..)| has_view(tool)) {
        verdicts.pass_unless(structured.unless_object());
    }
}

fn structured_as_text(server: &Server, verdicts: &mut Verdicts) {
    for (tool, result, structured) in structured(server, verdicts) {
        let repeats = |text| wire::rpc::parse(text).is_ok_and(|parsed| wire::json::same(&parsed, &structured));
        let finding =
            result.remark("no text block repeats structuredContent as JSON, for clients that read only content");
        match () {
            () if texts(result).any(repeats) => verdicts.pass(),
            () if result["isError"] == true => {}
            () if tool.ui().is_some() || has_view(tool) || apps::output_template(tool).is_some() => {
                verdicts.note(finding)
            }
            () => verdicts.violated(finding),
        }
    }
}

fn no_view_reliance(server: &Server, verdicts: &mut Verdicts) {
    if server.views.is_empty() {
        return verdicts.not_applicable(NO_VIEW);
    }
    for (_, result) in
        server.results(verdicts).into_iter().filter(|(tool, result)| has_view(tool) && result["isError"] == true)
    {
        let words = "an error result has no text, and hosts may show no view for it";
        verdicts.pass_unless(
            (!has_text(result)).then(|| result.at("content").expected(words, "text that explains the error")),
        );
    }
}

fn result_shape(server: &Server, verdicts: &mut Verdicts) {
    for (_, result) in server.results(verdicts) {
        let content = result.at("content");
        let flag =
            || result.member("isError").filter(|flag| !flag.is_null())?.unless(Value::is_boolean, "true or false");
        verdicts.pass_unless(content.unless_array().or_else(|| content.items().find_map(block_fault)).or_else(flag));
    }
}

fn block_fault(block: Spot) -> Option<Finding> {
    let strings = |spot: &Spot, keys: &[&str]| keys.iter().find_map(|key| spot.at(key).unless_string());
    match block["type"].as_str() {
        Some("text") => strings(&block, &["text"]),
        Some("image" | "audio") => strings(&block, &["data", "mimeType"]).or_else(|| {
            let data = block.at("data");
            apps::decode_blob(data.text()?)
                .is_none()
                .then(|| data.expected("data is not base64", "base64 without a data: prefix"))
        }),
        Some("resource_link") => strings(&block, &["uri", "name"]),
        Some("resource") => {
            let resource = block.at("resource");
            strings(&resource, &["uri", if resource["blob"].is_null() { "text" } else { "blob" }])
        }
        _ => block.unless_object().or_else(|| {
            block
                .at("type")
                .unless_among("a content block's type", &["text", "image", "audio", "resource_link", "resource"])
        }),
    }
}

fn output_conforms(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no tool has an outputSchema");
    for call in successes(server, verdicts, |tool| tool["outputSchema"].is_object()).into_iter().flatten() {
        let Some(result) = call.success() else { continue };
        let Some(structured) = result.member("structuredContent") else {
            let words =
                "the tool declares an outputSchema but returns no structuredContent, so strict clients reject the call";
            verdicts.violated(result.at("structuredContent").expected(words, "structuredContent"));
            continue;
        };
        match wire::schema::misfit(&call.tool["outputSchema"], &structured) {
            Ok(None) => verdicts.pass(),
            Ok(Some((pointer, misfit))) => {
                let words = format!("structuredContent does not fit the outputSchema: {misfit}");
                verdicts.violated(structured.within(&pointer).outlined(words));
            }
            Err(why) => verdicts.not_exercised(result.remark(why)),
        }
    }
}
