//! A text without the escapes of URLs, JSON and HTML, and the way back to it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// An escape that was escaped again, as in `%2520` or `\\n`, reads as the one that it was.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(%(25)*[[:xdigit:]]{2})+",
        r"(\\+u[[:xdigit:]]{4})+",
        r#"\\+[nrt/"']"#,
        r"&(amp|lt|gt|quot|apos|#[0-9]{1,7}|#[xX][[:xdigit:]]{1,6});",
    ];
    Regex::new(&forms.join("|")).expect("it is valid")
});

pub struct Unescaped {
    pub text: String,
    /// Where each escape is in `text`, and where it was.
    escapes: Vec<(Range<usize>, Range<usize>)>,
}

impl Unescaped {
    /// `None` if there is no escape in `source`.
    pub fn of(source: &str) -> Option<Self> {
        let (mut text, mut escapes, mut done) = (String::new(), Vec::new(), 0);
        for escape in ESCAPE.find_iter(source) {
            text += &source[done..escape.start()];
            let start = text.len();
            text += &meaning(escape.as_str());
            escapes.push((start..text.len(), escape.range()));
            done = escape.end();
        }
        (done > 0).then(|| Self { text: text + &source[done..], escapes })
    }

    /// The part of the source that `span` of the text came from. It splits no escape.
    pub fn source(&self, span: Range<usize>) -> Range<usize> {
        let place = |at: usize, is_end: bool| {
            let before = self.escapes.partition_point(|(own, _)| own.start < at);
            match before.checked_sub(1).map(|last| &self.escapes[last]) {
                None => at,
                Some((own, source)) if at < own.end && !is_end => source.start,
                Some((own, source)) => source.end + at.saturating_sub(own.end),
            }
        };
        place(span.start, false)..place(span.end, true)
    }
}

fn meaning(escape: &str) -> String {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).unwrap_or_default();
    let character = |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
    match escape.trim_start_matches('\\').trim_end_matches(';') {
        bytes if bytes.starts_with('%') => {
            let bytes: Vec<_> = bytes[1..].split('%').map(|byte| hex(&byte[byte.len() - 2..]) as u8).collect();
            String::from_utf8_lossy_owned(bytes)
        }
        units if units.starts_with('u') => {
            String::from_utf16_lossy(&Vec::from_iter(units[1..].split('u').map(|unit| hex(&unit[..4]) as u16)))
        }
        code if code.starts_with("&#x") || code.starts_with("&#X") => character(hex(&code[3..])),
        code if code.starts_with("&#") => character(code[2..].parse().unwrap_or_default()),
        "n" => "\n".into(),
        "r" => "\r".into(),
        "t" => "\t".into(),
        "&amp" => "&".into(),
        "&lt" => "<".into(),
        "&gt" => ">".into(),
        "&quot" => "\"".into(),
        "&apos" => "'".into(),
        itself => itself.into(),
    }
}
