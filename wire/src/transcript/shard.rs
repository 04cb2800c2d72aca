//! One part of a run that is split over several machines.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_SHARDS: u16 = 1000;

/// Written `2/3`, and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: u16,
    count: u16,
}

impl Shard {
    /// Every shard of the same run.
    pub fn set(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |index| Self { index, ..self })
    }

    /// Whether the item at this position of a list, dealt out in turn, falls to this shard.
    pub fn takes(self, position: usize) -> bool {
        position % usize::from(self.count) + 1 == usize::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= MOST_SHARDS)
            .ok_or_else(|| format!("a shard is I/N, such as 2/3, with I from 1 to N and N at most {MOST_SHARDS}"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_position_falls_to_one_shard() {
        let shard: Shard = "2/3".parse().unwrap();
        assert!((0..7).all(|position| shard.set().filter(|shard| shard.takes(position)).count() == 1));
    }

    #[test]
    fn refuses_what_is_not_a_part_of_a_whole() {
        for text in ["0/3", "4/3", "1/0", "1", "a/b", "1/1001"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
