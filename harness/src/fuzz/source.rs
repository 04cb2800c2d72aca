//! Where cases come from: the seed, and the inputs that drew a new kind of response.

use std::collections::HashSet;

use arbitrary::Unstructured;
use cases::scenario::Step;

const BYTES: usize = 96;
const MOST_KEPT: usize = 2000;

type Bytes = [u8; BYTES];

pub struct Source {
    random: fastrand::Rng,
    made: u64,
    /// The bytes behind the current batch.
    batch: Vec<Bytes>,
    kept: Vec<Bytes>,
    kinds: HashSet<String>,
}

impl Source {
    pub fn new(seed: u64) -> Self {
        let (made, batch, kept, kinds) = Default::default();
        Self { random: fastrand::Rng::with_seed(seed), made, batch, kept, kinds }
    }

    /// `case` is given bytes, and a number that no other case has.
    pub fn batch(
        &mut self,
        size: usize,
        case: impl Fn(&mut Unstructured, u64) -> arbitrary::Result<Step>,
    ) -> Vec<Step> {
        self.batch.clear();
        let mut steps = Vec::with_capacity(size);
        while steps.len() < size {
            let bytes = self.bytes();
            self.made += 1;
            if let Ok(step) = case(&mut Unstructured::new(&bytes), self.made) {
                self.batch.push(bytes);
                steps.push(step);
            }
        }
        steps
    }

    fn bytes(&mut self) -> Bytes {
        let mut bytes = [0; BYTES];
        self.random.fill(&mut bytes);
        // Half of the cases are varied ones, once there are enough to vary.
        if self.random.usize(..64) >= self.kept.len().min(32) {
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

    /// Takes the kind of response that each case of the last batch drew. Feedback comes between
    /// batches, in the order of the cases, so that timing cannot change what is sent.
    pub fn learn(&mut self, kinds: impl Iterator<Item = String>) {
        for (kind, bytes) in kinds.zip(&self.batch) {
            if self.kept.len() < MOST_KEPT && self.kinds.insert(kind) {
                self.kept.push(*bytes);
            }
        }
    }
}
