//! Core MCP: tool definitions, and calls that should be refused.

use std::collections::HashSet;

use wire::mcp;
use wire::transcript::label;

use super::model::{is_answered, pages, tool_name};
use super::rpc::{collapse, had_its_chance};
use super::spot::Spot;
use super::{Check, NO_TOOLS, Server, each};
use crate::verdict::{Finding, Verdicts};

pub const CHECKS: &[Check] = &[
    ("server.tools.capability", capability),
    ("server.tools.list-shape", list_shape),
    ("server.tools.input-schema", input_schema),
    ("server.tools.output-schema-object", output_schema_object),
    ("server.tools.schema-valid", schema_valid),
    ("server.tools.name-length", name_length),
    ("server.tools.name-characters", name_characters),
    ("server.tools.name-unique", name_unique),
    ("server.tools.header-annotation", header_annotation),
    ("server.tools.unknown-tool", unknown_tool),
    ("server.tools.malformed-call", malformed_call),
    ("server.tools.input-error-as-result", input_error_as_result),
    ("server.tools.validates-input", validates_input),
];

fn capability(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_TOOLS, server.tools.first(), |_| {
        let declared = server.greeting.at("capabilities").at("tools");
        (!declared.is_object())
            .then(|| declared.expected("the server has tools but does not declare them", r#""tools": {}"#))
    });
}

fn list_shape(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NO_TOOLS);
    for (number, page) in pages(server.main, label::LIST, mcp::TOOLS).into_iter().enumerate() {
        if page.has_result() {
            let (tools, cursor) = (page.result().at("tools"), page.result().member("nextCursor"));
            let tool_fault = |tool: Spot| {
                let optional = |key| tool.member(key)?.unless_string();
                tool.unless_object().or_else(|| tool.at("name").unless_string()).or_else(|| optional("description"))
            };
            let fault = tools.unless_array().or_else(|| tools.items().find_map(tool_fault));
            verdicts.pass_unless(fault.or_else(|| cursor?.unless_string()));
        } else if number == 0 && server.declares("tools") && is_answered(page, verdicts) {
            verdicts.violated(page.got("the server declares tools, but tools/list", "a tools array"));
        }
    }
}

fn object_schema_fault(schema: Spot) -> Option<Finding> {
    schema.unless_object().or_else(|| schema.at("type").unless_among("the schema's root type", &["object"]))
}

fn input_schema(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_TOOLS, &server.tools, |tool| object_schema_fault(tool.at("inputSchema")));
}

fn output_schema_object(server: &Server, verdicts: &mut Verdicts) {
    let schemas = server.tools.iter().filter_map(|tool| tool.member("outputSchema"));
    each(verdicts, "no tool has an outputSchema", schemas, object_schema_fault);
}

fn schema_valid(server: &Server, verdicts: &mut Verdicts) {
    verdicts.not_applicable(NO_TOOLS);
    let schemas = server.tools.iter().flat_map(|tool| ["inputSchema", "outputSchema"].map(|key| (key, tool.at(key))));
    for (key, schema) in schemas.filter(|(_, schema)| schema.is_object()) {
        match wire::schema::flaw(&schema) {
            Ok(None) => verdicts.pass(),
            Ok(Some((pointer, flaw))) => {
                verdicts.violated(schema.within(&pointer).finding(format!("{key} is not valid JSON Schema: {flaw}")))
            }
            Err(why) => verdicts.not_exercised(schema.remark(why)),
        }
    }
}

fn name_length(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_TOOLS, &server.tools, |tool| {
        let length = tool_name(tool).chars().count();
        (!(1..=128).contains(&length))
            .then(|| tool.at("name").expected(format!("the name has {length} characters"), "1 to 128"))
    });
}

fn name_characters(server: &Server, verdicts: &mut Verdicts) {
    each(verdicts, NO_TOOLS, &server.tools, |tool| {
        let odd = tool_name(tool).chars().find(|c| !c.is_ascii_alphanumeric() && !"_-.".contains(*c))?;
        Some(tool.at("name").expected(format!("the name holds {odd:?}"), "only A-Z, a-z, 0-9, _, - and ."))
    });
}

fn name_unique(server: &Server, verdicts: &mut Verdicts) {
    let mut names = HashSet::new();
    each(verdicts, NO_TOOLS, &server.tools, |tool| {
        (!names.insert(tool_name(tool))).then(|| tool.at("name").finding("two tools have this name"))
    });
}

/// Each schema within `schema` that has `x-mcp-header`, and whether only `properties` lead to it.
fn annotated<'a>(schema: &Spot<'a>, reachable: bool, found: &mut Vec<(Spot<'a>, bool)>) {
    for (keyword, inner) in schema.members() {
        match keyword {
            "x-mcp-header" => found.push((schema.clone(), reachable)),
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" => {
                inner
                    .members()
                    .for_each(|(_, property)| annotated(&property, reachable && keyword == "properties", found));
            }
            "default" | "const" | "enum" | "examples" => {}
            _ => inner.items().chain([inner.clone()]).for_each(|part| annotated(&part, false, found)),
        }
    }
}

fn header_annotation(server: &Server, verdicts: &mut Verdicts) {
    for tool in &server.tools {
        let (mut found, mut names) = (Vec::new(), HashSet::new());
        annotated(&tool.at("inputSchema"), true, &mut found);
        each(verdicts, "no tool has x-mcp-header", found, |(schema, reachable)| {
            let (header, kind) = (schema.at("x-mcp-header"), &schema["type"]);
            let kinds = kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice);
            let is_plain =
                kinds.iter().all(|kind| matches!(kind.as_str(), Some("string" | "integer" | "boolean" | "null")));
            let fault = match header.text().filter(|name| mcp::is_token(name)) {
                None => "is not an HTTP token",
                Some(name) if !names.insert(name.to_ascii_lowercase()) => "is used twice",
                Some(_) if !reachable => "is not reached through properties alone",
                Some(_) if !is_plain => "is not on a string, integer or boolean",
                Some(_) => return None,
            };
            Some(header.finding(format!("x-mcp-header {fault}, so clients drop the tool")))
        });
    }
    verdicts.not_applicable(NO_TOOLS);
}

fn unknown_tool(server: &Server, verdicts: &mut Verdicts) {
    server.expect(verdicts, "unknown-tool", "a call of a made-up tool", "error -32602", |exchange| exchange.is_error());
}

fn malformed_call(server: &Server, verdicts: &mut Verdicts) {
    let stimulus = "tools/call without a name";
    for (session, exchange) in server.labelled("nameless-call") {
        match collapse(session, exchange, stimulus) {
            Some(finding) => verdicts.violated(finding),
            None if exchange.is_error() || exchange.is_client_error() => verdicts.pass(),
            None if had_its_chance(session, exchange, verdicts) => {
                verdicts.violated(exchange.got(stimulus, "a JSON-RPC error"));
            }
            None => {}
        }
    }
}

fn unprobed(verdicts: &mut Verdicts, argument: &str) {
    let help = "wrong arguments are sent only to tools marked with annotations.readOnlyHint";
    verdicts.not_exercised(Finding::new(format!("no read-only tool has {argument}")).help(help));
}

fn input_error_as_result(server: &Server, verdicts: &mut Verdicts) {
    let Some((_, exchange)) = server.labelled("mistyped-argument").next() else {
        return unprobed(verdicts, "a typed argument");
    };
    match () {
        () if !is_answered(exchange, verdicts) => {}
        () if exchange.result()["isError"] == true => verdicts.pass(),
        () if exchange.has_result() => verdicts.not_exercised("the tool accepted an argument of the wrong type"),
        () => verdicts
            .violated(exchange.got("an argument of the wrong type", "a result with isError, which the model can read")),
    }
}

fn validates_input(server: &Server, verdicts: &mut Verdicts) {
    for (session, exchange) in server.labelled("mistyped-argument") {
        collapse(session, exchange, "an argument of the wrong type")
            .into_iter()
            .for_each(|finding| verdicts.violated(finding));
    }
    let Some((session, exchange)) = server.labelled("missing-argument").next() else {
        return unprobed(verdicts, "a required argument");
    };
    let stimulus = "a call without a required argument";
    match collapse(session, exchange, stimulus) {
        Some(finding) => verdicts.violated(finding),
        None if !is_answered(exchange, verdicts) => {}
        None if exchange.is_error() || exchange.is_client_error() || exchange.result()["isError"] == true => {
            verdicts.pass()
        }
        None => verdicts.warn(exchange.got(stimulus, "an error")),
    }
}
