//! Shows a server's views in the reference host, and puts them through the view scenarios.

mod input;
mod mount;
mod probes;
mod showing;
mod site;
mod steps;
mod theatres;
mod waiting;

pub use showing::calls_to_show;
pub use steps::ViewSide;
pub use theatres::Theatres;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use cases::scenario::{self, Scenario, Variables};
use futures::{FutureExt, StreamExt, stream};
use reference_host::{Document, FrameEvent, Stage};
use tokio::task::yield_now;
use wire::transcript::{Obstacle, RunFact};

use super::survey::Survey;
use super::{Player, ServerContext, ServerSide};
use crate::browser::{Browser, BrowserArgs, Reach};
use crate::progress::Progress;
use crate::recorder::Recorder;
use showing::Showing;
use site::Site;

/// Enough mounts to keep the browser busy while others wait for a frame.
const CONCURRENT_MOUNTS: usize = 8;
/// How long the browser gets for what a working one does at once.
const BROWSER_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Settings {
    /// Where a browser on another machine reaches this one.
    pub public_url: Option<url::Url>,
    pub offline: bool,
    pub screenshots: bool,
    pub timeout: Duration,
}

/// A browser with the reference host's page open.
pub struct Theatre {
    stage: Stage,
    browser: Browser,
    recorder: Recorder,
    settings: Settings,
    labels: Cell<u32>,
    has_failed: Cell<bool>,
    /// Held by the mount that is in front, for a screenshot or for input.
    front: tokio::sync::Mutex<()>,
}

impl Theatre {
    pub async fn open(args: &BrowserArgs, settings: Settings, recorder: Recorder) -> Result<Self, Obstacle> {
        let stage =
            Stage::start().await.map_err(|error| Obstacle::new(format!("cannot listen on loopback: {error}")))?;
        let reach = Reach {
            capabilities: Vec::new(),
            hosts: stage.hosts().to_vec(),
            nothing_else: settings.offline,
            public_url: settings.public_url.clone(),
        };
        let browser = Browser::start(args, reach).await?;
        let opening = async {
            browser.client.goto(&stage.url()).await.map_err(|error| error.to_string())?;
            stage.connected().await;
            Ok(())
        };
        let opened = tokio::time::timeout(BROWSER_LIMIT, opening).await.unwrap_or(Err(String::new()));
        if let Err(error) = opened {
            browser.close().await;
            return Err(Obstacle::new("the browser did not load the host page")
                .detail(error)
                .help("for a browser on another machine, give --public-url"));
        }
        let (labels, has_failed, front) = Default::default();
        Ok(Self { stage, browser, recorder, settings, labels, has_failed, front })
    }

    pub async fn close(self) {
        self.browser.close().await;
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    /// A DNS label that no other site or origin of this run has.
    fn label(&self, prefix: &str) -> String {
        self.labels.set(self.labels.get() + 1);
        format!("{prefix}{}", self.labels.get())
    }

    /// Records, once, that the browser has let the run down.
    fn fail(&self, why: &str) {
        if !self.has_failed.replace(true) {
            self.recorder.record(RunFact::Obstacle(Obstacle::new(format!("not all views were judged: {why}"))));
        }
    }

    /// The control for a view that has stopped answering: does an empty one, in another process?
    async fn is_responsive(&self) -> bool {
        let (site, policy) = (self.label("control"), wire::csp::policy(&serde_json::Value::Null));
        let mut frame =
            self.stage.mount(Document { html: "", policy, site: &site, name: "a", width: 1.0, height: 1.0 });
        matches!(tokio::time::timeout(BROWSER_LIMIT, frame.next()).await, Ok(Some(FrameEvent::Started)))
    }

    /// Plays every built-in scenario once for each view, and a short one for each further kind of result.
    async fn show(&self, views: Vec<Vec<Showing>>, survey: &Survey, context: ServerContext<'_>, progress: &Progress) {
        let (for_view, for_result) = (scenario::view::for_each_view(), scenario::view::for_each_result());
        let mut plays: Vec<(Rc<Site>, Rc<Showing>, &Scenario)> = Vec::new();
        for showings in views {
            let site = Rc::new(Site::new(self.label("view"), true));
            for (index, showing) in showings.into_iter().map(Rc::new).enumerate() {
                let scenarios = if index == 0 && showing.legacy.is_none() { &for_view } else { &for_result };
                plays.extend(scenarios.iter().map(|scenario| (site.clone(), showing.clone(), scenario)));
            }
        }
        let total = plays.len();
        let play = async |(number, (site, showing, scenario)): (usize, (Rc<Site>, Rc<Showing>, &Scenario))| {
            progress.show(format!("opening views ({number} of {total})"));
            let once = async || {
                let view = ViewSide::on(self, survey, context, site.clone(), Some(showing.clone()), scenario);
                Player::new(ServerSide::new(context, &survey.connection), Variables::default())
                    .with_view(Some(view))
                    .play(scenario)
                    .await;
            };
            if !site.is_hopeless() && !self.has_failed.get() {
                once().await;
            }
            // A blank or stuck view has to be seen twice, and a further result has only this one mount.
            if scenario.name == scenario::view::name::OTHER_RESULT && showing.looked_unready.get() {
                once().await;
            }
        };
        // Mounting a large view takes a while, and the probes under way on this thread must not wait for eight.
        let one_by_one = stream::iter((1..).zip(plays)).then(|next| yield_now().map(|()| next));
        one_by_one.for_each_concurrent(CONCURRENT_MOUNTS, play).await;
    }
}

impl<'a> ViewSide<'a> {
    /// As [`Self::new`], with a way to ask, once the scenario is over, whether a handshake failed.
    pub fn watching_handshakes(
        theatre: &'a Theatre,
        survey: &'a Survey,
        context: ServerContext<'a>,
        scenario: &Scenario,
    ) -> (Self, impl Fn() -> bool + use<>) {
        let site = Rc::new(Site::new(theatre.label("view"), false));
        (Self::on(theatre, survey, context, site.clone(), None, scenario), move || site.handshakes_failed.get() > 0)
    }
}
