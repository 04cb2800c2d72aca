//! The host's page in the browser: taking an adapter's steps on it, and finding the probe in it.

use std::time::Duration;

use cases::adapter::{Step, Typing};
use cases::redact;
use fantoccini::elements::{Element, ElementRef};
use fantoccini::error::CmdError;
use fantoccini::key::Key;
use fantoccini::wd::WindowHandle;
use reference_server::fixtures::Witness;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::time::Instant;
use wire::probe::Fixture;
use wire::transcript::{FrameFacts, Obstacle};

use super::bidi::{Bidi, function};
use crate::browser::{Browser, BrowserArgs, Reach};

/// WebDriver has no event for an element's arrival.
pub const POLL: Duration = Duration::from_millis(30);
pub const BARRIER: &str = "barrier";
const MOST_FRAMES: usize = 64;
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Page {
    browser: Browser,
    pub bidi: Bidi,
    window: WindowHandle,
    /// The windows that were open before the run, which are not ours to close.
    windows: Vec<WindowHandle>,
    /// How long any one command may take before the browser counts as hung.
    limit: Duration,
}

#[derive(Deserialize)]
struct Document {
    origin: String,
    probe: Option<Probe>,
    has_markup: bool,
    frames: Vec<ChildFrame>,
}

#[derive(Deserialize)]
struct Probe {
    fixture: Fixture,
    batch: String,
}

#[derive(Deserialize)]
struct ChildFrame {
    element: Value,
    facts: FrameFacts,
}

/// What a search of every frame came to.
#[derive(Default)]
pub struct Search {
    /// The probe's log, and the page and frames that lead to it.
    pub probe: Option<(String, Vec<FrameFacts>)>,
    pub top_frames: Vec<FrameFacts>,
    /// The probe's markup is there, but its script has not run.
    pub has_markup: bool,
    visited: usize,
}

impl Page {
    pub async fn open(
        args: &BrowserArgs,
        own: &Map<String, Value>,
        limit: Duration,
        taps_messages: bool,
        seen: Witness,
    ) -> Result<Self, Obstacle> {
        let mut wanted = json!({
            "pageLoadStrategy": "eager", "unhandledPromptBehavior": "accept", "webSocketUrl": true,
            "timeouts": {"pageLoad": limit.as_millis(), "script": limit.as_millis()},
        });
        // A link is asked for without a click, so the pop-up blocker would be judged in place of the host.
        if args.browser == crate::browser::Engine::Firefox {
            wanted["moz:firefoxOptions"] = json!({"prefs": {"dom.disable_open_during_load": false}});
        }
        let browser =
            Browser::start(args, Reach { capabilities: vec![wanted, own.clone().into()], ..Reach::default() }).await?;
        // Hosts hide controls in a narrow window. A driver that cannot resize leaves it as it is.
        let _ = browser.client.set_window_size(1440, 1000).await;
        let url = browser.client.capabilities().and_then(|granted| granted.get("webSocketUrl")?.as_str());
        let connecting = async { Bidi::connect(url?, taps_messages, seen).await };
        let bidi = tokio::time::timeout(limit, connecting).await.ok().flatten().unwrap_or_default();
        let (window, windows) = tokio::try_join!(browser.client.window(), browser.client.windows())
            .map_err(|error| Obstacle::new("the browser has no window").detail(error.to_string()))?;
        Ok(Self { browser, bidi, window, windows, limit })
    }

    pub async fn close(self) {
        self.browser.close().await;
    }

    async fn bounded<T>(&self, command: impl Future<Output = Result<T, CmdError>>) -> Result<T, String> {
        match tokio::time::timeout(self.limit, command).await {
            Ok(outcome) => outcome.map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned()),
            Err(_) => Err("the page stopped answering".to_owned()),
        }
    }

    async fn ask(&self, question: Value) -> Result<Value, CmdError> {
        let script = format!("return ({})(arguments[0])", function(include_str!("../../../assets/search.js")));
        self.browser.client.execute(&script, vec![question]).await
    }

    fn element(&self, reference: &Value) -> Option<Element> {
        let id = ElementRef::from(reference[ELEMENT_KEY].as_str()?.to_owned());
        Some(Element::from_element_id(self.browser.client.clone(), id))
    }

    pub async fn shows_text(&self, text: &str) -> bool {
        self.bounded(self.ask(json!({"text": text}))).await.is_ok_and(|found| found == true)
    }

    /// Has the page report `BARRIER` as a tap. False where there is no BiDi to carry it.
    pub async fn send_barrier(&self) -> bool {
        let sending = self.browser.client.execute("mcpAppsBarrier(arguments[0])", vec![BARRIER.into()]);
        self.bounded(sending).await.is_ok()
    }

    /// Whether `step` could be taken now. One that needs no element always can.
    pub async fn is_ready_for(&self, step: &Step) -> bool {
        let (Step::Click(selector) | Step::Wait(selector) | Step::Type(Typing { into: selector, .. })) = step else {
            return true;
        };
        let visible = async {
            let found = self.ask(json!({"select": selector})).await?;
            if let Some(element) = self.element(&found) { element.is_displayed().await } else { Ok(false) }
        };
        self.bounded(visible).await == Ok(true)
    }

    /// Takes a step whose placeholders are filled, waiting up to `limit` for its element.
    pub async fn take(&self, step: &Step, limit: Duration) -> Result<(), String> {
        let client = &self.browser.client;
        match step {
            Step::Goto(url) => self.bounded(client.goto(url)).await,
            Step::Script(body) => {
                let script = format!("return (async () => {{\n{body}\n}})().then(() => null)");
                self.bounded(client.execute(&script, Vec::new())).await.map(drop)
            }
            Step::Wait(selector) => self.with_element(selector, limit, async |_| Ok(())).await,
            Step::Click(selector) => self.with_element(selector, limit, async |element| element.click().await).await,
            Step::Type(Typing { into, text }) => {
                let keys = text.replace('\n', &Key::Enter);
                let typing = async |element: Element| {
                    element.clear().await?;
                    element.send_keys(&keys).await
                };
                self.with_element(into, limit, typing).await
            }
        }
    }

    /// An element may be missing, covered or replaced while the page is still drawing, so this tries until `limit`.
    async fn with_element(
        &self,
        selector: &str,
        limit: Duration,
        action: impl AsyncFn(Element) -> Result<(), CmdError>,
    ) -> Result<(), String> {
        let deadline = Instant::now() + limit;
        loop {
            let problem =
                match self.bounded(self.ask(json!({"select": selector}))).await.map(|found| self.element(&found)) {
                    Ok(Some(element)) => match self.bounded(action(element)).await {
                        Ok(()) => return Ok(()),
                        Err(problem) => problem,
                    },
                    Ok(None) => format!("nothing that is enabled matches {selector}"),
                    Err(problem) if problem.contains("not a valid") || problem.contains("not a legal") => {
                        return Err(problem);
                    }
                    Err(problem) => problem,
                };
            if Instant::now() >= deadline {
                return Err(problem);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Searches every frame for the probe of `fixture`, and gives it the `replies` to its cues.
    pub async fn search(&self, fixture: Fixture, replies: &[Value]) -> Search {
        let mut search = Search::default();
        let searching = async {
            let found = self.descend(fixture, replies, vec![FrameFacts::default()], &mut search).await;
            // A frame that went away in mid-search leaves the driver lost.
            if found.is_err() { self.browser.client.switch_to_window(self.window.clone()).await } else { Ok(()) }
        };
        let _ = self.bounded(searching).await;
        search
    }

    async fn descend(
        &self,
        fixture: Fixture,
        replies: &[Value],
        mut chain: Vec<FrameFacts>,
        search: &mut Search,
    ) -> Result<(), CmdError> {
        let document: Document = serde_json::from_value(self.ask(json!({"replies": replies})).await?)?;
        if let Some(own) = chain.last_mut() {
            own.origin = document.origin;
        }
        if chain.len() == 1 {
            search.top_frames = document.frames.iter().map(|frame| frame.facts.clone()).collect();
        }
        search.has_markup |= document.has_markup && document.probe.is_none();
        search.probe =
            document.probe.filter(|probe| probe.fixture == fixture).map(|probe| (probe.batch, chain.clone()));
        for ChildFrame { element, facts } in document.frames {
            search.visited += 1;
            let (Some(frame), true) = (self.element(&element), search.probe.is_none() && search.visited <= MOST_FRAMES)
            else {
                break;
            };
            frame.enter_frame().await?;
            Box::pin(self.descend(fixture, replies, [chain.clone(), vec![facts]].concat(), search)).await?;
            self.browser.client.enter_parent_frame().await?;
        }
        Ok(())
    }

    /// Closes the windows that links opened. False if the browser no longer answers.
    pub async fn tidy(&self) -> bool {
        let client = &self.browser.client;
        let tidying = async {
            for window in client.windows().await?.into_iter().filter(|window| !self.windows.contains(window)) {
                client.switch_to_window(window).await?;
                client.close_window().await?;
            }
            client.switch_to_window(self.window.clone()).await
        };
        self.bounded(tidying).await.is_ok()
    }

    /// Adds the text of this frame, and of each within it, to `texts`. False if there are too many.
    async fn transcribe(&self, texts: &mut Vec<String>) -> Result<bool, CmdError> {
        let found = self.ask(json!({"transcribe": true})).await?;
        texts.push(found["text"].as_str().unwrap_or_default().to_owned());
        let mut is_whole = true;
        for frame in found["frames"].as_array().into_iter().flatten() {
            let Some(frame) = self.element(frame).filter(|_| texts.len() <= MOST_FRAMES) else { return Ok(false) };
            frame.enter_frame().await?;
            is_whole &= Box::pin(self.transcribe(texts)).await?;
            self.browser.client.enter_parent_frame().await?;
        }
        Ok(is_whole)
    }

    /// A picture cannot be redacted, so the page's text is searched before one is taken.
    async fn may_show(&self, secrets: &[String]) -> bool {
        let Ok(search) = redact::Search::new(secrets) else { return true };
        let mut texts = Vec::new();
        let reading = async {
            match self.transcribe(&mut texts).await {
                Err(_) => self.browser.client.switch_to_window(self.window.clone()).await.map(|()| false),
                read => read,
            }
        };
        self.bounded(reading).await != Ok(true) || texts.iter().any(|text| search.hide_in_excerpt(text) != *text)
    }

    async fn save_screenshot(&self) -> Option<String> {
        let png = self.bounded(self.browser.client.screenshot()).await.ok()?;
        let file = tempfile::Builder::new().prefix("mcp-apps-test-host-").suffix(".png").tempfile().ok()?;
        std::fs::write(&file, png).ok()?;
        file.keep().ok().map(|(_, path)| format!("screenshot: {}", path.display()))
    }

    /// Saves a screenshot, and says where it is and what the console said.
    pub async fn post_mortem(&self, secrets: &[String]) -> Vec<String> {
        let saved = match !secrets.is_empty() && self.may_show(secrets).await {
            true => Some("no screenshot was taken, as the page may show a secret".to_owned()),
            false => self.save_screenshot().await,
        };
        saved.into_iter().chain(self.bidi.take_console()).collect()
    }
}
