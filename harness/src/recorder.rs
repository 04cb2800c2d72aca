//! Collects the transcript while a run is under way.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use wire::Transcript;
use wire::transcript::{Event, Fact, Header, Obstacle, RunFact};

#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Log>>);

struct Log {
    began: Instant,
    events: Vec<Event>,
    /// How many observers of each kind there are, and how many events each observer has.
    counts: HashMap<String, u64>,
    obstacles: HashSet<String>,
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
        let (events, counts, obstacles) = Default::default();
        Self(Arc::new(Mutex::new(Log { began: Instant::now(), events, counts, obstacles })))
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
        obstacle
    }

    pub fn first_obstacle(&self) -> Option<Obstacle> {
        self.log().events.iter().find_map(|event| match &event.fact {
            Fact::Run(RunFact::Obstacle(obstacle)) => Some(obstacle.clone()),
            _ => None,
        })
    }

    fn push(&self, observer: &str, fact: Fact) {
        let mut log = self.log();
        let (seq, ms) = (log.next(observer), log.began.elapsed().as_millis() as u64);
        log.events.push(Event { observer: observer.to_owned(), seq, ms, fact });
    }

    /// Looks at what has been recorded so far.
    pub fn peek<T>(&self, look: impl FnOnce(&[Event]) -> T) -> T {
        look(&self.log().events)
    }

    /// Takes what has been recorded so far.
    pub fn finish(&self, header: Header) -> Transcript {
        Transcript { header, events: std::mem::take(&mut self.log().events) }
    }
}

impl Observer {
    pub fn record(&self, fact: Fact) {
        self.recorder.push(&self.name, fact);
    }
}
