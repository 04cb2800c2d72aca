//! How much work a schema could ask of a validator, which has no limit of its own.

use std::collections::HashMap;

use referencing::{Draft, Registry, Resolver};
use serde_json::Value;

/// Subschemas within one another. A validator takes stack for each, and a loop of references has no end of them.
const DEPTH: usize = 600;
/// Pairs of a subschema and a part of the value.
const PAIRS: usize = 2_000_000;

const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
const ON_EACH_ITEM: [&str; 5] = ["items", "additionalItems", "unevaluatedItems", "contains", "prefixItems"];
const ON_EACH_MEMBER: [&str; 4] =
    ["additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames"];
/// What these come to depends on the way that they were reached, so a validator cannot remember it.
const CONTEXTUAL: [&str; 4] = ["unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef"];

#[derive(Clone, Copy)]
pub struct Cost {
    /// The subschemas that are applied if every branch is taken and nothing is remembered.
    pub steps: usize,
    pub is_contextual: bool,
    height: usize,
}

/// The cost of applying `schema` to `value`, or why it is too great to tell.
pub fn cost(draft: Draft, schema: &Value, value: &Value) -> Result<Cost, String> {
    const BASE: &str = "json-schema:///";
    let registry = Registry::new().draft(draft).add(BASE, schema).and_then(|builder| builder.prepare());
    let registry = registry.map_err(|error| error.to_string())?;
    let resolver = registry.resolver(referencing::uri::from_str(BASE).map_err(|error| error.to_string())?);
    Walk { draft, known: HashMap::new(), pairs: 0 }.cost(&resolver, schema, value, 0)
}

struct Walk {
    draft: Draft,
    known: HashMap<[*const Value; 2], Cost>,
    pairs: usize,
}

impl Walk {
    fn cost(&mut self, resolver: &Resolver, schema: &Value, value: &Value, depth: usize) -> Result<Cost, String> {
        let known = self.known.get(&[schema, value].map(std::ptr::from_ref)).copied();
        self.pairs += 1;
        if depth + known.map_or(0, |cost| cost.height) > DEPTH {
            return Err(format!("its references loop, or lead more than {DEPTH} deep"));
        } else if self.pairs > PAIRS {
            return Err(format!("it takes over {} steps", crate::text::thousands(PAIRS)));
        } else if let Some(known) = known {
            return Ok(known);
        }
        let is_contextual = CONTEXTUAL.iter().any(|keyword| schema.get(keyword).is_some());
        let mut total = Cost { steps: 1, is_contextual, height: 0 };
        let mut add = |part: Cost| {
            total.steps = total.steps.saturating_add(part.steps.saturating_mul(if is_contextual { 2 } else { 1 }));
            total.is_contextual |= part.is_contextual;
            total.height = total.height.max(part.height + 1);
        };
        let resolver = resolver.in_subresource(self.draft.create_resource_ref(schema)).unwrap_or(resolver.clone());
        let targets = [
            schema["$ref"].as_str().map(|to| resolver.lookup(to)),
            schema["$dynamicRef"].as_str().map(|to| resolver.lookup_dynamic_ref(to)),
            schema.get("$recursiveRef").map(|_| resolver.lookup_recursive_ref()),
        ];
        for target in targets.into_iter().flatten().flatten() {
            add(self.cost(target.resolver(), target.contents(), value, depth + 1)?);
        }
        for (inner, part) in applications(schema, value) {
            add(self.cost(&resolver, inner, part, depth + 1)?);
        }
        self.known.insert([schema, value].map(std::ptr::from_ref), total);
        Ok(total)
    }
}

/// Each subschema with each part of `value` that it could be applied to.
fn applications<'a>(schema: &'a Value, value: &'a Value) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    let under = move |keywords: &'static [&str]| {
        keywords.iter().filter_map(move |keyword| Some((*keyword, schema.get(keyword)?))).flat_map(|(keyword, held)| {
            match held {
                Value::Array(schemas) => schemas.iter().collect(),
                Value::Object(by_name) if keyword.starts_with("dependen") || keyword == "patternProperties" => {
                    by_name.values().collect()
                }
                one => vec![one],
            }
        })
    };
    let (items, members) = (value.as_array().into_iter().flatten(), value.as_object().into_iter().flatten());
    let on_items = items.flat_map(move |item| under(&ON_EACH_ITEM).map(move |inner| (inner, item)));
    let on_members = members.flat_map(move |(name, member)| {
        let own = schema["properties"].get(name);
        let keywords = if own.is_some() { &ON_EACH_MEMBER[2..] } else { &ON_EACH_MEMBER };
        under(keywords).chain(own).map(move |inner| (inner, member))
    });
    under(&IN_PLACE).map(move |inner| (inner, value)).chain(on_items).chain(on_members)
}
