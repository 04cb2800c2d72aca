//! Finds the credentials among what the user gave, so that no report or transcript holds them.

use base64::prelude::{BASE64_STANDARD, Engine};
use cases::redact::MARK;
use url::Url;

/// A value this long is taken for a credential whatever its name, where credentials are usual.
const TOKEN_LENGTH: usize = 12;
const PUBLIC_HEADERS: [&str; 6] = ["accept", "accept-language", "content-type", "host", "origin", "user-agent"];

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_word = |word: &str| ["auth", "pass", "pat", "sig"].contains(&word);
    let parts = ["authorization", "bearer", "cookie", "credential", "key", "passw", "secret", "signature", "token"];
    name.split(['-', '_']).any(is_word) || parts.iter().any(|part| name.contains(part))
}

pub fn in_header(name: &str, value: &str) -> Vec<String> {
    if PUBLIC_HEADERS.contains(&name) || !(names_a_secret(name) || value.len() >= TOKEN_LENGTH) {
        return Vec::new();
    }
    // A server may repeat a token without its scheme, or one cookie of several.
    let parts = value.split([' ', ';', '=']).skip(1).filter(|part| part.len() >= TOKEN_LENGTH);
    let token = value.split_once(' ').map(|(_, token)| token.trim());
    parts.chain(token).chain([value]).map(str::to_owned).collect()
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
    for (pair, (name, value)) in
        url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty()).zip(url.query_pairs())
    {
        if names_a_secret(&name) || value.len() >= TOKEN_LENGTH {
            found.extend(pair.split_once('=').map(|(_, raw)| raw.to_owned()).into_iter().chain([value.into_owned()]));
        }
    }
    found
}

/// The values of `--api-key VALUE`, `--token=VALUE` and `SECRET=VALUE`, and the credentials in URLs.
pub fn in_command(words: &[String]) -> Vec<String> {
    let is_flag = |word: &str| word.starts_with('-') && !word.contains('=') && names_a_secret(word);
    let following =
        words.windows(2).filter(|pair| is_flag(&pair[0]) && !pair[1].starts_with('-')).map(|pair| pair[1].clone());
    let assigned = words.iter().filter_map(|word| word.split_once('=')).filter(|(name, _)| names_a_secret(name));
    let headers = words
        .iter()
        .filter_map(|word| word.split_once(':'))
        .filter(|(name, _)| wire::mcp::is_token(name) && names_a_secret(name));
    let in_urls = words
        .iter()
        .flat_map(|word| [in_url(word), word.split_once('=').map_or(Vec::new(), |(_, value)| in_url(value))]);
    let others = headers.map(|(name, value)| in_header(name, value.trim())).chain(in_urls).flatten();
    following.chain(assigned.map(|(_, value)| value.to_owned())).chain(others).collect()
}

/// A server may print what it finds in its environment.
pub fn in_environment(variables: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let own =
        |(name, value): (String, String)| match names_a_secret(&name) && value.len() >= 8 && !value.starts_with('/') {
            true => vec![value],
            false => in_url(&value),
        };
    variables.flat_map(own).collect()
}

/// Takes every header value out of a command line, however short or harmless.
pub fn hide_headers(words: &mut [String]) {
    let mut follows_flag = false;
    for word in words {
        let is_header = follows_flag || word.starts_with("--header=");
        follows_flag = word == "--header";
        if let Some((name, _)) = word.split_once(':').filter(|_| is_header) {
            *word = format!("{name}: {MARK}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
