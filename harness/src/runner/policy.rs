//! Which tools may be called. Tools have side effects, so the default is only those marked read-only.

use std::str::FromStr;

use cases::arguments;
use serde_json::Value;
use wire::mcp::is_read_only;

/// One `--call TOOL[=JSON]`.
#[derive(Clone, Debug)]
pub struct Permit {
    pub tool: String,
    /// With arguments, only that exact call is permitted.
    pub arguments: Option<Value>,
}

impl FromStr for Permit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const PORTABLE: &str = "`calls` in mcp-apps-test.yaml needs no quoting";
        if text.starts_with('\'') {
            return Err(format!(
                r#"cmd passes single quotes on; write it as "TOOL={{\"name\": \"value\"}}"; {PORTABLE}"#
            ));
        }
        let Some((tool, json)) = text.split_once('=') else {
            return Ok(Self { tool: text.to_owned(), arguments: None });
        };
        let tool = tool.trim();
        let example = match () {
            () if json.contains(['“', '”']) => "they have curly quotes, and JSON needs straight ones".to_owned(),
            () if json.contains(r#"{\""#) => "this shell passes backslashes on, so leave them out".to_owned(),
            () if json.contains(':') && !json.contains(['"', '\'']) => format!(
                r#"no double quote arrived; write it as '{tool}={{"name": "value"}}', and in Windows PowerShell put a \ before each "; {PORTABLE}"#
            ),
            () => format!(r#"write it as '{tool}={{"name": "value"}}', with the single quotes"#),
        };
        match serde_json::from_str(json) {
            Ok(arguments @ Value::Object(_)) => Ok(Self { tool: tool.to_owned(), arguments: Some(arguments) }),
            Ok(_) => Err(format!("the arguments are not a JSON object; {example}")),
            Err(error) => Err(format!("the arguments are not JSON ({error}); {example}")),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct CallPolicy {
    pub permits: Vec<Permit>,
    pub all: bool,
}

impl CallPolicy {
    fn naming<'a>(&'a self, tool: &'a Value) -> impl Iterator<Item = &'a Permit> {
        self.permits.iter().filter(|permit| tool["name"] == permit.tool)
    }

    /// Refuses a `--call` that names none of `tools`.
    pub fn check_names<'a>(&self, tools: impl IntoIterator<Item = &'a Value>) -> Result<(), String> {
        let names: Vec<_> = tools.into_iter().filter_map(|tool| tool["name"].as_str()).collect();
        let unknown = self.permits.iter().find(|permit| !names.contains(&permit.tool.as_str()));
        let Some(Permit { tool, .. }) = unknown else { return Ok(()) };
        let hint = cases::input::nearest(tool, names).map(|name| format!("; did you mean {name}?"));
        Err(format!("--call {tool}: the server lists no such tool{}", hint.unwrap_or_default()))
    }

    /// Absent arguments count as `{}`.
    pub fn permits(&self, tool: &Value, arguments: &Value) -> bool {
        let same = |given: &Value| given == arguments || (arguments.is_null() && *given == serde_json::json!({}));
        self.all || is_read_only(tool) || self.naming(tool).any(|permit| permit.arguments.as_ref().is_none_or(same))
    }

    /// The arguments that `--call` gives for `tool`, or else one generated set.
    pub fn arguments(&self, tool: &Value) -> Vec<Value> {
        let given: Vec<_> = self.naming(tool).filter_map(|permit| permit.arguments.clone()).collect();
        if given.is_empty() { vec![arguments::generate(tool)] } else { given }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn names_what_a_shell_did_to_the_quotes() {
        for (delivered, words) in [
            ("find={city: Oslo}", "no double quote arrived"),
            ("'find={city:Oslo}'", "cmd passes single quotes on"),
            (r#"find={\"city\": \"Oslo\"}"#, "passes backslashes on"),
            ("find={“city”: “Oslo”}", "curly quotes"),
        ] {
            assert!(delivered.parse::<Permit>().unwrap_err().contains(words), "{delivered}");
        }
        let Permit { tool, arguments } = "find = {\"city\": \"Tromsø\"}\r\n".parse().unwrap();
        assert_eq!((&*tool, arguments), ("find", Some(json!({"city": "Tromsø"}))));
    }

    #[test]
    fn given_arguments_permit_only_themselves() {
        let policy = CallPolicy { permits: vec![r#"order={"count": 1}"#.parse().unwrap()], all: false };
        assert!(policy.permits(&json!({"name": "order"}), &json!({"count": 1})));
        assert!(!policy.permits(&json!({"name": "order"}), &json!({"count": 2})));
        assert!(!policy.permits(&json!({"name": "other", "annotations": {"readOnlyHint": "true"}}), &json!({})));
        assert!(policy.permits(&json!({"name": "other", "annotations": {"readOnlyHint": true}}), &json!({})));
    }
}
