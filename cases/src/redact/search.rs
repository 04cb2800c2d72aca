//! Finds values in a text, however it spells them.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::{Regex, RegexBuilder};

use super::MARK;
use super::unescaped::Unescaped;

/// Shorter values are not searched for.
pub const SHORTEST: usize = 3;
/// Shorter values are found only as whole words, and neither in base64 nor in part.
const DISTINCTIVE: usize = 8;
/// How much of a value that was cut is looked for.
const LONGEST_PART: usize = 4096;

type Edge = [u8; DISTINCTIVE];

pub struct Search {
    pattern: Regex,
    /// The values by their first bytes, and by their last.
    heads: HashMap<Edge, Vec<String>>,
    tails: HashMap<Edge, Vec<String>>,
}

impl Search {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a String>) -> Result<Self, regex::Error> {
        let values = values.into_iter().filter(|value| value.len() >= SHORTEST);
        let mut forms = Vec::from_iter(values.flat_map(|value| spellings(value)).collect::<BTreeSet<_>>());
        forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
        let alternatives: Vec<_> = forms.iter().map(|form| regex::escape(form)).chain([r"[^\s\S]".into()]).collect();
        let pattern = RegexBuilder::new(&alternatives.join("|")).size_limit(1 << 30).build()?;
        let (mut heads, mut tails) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for form in forms {
            if let Some((head, tail)) = form.as_bytes().first_chunk().zip(form.as_bytes().last_chunk()) {
                heads.entry(*head).or_default().push(form.clone());
                tails.entry(*tail).or_default().push(form.clone());
            }
        }
        Ok(Self { pattern, heads, tails })
    }

    /// `text` with a mark in the place of each value.
    pub fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut spans: Vec<_> = self.whole(text).collect();
        if let Some(plain) = Unescaped::of(text) {
            spans.extend(self.whole(&plain.text).map(|span| plain.source(span)));
        }
        marked(text, spans)
    }

    /// The same for a text that we may have cut short ourselves, in the middle of a value.
    pub fn hide_in_excerpt(&self, text: &str) -> String {
        let piece = |piece| marked(piece, self.opening(piece).into_iter().chain(self.closing(piece)).collect());
        self.hide(text).split('…').map(piece).collect::<Vec<_>>().join("…")
    }

    fn whole(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let in_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
        self.pattern.find_iter(text).map(|found| found.range()).filter(move |span| {
            span.len() >= DISTINCTIVE
                || !(text[..span.start].ends_with(in_word) || text[span.end..].starts_with(in_word))
        })
    }

    /// The end of a value, with which `text` opens.
    fn opening(&self, text: &str) -> Option<Range<usize>> {
        let ends_value = |end: &usize| {
            let forms = text.get(..*end).and_then(|part| self.tails.get(part.as_bytes().last_chunk()?));
            forms.is_some_and(|forms| forms.iter().any(|form| form.ends_with(&text[..*end])))
        };
        (DISTINCTIVE..=text.len().min(LONGEST_PART)).rfind(ends_value).map(|end| 0..end)
    }

    /// The start of a value, with which `text` closes.
    fn closing(&self, text: &str) -> Option<Range<usize>> {
        let starts_value = |start: &usize| {
            let forms = text.get(*start..).and_then(|part| self.heads.get(part.as_bytes().first_chunk()?));
            forms.is_some_and(|forms| forms.iter().any(|form| form.starts_with(&text[*start..])))
        };
        (text.len().saturating_sub(LONGEST_PART)..text.len()).find(starts_value).map(|start| start..text.len())
    }
}

fn marked(text: &str, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut shown, mut done) = (String::new(), 0);
    for span in spans {
        if span.start >= done {
            shown.extend([&text[done..span.start], MARK]);
        }
        done = done.max(span.end);
    }
    (shown + &text[done..]).into()
}

/// The spellings of `value` that are left once a text is unescaped.
fn spellings(value: &str) -> Vec<String> {
    let mut forms = vec![value.to_owned(), value.replace(' ', "+")];
    forms.extend(Unescaped::of(value).map(|plain| plain.text).filter(|plain| plain.len() >= SHORTEST));
    // In base64, a value reads in one of three ways, by how many bytes come before it. Its neighbours share the
    // characters at its two ends.
    for before in (0..3).filter(|_| value.len() >= DISTINCTIVE) {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..before], value.as_bytes()].concat());
        let own = &encoded[(before * 8).div_ceil(6)..(before + value.len()) * 8 / 6];
        forms.extend([own.to_owned(), own.replace('+', "-").replace('/', "_")]);
    }
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search() -> Search {
        Search::new(&["k3y/of+mine é\"<😀".to_owned(), "abc".to_owned()]).unwrap()
    }

    #[test]
    fn finds_a_value_through_any_mixture_of_escapes() {
        for spelt in [
            "k3y%2fof%2Bmine+%C3%A9%22%3C%F0%9F%98%80",
            "%6B3y%252Fof%252Bmine%2520é\"<😀",
            r#"k3y\/of\u002Bmine \u00e9\"\u003c\ud83d\ude00"#,
            r#"k3y\\\/of+mine \\u00E9\\\"<😀"#,
            "k3y&#x2F;of&#43;mine é&quot;&lt;😀",
        ] {
            assert_eq!(search().hide(&format!("a%20b {spelt} %zz\\")), "a%20b [redacted] %zz\\", "{spelt}");
        }
    }

    #[test]
    fn a_short_value_is_found_only_as_a_word() {
        assert_eq!(search().hide(r"abcd abc\nabc"), r"abcd [redacted]\n[redacted]");
    }

    #[test]
    fn finds_what_a_cut_has_left_of_a_value() {
        assert_eq!(search().hide_in_excerpt("ne é\"<😀, k3y/of+mi… k3y/of+m"), "[redacted], [redacted]… [redacted]");
    }
}
