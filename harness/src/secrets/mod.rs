//! Finds the credentials among what the user gave, so that no report or transcript holds them.

pub mod blanking;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use cases::adapter::{Adapter, Step, Typing};
use regex::Regex;
use serde_json::Value;
use url::Url;
use wire::manifest::{Manifest, Server};

use crate::client::Endpoint;
use crate::runner::policy::Permit;

/// A value this long is taken for a credential whatever its name, where credentials are usual.
const TOKEN_LENGTH: usize = 12;
/// Among other data, a shorter value is more likely a word.
const SHORTEST: usize = 6;
/// Where credentials are not usual, it also has to look random.
const RANDOM_LENGTH: usize = 16;
const PUBLIC_HEADERS: [&str; 6] = ["accept", "accept-language", "content-type", "host", "origin", "user-agent"];

/// What must not appear in a report or a transcript.
#[derive(Clone)]
pub struct Secrets {
    pub given: Vec<String>,
    /// Its tokens are issued and refreshed during the run.
    pub endpoint: Option<Arc<Endpoint>>,
}

impl Secrets {
    /// Also those among the arguments of `--call`.
    pub fn with_calls(mut self, permits: &[Permit]) -> Self {
        self.given.extend(permits.iter().flat_map(|permit| &permit.arguments).flat_map(in_json));
        self
    }

    pub fn so_far(&self) -> Vec<String> {
        self.given.iter().cloned().chain(self.endpoint.iter().flat_map(|endpoint| endpoint.tokens())).collect()
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace("keyword", "");
    let is_word = |word: &str| ["auth", "pass", "pat", "sig"].contains(&word);
    let parts = ["authorization", "bearer", "cookie", "credential", "key", "passw", "secret", "signature", "token"];
    name.split(['-', '_']).any(is_word) || parts.iter().any(|part| name.contains(part))
}

/// Whether `text` is long and not made of words, numbers and versions, as a token or a UUID is.
fn looks_random(text: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let capitals = letters.chars().filter(char::is_ascii_uppercase).count();
        letters.chars().all(|c| c.is_ascii_alphabetic())
            && part.len() - letters.len() <= 8
            && (capitals <= 1 + letters.len() / 5 || capitals == letters.len())
            && letters.len() < 24
    };
    text.len() >= RANDOM_LENGTH
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~+=%".contains(c))
        && !text.split(['-', '_', '.']).all(is_word)
}

pub fn in_header(name: &str, value: &str) -> Vec<String> {
    let is_public = PUBLIC_HEADERS.iter().any(|public| name.eq_ignore_ascii_case(public));
    if is_public || !(names_a_secret(name) || value.len() >= TOKEN_LENGTH) {
        return Vec::new();
    }
    // A server may repeat a token without its scheme, or one cookie of several.
    let parts = value.split([' ', ';', '=']).skip(1).filter(|part| part.len() >= TOKEN_LENGTH);
    let token = value.split_once(' ').map(|(_, token)| token.trim());
    let basic =
        value.strip_prefix("Basic ").and_then(|pair| String::from_utf8(BASE64_STANDARD.decode(pair).ok()?).ok());
    let password = basic.as_ref().and_then(|pair| pair.split_once(':')).map(|(_, password)| password);
    parts.chain(token).chain(password).chain([value]).map(str::to_owned).collect()
}

fn in_headers(headers: &BTreeMap<String, String>) -> Vec<String> {
    headers.iter().flat_map(|(name, value)| in_header(name, value)).collect()
}

pub fn in_url(text: &str) -> Vec<String> {
    let Ok(url) = Url::parse(text) else { return Vec::new() };
    let decoded = |part: &str| {
        url::form_urlencoded::parse(part.replace('+', "%2B").as_bytes()).map(|(text, _)| text).collect::<String>()
    };
    let (user, password) = (url.username(), url.password().unwrap_or_default());
    let mut found = Vec::new();
    if !user.is_empty() || !password.is_empty() {
        let secret = if password.is_empty() { user } else { password };
        found.extend([
            secret.to_owned(),
            decoded(secret),
            BASE64_STANDARD.encode(decoded(&format!("{user}:{password}"))),
        ]);
    }
    let segments: Vec<_> = url.path().split('/').filter(|_| url.scheme().starts_with("http")).collect();
    for pair in segments.windows(2) {
        let (name, value) =
            pair[1].split_once('=').filter(|(name, _)| names_a_secret(name)).unwrap_or((pair[0], pair[1]));
        if looks_random(value) || (names_a_secret(name) && value.len() >= TOKEN_LENGTH) {
            found.push(value.to_owned());
        }
    }
    for (pair, (name, value)) in
        url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty()).zip(url.query_pairs())
    {
        let is_placeholder = value.starts_with('{') && !value.contains('"');
        if (names_a_secret(&name) || value.len() >= TOKEN_LENGTH) && !is_placeholder {
            found.extend(pair.split_once('=').map(|(_, raw)| raw.to_owned()).into_iter().chain([value.into_owned()]));
        }
    }
    found
}

/// In a URL that is a whole word, or the value of `NAME=URL`.
fn in_word(word: &str) -> Vec<String> {
    [in_url(word), word.split_once('=').map_or_default(|(_, value)| in_url(value))].concat()
}

/// The strings in `value` whose keys name a credential. A bare `key` is more often that of a record.
fn in_json(value: &Value) -> Vec<String> {
    let member = |(name, member): (&String, &Value)| match member.as_str() {
        Some(text) if name != "key" && names_a_secret(name) && text.len() >= SHORTEST => vec![text.to_owned()],
        _ => in_json(member),
    };
    match value {
        Value::String(text) => in_word(text),
        Value::Array(items) => items.iter().flat_map(in_json).collect(),
        Value::Object(members) => members.iter().flat_map(member).collect(),
        _ => Vec::new(),
    }
}

/// In the URLs on our own command line, such as that of `--webdriver`.
pub fn in_our_arguments() -> Vec<String> {
    std::env::args_os().flat_map(|word| in_word(&word.to_string_lossy())).collect()
}

/// The values of `--api-key VALUE`, `--token=VALUE` and `SECRET=VALUE`, words that look random, and the credentials
/// in headers, in URLs, in JSON and in the script of `sh -c`.
pub fn in_command(words: &[String]) -> Vec<String> {
    let script = words.windows(2).filter(|pair| pair[0] == "-c").filter_map(|pair| shlex::split(&pair[1]));
    let scripted = script.map(|words| in_command(&words).into_iter().filter(|value| !value.starts_with('$')).collect());
    let random = words.iter().filter_map(|word| word.trim_end_matches('=').rsplit('=').next());
    let random = random.filter(|word| looks_random(word) && !Path::new(word).exists()).map(str::to_owned);
    let json = words.iter().filter_map(|word| serde_json::from_str(word).ok()).map(|value| in_json(&value));
    let is_flag = |word: &str| word.starts_with('-') && !word.contains('=') && names_a_secret(word);
    let following =
        words.windows(2).filter(|pair| is_flag(&pair[0]) && !pair[1].starts_with('-')).map(|pair| pair[1].clone());
    let assigned = words.iter().filter_map(|word| word.split_once('=')).filter(|(name, _)| names_a_secret(name));
    let headers = words.iter().enumerate().filter_map(|(at, word)| {
        let (name, value) = word.trim_start_matches("--header=").split_once(':')?;
        let is_header = blanking::is_header(words, at) || (wire::mcp::is_token(name) && names_a_secret(name));
        is_header.then(|| in_header(name, value.trim()))
    });
    let in_urls = words.iter().map(|word| in_word(word));
    let others = headers.chain(in_urls).chain(json).chain(scripted);
    following.chain(assigned.map(|(_, value)| value.to_owned())).chain(random).chain(others.flatten()).collect()
}

fn in_variable(name: &str, value: &str) -> Vec<String> {
    match names_a_secret(name) && value.len() >= 8 && !value.starts_with('/') {
        true => [value, value.trim_prefix("Bearer ")].map(str::to_owned).into(),
        false => in_url(value),
    }
}

/// A process may print what it finds in its environment.
pub fn in_our_environment() -> Vec<String> {
    let ours = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    ours.flat_map(|(name, value)| in_variable(&name, &value)).collect()
}

/// What is set for one process alone may well be a credential under a plain name.
pub fn in_variables(given: &BTreeMap<String, String>) -> Vec<String> {
    let named = given.iter().flat_map(|(name, value)| in_variable(name, value));
    named.chain(given.values().filter(|value| looks_random(value)).cloned()).collect()
}

pub fn in_server(server: &Server) -> Vec<String> {
    match server {
        Server::Http { url, headers } => [in_headers(headers), in_url(url)].concat(),
        Server::Stdio { command, environment, .. } => [in_command(command), in_variables(environment)].concat(),
    }
}

/// A host's page is full of short words and of our own placeholders, and so neither counts.
pub fn in_adapter(adapter: &Adapter) -> Vec<String> {
    let in_step = |step: &Step| match step {
        Step::Goto(url) => in_url(&url.replace("{port}", "1")),
        Step::Type(Typing { into, text }) if names_a_secret(into) || looks_random(text.trim()) => {
            vec![text.trim().to_owned()]
        }
        Step::Script(body) => in_quotations(body),
        _ => Vec::new(),
    };
    let steps = adapter.actions.values().flatten().map(|at| in_step(&at.step));
    let others = [
        in_command(&adapter.start),
        in_variables(&adapter.env),
        in_our_environment(),
        in_json(&adapter.capabilities.clone().into()),
    ];
    steps
        .chain(others)
        .flatten()
        .filter(|value| value.len() >= SHORTEST && !value.contains('{') && !value.contains("%7B"))
        .collect()
}

/// Among the quoted words of a file or a script, which need not parse.
fn in_quotations(text: &str) -> Vec<String> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"["“”']([^"“”'\n]*)["“”']"#).expect("it is valid"));
    let words: Vec<_> = QUOTED.captures_iter(text).map(|found| found[1].to_owned()).collect();
    let pairs = words.windows(2).filter(|pair| wire::mcp::is_token(&pair[0]));
    pairs.flat_map(|pair| in_variable(&pair[0], &pair[1])).chain(in_command(&words)).collect()
}

/// A manifest that does not parse is quoted too, and so its text is searched as well.
pub fn in_manifest(text: &str) -> Vec<String> {
    let mut found = in_quotations(text);
    if let Ok(manifest) = Manifest::parse(text) {
        found.extend([in_headers(&manifest.map("headers")), in_variables(&manifest.map("environment"))].concat());
        found.extend(manifest.server().iter().flat_map(in_server));
    }
    found.retain(|secret| !secret.contains("${") && wire::manifest::known_keys().all(|key| key != secret));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_token_in_a_path_from_a_name() {
        let found = |segment: &str| !in_url(&format!("https://mcp.invalid/s/{segment}/mcp")).is_empty();
        for token in
            ["550e8400-e29b-41d4-a716-446655440000", "NjQ5ZmQtYWJjZDpYWVo=", "sk_9f8a7b6c5d4e3f2a", "key=letmeinplease"]
        {
            assert!(found(token), "{token}");
        }
        for name in
            ["weather-server-v2", "streamable-http-2025-11-25", "GroceryDashboardApp", "my_org.oauth2.tools", "v1"]
        {
            assert!(!found(name), "{name}");
        }
    }

    #[test]
    fn finds_a_long_header_of_a_command_under_any_name() {
        let words =
            ["relay", "--header", "X-Team: the-blue-team", "--header=X-Key:k1", "--header", "Accept: application/json"];
        assert_eq!(in_command(&words.map(str::to_owned)), ["the-blue-team", "k1"]);
    }

    #[test]
    fn an_apostrophe_hides_no_credential_of_a_manifest() {
        let text = r#"{"name": "Al's", "transport": "http", "url": "http://me:hunter2@a.invalid"}"#;
        assert!(in_manifest(text).contains(&"hunter2".to_owned()));
    }

    #[test]
    fn finds_credentials_in_a_command_and_leaves_its_other_words() {
        let words = [
            "node",
            "monkey.js",
            "--api-key",
            "k1",
            "--port",
            "80",
            "DB=postgres://me:p%40ss@db.invalid",
            "--token=t1",
        ];
        let found = in_command(&words.map(str::to_owned));
        assert!(["k1", "t1", "p@ss", "p%40ss"].iter().all(|secret| found.contains(&secret.to_string())), "{found:?}");
        assert!(!found.iter().any(|secret| ["node", "monkey.js", "80", "me"].contains(&secret.as_str())), "{found:?}");
    }
}
