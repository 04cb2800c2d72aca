//! Uses a view as a person does: with a real pointer and keyboard, and by looking at it.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cases::scenario::view::{name, phase};
use fantoccini::Locator;
use fantoccini::elements::Element;
use fantoccini::error::CmdError;
use serde_json::{Value, json};
use tokio::time::Instant;
use wire::transcript::ViewFact;

use super::mount::Mount;
use super::waiting::Patience;
use crate::runner::player::Stop;

/// The browser routes the pointer by the last frame that it drew, which can lag the page. So the
/// pointer is moved until the element feels it, for this many frames at most.
const POINTER_FRAMES: u32 = 60;
/// For one command to the driver, while the view still answers.
const INPUT_LIMIT: Duration = Duration::from_secs(120);
/// A long text is typed in parts, each of which has the timeout.
const KEYS_AT_ONCE: usize = 50;

impl Mount<'_> {
    pub async fn click(&mut self, selector: &str) -> Result<(), Stop> {
        self.point_at(selector).await?;
        self.give(self.around.theatre.browser.press_pointer()).await?;
        self.look_after_step().await
    }

    pub async fn type_into(&mut self, selector: &str, text: &str) -> Result<(), Stop> {
        let browser = &self.around.theatre.browser;
        if self.point_at(selector).await?["select"] == true {
            if let Some(why) = self.ask(json!({"ask": "choose", "text": text})).await?["missing"].as_str() {
                return Err(Stop::Unmet(format!("{selector} {why}")));
            }
        } else {
            self.give(browser.press_pointer()).await?;
            self.ask(json!({"ask": "focus"})).await?;
            // Firefox sends keys to the frame that the session is in, wherever the focus is.
            let element = self.frame_element();
            let entering = async {
                element.await?.enter_frame().await?;
                browser.client.enter_frame(0).await
            };
            self.give(entering).await?;
            let keys: Vec<_> = text.chars().collect();
            for keys in keys.chunks(KEYS_AT_ONCE).chain(text.is_empty().then_some(&[][..])) {
                self.give(browser.type_text(&String::from_iter(keys))).await?;
            }
            self.give(browser.client.enter_parent_frame()).await?;
            self.give(browser.client.enter_parent_frame()).await?;
        }
        self.look_after_step().await
    }

    pub async fn look_after_step(&mut self) -> Result<(), Stop> {
        let look = self
            .wait(None, Patience::Brief, |mount, _| mount.relayed.is_empty() && mount.unanswered.is_empty())
            .await?;
        self.keep(phase::STEP, look).await;
        Ok(())
    }

    /// Waits for the element to be usable, and puts the pointer on it.
    async fn point_at(&mut self, selector: &str) -> Result<Value, Stop> {
        let locate = json!({"ask": "locate", "selector": selector});
        let mut place = self.ask(locate.clone()).await?;
        if place["invalid"] == true {
            return Err(Stop::Unmet(format!("{selector} is neither CSS nor XPath")));
        }
        let deadline = Instant::now() + self.around.theatre.settings.timeout / 3;
        while let Some(why) = place["missing"].as_str() {
            let before = self.wait(None, Patience::Brief, |_, _| true).await?.digest;
            let message = format!("{selector} {why}");
            place = self.ask(locate.clone()).await?;
            if place["missing"].is_string() {
                let changed = self.wait(None, Patience::Full, |_, look| look.digest != before).await?.digest != before;
                place = self.ask(locate.clone()).await?;
                if place["missing"].is_string() && (!changed || Instant::now() > deadline) {
                    return Err(self.unmet(message));
                }
            }
        }
        let mut covered = false;
        for frame in 0..POINTER_FRAMES {
            let coordinate = |axis: &str| place[axis].as_f64().unwrap_or_default();
            // A move to where the pointer already is sends no event.
            self.give(
                self.around.theatre.browser.move_pointer(coordinate("x") + f64::from(frame % 2), coordinate("y")),
            )
            .await?;
            let pointer = self.ask(json!({"ask": "hovered", "x": coordinate("x"), "y": coordinate("y")})).await?;
            if pointer["hovered"] == true {
                return Ok(place);
            }
            covered = pointer["covered"] == true;
            place = self.ask(locate.clone()).await?;
        }
        Err(match covered {
            true => self.unmet(format!("{selector} is covered by something else")),
            false => self.give_up(&format!("the browser's pointer did not reach {selector}")),
        })
    }

    /// A driver waits until the page has handled its input, which a view that spins never does.
    async fn give(&mut self, input: impl Future<Output = Result<(), CmdError>>) -> Result<(), Stop> {
        self.renew_allowance();
        let (mut input, deadline) = (std::pin::pin!(input), Instant::now() + INPUT_LIMIT.max(self.longest_silence()));
        loop {
            let outcome = tokio::time::timeout(self.longest_silence(), &mut input).await;
            if !matches!(outcome, Ok(Ok(()))) {
                self.ask(json!({"ask": "drain"})).await?;
            }
            let why = match outcome {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(error)) => wire::text::clip(&error.to_string(), 200),
                Err(_) if Instant::now() < deadline => continue,
                Err(_) => "it did not answer".to_owned(),
            };
            return Err(self.give_up(&format!("the browser did not take the input: {why}")));
        }
    }

    fn frame_element(&self) -> impl Future<Output = Result<Element, CmdError>> + use<> {
        let selector = format!("iframe[src^='{}/']", self.frame.origin());
        let client = self.around.theatre.browser.client.clone();
        async move { client.find(Locator::Css(&selector)).await }
    }

    /// What a view fails to do while one of its requests is withheld is not held against it.
    pub fn unmet(&self, message: String) -> Stop {
        match &self.withheld {
            Some(help) => Stop::Untried(format!("{message}; {help}")),
            None => Stop::Unmet(message),
        }
    }

    /// A picture is a courtesy, so one that cannot be taken is left out.
    pub async fn screenshot(&mut self) {
        let theatre = self.around.theatre;
        let stands_for_view = self.around.scenario == name::PROMPT || (self.around.built_in && self.bridge().is_none());
        if !(theatre.settings.screenshots && stands_for_view) {
            return;
        }
        let _front = theatre.front.lock().await;
        let theme = self.bridge().and_then(|bridge| bridge.context()["theme"].as_str()).unwrap_or("light").to_owned();
        self.frame.show(&theme);

        let shot = async {
            self.ask(json!({"ask": "look"})).await.ok()?;
            self.frame_element().await.ok()?.screenshot().await.ok()
        };
        if let Ok(Some(png)) = tokio::time::timeout(super::BROWSER_LIMIT, shot).await {
            self.record(ViewFact::Screenshot { theme, png: BASE64_STANDARD.encode(png) });
        }
    }
}
