//! What the mounts of one view share.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use reqwest::redirect::Policy;
use serde_json::Value;
use tokio::time::Instant;
use wire::transcript::ViewFact;

use crate::client::Connection;

/// The server's response, or why there is none.
pub type Answer = Shared<LocalBoxFuture<'static, Result<Value, String>>>;

pub struct Site {
    pub label: String,
    /// When any of the mounts last showed life. They share a thread, so one may be slow because of another.
    pub heard: Cell<Instant>,
    pub hung: Cell<bool>,
    pub given_up: Cell<bool>,
    pub handshakes_completed: Cell<u32>,
    pub handshakes_failed: Cell<u32>,
    /// Built-in scenarios mount a view many times, and its calls may have side effects. So the nth
    /// call with given arguments reaches the server once, and each mount gets that answer.
    answers: Option<RefCell<HashMap<(String, u32), Answer>>>,
}

impl Site {
    pub fn new(label: String, shares_answers: bool) -> Self {
        let (hung, given_up, handshakes_completed, handshakes_failed) = Default::default();
        let answers = shares_answers.then(RefCell::default);
        Self {
            label,
            heard: Cell::new(Instant::now()),
            hung,
            given_up,
            handshakes_completed,
            handshakes_failed,
            answers,
        }
    }

    /// More mounts would only repeat what has been seen.
    pub fn is_hopeless(&self) -> bool {
        self.hung.get()
            || self.given_up.get()
            || (self.handshakes_completed.get() == 0 && self.handshakes_failed.get() >= 2)
    }

    /// Where answers are shared, `made` counts how often this mount has made each request.
    pub fn relay(
        &self,
        connection: &Connection,
        made: &mut HashMap<String, u32>,
        method: String,
        mut params: Value,
    ) -> Answer {
        wire::mcp::drop_progress_token(&mut params);
        let key = format!("{method} {params}");
        let connection = connection.clone();
        let ask = async move { connection.request(&method, params).await.map_err(|obstacle| obstacle.message) };
        let Some(answers) = &self.answers else { return ask.boxed_local().shared() };
        let count = made.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        answers.borrow_mut().entry((key, *count)).or_insert_with(|| ask.boxed_local().shared()).clone()
    }
}

/// A browser does not tell a page why a load failed. Asking again shows whether the origin is
/// down, which is not the view's fault, or the file is missing or lacks CORS, which is.
pub async fn refetch(url: String, origin: &str, timeout: Duration) -> ViewFact {
    let asking = async {
        let client = reference_host::http::client(&url.parse().ok()?).redirect(Policy::none()).build().ok()?;
        client.get(&url).header("origin", origin).timeout(timeout).send().await.ok()
    };
    let response = asking.await;
    let allowed = response.as_ref().and_then(|response| response.headers().get("access-control-allow-origin"));
    let allows_cors = allowed.is_some_and(|allowed| allowed == "*" || allowed == origin);
    ViewFact::Refetched { url, status: response.map(|response| response.status().as_u16()), allows_cors }
}
