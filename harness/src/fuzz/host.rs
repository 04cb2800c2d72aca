//! The host under test: shown the puppet view again and again.

use cases::checks::host::survival::{PLAIN_METHODS, control, owed_like};
use cases::fuzz::host::{self, ORACLES, Surface};
use cases::scenario::Step;
use cases::scenario::host::Mount;
use futures::future::LocalBoxFuture;
use serde_json::Value;
use wire::bridge;
use wire::probe::Fixture;
use wire::transcript::{Event, Fact, Header, HostFact, Obstacle, Puppetry, Seen};

use super::rig::{REMOTE_PACE, Rig, Session, Turn, Verdict, starts};
use super::source::Source;
use crate::progress::Progress;
use crate::recorder::Recorder;
use crate::runner::hosts::Suite;

/// How many bursts one mount posts. Its log has room for the answers, and a host that takes down a view after 10,000
/// messages, as ours does, lets it finish.
const BURSTS: usize = 36;
const BURST: usize = 256;
/// The cases of a session that takes them one by one.
const SLOW_CASES: usize = 4;
const ACTS: usize = 16;
const SESSIONS_PER_START: usize = 16;

pub struct HostRig {
    suite: Suite,
    recorder: Recorder,
    is_remote: bool,
    /// The showing of the plainest fixture, which the checks compare with.
    opening: Vec<Event>,
    surface: Surface,
}

impl HostRig {
    pub fn new(suite: Suite, recorder: Recorder, is_remote: bool) -> Self {
        Self { suite, recorder, is_remote, opening: Vec::new(), surface: Surface::default() }
    }

    /// Gives how many of `cases` were played before the puppet was lost.
    async fn play(&mut self, cases: &[Step]) -> Result<usize, Obstacle> {
        let variables = self.suite.variables();
        for (number, case) in (1..).zip(cases) {
            if self.is_remote {
                tokio::time::sleep(REMOTE_PACE).await;
            }
            self.suite.take(&variables.fill(case).unwrap_or_else(|_| case.clone())).await?;
            if matches!(case, Step::Post(_)) && !self.suite.has_puppet() {
                return Ok(number);
            }
        }
        Ok(cases.len())
    }

    async fn bursts(&mut self, source: &mut Source, turn: &Turn) -> Result<Vec<Step>, Obstacle> {
        self.suite.mount_puppet(&Mount::default()).await?;
        let (variables, mut sent) = (self.suite.variables(), Vec::new());
        for _ in 0..BURSTS.min(1 << (2 * turn.round.min(3))) {
            if !self.suite.has_puppet()
                || sent.len() == turn.most_cases
                || (turn.stop.is_cancelled() && !sent.is_empty())
            {
                break;
            }
            let mut cases = source.batch(BURST, |u, number| host::case(u, &self.surface, number));
            cases.truncate(turn.most_cases - sent.len());
            let messages = cases
                .iter()
                .filter_map(|case| if let Step::Post(message) = case { variables.fill(message).ok() } else { None });
            let messages: Vec<_> = messages.collect();
            let responses = self.suite.post(&messages).await;
            // Only what is owed an answer has been waited for.
            source.learn(messages.iter().map(|message| {
                let response =
                    owed_like(message).and(responses.get(&message["id"].to_string())).unwrap_or(&Value::Null);
                format!("{:?} {} {}", owed_like(message), response["error"]["code"], response["result"]["isError"])
            }));
            sent.append(&mut cases);
        }
        Ok(sent)
    }

    async fn judge(&mut self) -> Verdict {
        self.suite.end_act().await;
        let mut transcript = self.recorder.finish(Header::default());
        transcript.events.splice(..0, self.opening.iter().cloned());
        let is_case = |fact: &Fact| {
            matches!(
                fact,
                Fact::Host(HostFact { seen: Seen::Puppet(Puppetry::Case(_) | Puppetry::Mounting(Some(_))), .. })
            )
        };
        let results = cases::checks::host::run_chosen(&transcript, |id| ORACLES.contains(&id));
        Verdict::of(results, ORACLES[0], &transcript, &starts(&transcript, is_case))
    }
}

impl Rig for HostRig {
    async fn prepare(&mut self, progress: &Progress) -> Result<usize, Obstacle> {
        self.suite.begin();
        self.suite.drive(&[Fixture::Plain], progress).await?;
        self.opening = self.recorder.finish(Header::default()).events;
        self.suite.mount_puppet(&Mount::default()).await?;
        let requests = PLAIN_METHODS.map(|method| control(method, method.into()));
        let responses = self.suite.post(&requests).await;
        let needs_consent = self.suite.has_approved();
        let is_answered = |method: &&str| {
            responses.contains_key(&Value::from(*method).to_string()) && !(needs_consent && *method == "tools/call")
        };
        self.surface.answered = PLAIN_METHODS.into_iter().filter(is_answered).collect();
        let harmless = [
            (bridge::INITIALIZE, true),
            (bridge::OPEN_LINK, true),
            (bridge::MESSAGE, !self.suite.has_real_model()),
            (bridge::DOWNLOAD_FILE, self.suite.saves_no_download()),
        ];
        self.surface.harmless = harmless.into_iter().filter(|(_, is)| *is).map(|(method, _)| method).collect();
        self.judge().await;
        Ok(1)
    }

    async fn sessions(&mut self, _: usize, source: &mut Source, turn: &Turn) -> Result<Vec<Session>, Obstacle> {
        if (turn.round + 1).is_multiple_of(SESSIONS_PER_START) {
            self.renew().await?;
        }
        let mut sent = match (turn.round % 2, self.is_remote) {
            (0, false) => {
                let sent = self.bursts(source, turn).await?;
                return Ok(vec![Session { sent, verdict: self.judge().await }]);
            }
            (0, true) => source.batch(BURST, |u, number| host::case(u, &self.surface, number)),
            _ => {
                let slow = source.batch(SLOW_CASES, |u, number| host::slow_case(u, &self.surface, number));
                let acts = source.batch(ACTS, |u, number| host::act(u, &self.surface, number));
                [acts, slow].concat()
            }
        };
        sent.truncate(turn.most_cases);
        self.suite.is_hasty = true;
        let count = self.play(&sent).await?;
        self.suite.is_hasty = false;
        sent.truncate(count);
        Ok(vec![Session { sent, verdict: self.judge().await }])
    }

    async fn trial(&mut self, lane: usize, cases: &[Step]) -> Result<Verdict, Obstacle> {
        self.play(&self.scenario(lane, cases).1).await?;
        Ok(self.judge().await)
    }

    async fn renew(&mut self) -> Result<bool, Obstacle> {
        self.suite.restart().await.map(|()| true)
    }

    fn flooded(&self) -> LocalBoxFuture<'static, Obstacle> {
        Box::pin(self.recorder.halted())
    }

    fn scenario(&self, _: usize, cases: &[Step]) -> (Option<Value>, Vec<Step>) {
        (None, if cases.is_empty() { vec![Step::Mount(Mount::default())] } else { cases.to_vec() })
    }

    async fn stop(&mut self) {
        self.suite.finish().await;
    }
}
