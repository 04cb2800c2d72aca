//! How much a target may send. `docs/limits.md` states each limit for users.

use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use crate::text::thousands;

/// Of one message. A value takes some 40 times its shortest text once it is parsed.
pub const MESSAGE_VALUES: usize = 2_000_000;
pub const PAGES: usize = 1000;
pub const TOOLS: usize = 10_000;
/// Of any other list.
pub const ENTRIES: usize = 100_000;

/// What one run takes from its target in all.
pub const RUN: Amount =
    Amount { messages: 100_000, bytes: 512 << 20, values: 10_000_000, requests: 10_000, timeouts: 50 };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub messages: usize,
    pub bytes: usize,
    /// JSON values, nested ones included.
    pub values: usize,
    /// The target's own, each of which is owed an answer.
    pub requests: usize,
    pub timeouts: usize,
}

impl Amount {
    /// The values in `value`, and the bytes of its strings and keys.
    pub fn of(value: &Value) -> Self {
        let own = Self { values: 1, bytes: value.as_str().map_or(0, str::len), ..Self::default() };
        match value {
            Value::Array(items) => items.iter().map(Self::of).fold(own, Self::plus),
            Value::Object(members) => members
                .iter()
                .fold(own, |sum, (key, member)| Self { bytes: sum.bytes + key.len(), ..sum }.plus(Self::of(member))),
            _ => own,
        }
    }

    pub fn plus(self, more: Self) -> Self {
        Self {
            messages: self.messages + more.messages,
            bytes: self.bytes + more.bytes,
            values: self.values + more.values,
            requests: self.requests + more.requests,
            timeouts: self.timeouts + more.timeouts,
        }
    }

    /// The limit of a run that this is past, in words that follow "it".
    pub fn excess(self) -> Option<String> {
        Some(match () {
            () if self.requests > RUN.requests => format!("sent over {} requests", thousands(RUN.requests)),
            () if self.messages > RUN.messages => format!("sent over {} messages", thousands(RUN.messages)),
            () if self.bytes > RUN.bytes => format!("sent over {} MiB", RUN.bytes >> 20),
            () if self.values > RUN.values => format!("sent over {} JSON values", thousands(RUN.values)),
            () if self.timeouts > RUN.timeouts => format!("let over {} requests time out", RUN.timeouts),
            () => return None,
        })
    }
}

/// What a run has taken so far. Once it is past a limit, it stays past that one.
#[derive(Debug, Default)]
pub struct Tally(Mutex<Amount>);

impl Tally {
    pub fn add(&self, more: Amount) -> Result<(), String> {
        let mut sum = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if sum.excess().is_none() {
            *sum = sum.plus(more);
        }
        sum.excess().map_or(Ok(()), Err)
    }
}

/// The limit that a list of this length is past.
pub fn list_excess(list: crate::mcp::List, entries: usize, pages: usize) -> Option<String> {
    let most = if list == crate::mcp::TOOLS { TOOLS } else { ENTRIES };
    match () {
        () if entries > most => Some(format!("{} has over {} {}", list.method, thousands(most), list.member)),
        () => (pages > PAGES).then(|| format!("{} has over {} pages", list.method, thousands(PAGES))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn measures_nested_values() {
        assert_eq!(Amount::of(&json!({"ab": [1, "cde", {}]})), Amount { values: 5, bytes: 5, ..Amount::default() });
    }

    #[test]
    fn a_run_takes_all_that_it_may_and_then_keeps_to_its_first_refusal() {
        let none = Amount::default();
        for (one, words) in [
            (Amount { bytes: 1, ..none }, "sent over 512 MiB"),
            (Amount { values: 1, ..none }, "sent over 10,000,000 JSON values"),
        ] {
            let tally = Tally::default();
            assert_eq!(tally.add(RUN), Ok(()));
            assert_eq!(tally.add(one), Err(words.to_owned()));
            assert_eq!(tally.add(RUN), Err(words.to_owned()));
        }
    }
}
