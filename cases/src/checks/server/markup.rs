//! Parses a view's HTML, unless that would take time or memory out of proportion to its length.

use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};
use wire::text::thousands;

/// Each tag costs time in proportion to the depth. Chromium's parser stops nesting here too.
const DEPTH: usize = 512;
/// Formatting elements that are left open are copied into each later paragraph.
const NODES: usize = 200_000;
/// Each attribute is compared with all those before it.
const WORDS_IN_A_TAG: usize = 10_000;
/// How much is parsed between two looks at the tree.
const STRIDE: usize = 1024;

/// The document, or why it was not parsed.
pub fn parse(mut html: &str) -> Result<Html, String> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let (mut reached, mut words) = ((0, 0), 0);
    while !html.is_empty() {
        let stride;
        (stride, html) = html.split_at(html.ceil_char_boundary(STRIDE));
        parser.process(stride.into());
        let document = parser.tokenizer.sink.sink.0.borrow();
        let (nodes, newest) = (document.tree.nodes().len(), document.tree.nodes().next_back());
        let text = newest.and_then(|node| node.value().as_text()).map_or(0, |text| text.len());
        // The tree stands still for as long as the parser is inside one tag or comment.
        words = match std::mem::replace(&mut reached, (nodes, text)) == reached {
            true => words + count_words(stride),
            false => 0,
        };
        let excess = match () {
            () if newest.is_some_and(|node| node.ancestors().count() > DEPTH) => {
                format!("is nested more than {DEPTH} deep")
            }
            () if nodes > NODES => format!("has more than {} nodes", thousands(NODES)),
            () if words > WORDS_IN_A_TAG => format!("has more than {} words in one tag", thousands(WORDS_IN_A_TAG)),
            () => continue,
        };
        return Err(format!("the HTML was not parsed, as it {excess}"));
    }
    Ok(parser.finish())
}

/// A slash parts attributes too, but is passed over where it is as rare as in the base64 of a `data:` URL.
fn count_words(text: &str) -> usize {
    let slashes = text.matches('/').count();
    let parts = text.split(|c: char| c.is_ascii_whitespace() || "\"'".contains(c)).filter(|part| !part.is_empty());
    parts.skip(1).count() + if slashes > STRIDE / 20 { slashes } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_bundlers_make_is_parsed_whole() {
        let (script, image) = ("if (a <b) c / d; ".repeat(30_000), format!("{}/", "A".repeat(63)).repeat(12_000));
        let html = format!("<!DOCTYPE html><script>{script}</script><img src='data:image/png;base64,{image}'><p>é");
        assert_eq!(parse(&html), Ok(Html::parse_document(&html)));
    }
}
