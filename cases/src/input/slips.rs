//! The usual slips in YAML that is typed or pasted, in words that name the cause.

use std::sync::LazyLock;

use regex::Regex;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span};
use serde_saphyr::{Error, RenderOptions, SnippetMode, UserMessageFormatter};
use wire::text::{CURLY_QUOTES, lines};

use super::{line_of, nearest};

const COMMENT: &str = "YAML reads the rest of the line from # as a comment; quote the value";
const ESCAPED_PATH: &str =
    r"in double quotes, YAML reads \n as a new line, \t as a tab and so on; put a Windows path in single quotes";

/// In double-quoted source, a Windows path whose backslashes all happen to be escapes. `"Q:\nwhy"` is honest, so `\n`
/// counts only after a usual drive, or before a file's name. A path with no drive or dot is known by its extension.
pub(super) static WINDOWS_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#""[CDEc]:\\n[a-z]"#,
        r#"["\s=]([A-Za-z]:|\.\.?)(\\n[\w.-]+)*\\([abefrtv0LNP_]\w|n[a-z][\w-]*\.[a-z]{2})"#,
        r"\w(\\[abefrtv][\w.-]+)+\.([cm]?[jt]s|py|exe|cmd|bat|json|ya?ml|pem)\b",
    ];
    Regex::new(&forms.join("|")).expect("it is valid")
});

/// The first slip that leaves valid YAML with another meaning, and its line.
pub(super) fn silent(text: &str) -> Option<(u64, &'static str)> {
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    events.find_map(|(event, span)| match event {
        Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } => {
            Some((span.start.line() as u64, in_plain(&value, text, span)?))
        }
        Event::Scalar { style: ScalarStyle::DoubleQuoted { .. }, .. } => {
            let source = text.get(span.start.byte_offset()?..span.end.byte_offset()?)?;
            let later_lines = lines(&source[..WINDOWS_PATH.find(source)?.end()]).count() - 1;
            Some(((span.start.line() + later_lines) as u64, ESCAPED_PATH))
        }
        _ => None,
    })
}

fn in_plain(value: &str, text: &str, span: Span) -> Option<&'static str> {
    if value.starts_with(CURLY_QUOTES) {
        return Some("YAML does not read curly quotes as quotes; use straight ones");
    }
    let rest = text.get(span.end.byte_offset()?..)?.trim_start_matches([':', ' ']);
    let hides_a_value = rest.strip_prefix('#').is_some_and(|comment| comment.starts_with(char::is_alphanumeric));
    (span.is_empty() && hides_a_value).then_some(COMMENT)
}

pub(super) fn describe(error: &Error, text: &str, line: u64) -> String {
    let source = line_of(text, line);
    let is_bare_key = source.split(" #").next().is_some_and(|key| {
        let column = error.location().map_or(0, |location| location.column());
        key.trim_end().ends_with(':') && column as usize >= key.trim_end().chars().count()
    });
    let said = match error.original_error() {
        _ if source.starts_with("```") => {
            return "this is a Markdown fence; keep only what is between the fences".into();
        }
        Error::NullIntoString { .. } if source.contains(": #") => return COMMENT.into(),
        Error::NullIntoString { .. } => "the value is missing".into(),
        Error::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
        Error::SerdeUnknownVariant { variant, expected, .. } if variant == "~" => {
            format!("the value is missing; expected one of: {}", expected.join(", "))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            unknown(if source.contains(&format!("{variant}:")) { "key" } else { "value" }, variant, expected)
        }
        Error::Unexpected { expected: "sequence start" | "mapping start", .. } if is_bare_key => {
            "nothing is under this key; leave it out too, or indent its entries".into()
        }
        Error::Unexpected { expected: "sequence start", .. } => {
            "a list belongs here: [a, b], or lines that begin with `- `".into()
        }
        Error::Unexpected { expected: "mapping start", .. } => "keys and values belong here: `key: value`".into(),
        Error::Unexpected { expected: "string scalar", .. } => {
            "text belongs here; quote it if it begins with { or [, or holds `: `".into()
        }
        Error::ExpectedMappingEndAfterEnumVariantValue { .. } => {
            "a step has one key; begin the next with `- `, or indent what belongs to this one".into()
        }
        Error::UnknownAnchor { .. } => "YAML reads a value that begins with * as an alias; quote it".into(),
        other => {
            let mut options = RenderOptions::new(&UserMessageFormatter);
            options.snippets = SnippetMode::Off;
            other.render_with_options(options)
        }
    };
    // A no-break space in place of an indent is noticed on the line before.
    let has_odd_space = source.contains('\u{a0}') || line_of(text, line + 1).starts_with('\u{a0}');
    let hint = match () {
        () if source.contains(CURLY_QUOTES) => "; the line has curly quotes, which YAML does not read as quotes",
        () if has_odd_space => "; there is a no-break space, which YAML does not read as a space",
        () if said.contains("escape") => "; put a Windows path in single quotes",
        () => "",
    };
    said + hint
}

fn unknown(what: &str, typed: &str, expected: &[&str]) -> String {
    match nearest(typed, expected.iter().copied()) {
        Some(meant) => format!("unknown {what} `{typed}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{typed}`; expected one of: {}", expected.join(", ")),
    }
}
