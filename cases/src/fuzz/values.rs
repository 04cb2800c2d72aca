//! JSON values that are on, and just beyond, a schema.

use arbitrary::{Result, Unstructured};
use serde_json::{Map, Value, json};

use crate::arguments;

const DEPTH: usize = 4;

/// None of these names a real host, file or command: a target may act on what it is given.
const TEXTS: [&str; 26] = [
    "",
    " ",
    "\0",
    "\n",
    "a\r\nb",
    "\u{2028}",
    "\u{202e}a",
    "\u{feff}",
    "é",
    "e\u{301}",
    "İß",
    "😀",
    "'",
    "\"",
    "\\",
    "%",
    "%zz%s%n",
    "(",
    "[*",
    "{{7*7}}${a}",
    "</script>",
    "../no-such-file",
    "__proto__",
    "constructor",
    "null",
    "-1",
];

pub fn text(u: &mut Unstructured) -> Result<String> {
    let piece = *u.choose(&TEXTS)?;
    Ok(match u.int_in_range(0..=31)? {
        0 => "a".repeat(*u.choose(&[256, 1025, 4097, 65_537])?),
        1 => piece.repeat(300),
        2..=7 => format!("a{piece}{}", u.choose(&TEXTS)?),
        _ => piece.to_owned(),
    })
}

pub fn number(u: &mut Unstructured, schema: &Value) -> Result<Value> {
    let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map(|key| schema[key].as_f64());
    let near = bounds.into_iter().flatten().flat_map(|bound| [bound - 1.0, bound, bound + 1.0]);
    let usual =
        [0.0, -1.0, 1.0, 2.0, 0.5, 100.0, 256.0, 65_536.0, 2_147_483_648.0, 9_007_199_254_740_993.0, 1e308, 1e-320];
    let value = *u.choose(&near.chain(usual).collect::<Vec<_>>())?;
    Ok(if value.fract() == 0.0 && value.abs() < 1e18 { (value as i64).into() } else { value.into() })
}

/// A value of any type.
pub fn anything(u: &mut Unstructured) -> Result<Value> {
    Ok(match u.int_in_range(0..=8)? {
        0 => Value::Null,
        1 => u.arbitrary::<bool>()?.into(),
        2 => number(u, &Value::Null)?,
        3 => json!([]),
        4 => json!({}),
        5 => json!([text(u)?, null]),
        6 => json!({text(u)?: text(u)?}),
        7 => (0..40).fold(json!([]), |inner, _| json!([inner])),
        _ => text(u)?.into(),
    })
}

pub fn not_text(u: &mut Unstructured) -> Result<Value> {
    Ok(Some(anything(u)?).filter(|value| !value.is_string()).unwrap_or_default())
}

/// Legal, and unlike any other id of the run.
pub fn id(u: &mut Unstructured, number: u64) -> Result<Option<Value>> {
    Ok(match u.int_in_range(0..=15)? {
        0 => Some(((1u64 << 53) - 2 - number).into()),
        1 => Some((-1 - number as i64).into()),
        2 => Some(format!("{number}{}.", wire::text::clip(&text(u)?, 20)).into()),
        _ => None,
    })
}

/// Another value of the type that `real` has, for where there is no schema.
pub fn like(u: &mut Unstructured, real: &Value) -> Result<Value> {
    Ok(match real {
        Value::Bool(own) => (!own).into(),
        Value::Number(_) => number(u, &Value::Null)?,
        Value::Array(items) => items.iter().take(1).cycle().take(*u.choose(&[0, 0, 1, 30])?).cloned().collect(),
        Value::Object(_) => json!({}),
        Value::String(_) | Value::Null => text(u)?.into(),
    })
}

/// Mostly of the right type, so that it gets past validation to the code behind it.
pub fn near(u: &mut Unstructured, root: &Value, schema: &Value, depth: usize) -> Result<Value> {
    let schema = arguments::flattened(root, schema);
    let plain = || arguments::value_for(root, &schema);
    match u.int_in_range(0..=15)? {
        _ if depth > DEPTH => return Ok(plain()),
        0 if depth > 0 => return anything(u),
        1..=4 if depth > 0 => return Ok(plain()),
        _ => {}
    }
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.is_empty()) {
        return Ok(u.choose(choices)?.clone());
    }
    // A length at a bound, or one past it.
    let length = |u: &mut Unstructured, least: &str, most: &str, usual: &[u64]| {
        let bounds = [least, most].into_iter().filter_map(|key| schema[key].as_u64());
        let near = bounds.flat_map(|bound| [bound.saturating_sub(1), bound, bound.saturating_add(1)]);
        Ok(*u.choose(&near.chain(usual.iter().copied()).collect::<Vec<_>>())?.min(&2000) as usize)
    };
    Ok(match arguments::kind(&schema) {
        "object" => object(u, root, &schema, depth + 1)?.into(),
        "array" => {
            let count = length(u, "minItems", "maxItems", &[0, 1, 2, 3, 40])?.min(if depth > 1 { 3 } else { 2000 });
            let items = [near(u, root, &schema["items"], depth + 1)?, near(u, root, &schema["items"], depth + 1)?];
            let varied = u.arbitrary::<bool>()?;
            (0..count).map(|index| items[if varied { index % 2 } else { 0 }].clone()).collect()
        }
        "integer" | "number" => number(u, &schema)?,
        "boolean" => u.arbitrary::<bool>()?.into(),
        _ if schema.get("maxLength").or(schema.get("minLength")).is_some() && u.arbitrary()? => {
            u.choose(&["a", "é", "😀"])?.repeat(length(u, "minLength", "maxLength", &[1])?).into()
        }
        _ => text(u)?.into(),
    })
}

fn object(u: &mut Unstructured, root: &Value, schema: &Value, depth: usize) -> Result<Map<String, Value>> {
    let mut members = Map::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten().take(40) {
        let is_required = schema["required"].as_array().is_some_and(|required| required.iter().any(|own| own == name));
        if u.ratio(if is_required { 15 } else { 8 }, 16)? {
            members.insert(name.clone(), near(u, root, property, depth)?);
        }
    }
    if u.ratio(1, 12)? {
        members.insert(text(u)?, anything(u)?);
    }
    Ok(members)
}
