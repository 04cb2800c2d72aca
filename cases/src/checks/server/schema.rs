//! JSON Schema, without fetching anything and without asserting formats.

use jsonschema::{Draft, PatternOptions, ValidationError};
use serde_json::Value;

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

/// How `value` breaks `schema`, or why that cannot be told.
pub fn misfit(schema: &Value, value: &Value) -> Result<Option<Misfit>, String> {
    let options = jsonschema::options().with_draft(draft(schema)?).should_validate_formats(false);
    // This engine runs in linear time; a pattern that needs backtracking is not evaluated.
    let options = options.with_pattern_options(PatternOptions::regex());
    let validator =
        options.build(schema).map_err(|error| format!("its schema cannot be evaluated: {}", error.masked()))?;
    Ok(validator.validate(value).err().as_ref().map(describe))
}
