//! `mcp-apps-test.yaml`: a run's settings, kept with the project.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cases::input::{InputError, from_yaml};
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::server::{Args, parse_timeout};
use crate::client::Grant;
use crate::files::read_text;
use crate::runner::policy::Permit;

pub const FILE: &str = "mcp-apps-test.yaml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Project {
    url: Option<String>,
    command: Option<TextOr<Words>>,
    env: BTreeMap<String, String>,
    config: Option<PathBuf>,
    name: Option<String>,
    headers: BTreeMap<String, String>,
    bearer_env: Option<String>,
    ca_cert: Option<PathBuf>,
    oauth: Option<Grant>,
    oauth_client_id: Option<String>,
    oauth_client_secret_env: Option<String>,
    oauth_scopes: Vec<String>,
    calls: Vec<TextOr<Call>>,
    call_all: bool,
    scenarios: Vec<PathBuf>,
    baseline: Option<PathBuf>,
    only: Vec<String>,
    skip: Vec<String>,
    require: Vec<String>,
    deny_warnings: bool,
    profiles: Vec<Parsed<Profile>>,
    redact: Vec<Parsed<cases::redact::Path>>,
    no_browser: bool,
    offline: bool,
    timeout: Option<Parsed<Timeout>>,
}

pub fn exists() -> bool {
    Path::new(FILE).is_file()
}

/// Adds the file's settings to the flags. A run that names its own target does not read the file, as
/// the calls that it permits were meant for another server.
pub fn apply(mut args: Args) -> anyhow::Result<Args> {
    if args.target.is_given() || !exists() {
        return Ok(args);
    }
    let text = read_text(Path::new(FILE))?;
    let refusal = |message| InputError::at(FILE, &text, 1, message).without_values().into();
    let project: Project = match from_yaml(FILE, &text).map_err(InputError::without_values)? {
        documents if documents.len() == 1 => documents.into_iter().next().unwrap_or_default(),
        _ => return Err(refusal("the file has to hold one set of settings")),
    };
    let (target, judging) = (&mut args.target, &mut args.judging);
    (target.url, target.config, target.env) = (project.url, project.config, project.env);
    target.command = project.command.map_or_default(|TextOr(Words(words))| words);
    if !target.is_given() {
        return Err(refusal("the file names no server: give `url`, `command` or `config`"));
    }
    target.header.splice(0..0, project.headers.iter().map(|(name, value)| format!("{name}: {value}")));
    default(&mut target.name, project.name);
    default(&mut target.bearer_env, project.bearer_env);
    default(&mut target.ca_cert, project.ca_cert);
    default(&mut target.oauth, project.oauth);
    default(&mut target.oauth_client_id, project.oauth_client_id);
    default(&mut target.oauth_client_secret_env, project.oauth_client_secret_env);
    default(&mut judging.gate.baseline, project.baseline);
    default(&mut args.timeout, project.timeout.map(|Parsed(Timeout(timeout))| timeout));
    target.oauth_scope.extend(project.oauth_scopes);
    args.call.extend(
        project
            .calls
            .into_iter()
            .map(|TextOr(call)| Permit { tool: call.tool, arguments: call.arguments.map(Value::from) }),
    );
    args.scenario.extend(project.scenarios);
    args.redact.extend(project.redact.into_iter().map(|Parsed(path)| path));
    judging.skip.extend(project.skip);
    judging.profile.extend(project.profiles.into_iter().map(|Parsed(Profile(host))| host));
    // `--only` narrows a run, as in the command that repeats a finding.
    if judging.only.is_empty() {
        judging.only = project.only;
        judging.require.extend(project.require);
    }
    args.call_all |= project.call_all;
    args.no_browser |= project.no_browser;
    args.offline |= project.offline;
    judging.deny_warnings |= project.deny_warnings;
    Ok(args)
}

fn default<T>(flag: &mut Option<T>, setting: Option<T>) {
    *flag = flag.take().or(setting);
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Words(Vec<String>);

impl FromStr for Words {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = shlex::split(text).ok_or("the command has an unclosed quote")?;
        let separators =
            |text: &str| text.split('\\').skip(1).filter(|rest| rest.starts_with(char::is_alphanumeric)).count();
        if separators(&words.join(" ")) < separators(text) {
            return Err(
                "as in a shell, this command would lose its backslashes; write it as a list, [node, 'a\\b.js']",
            );
        }
        Ok(Self(words))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    arguments: Option<Map<String, Value>>,
}

impl FromStr for Call {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Permit { tool, arguments } = text.parse()?;
        Ok(Self { tool, arguments: arguments.and_then(|arguments| arguments.as_object().cloned()) })
    }
}

struct Timeout(std::time::Duration);

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_timeout(text).map(Self)
    }
}

struct Profile(String);

impl FromStr for Profile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, known) = (text.to_lowercase(), cases::catalogue::PROFILES.map(|(name, _)| name));
        known
            .contains(&host.as_str())
            .then_some(Self(host))
            .ok_or_else(|| format!("the profiles are {}", known.join(", ")))
    }
}

/// A string that is read as the flag of the same name reads it.
struct Parsed<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text(PhantomData)).map(Self)
    }
}

/// An error that is raised inside a visitor gets the line of its value.
struct Text<T>(PhantomData<T>);

impl<T: FromStr<Err: Display>> Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// A value in its short form, as one string, or written out. An untagged enum would lose the line of an error.
struct TextOr<T>(T);

impl<'de, T: FromStr<Err: Display> + Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

struct Either<T>(PhantomData<T>);

impl<'de, T: FromStr<Err: Display> + Deserialize<'de>> Visitor<'de> for Either<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("text, a list or a mapping")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        Text(PhantomData).visit_str(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        T::deserialize(de::value::SeqAccessDeserializer::new(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
        T::deserialize(de::value::MapAccessDeserializer::new(members))
    }
}
