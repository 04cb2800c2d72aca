//! Where cases come from: the seed, and the inputs that drew a new kind of response.

use std::collections::HashSet;

use arbitrary::Unstructured;
use cases::fuzz::server::{self, Surface};
use cases::scenario::Step;
use serde_json::Value;
use wire::mcp::Era;
use wire::text::clip;

/// Feedback is taken between batches, in the order of the cases, so that timing cannot change what is sent.
pub const BATCH: usize = 256;
const BYTES: usize = 96;
const MOST_KEPT: usize = 2000;

type Bytes = [u8; BYTES];

pub struct Source {
    surface: Surface,
    random: fastrand::Rng,
    made: u64,
    /// The bytes behind the current batch.
    batch: Vec<Bytes>,
    kept: Vec<Bytes>,
    kinds: HashSet<String>,
}

impl Source {
    pub fn new(seed: u64, surface: Surface) -> Self {
        let (made, batch, kept, kinds) = Default::default();
        Self { surface, random: fastrand::Rng::with_seed(seed), made, batch, kept, kinds }
    }

    pub fn era(&self) -> Era {
        self.surface.era
    }

    pub fn batch(&mut self) -> Vec<Step> {
        self.batch = (0..BATCH).map(|_| self.bytes()).collect();
        let first = self.made;
        self.made += BATCH as u64;
        let case = |(number, bytes): (u64, &Bytes)| server::case(&mut Unstructured::new(bytes), &self.surface, number);
        (first..).zip(&self.batch).map(|pair| case(pair).unwrap_or_else(|_| server::barrier())).collect()
    }

    fn bytes(&mut self) -> Bytes {
        let mut bytes = [0; BYTES];
        self.random.fill(&mut bytes);
        if self.kept.is_empty() || self.random.bool() {
            return bytes;
        }
        // The first bytes choose the method and the tool, and the next few most of the rest.
        let mut varied = self.kept[self.random.usize(..self.kept.len())];
        for _ in 0..self.random.usize(1..4) {
            let at = self.random.usize(2..24);
            varied[at] = bytes[at];
        }
        varied
    }

    /// `replies` are those to the last batch.
    pub fn learn(&mut self, steps: &[Step], replies: &[Value]) {
        for ((step, reply), bytes) in steps.iter().zip(replies).zip(&self.batch) {
            let result = &reply["result"];
            let members = result["structuredContent"].as_object().map(|members| members.len());
            let kind = format!("{} {} {} {members:?}", name(step), reply["error"]["code"], result["isError"]);
            if self.kept.len() < MOST_KEPT && self.kinds.insert(kind) {
                self.kept.push(*bytes);
            }
        }
    }
}

/// `tool get-time`, `resources/read`, `a broken message`.
pub fn name(step: &Step) -> String {
    match step {
        Step::Request(request) => match request.params.as_ref().and_then(|params| params["name"].as_str()) {
            Some(tool) if !tool.starts_with("no-such-tool") => format!("tool {}", clip(tool, 100)),
            _ => request.method.clone(),
        },
        Step::Notify(notify) => notify.method.clone(),
        _ => "a broken message".to_owned(),
    }
}
