//! A host adapter: how to start a host, and what to click in it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use crate::input::{self, InputError, nearest};

/// The first five stay the same for a whole run.
const PLACEHOLDERS: [&str; 9] =
    ["port", "scratch", "server_url", "second_server_url", "model_url", "tool", "args", "args_base64url", "prompt"];
const FIXED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Adapter {
    pub name: String,
    pub path: String,
    pub start: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub kind: Option<Kind>,
    pub capabilities: Map<String, Value>,
    /// `open`, and each optional action that has steps.
    pub actions: BTreeMap<&'static str, Vec<StepAt>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Web,
    Desktop,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Goto(String),
    Click(String),
    Type(Typing),
    /// Until an element is there.
    Wait(String),
    /// The body of an async function, run in the host's page.
    Script(String),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Typing {
    #[serde(alias = "selector")]
    pub into: String,
    /// A newline presses Enter.
    pub text: String,
}

pub type StepAt = input::Located<Step>;
type Steps = Vec<Spanned<Step>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    name: Option<String>,
    start: Vec<Spanned<String>>,
    env: BTreeMap<String, Spanned<String>>,
    kind: Option<Kind>,
    capabilities: Map<String, Value>,
    setup: Steps,
    open: Steps,
    close: Steps,
    cancel: Steps,
    theme: Steps,
    reload: Steps,
    approve: Steps,
    prompt: Steps,
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\$?)\{([\w-]+)\}").expect("it is valid"));

/// `text` with each placeholder that `value` knows replaced, in one pass.
pub fn fill(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let replace = |found: &Captures| value(&found[2]).filter(|_| found[1].is_empty()).unwrap_or(found[0].to_owned());
    PLACEHOLDER.replace_all(text, replace).into_owned()
}

fn check_placeholders(text: &str, known: &[&str]) -> Result<(), String> {
    let unknown = PLACEHOLDER.captures_iter(text).find(|found| found[1].is_empty() && !known.contains(&&found[2]));
    let Some(found) = unknown else { return Ok(()) };
    Err(match nearest(&found[2], known.iter().copied()) {
        _ if PLACEHOLDERS.contains(&&found[2]) => {
            format!("{} changes with each call, so it cannot be used here", &found[0])
        }
        Some(meant) => format!("unknown placeholder {}; did you mean {{{meant}}}?", &found[0]),
        None => format!("unknown placeholder {}; expected one of: {}", &found[0], known.join(", ")),
    })
}

impl Step {
    fn texts(&self) -> Vec<&str> {
        match self {
            Self::Goto(text) | Self::Click(text) | Self::Wait(text) | Self::Script(text) => vec![text],
            Self::Type(Typing { into, text }) => vec![into, text],
        }
    }

    fn check(&self) -> Result<(), String> {
        match self {
            // Braces around a name are also JavaScript.
            Self::Script(_) => Ok(()),
            Self::Goto(url) if !url.contains(':') => Err("a URL begins with its scheme, such as http://".to_owned()),
            _ => self.texts().into_iter().try_for_each(|text| check_placeholders(text, &PLACEHOLDERS)),
        }
    }
}

impl Adapter {
    pub fn load(path: &str, text: &str) -> Result<Self, InputError> {
        let Ok([document]) = <[Document; 1]>::try_from(input::from_yaml(path, text)?) else {
            return Err(InputError::at(path, text, 1, "an adapter is one YAML document, with at least `open`"));
        };
        let Document {
            name,
            start,
            env,
            kind,
            capabilities,
            setup,
            open,
            close,
            cancel,
            theme,
            reload,
            approve,
            prompt,
        } = document;
        if open.is_empty() {
            return Err(InputError::at(
                path,
                text,
                1,
                "an adapter needs `open`: the steps that call {tool} and show its view",
            ));
        }
        let word = |word: Spanned<String>| match check_placeholders(&word.value, &PLACEHOLDERS[..FIXED]) {
            Ok(()) => Ok(word.value),
            Err(message) => Err(InputError::at(path, text, word.referenced.line(), message)),
        };
        let mut actions = BTreeMap::new();
        let names = ["setup", "open", "close", "cancel", "theme", "reload", "approve", "prompt"];
        for (name, steps) in names.into_iter().zip([setup, open, close, cancel, theme, reload, approve, prompt]) {
            if !steps.is_empty() {
                actions.insert(name, input::locate(path, text, steps, Step::check)?);
            }
        }
        Ok(Self {
            name: name.unwrap_or_else(|| path.to_owned()),
            path: path.to_owned(),
            start: start.into_iter().map(word).collect::<Result<_, _>>()?,
            env: env.into_iter().map(|(key, value)| Ok((key, word(value)?))).collect::<Result<_, InputError>>()?,
            kind,
            capabilities,
            actions,
        })
    }

    /// What `--open URL` stands for.
    pub fn of_url(url: &str) -> Result<Self, String> {
        let step = Step::Goto(url.to_owned());
        step.check()?;
        let name = url.split('?').next().unwrap_or(url).to_owned();
        let actions = [("open", vec![StepAt { step, line: 1, source: format!("goto: {name}") }])].into();
        Ok(Self { name, path: "--open".to_owned(), actions, ..Self::default() })
    }

    /// Whether a `goto` leads to another machine.
    pub fn leaves_loopback(&self) -> bool {
        let urls = self.actions.values().flatten().filter_map(|at| match &at.step {
            Step::Goto(url) => url::Url::parse(&fill(url, |_| Some("1".to_owned()))).ok(),
            _ => None,
        });
        urls.into_iter().any(|url| url.has_host() && !wire::mcp::is_loopback(&url))
    }

    pub fn action_uses(&self, action: &str, placeholder: &str) -> bool {
        let mut texts = self.actions.get(action).into_iter().flatten().flat_map(|at| at.step.texts());
        texts.any(|text| text.contains(&format!("{{{placeholder}}}")))
    }

    pub fn uses(&self, placeholder: &str) -> bool {
        self.start.iter().chain(self.env.values()).any(|word| word.contains(&format!("{{{placeholder}}}")))
            || self.actions.keys().any(|action| self.action_uses(action, placeholder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str =
        "start: [node, --port, \"{port}\"]\nenv: {CI: 1}\nopen:\n  - goto: \"http://a.invalid/?t={tool}\"\n";

    #[test]
    fn reads_a_file_as_people_save_it() {
        let saved = format!("\u{feff}# My host\r\n{}", CLEAN.replace('\n', "\r\n"));
        let [clean, saved] = [CLEAN, &saved].map(|text| Adapter::load("a.yaml", text).unwrap());
        assert_eq!((&saved.start, &saved.env["CI"]), (&clean.start, &"1".to_owned()));
        assert_eq!(saved.actions["open"][0].step, clean.actions["open"][0].step);
    }

    #[test]
    fn names_the_line_and_the_likely_slip() {
        let fault = |from, to| Adapter::load("a.yaml", &CLEAN.replace(from, to)).map(drop).unwrap_err();
        for (fault, line, words) in [
            (fault("{tool}", "{tools}"), 4, "did you mean {tool}?"),
            (fault("goto", "Goto"), 4, "did you mean `goto`?"),
            (fault("{port}", "{tool}"), 1, "changes with each call"),
            (fault("open:", "close:"), 1, "needs `open`"),
        ] {
            assert!(fault.line == line && fault.message.contains(words), "{fault}");
        }
    }

    #[test]
    fn fills_in_one_pass_and_leaves_template_literals() {
        let value = |name: &str| (name == "tool").then(|| "{tool}!".to_owned());
        assert_eq!(fill("{tool} ${tool} {other}", value), "{tool}! ${tool} {other}");
    }
}
