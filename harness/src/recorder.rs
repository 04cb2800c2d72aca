//! Collects the transcript while a run is under way.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::SetOnce;
use wire::Transcript;
use wire::limits::{Amount, Tally};
use wire::transcript::{Event, Fact, Header, Obstacle, RunFact};

#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Log>>);

struct Log {
    began: Instant,
    events: Vec<Event>,
    /// How many observers of each kind there are, and how many events each observer has.
    counts: HashMap<String, u64>,
    obstacles: HashSet<String>,
    /// Who sends to us unasked, and how much they have.
    tally: Option<(&'static str, Tally)>,
    /// From then on only the run's own facts are kept, so that nothing is judged by what a limit cut off.
    halted: Arc<SetOnce<Obstacle>>,
    halts_at_any_limit: bool,
}

impl Log {
    fn next(&mut self, counter: &str) -> u64 {
        let count = self.counts.entry(counter.to_owned()).or_default();
        *count += 1;
        *count
    }
}

/// One vantage point, such as a connection or a mounted view, with its own order of events.
#[derive(Clone)]
pub struct Observer {
    name: String,
    recorder: Recorder,
}

impl Recorder {
    pub fn new() -> Self {
        let (events, counts, obstacles, tally, halted, halts_at_any_limit) = Default::default();
        Self(Arc::new(Mutex::new(Log {
            began: Instant::now(),
            events,
            counts,
            obstacles,
            tally,
            halted,
            halts_at_any_limit,
        })))
    }

    /// For a run that halts once `who` has sent it more than `most` unasked.
    pub fn limiting(who: &'static str, most: Amount) -> Self {
        let recorder = Self::new();
        recorder.log().tally = Some((who, Tally::new(most)));
        recorder
    }

    /// For a run that would take an answer past a limit for one that is missing.
    pub fn halting_at_any_limit(self) -> Self {
        self.log().halts_at_any_limit = true;
        self
    }

    /// Counts one message, and says whether it is within the limit.
    pub fn admits(&self, size: impl FnOnce() -> Amount) -> bool {
        let count =
            |(who, tally): &(&'static str, Tally)| Some((*who, tally.add(Amount { messages: 1, ..size() }).err()?));
        let Some((who, excess)) = self.log().tally.as_ref().and_then(count) else { return true };
        let obstacle = self.past_limit(who, format!("it {excess}"));
        let _ = self.log().halted.set(obstacle);
        false
    }

    /// Resolves when the run has to stop. Its obstacle has been recorded by then.
    pub fn halted(&self) -> impl Future<Output = Obstacle> + use<> {
        let halted = self.log().halted.clone();
        async move { halted.wait().await.clone() }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A new observer, named `KIND-N`.
    pub fn observer(&self, kind: &str) -> Observer {
        Observer { name: format!("{kind}-{}", self.log().next(kind)), recorder: self.clone() }
    }

    /// An obstacle is recorded once, however many connections or mounts meet it.
    pub fn record(&self, fact: RunFact) {
        if !matches!(&fact, RunFact::Obstacle(obstacle) if !self.log().obstacles.insert(obstacle.message.clone())) {
            self.push("run", Fact::Run(fact));
        }
    }

    /// Records that the target, which `who` names, has sent more than we take.
    pub fn past_limit(&self, who: &str, what: impl std::fmt::Display) -> Obstacle {
        let obstacle = Obstacle::new(format!("{who} is past a limit of this tool: {what}"));
        self.record(RunFact::Obstacle(obstacle.clone()));
        let log = self.log();
        if log.halts_at_any_limit {
            let _ = log.halted.set(obstacle.clone());
        }
        obstacle
    }

    pub fn first_obstacle(&self) -> Option<Obstacle> {
        self.log().events.iter().find_map(Event::obstacle).cloned()
    }

    fn push(&self, observer: &str, fact: Fact) {
        let mut log = self.log();
        if log.halted.initialized() && !matches!(fact, Fact::Run(_)) {
            return;
        }
        let (seq, ms) = (log.next(observer), log.began.elapsed().as_millis() as u64);
        log.events.push(Event { observer: observer.to_owned(), seq, ms, fact });
    }

    /// Looks at what has been recorded so far.
    pub fn peek<T>(&self, look: impl FnOnce(&[Event]) -> T) -> T {
        look(&self.log().events)
    }

    /// Takes what has been recorded so far, which no longer counts toward a limit.
    pub fn finish(&self, header: Header) -> Transcript {
        let mut log = self.log();
        log.tally.iter().for_each(|(_, tally)| tally.reset());
        Transcript { header, events: std::mem::take(&mut log.events) }
    }
}

impl Observer {
    pub fn admits(&self, size: impl FnOnce() -> Amount) -> bool {
        self.recorder.admits(size)
    }

    pub fn record(&self, fact: Fact) {
        self.recorder.push(&self.name, fact);
    }
}
