//! Blanks the values of headers and variables by their place, where we repeat what the user wrote.
//!
//! A short value under a plain name cannot be searched for, as it may be an ordinary word in the target's messages.

use std::sync::LazyLock;

use cases::redact::MARK;
use regex::{Captures, Regex};
use wire::manifest::Manifest;

/// A JSON string, which need not be valid.
const STRING: &str = r#""(?:[^"\\\n]|\\.)*""#;

/// The members of an object of headers or variables. The loader ignores `env`, but people write it.
static TABLE: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"//.*|/\*(?s:.*?)\*/";
    let pattern = format!(r#""(?i-u:headers|environment|env)"\s*:\s*\{{(?:{STRING}|{comment}|[^"}}])*"#);
    Regex::new(&pattern).expect("it is valid")
});
/// Other strings match too, so that a closing quote is never taken for an opening one.
static MEMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"({STRING}\s*:\s*)({STRING})|{STRING}")).expect("it is valid"));

/// Whether this word of a command is the value of `--header`.
pub(super) fn is_header(words: &[String], at: usize) -> bool {
    words[at].starts_with("--header=") || words[..at].last().is_some_and(|flag| flag == "--header")
}

pub fn command(words: &[String]) -> Vec<String> {
    let blank = |(at, word): (usize, &String)| match word.split_once(':') {
        Some((name, _)) if is_header(words, at) => format!("{name}: {MARK}"),
        _ => word.clone(),
    };
    words.iter().enumerate().map(blank).collect()
}

/// The same as one line, to name a target.
pub fn command_line(words: &[String]) -> String {
    shlex::try_join(command(words).iter().map(String::as_str)).unwrap_or_default()
}

/// A value with `${…}` stays, as a check reports it. So does all of a file that the loader would then read otherwise.
pub fn manifest(text: &str) -> String {
    let is_literal = |quoted: &str| serde_json::from_str::<String>(quoted).is_ok_and(|value| !value.contains("${"));
    let member = |found: &Captures| match found.get(2) {
        Some(value) if is_literal(value.as_str()) => format!("{}\"{MARK}\"", &found[1]),
        _ => found[0].to_owned(),
    };
    let blanked = TABLE.replace_all(text, |table: &Captures| MEMBER.replace_all(&table[0], member).into_owned());
    let outline = |text: &str| Manifest::parse(text).map(|manifest| manifest.keys);
    if blanked != text && outline(&blanked) == outline(text) { blanked.into_owned() } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_each_header_of_a_command_and_nothing_else() {
        let words = ["relay", "http://a.invalid", "--header", "X-Team: z9", "--header=X-Mode:on", "b:c"];
        assert_eq!(
            command(&words.map(str::to_owned)),
            ["relay", "http://a.invalid", "--header", "X-Team: [redacted]", "--header=X-Mode: [redacted]", "b:c"]
        );
    }

    #[test]
    fn blanks_a_manifests_values_whether_or_not_it_parses() {
        for text in [
            r#"{"transport": "stdio", "environment": {"MODE": "@", "HOME": "${HOME}", "NONE": null}, "id": "a"}"#,
            "{\"headers\": { // not this } or this \"\n \"X-Team\": \"@\", /* } */ \"X-B\" : \"@\"}, \"id\": \"a\"}",
            r#"{"Env": {"TEAM": "@"} "id": "a"}"#,
            r#"{"environment": {"TEAM": "@", "PATH": "C:\Tools"}}"#,
        ] {
            for value in ["stdio", r#"a \"}\" b"#] {
                assert_eq!(manifest(&text.replace('@', value)), text.replace('@', MARK));
            }
        }
    }

    #[test]
    fn keeps_what_the_loader_stumbles_on() {
        let text = r#"{"environment": {"TEAM": "a”, "MODE": "b"}}"#;
        assert_eq!(Manifest::parse(&manifest(text)), Manifest::parse(text));
    }
}
