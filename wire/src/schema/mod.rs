//! JSON Schema, without fetching anything and within bounds on time and memory.

mod cost;

pub use jsonschema::Validator;
use jsonschema::{Draft, PatternOptions, ValidationError};
use serde_json::Value;

use crate::limits::Amount;

/// What all the patterns of one schema may compile to, and any one of them.
const PATTERN_BYTES: usize = 64 << 20;
const BYTES_PER_PATTERN: usize = 10 << 20;

/// Where a value is wrong, as a JSON Pointer, and how.
pub type Misfit = (String, String);

fn draft(schema: &Value) -> Result<Draft, String> {
    let Some(dialect) = schema["$schema"].as_str() else { return Ok(Draft::Draft202012) };
    let name = dialect.trim_end_matches('#').split_once("://json-schema.org/").map(|(_, name)| name);
    match name.unwrap_or_default() {
        "draft/2020-12/schema" | "schema" => Ok(Draft::Draft202012),
        "draft/2019-09/schema" => Ok(Draft::Draft201909),
        "draft-07/schema" => Ok(Draft::Draft7),
        "draft-06/schema" => Ok(Draft::Draft6),
        "draft-04/schema" => Ok(Draft::Draft4),
        _ => Err(format!("its dialect, {dialect}, is not one that this tool knows")),
    }
}

fn describe(error: &ValidationError) -> Misfit {
    (error.instance_path().to_string(), error.masked_with("the value").to_string())
}

/// How `schema` breaks its meta-schema, or why that cannot be told.
pub fn flaw(schema: &Value) -> Result<Option<Misfit>, String> {
    let outcome = match draft(schema)? {
        Draft::Draft4 => jsonschema::draft4::meta::validate(schema),
        Draft::Draft6 => jsonschema::draft6::meta::validate(schema),
        Draft::Draft7 => jsonschema::draft7::meta::validate(schema),
        Draft::Draft201909 => jsonschema::draft201909::meta::validate(schema),
        _ => jsonschema::draft202012::meta::validate(schema),
    };
    // The meta-schemas of older drafts give `pattern` and `$ref` a format.
    let is_format =
        |error: &ValidationError| matches!(error.kind(), jsonschema::error::ValidationErrorKind::Format { .. });
    Ok(outcome.err().filter(|error| !is_format(error)).as_ref().map(describe))
}

/// Applying it to a value of the target's choosing is for [`misfit`], which bounds the work.
pub fn validator(schema: &Value, asserts_formats: bool) -> Result<Validator, String> {
    // This engine runs in linear time; a pattern that needs backtracking is not evaluated.
    let engine = PatternOptions::regex().size_limit((PATTERN_BYTES / patterns(schema).max(1)).min(BYTES_PER_PATTERN));
    let options = jsonschema::options().with_draft(draft(schema)?).should_validate_formats(asserts_formats);
    options.with_pattern_options(engine).build(schema).map_err(|error| unevaluable(error.masked()))
}

fn unevaluable(why: impl std::fmt::Display) -> String {
    format!("its schema cannot be evaluated: {why}")
}

/// How `value` breaks `schema`, or why that cannot be told. Formats are not asserted.
pub fn misfit(schema: &Value, value: &Value) -> Result<Option<Misfit>, String> {
    let cost = cost::cost(draft(schema)?, schema, value).map_err(unevaluable)?;
    let is_cheap = cost.steps <= 20_000 + 20 * Amount::of(value).values;
    if !is_cheap && cost.is_contextual {
        return Err(unevaluable("its branches multiply"));
    }
    let validator = validator(schema, false)?;
    // The validator remembers what fits, but to say why something does not it takes every branch again.
    Ok(match is_cheap {
        true => validator.validate(value).err().as_ref().map(describe),
        false => (!validator.is_valid(value)).then(|| (String::new(), "it fits none of the alternatives".to_owned())),
    })
}

fn patterns(schema: &Value) -> usize {
    let by_name = schema["patternProperties"].as_object().map_or(0, |names| names.len());
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    let inner: usize = members.chain(schema.as_array().into_iter().flatten()).map(patterns).sum();
    usize::from(schema["pattern"].is_string()) + by_name + inner
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_tree_of_many_kinds_of_node_is_judged() {
        let kind =
            |name: usize| json!({"properties": {"kind": {"const": name}, "children": {"items": {"$ref": "#node"}}}});
        let schema = json!({"$id": "https://schemas.invalid/tree", "$anchor": "node", "oneOf": Vec::from_iter((0..12).map(kind))});
        let tree =
            |leaf: usize| (0..12).fold(json!({"kind": leaf}), |child, kind| json!({"kind": kind, "children": [child]}));
        assert_eq!(misfit(&schema, &tree(3)), Ok(None));
        assert!(misfit(&schema, &tree(99)).unwrap().is_some());
    }
}
