//! Arguments for a tool, made from its `inputSchema`.

use regex::RegexBuilder;
use serde_json::{Map, Value, json};
use wire::limits::Amount;

/// About how many bytes may be copied to build one value, and how many more for each byte of the schema.
/// References can repeat without end.
const BUDGET: usize = 256 << 10;
const BUDGET_PER_BYTE: usize = 16;
const BYTES_PER_VALUE: usize = 32;
/// The host of every generated URL, by which checks know that a view did not choose it.
pub const SAMPLE_HOST: &str = "generated-argument.invalid";
const DEPTH: usize = 32;
const LONGEST: u64 = 1024;

/// The required arguments of `tool`: for each its constant, default or example, or else the
/// plainest value that its schema allows.
pub fn generate(tool: &Value) -> Value {
    let root = &tool["inputSchema"];
    let value = Generator::new(root).value(root, 0);
    if value.is_object() { value } else { json!({}) }
}

/// The `--call` flag that permits `tool`, showing the form of its arguments if it needs any.
pub fn call_flag(tool: &Value) -> String {
    let (name, arguments) = (tool["name"].as_str().unwrap_or_default(), generate(tool));
    if arguments == json!({}) { quoted_flag(name) } else { exact_call_flag(name, &arguments) }
}

/// The `--call` flag that permits `name` with these arguments alone, or with any if they are too long to type.
pub fn exact_call_flag(name: &str, arguments: &Value) -> String {
    let exact = format!("{name}={arguments}");
    quoted_flag(if exact.len() > 2000 { name } else { &exact })
}

fn quoted_flag(value: &str) -> String {
    match shlex::try_quote(value) {
        Ok(quoted) if quoted == value => format!("--call {value}"),
        _ => format!("--call '{}'", value.replace('\'', r"'\''")),
    }
}

/// The plainest value for `schema`, which is part of `root`.
pub(crate) fn value_for(root: &Value, schema: &Value) -> Value {
    Generator::new(root).value(schema, 1)
}

pub(crate) fn flattened(root: &Value, schema: &Value) -> Value {
    Generator::new(root).flatten(schema, 0)
}

struct Generator<'a> {
    root: &'a Value,
    budget: usize,
}

fn weight(value: &Value) -> usize {
    let Amount { values, bytes, .. } = Amount::of(value);
    values * BYTES_PER_VALUE + bytes
}

impl<'a> Generator<'a> {
    fn new(root: &'a Value) -> Self {
        Self { root, budget: BUDGET + BUDGET_PER_BYTE * weight(root).min(BUDGET) }
    }

    fn spend(&mut self, value: Value) -> Value {
        self.budget = self.budget.saturating_sub(weight(&value));
        value
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        let schema = self.flatten(schema, depth);
        let suggested = [&schema["default"], &schema["examples"][0], &schema["example"], &schema["enum"][0]];
        if let Some(value) = schema.get("const").or(suggested.into_iter().find(|value| !value.is_null())) {
            return value.clone();
        }
        match kind(&schema) {
            _ if self.budget == 0 || depth > DEPTH => Value::Null,
            "object" => self.object(&schema, depth + 1),
            "array" => self.array(&schema, depth + 1),
            "integer" => number(&schema, true),
            "number" => number(&schema, false),
            "boolean" => false.into(),
            "null" => Value::Null,
            _ => self.spend(string(&schema).into()),
        }
    }

    /// `schema` with its reference, its `allOf` and one of its alternatives folded in.
    fn flatten(&mut self, schema: &Value, depth: usize) -> Value {
        if self.budget == 0 || depth > DEPTH {
            return Value::Null;
        }
        self.budget = self.budget.saturating_sub(BYTES_PER_VALUE);
        let own =
            schema.as_object().into_iter().flatten().filter(|(key, _)| !["$defs", "definitions"].contains(&&***key));
        let mut flat: Map<_, _> = own.map(|(key, value)| (key.clone(), self.spend(value.clone()))).collect();
        let referred = schema["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?));
        let alternative = |key: &str| schema[key].as_array()?.iter().find(|option| option["type"] != "null");
        let all = schema["allOf"].as_array().into_iter().flatten();
        for part in referred.into_iter().chain(all).chain(alternative("oneOf")).chain(alternative("anyOf")) {
            let Value::Object(part) = self.flatten(part, depth + 1) else { continue };
            for (key, value) in part {
                match (flat.entry(key.as_str()).or_insert(Value::Null), value) {
                    (Value::Array(names), Value::Array(more)) if key == "required" => names.extend(more),
                    (Value::Object(known), Value::Object(more)) if key == "properties" => known.extend(more),
                    (unset @ Value::Null, value) => *unset = value,
                    _ => {}
                }
            }
        }
        flat.into()
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        required.map(|name| (name, self.value(&schema["properties"][name], depth))).collect()
    }

    fn array(&mut self, schema: &Value, depth: usize) -> Value {
        let fixed = schema["prefixItems"].as_array().or(schema["items"].as_array()).map_or_default(Vec::as_slice);
        // One item shows more of a view than none, but a recursive schema has to end.
        let least = schema["minItems"].as_u64().unwrap_or(0).max(fixed.len() as u64).max(u64::from(depth <= 3));
        let length = least.min(schema["maxItems"].as_u64().unwrap_or(LONGEST)) as usize;
        let item = |index| (self.budget > 0).then(|| self.value(fixed.get(index).unwrap_or(&schema["items"]), depth));
        (0..length).map_while(item).collect()
    }
}

pub(crate) fn kind(schema: &Value) -> &str {
    let listed = schema["type"].as_array().into_iter().flatten().filter_map(Value::as_str).find(|kind| *kind != "null");
    let implied = [("properties", "object"), ("required", "object"), ("items", "array"), ("minimum", "number")];
    let implied = implied.into_iter().find(|(keyword, _)| schema.get(keyword).is_some()).map(|(_, kind)| kind);
    schema["type"].as_str().or(listed).or(implied).unwrap_or("string")
}

fn number(schema: &Value, whole: bool) -> Value {
    let bound = |key: &str| schema[key].as_f64();
    let low = bound("exclusiveMinimum").or(bound("minimum"));
    let high = bound("exclusiveMaximum").or(bound("maximum"));
    let step = bound("multipleOf").filter(|step| *step > 0.0);
    let fits = |value: &f64| {
        bound("minimum").is_none_or(|least| *value >= least)
            && bound("maximum").is_none_or(|most| *value <= most)
            && bound("exclusiveMinimum").is_none_or(|least| *value > least)
            && bound("exclusiveMaximum").is_none_or(|most| *value < most)
            && step.is_none_or(|step| (value / step).fract() == 0.0)
            && (!whole || value.fract() == 0.0)
    };
    let unit = step.unwrap_or(1.0);
    let around = |edge: f64| [0.0, 1.0, -1.0].map(|offset| ((edge / unit).round() + offset) * unit);
    let middle = low.zip(high).map(|(low, high)| low.midpoint(high));
    let value = [unit].into_iter().chain(low.into_iter().chain(high).flat_map(around)).chain(middle).find(fits);
    match value.unwrap_or(1.0) {
        value if value.fract() == 0.0 => (value as i64).into(),
        value => value.into(),
    }
}

/// The plain string if it fits the schema's `pattern`, or else the pattern's shortest match, made long enough.
fn string(schema: &Value) -> String {
    let plain = plain_string(schema);
    let Some(pattern) = schema["pattern"].as_str() else { return plain };
    // A pattern that compiles within the limit is also quick to make an example of.
    let compile = |rust: &str| RegexBuilder::new(rust).size_limit(1 << 20).build().ok();
    let Some(regex) = jsonschema_regex::to_rust_regex(pattern).ok().and_then(|rust| compile(&rust)) else {
        return plain;
    };
    let Some(example) = jsonschema_regex::pattern_example(pattern).filter(|_| !regex.is_match(&plain)) else {
        return plain;
    };
    let least = schema["minLength"].as_u64().unwrap_or(0).min(LONGEST) as usize;
    let lacking = least.saturating_sub(example.chars().count());
    let stretched = example
        .char_indices()
        .map(|(at, repeated)| format!("{}{}{}", &example[..at], repeated.to_string().repeat(lacking), &example[at..]));
    let padded = ["a", "A", "1"].map(|filler| example.clone() + &filler.repeat(lacking));
    padded.into_iter().chain(stretched).find(|text| regex.is_match(text)).unwrap_or(plain)
}

fn plain_string(schema: &Value) -> String {
    let formatted = match schema["format"].as_str().unwrap_or_default() {
        "date" => "2026-01-26",
        "date-time" => "2026-01-26T12:00:00Z",
        "time" => "12:00:00Z",
        "duration" => "PT1H",
        "email" => "test@example.invalid",
        "hostname" => "example.invalid",
        "uri" | "url" | "uri-reference" | "iri" => return format!("https://{SAMPLE_HOST}/"),
        "uuid" => "00000000-0000-4000-8000-000000000000",
        // Addresses that are reserved for documentation.
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        _ => {
            let length = schema["minLength"].as_u64().unwrap_or(0).max(4);
            let length = length.min(schema["maxLength"].as_u64().unwrap_or(LONGEST)).min(LONGEST);
            return "test".chars().cycle().take(length as usize).collect();
        }
    };
    formatted.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_property(property: Value) -> Value {
        let schema = json!({"type": "object", "properties": {"x": property, "optional": {}}, "required": ["x"],
            "$defs": {"node": {"properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/node"}}},
                "required": ["children"]}}});
        let arguments = generate(&json!({"inputSchema": schema}));
        assert!(jsonschema::is_valid(&schema, &arguments), "{arguments} does not fit {schema}");
        arguments["x"].clone()
    }

    #[test]
    fn prefers_what_the_author_suggests() {
        assert_eq!(for_property(json!({"type": "string", "pattern": "^[a-z]+$"})), "test");
        assert_eq!(for_property(json!({"type": "string", "default": "a", "examples": ["b"]})), "a");
        assert_eq!(for_property(json!({"type": "string", "examples": ["b"], "enum": ["c", "b"]})), "b");
    }

    #[test]
    fn meets_the_constraints() {
        for property in [
            json!({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5}),
            json!({"type": "integer", "maximum": -3}),
            json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
            json!({"type": ["null", "string"], "minLength": 9}),
            json!({"type": "string", "maxLength": 2}),
            json!({"type": "string", "pattern": r"^[A-Z]{3}-\d{2,}$"}),
            json!({"type": "string", "pattern": r"^\d+px$", "minLength": 6}),
            json!({"type": "string", "pattern": "^[0-9]*$", "minLength": 3}),
            json!({"type": "string", "pattern": r"^\d{4}/\d\d$", "format": "date"}),
            json!({"anyOf": [{"type": "null"}, {"type": "array", "minItems": 2, "items": {"type": "boolean"}}]}),
            json!({"type": "array", "prefixItems": [{"type": "number"}, {"const": null}]}),
            json!({"allOf": [{"required": ["a"]}, {"required": ["b"], "properties": {"b": {"type": "integer"}}}]}),
            json!({"$ref": "#/$defs/node"}),
        ] {
            for_property(property);
        }
    }

    #[test]
    fn an_endless_schema_ends() {
        let schema =
            json!({"allOf": [{"$ref": "#"}, {"$ref": "#"}], "required": ["a"], "properties": {"a": {"$ref": "#"}}});
        assert!(generate(&json!({"inputSchema": schema})).is_object());
    }

    #[test]
    fn words_the_flag_for_a_shell() {
        assert_eq!(call_flag(&json!({"name": "get-time"})), "--call get-time");
        assert_eq!(exact_call_flag("find", &json!({"q": "it's"})), r#"--call 'find={"q":"it'\''s"}'"#);
    }
}
