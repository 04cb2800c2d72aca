//! What every HTTP client of an MCP server needs.

use reqwest::{Response, redirect};
use url::Url;

const MOST_REDIRECTS: usize = 5;

/// Only 307 and 308 keep a POST's body, and credentials must not leave the origin.
pub fn redirects_within(url: &Url) -> redirect::Policy {
    let origin = url.origin();
    redirect::Policy::custom(move |attempt| {
        let kept = matches!(attempt.status().as_u16(), 307 | 308) && attempt.url().origin() == origin;
        if kept && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
    })
}

pub fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get("content-type").and_then(|value| value.to_str().ok());
    response.status().is_success()
        && content_type.is_some_and(|value| wire::mcp::media_type(value) == "text/event-stream")
}
