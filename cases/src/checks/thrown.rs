//! Telling one uncaught error from another.

use wire::text::clip;

/// The browser's own errors, which no code throws to refuse its input.
const OF_ENGINE: [&str; 7] =
    ["TypeError", "RangeError", "SyntaxError", "URIError", "ReferenceError", "InvalidCharacterError", "IndexSizeError"];

pub fn is_accident(message: &str) -> bool {
    OF_ENGINE.iter().any(|name| message.starts_with(name))
}

/// The message without the parts that quote the input, so that one fault has one name.
pub fn kind(message: &str) -> String {
    let message = message.split(" (in a handler").next().unwrap_or(message);
    let (name, detail) = message.split_once(": ").unwrap_or(("", message));
    // A TypeError quotes the code, and the others their input.
    let most_words = if name == "TypeError" { usize::MAX } else { 2 };
    let words = detail.split([':', '"']).next().unwrap_or(detail).split_whitespace().take(most_words);
    let words: Vec<_> = [name].into_iter().chain(words).filter(|word| !word.is_empty()).collect();
    clip(&words.join(" ").replace(|c: char| c.is_ascii_digit(), ""), 80)
}

#[cfg(test)]
mod tests {
    #[test]
    fn input_is_no_part_of_the_kind() {
        let kinds =
            ["SyntaxError: Unexpected token 'a', \"a\" is not valid JSON", "RangeError: Invalid count value: -1"];
        assert_eq!(kinds.map(super::kind), ["SyntaxError Unexpected token", "RangeError Invalid count"]);
        let read = "TypeError: Cannot read properties of null (reading 'x') (in a handler, where the SDK hides it)";
        assert_eq!(super::kind(read), "TypeError Cannot read properties of null (reading 'x')");
    }
}
