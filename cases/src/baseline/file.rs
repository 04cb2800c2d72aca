//! A baseline as YAML.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::json;
use serde_saphyr::Spanned;

use super::{Baseline, Expected};
use crate::catalogue;
use crate::input::{InputError, from_generated_yaml, nearest};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    format: Option<Spanned<u32>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    #[serde(rename = "format")]
    _format: u32,
    catalogue: String,
    expected: Option<Vec<Spanned<Expected>>>,
    checks: BTreeMap<String, BTreeSet<String>>,
}

impl Baseline {
    pub fn parse(path: &str, text: &str) -> Result<Self, InputError> {
        let refuse = |line, message| Err(InputError::at(path, text, line, message));
        let mut formats =
            from_generated_yaml::<Versioned>(path, text)?.into_iter().filter_map(|document| document.format);
        if let Some(Spanned { value, referenced, .. }) = formats.find(|format| format.value > FORMAT) {
            let message =
                format!("it has format {value}, and this version reads format {FORMAT}: upgrade mcp-apps-test");
            return refuse(referenced.line(), message);
        }

        let mut baseline = Self::default();
        for document in from_generated_yaml::<Document>(path, text)? {
            baseline.version = document.catalogue;
            baseline.checks.extend(document.checks);
            for Spanned { value: entry, referenced, .. } in document.expected.unwrap_or_default() {
                // An id under `checks` is no typo, even if another version of the catalogue wrote it.
                if catalogue::find(&entry.id).is_none() && !baseline.checks.contains_key(&entry.id) {
                    let meant = nearest(&entry.id, catalogue::all().iter().map(|requirement| requirement.id));
                    let hint = meant.map_or_default(|id| format!("; did you mean {id}?"));
                    return refuse(referenced.line(), format!("no check is called {}{hint}", entry.id));
                }
                if !entry.outcome.is_finding() {
                    return refuse(referenced.line(), "an expected outcome is `fail` or `warn`".to_owned());
                }
                baseline.expected.push(entry);
            }
        }
        Ok(baseline)
    }

    /// One entry a line, so that a change reads well in a diff.
    pub fn to_yaml(&self) -> Result<String, serde_saphyr::ser::Error> {
        use serde_saphyr::{FlowMap, FlowSeq, to_string};
        let expected: Vec<_> = self.expected.iter().map(FlowMap).collect();
        let checks: BTreeMap<_, _> = self.checks.iter().map(|(id, subjects)| (id, FlowSeq(subjects))).collect();
        Ok([
            "# A baseline of mcp-apps-test. --write-baseline writes it again.\n",
            &to_string(&json!({ "format": FORMAT, "catalogue": self.version }))?,
            "\n# Findings that do not fail the run. One that is gone does, until its line is deleted.\n",
            &to_string(&BTreeMap::from([("expected", expected)]))?,
            "\n# Each check of that catalogue, and what it judged. One that stops running fails the run.\n",
            &to_string(&BTreeMap::from([("checks", checks)]))?,
        ]
        .concat())
    }
}
