//! Wording messages, and finding the line of a file that one is about.

/// What a word processor or a web page puts in place of `"` and `'`.
pub const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '‘', '’'];

/// The lines of `text` as an editor numbers them, each with its LF, CRLF or CR.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.bytes().position(|byte| matches!(byte, b'\r' | b'\n'));
        let end = end.map_or(text.len(), |at| at + if text[at..].starts_with("\r\n") { 2 } else { 1 });
        let line;
        (line, text) = text.split_at(end);
        (!line.is_empty()).then_some(line)
    })
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `10,000`.
pub fn thousands(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", thousands(number / 1000), number % 1000) }
}
