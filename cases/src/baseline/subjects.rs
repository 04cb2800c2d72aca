//! Recognising a subject after a build has changed the content hash in its URI.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Compares the subjects of a baseline with those of a run.
pub struct Subjects {
    unchanged: HashSet<String>,
}

impl Subjects {
    pub fn new<'a>(before: impl Iterator<Item = &'a String>, now: impl Iterator<Item = &'a String>) -> Self {
        let before: HashSet<_> = before.collect();
        Self { unchanged: now.filter(|subject| before.contains(subject)).cloned().collect() }
    }

    /// Equal for the same subject. One that both sides have is only itself, so that a name which merely looks like a
    /// hash is never taken for another.
    pub fn key(&self, subject: &str) -> String {
        if self.unchanged.contains(subject) { subject.to_owned() } else { without_hashes(subject) }
    }
}

fn without_hashes(subject: &str) -> String {
    static URI: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(ui://[^\s?#]*)\S*").unwrap());
    // Vite and Rollup end a name with eight base64url characters, and esbuild with eight of base32.
    static BUNDLER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[-.]([0-9A-Za-z_-]{8})(\.[a-z]+)?$").unwrap());
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9A-Za-z]{4,}").unwrap());

    let is_hash = |word: &str| {
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        let is_hex = word.chars().all(|c| c.is_ascii_hexdigit());
        (is_hex && (has_digit || word.len() >= 6)) || (has_digit && word.len() >= 8)
    };
    let blank = |uri: &Captures| {
        let uri = BUNDLER.replace(&uri[1], |end: &Captures| {
            let is_random = end[1].contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
            if is_random { format!("{}*{}", &end[0][..1], &end[0][9..]) } else { end[0].to_owned() }
        });
        WORD.replace_all(&uri, |word: &Captures| if is_hash(&word[0]) { "*".to_owned() } else { word[0].to_owned() })
            .into_owned()
    };
    URI.replace_all(subject, blank).into_owned()
}

#[cfg(test)]
mod tests {
    use super::without_hashes;

    #[test]
    fn a_new_hash_is_the_same_subject() {
        for (before, after) in [
            ("ui://app/card-3f9a2c1b.html", "ui://app/card-deadbeef.html"),
            ("ui://app/card.a1b2c3.html", "ui://app/card.9f8e7d.html"),
            ("ui://app/index-B3x_9a-z.html", "ui://app/index-CqWmTkLp.html"),
            ("ui://app/0123456789abcdef0123/card", "ui://app/fedcba9876543210fedc/card"),
            ("ui://app/card.html?v=1", "ui://app/card.html?v=xyz"),
            ("view ui://app/card-2d2b.html (dark)", "view ui://app/card-9c1e.html (dark)"),
        ] {
            assert_eq!(without_hashes(before), without_hashes(after));
        }
    }

    #[test]
    fn another_name_is_another_subject() {
        for (one, other) in [
            ("ui://app/my-calendar.html", "ui://app/my-settings.html"),
            ("ui://app/card-3f9a2c1b.html", "ui://app/list-3f9a2c1b.html"),
            ("ui://app/view1", "ui://app/view2"),
            ("tool abc12345", "tool def67890"),
        ] {
            assert_ne!(without_hashes(one), without_hashes(other));
        }
    }
}
