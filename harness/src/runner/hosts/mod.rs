//! Shows each fixture in a host under test, and records what happens.

mod bidi;
mod cues;
mod driven;
mod following;
pub mod manual;
mod page;
mod puppet;

pub use driven::Driven;

use std::collections::HashSet;
use std::time::Duration;

use reference_server::fixtures::{self, Fixtures, Witness};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::Instant;
use wire::limits::Amount;
use wire::probe::Fixture;
use wire::transcript::{Ending, Entry, Fact, HostFact, HostSetting, Obstacle, RunFact, Seen};

use crate::progress::Progress;
use crate::recorder::{Observer, Recorder};

/// A request that is posted as its frame is removed may be dropped unseen, so one miss proves nothing.
const TEARDOWN_TRIES: usize = 3;

pub struct Suite {
    fixtures: Fixtures,
    /// `None` when a person works the host.
    pub driven: Option<Driven>,
    recorder: Recorder,
    observer: Observer,
    witness: Witness,
    inbox: mpsc::UnboundedReceiver<Seen>,
    timeout: Duration,
    /// How long the first view took to appear.
    usual: Option<Duration>,
    /// Whether the first view could open its socket.
    has_sockets: bool,
    second_connected: bool,
    /// Actions whose steps have failed once, and would only fail again.
    broken: HashSet<&'static str>,
    scene: Scene,
    puppet: puppet::Puppet,
    /// A host may refuse an altered view, and when hunting it is not worth waiting long to be sure.
    pub is_hasty: bool,
}

/// The fixture in play.
struct Scene {
    fixture: Fixture,
    step: String,
    seen: Vec<Seen>,
    /// How much of `seen` has been searched for cues.
    read: usize,
    replies: Vec<Value>,
    /// Actions already taken. A view that is mounted again must not set them off again.
    taken: HashSet<String>,
}

impl Scene {
    fn new(fixture: Fixture) -> Self {
        let (step, seen, read, replies, taken) = Default::default();
        Self { fixture, step, seen, read, replies, taken }
    }

    fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Entry)> {
        self.seen.iter().filter_map(|seen| match seen {
            Seen::Probe { instance, fixture, entry } if *fixture == self.fixture => Some((instance.as_str(), entry)),
            _ => None,
        })
    }

    fn was_asked(&self, method: &str) -> bool {
        self.seen.iter().any(|seen| matches!(seen, Seen::Asked { request, .. } if request["method"] == method))
    }

    fn was_called(&self) -> bool {
        let tool = self.fixture.tool();
        self.seen.iter().any(|seen| matches!(seen, Seen::Asked { request, .. } if request["params"]["name"] == tool))
    }

    /// Whether the newest mount has gone.
    fn was_removed(&self) -> bool {
        let newest = self.entries().next_back().map(|(instance, _)| instance);
        self.seen.iter().any(|seen| matches!(seen, Seen::Removed { instance } if Some(instance.as_str()) == newest))
    }

    fn received(&self, method: &str) -> bool {
        self.entries().any(|(_, entry)| matches!(entry, Entry::Received { data, .. } if data["method"] == method))
    }

    fn could_not_connect(&self) -> bool {
        self.entries().any(|(_, entry)| matches!(entry, Entry::Found { name, .. } if name == "stopped"))
    }
}

/// How long to wait for what a host does at once, if it does it at all.
pub fn patience(timeout: Duration) -> Duration {
    timeout / 10
}

impl Suite {
    pub async fn start(settings: fixtures::Settings, timeout: Duration, recorder: Recorder) -> std::io::Result<Self> {
        let (sender, inbox) = mpsc::unbounded_channel();
        let counting = recorder.clone();
        let witness: Witness = std::sync::Arc::new(move |seen| {
            if counting.admits(|| Amount::of(&serde_json::json!(seen))) {
                let _ = sender.send(seen);
            }
        });
        let scene = Scene::new(Fixture::first(settings.legacy));
        let fixtures = Fixtures::start(settings, witness.clone()).await?;
        let observer = recorder.observer("host");
        let (driven, usual, has_sockets, second_connected, broken, puppet) = Default::default();
        Ok(Self {
            fixtures,
            driven,
            recorder,
            observer,
            witness,
            inbox,
            timeout,
            usual,
            has_sockets,
            second_connected,
            broken,
            scene,
            puppet,
            is_hasty: false,
        })
    }

    pub fn fixtures(&self) -> &Fixtures {
        &self.fixtures
    }

    fn patience(&self) -> Duration {
        patience(self.timeout)
    }

    /// How long a view or a control may take to appear, going by the first.
    fn appearance_limit(&self) -> Duration {
        self.usual.map_or(self.timeout, |usual| (usual * 3).max(self.patience() * 2).min(self.timeout))
    }

    fn record(&mut self, seen: Seen) {
        self.second_connected |= matches!(seen, Seen::Asked { second: true, .. });
        let (during, step) = (self.scene.fixture, self.scene.step.clone());
        self.observer.record(Fact::Host(HostFact { during, step, seen: seen.clone() }));
        self.scene.seen.push(seen);
    }

    fn catch_up(&mut self) {
        while let Ok(seen) = self.inbox.try_recv() {
            self.record(seen);
        }
    }

    /// Records something of our own, after all that has come in.
    fn note(&mut self, seen: Seen) {
        self.catch_up();
        self.record(seen);
    }

    fn can(&self, action: &str) -> bool {
        self.driven.as_ref().is_some_and(|driven| driven.adapter.actions.contains_key(action))
            && !self.broken.contains(action)
    }

    fn uses(&self, placeholder: &str) -> bool {
        self.driven.as_ref().is_some_and(|driven| driven.adapter.uses(placeholder))
    }

    fn opens_by_prompt(&self) -> bool {
        self.driven.as_ref().is_some_and(|driven| driven.adapter.action_uses("open", "prompt"))
    }

    /// Whether a message in the chat would go to a model that is not ours.
    pub fn has_real_model(&self) -> bool {
        self.uses("prompt") && !self.uses("model_url")
    }

    /// Whether the host has asked for consent during the fixture in play.
    pub fn has_approved(&self) -> bool {
        self.scene.seen.contains(&Seen::Acted("approve".to_owned()))
    }

    pub fn saves_no_download(&self) -> bool {
        self.driven.as_ref().and_then(|driven| driven.page.as_ref()).is_some_and(|page| page.bidi.watches_downloads)
    }

    /// Whether the adapter has what the fixture needs.
    fn can_play(&self, fixture: Fixture) -> bool {
        match fixture {
            Fixture::Cancelled => self.can("cancel"),
            Fixture::Closed => self.can("close"),
            Fixture::Twin => self.second_connected,
            Fixture::Conversation | Fixture::Fresh => self.can("prompt") && self.uses("model_url"),
            Fixture::Streamed => self.uses("model_url") && (self.can("prompt") || self.opens_by_prompt()),
            _ => true,
        }
    }

    pub fn begin(&mut self) {
        let adapter = self.driven.as_ref().map(|driven| &driven.adapter);
        let actions = adapter.into_iter().flat_map(|adapter| adapter.actions.keys().copied());
        let placeholders = ["model_url", "second_server_url"].into_iter().filter(|name| self.uses(name));
        self.note(Seen::Began(HostSetting {
            legacy: self.scene.fixture.is_legacy(),
            desktop: adapter.and_then(|adapter| adapter.kind).map(|kind| kind == cases::adapter::Kind::Desktop),
            abilities: actions.chain(placeholders).map(str::to_owned).collect(),
            declared: self.fixtures.declared_origins(),
        }));
    }

    fn enter(&mut self, fixture: Fixture) {
        self.catch_up();
        // What the host asked as it started belongs with the first fixture.
        if self.scene.seen.iter().any(|seen| matches!(seen, Seen::Ended(_))) {
            self.scene = Scene::new(fixture);
        }
    }

    /// Plays `wanted`, of which the first is the plainest, in the host that the adapter drives.
    pub async fn drive(&mut self, wanted: &[Fixture], progress: &Progress) -> Result<(), Obstacle> {
        progress.show("starting the host");
        self.restart().await?;
        let mut failures_in_a_row = 0;
        for (index, fixture) in wanted.iter().copied().enumerate() {
            if !self.can_play(fixture) {
                continue;
            }
            progress.show(format!("showing {} ({} of {})", fixture.name(), index + 1, wanted.len()));
            let mut ending = self.play(fixture).await?;
            if index == 0 && (self.scene.entries().next().is_none() || self.scene.could_not_connect()) {
                return self.give_up().await;
            }
            for _ in 1..TEARDOWN_TRIES {
                if fixture == Fixture::Closed
                    && self.scene.was_removed()
                    && !self.scene.received(wire::bridge::TEARDOWN)
                {
                    ending = self.play(fixture).await?;
                }
            }
            let Some(driven) = &mut self.driven else { continue };
            let may_have_windows = matches!(fixture, Fixture::Actions | Fixture::Malformed | Fixture::LegacyHtml);
            let is_sound = match (&ending, &driven.page) {
                (Ending::Unplayed(_), _) => false,
                (_, Some(page)) if may_have_windows => page.tidy().await,
                _ => true,
            };
            failures_in_a_row = if is_sound { 0 } else { failures_in_a_row + 1 };
            if failures_in_a_row == 3 {
                return Err(Obstacle::new("three fixtures in a row could not be played, so the rest were not tried"));
            }
            if !is_sound && index + 1 < wanted.len() {
                self.restart().await?;
            }
        }
        Ok(())
    }

    pub async fn restart(&mut self) -> Result<(), Obstacle> {
        let Some(driven) = &mut self.driven else { return Ok(()) };
        driven.stop().await;
        self.fixtures.forget_mounts();
        driven.start(&self.witness).await
    }

    async fn play(&mut self, fixture: Fixture) -> Result<Ending, Obstacle> {
        self.enter(fixture);
        let (limit, began) = (self.appearance_limit(), Instant::now());
        let action = if fixture == Fixture::Streamed && !self.opens_by_prompt() { "prompt" } else { "open" };
        let driven = self.driven.as_mut().expect("only a driven host is played");
        driven.set_call(fixture.tool(), &fixtures::arguments(fixture));
        let opened = driven.act(action, limit).await;
        self.catch_up();
        let mut ending = match opened {
            Ok(()) => self.follow(began, limit).await,
            Err(stumble) if self.usual.is_none() && fixture != Fixture::Blob => {
                return Err(self.driven.as_ref().expect("it was there above").explain(action, stumble).await);
            }
            // The step may be one that waits for a view, which this host does not show.
            Err(_) if self.scene.was_called() => self.follow(began, self.patience()).await,
            Err(stumble) => Ending::Unplayed(format!("the adapter could not open it: {}", stumble.problem)),
        };
        if ending == Ending::Finished {
            self.epilogue().await;
        } else if let Some(driven) = &mut self.driven
            && let Some(breakdown) = driven.breakdown(limit).await
        {
            let message = format!("{breakdown} while it showed the tool {}", fixture.tool());
            self.recorder.record(RunFact::Obstacle(Obstacle::new(message)));
            ending = Ending::Unplayed(breakdown.to_owned());
        }
        self.fixtures.release();
        self.note(Seen::Ended(ending.clone()));
        Ok(ending)
    }

    /// The plainest fixture did not work, and so no other would.
    async fn give_up(&mut self) -> Result<(), Obstacle> {
        if self.scene.could_not_connect() {
            return Ok(());
        }
        let (scene, legacy) = (&self.scene, self.scene.fixture.is_legacy());
        let has_read = scene.was_asked("resources/read");
        let (cause, help) = match () {
            () if !scene.seen.iter().any(|seen| matches!(seen, Seen::Asked { .. })) => (
                "the host never contacted the server",
                "give it {server_url}; a host on another machine needs --public-url",
            ),
            () if !scene.was_called() => (
                "the host never called the tool",
                "`open` has to call {tool}, or send {prompt} to a host that uses {model_url}",
            ),
            () if !has_read && !legacy => (
                "the host called the tool, but never read its view",
                "have it read _meta.ui.resourceUri; for a host of embedded mcp-ui resources, pass --legacy",
            ),
            () => (
                "the host has the view, but its script never ran",
                "see the console and the screenshot for why it was not mounted",
            ),
        };
        let Some(driven) = &self.driven else { return Ok(()) };
        let last_step = driven.adapter.actions["open"].last().expect("an adapter has steps to open a view");
        let obstacle = Obstacle::new(format!("no view appeared: {cause}")).help(help);
        let obstacle = driven.with_post_mortem(obstacle, last_step).await;
        if let Some(page) = driven.page.as_ref().filter(|_| has_read) {
            let search = page.search(self.scene.fixture, &[]).await;
            self.note(Seen::Stranded { frames: search.top_frames, has_markup: search.has_markup });
            // A host that shows a blob is working, and so its adapter is too.
            self.usual = Some(Duration::ZERO);
            self.play(Fixture::Blob).await?;
        }
        Err(obstacle)
    }

    pub async fn finish(&mut self) {
        self.catch_up();
        if let Some(driven) = &mut self.driven {
            driven.stop().await;
        }
    }
}
