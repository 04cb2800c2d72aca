//! How much a target may send. `docs/limits.md` states each limit for users.

use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use crate::text::thousands;

/// Of one message. A value takes some 40 times its shortest text once it is parsed.
pub const MESSAGE_VALUES: usize = 2_000_000;
const PAGES: usize = 1000;
const TOOLS: usize = 10_000;
/// Of any other list.
const ENTRIES: usize = 100_000;

/// What one run takes from its target in all.
pub const RUN: Amount =
    Amount { messages: 100_000, bytes: 512 << 20, values: 10_000_000, requests: 10_000, timeouts: 50 };

/// What our own fixtures take from a host or a gateway, whose part is only to ask and to relay.
pub const FIXTURES: Amount = Amount { bytes: 64 << 20, values: 2_000_000, ..RUN };
/// What all the views of a run may post. Each mount has its own limit on messages.
pub const VIEWS: Amount = Amount { messages: 2_000_000, ..RUN };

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

    /// The part of `most` that this is past, in words that follow "it".
    pub fn excess(self, most: Self) -> Option<String> {
        Some(match () {
            () if self.requests > most.requests => format!("sent over {} requests", thousands(most.requests)),
            () if self.messages > most.messages => format!("sent over {} messages", thousands(most.messages)),
            () if self.bytes > most.bytes => format!("sent over {} MiB", most.bytes >> 20),
            () if self.values > most.values => format!("sent over {} JSON values", thousands(most.values)),
            () if self.timeouts > most.timeouts => format!("let over {} requests time out", most.timeouts),
            () => return None,
        })
    }
}

/// What a run has taken so far. Once it is past a limit, it stays past that one.
#[derive(Debug)]
pub struct Tally {
    most: Amount,
    sum: Mutex<Amount>,
}

impl Tally {
    pub fn new(most: Amount) -> Self {
        Self { most, sum: Mutex::default() }
    }

    pub fn reset(&self) {
        *self.sum.lock().unwrap_or_else(PoisonError::into_inner) = Amount::default();
    }

    pub fn add(&self, more: Amount) -> Result<(), String> {
        let mut sum = self.sum.lock().unwrap_or_else(PoisonError::into_inner);
        if sum.excess(self.most).is_none() {
            *sum = sum.plus(more);
        }
        sum.excess(self.most).map_or(Ok(()), Err)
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
            let tally = Tally::new(RUN);
            assert_eq!(tally.add(RUN), Ok(()));
            assert_eq!(tally.add(one), Err(words.to_owned()));
            assert_eq!(tally.add(RUN), Err(words.to_owned()));
        }
    }
}
