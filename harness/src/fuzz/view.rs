//! The views under test: each mounted again and again in the reference host.

use std::collections::BTreeSet;

use cases::fuzz::view::{self, ORACLES, Surface};
use cases::report::CheckResult;
use cases::scenario::view::Open;
use cases::scenario::{Scenario, Step, Variables};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use wire::Transcript;
use wire::transcript::{Fact, Header, Obstacle, PageEvent, ViewFact};

use super::Served;
use super::rig::{Rig, Session, Turn, Verdict};
use super::source::Source;
use crate::browser::BrowserArgs;
use crate::client::Dialer;
use crate::progress::Progress;
use crate::recorder::Recorder;
use crate::runner::player::Stop;
use crate::runner::policy::{CallPolicy, Permit};
use crate::runner::survey::{Survey, ViewCall};
use crate::runner::views::{Settings, Theatre, ViewSide, calls_to_show};
use crate::runner::{Player, ServerContext, ServerSide};

/// Every other mount tells a story of at most this many cases, which a real host could.
const STORY: usize = 4;
/// The rest take many, which is quick: ever more, up to what one mount may answer.
const FEWEST_CASES: usize = 256;
const MOST_CASES: usize = 4096;
/// How many cases go out before the view has to have taken them.
const BURST: usize = 64;
/// A browser keeps some of the memory of each frame that it has shown.
const MOUNTS_PER_BROWSER: usize = 100;

pub struct ViewRig {
    served: Served,
    /// The calls that give the real results. Each is made once.
    calls: CallPolicy,
    /// Those that a view may make itself, any number of times.
    own_calls: CallPolicy,
    browser: BrowserArgs,
    server: Option<(Dialer, Survey)>,
    stage: Option<(Theatre, Recorder)>,
    mounts: usize,
    lanes: Vec<(ViewCall, Surface)>,
}

impl ViewRig {
    pub fn new(served: Served, calls: CallPolicy, browser: BrowserArgs) -> Self {
        Self {
            served,
            calls,
            own_calls: CallPolicy::default(),
            browser,
            server: None,
            stage: None,
            mounts: 0,
            lanes: Vec::new(),
        }
    }

    async fn close(&mut self) {
        if let Some((dialer, _)) = self.server.take() {
            dialer.close().await;
        }
        if let Some((theatre, _)) = self.stage.take() {
            theatre.close().await;
        }
    }

    /// Starts what is not running.
    async fn revive(&mut self) -> Result<(), Obstacle> {
        if self.server.as_ref().is_none_or(|(_, survey)| survey.connection.is_closed()) {
            self.server = Some(self.served.survey(&CallPolicy::default()).await?);
        }
        if self.stage.is_none() {
            let settings =
                Settings { public_url: None, offline: true, screenshots: false, timeout: self.served.timeout };
            let recorder = Recorder::new();
            self.stage = Some((Theatre::open(&self.browser, settings, recorder.clone()).await?, recorder));
            self.mounts = 0;
        }
        Ok(())
    }

    /// Mounts the view and plays `cases`, waiting for it after every `burst` of them. Gives how many were sent.
    async fn play(
        &mut self,
        lane: usize,
        cases: &[Step],
        burst: usize,
        stop: &CancellationToken,
    ) -> Result<(usize, Verdict, Transcript), Obstacle> {
        self.revive().await?;
        let ((dialer, survey), (theatre, recorder)) =
            self.server.as_ref().zip(self.stage.as_ref()).expect("both were revived");
        let (call, surface) = &self.lanes[lane];
        let context = ServerContext { dialer, policy: &self.own_calls, tools: &survey.tools };
        let scenario = Scenario { name: "the fuzzer's cases".to_owned(), ..Scenario::default() };
        let mut view = ViewSide::new(theatre, survey, context, &scenario);
        view.remember(call.clone());
        let mut player =
            Player::new(ServerSide::new(context, &survey.connection), Variables::default()).with_view(Some(view));
        let (mut opening, closing) = surface.around(cases);
        // The saved scenario calls the tool. Here the one real result serves every mount.
        opening[0] = Step::Open(Open { deliver: false, ..Open::default() });
        let mut starts = Vec::new();
        let playing = async {
            for step in &opening {
                player.step(step).await?;
            }
            for (number, case) in (1..).zip(cases) {
                starts.push(recorder.peek(<[_]>::len));
                player.step(case).await?;
                if number % burst == 0 {
                    player.view()?.drain().await?;
                    if stop.is_cancelled() {
                        break;
                    }
                }
            }
            for step in &closing {
                player.step(step).await?;
            }
            player.view()?.finish().await;
            Ok::<_, Stop>(())
        };
        let stop = playing.await.err();
        drop(player);
        // The view's own calls are not judged here.
        dialer.take_events();
        let transcript = recorder.finish(Header::default());
        let results = cases::checks::view::run_chosen(&transcript, |id| ORACLES.contains(&id));
        let mut verdict = Verdict::of(results, ORACLES[0], &transcript, &starts);
        if let Some((why, Stop::Unmet(message) | Stop::Untried(message))) = verdict.unjudged.as_mut().zip(stop) {
            *why = CheckResult { message, ..why.clone() };
        }
        self.mounts += 1;
        let has_hung = facts(&transcript).any(|fact| *fact == ViewFact::Unresponsive);
        if has_hung || theatre.has_failed() || self.mounts >= MOUNTS_PER_BROWSER {
            self.close().await;
        }
        Ok((starts.len(), verdict, transcript))
    }
}

fn facts(transcript: &Transcript) -> impl Iterator<Item = &ViewFact> {
    transcript.events.iter().filter_map(|event| if let Fact::View(fact) = &event.fact { Some(fact) } else { None })
}

/// What a view did in a mount, without what depends on timing.
fn reaction(transcript: &Transcript) -> String {
    let kinds = facts(transcript).filter_map(|fact| match fact {
        ViewFact::Posted(posted) => {
            posted.data["method"].as_str().filter(|method| *method != wire::bridge::SIZE_CHANGED)
        }
        ViewFact::Page(PageEvent::Error(_)) => Some("error"),
        ViewFact::Page(PageEvent::ConsoleError { .. }) => Some("log"),
        _ => None,
    });
    format!("{:?}", kinds.collect::<BTreeSet<_>>())
}

impl Rig for ViewRig {
    async fn prepare(&mut self, _: &Progress) -> Result<usize, Obstacle> {
        let (dialer, survey) = self.served.survey(&CallPolicy::default()).await?;
        dialer.close().await;
        // The names that --fuzz-tool matches are known only now.
        let named =
            survey.tools.iter().filter(|tool| self.served.is_named(tool)).filter_map(|tool| tool["name"].as_str());
        self.own_calls.permits = named.map(|name| Permit { tool: name.to_owned(), arguments: None }).collect();
        self.calls.permits.extend(self.own_calls.permits.iter().cloned());
        self.calls.check_names(&*survey.tools).map_err(Obstacle::new)?;
        let (_, survey) = self.server.insert(self.served.survey(&self.calls).await?);
        for call in calls_to_show(survey) {
            for is_strict in [true, false] {
                self.lanes
                    .push((call.clone(), Surface::new(&call.tool, &call.arguments, call.result.as_ref(), is_strict)));
            }
        }
        Ok(self.lanes.len())
    }

    async fn sessions(&mut self, lane: usize, source: &mut Source, turn: &Turn) -> Result<Vec<Session>, Obstacle> {
        let length = match turn.round % 4 {
            0 => 2,
            2 => 3,
            _ => MOST_CASES.min(FEWEST_CASES * turn.round.saturating_pow(2).min(MOST_CASES)),
        };
        let mut sent = source.batch(length, |u, number| view::case(u, &self.lanes[lane].1, number));
        if length <= STORY {
            sent = view::with_input_first(&sent);
            sent.extend((length == 2).then_some(Step::Teardown));
        }
        sent.truncate(turn.most_cases);
        let (count, verdict, transcript) = self.play(lane, &sent, BURST, &turn.stop).await?;
        if length <= STORY {
            source.learn(std::iter::repeat(reaction(&transcript)));
        }
        sent.truncate(count);
        Ok(vec![Session { sent, verdict }])
    }

    async fn trial(&mut self, lane: usize, cases: &[Step]) -> Result<Verdict, Obstacle> {
        // Waiting after each case shows which one set the fault off. A scenario does not wait.
        let (_, verdict, transcript) =
            self.play(lane, cases, if cases.len() > STORY { 1 } else { BURST }, &CancellationToken::new()).await?;
        if cases.is_empty() {
            let is_response =
                |fact: &ViewFact| matches!(fact, ViewFact::Posted(posted) if wire::bridge::is_response(&posted.data));
            self.lanes[lane].1.answers_ping = facts(&transcript).any(is_response);
        }
        Ok(verdict)
    }

    async fn renew(&mut self) -> Result<bool, Obstacle> {
        self.close().await;
        Ok(true)
    }

    fn arranged(&self, cases: &[Step]) -> Option<Vec<Step>> {
        Some(view::with_input_first(cases))
    }

    fn scenario(&self, lane: usize, cases: &[Step]) -> (Option<Value>, Vec<Step>) {
        let (opening, closing) = self.lanes[lane].1.around(cases);
        (None, [&opening, cases, &closing].concat())
    }

    async fn stop(&mut self) {
        self.close().await;
        self.served.stop().await;
    }
}
