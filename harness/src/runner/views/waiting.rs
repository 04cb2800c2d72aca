//! Barriers and waits on a mounted view.
//!
//! What is expected to happen is waited for as an event. Only when it fails to is the view polled,
//! until it has nothing left in hand or the timeout is spent.

use std::time::Duration;

use reference_host::offer::style_variables;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};
use wire::bridge;
use wire::csp::DomainList;
use wire::transcript::{Look, PageEvent, ViewFact};

use super::mount::Mount;
use crate::runner::player::Stop;

/// How many looks in a row have to find the view idle before it counts as done. They are counted,
/// not timed, so that the wait stretches on a busy machine.
const IDLE_LOOKS: u32 = 20;
/// How long one question may take while the view keeps showing life.
const SILENCES_PER_QUESTION: u32 = 3;
const POLL_MS: u64 = 25;
/// Polling starts only after this much silence, to leave the browser free for the usual case.
const HEAD_START: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// For what a view answers straight away or never.
    Brief,
    Full,
}

impl Mount<'_> {
    pub fn longest_silence(&self) -> Duration {
        self.around.theatre.settings.timeout.max(Duration::from_secs(5))
    }

    fn has_lost_sandbox(&self) -> bool {
        let is_ready_again = |message: &Value| message["method"] == format!("{}proxy-ready", bridge::SANDBOX_PREFIX);
        self.posted.iter().any(is_ready_again) || self.page_events.contains(&PageEvent::Navigated)
    }

    /// Pumps events until `done` gives a value. A view that shows no life for the timeout has hung.
    async fn pump_until<T>(&mut self, done: impl Fn(&Self, Option<Value>) -> Option<T>) -> Result<T, Stop> {
        let around = self.around.clone();
        let (site, limit, began) = (&around.site, self.longest_silence(), Instant::now());
        let deadline = || (site.heard.get().max(began) + limit).min(began + SILENCES_PER_QUESTION * limit);
        while !site.hung.get() && Instant::now() < deadline() {
            if let Ok(answer) = timeout_at(deadline(), self.pump()).await
                && let Some(value) = done(self, answer?)
            {
                return Ok(value);
            }
        }
        // The sandbox answers for the view, and a view that shares its origin can put it out of action.
        let is_alive = !site.hung.get() && site.heard.get().elapsed() < limit;
        if is_alive || site.given_up.get() || self.has_lost_sandbox() {
            return Err(self.give_up("it kept its sandbox from answering"));
        }
        site.hung.set(true);
        if !around.theatre.is_responsive().await {
            around.theatre.fail("the browser stopped responding");
            return Err(Stop::Untried("the browser stopped responding".to_owned()));
        }
        self.record(ViewFact::Unresponsive);
        Err(Stop::Unmet("the view stopped responding".to_owned()))
    }

    pub async fn await_start(&mut self) -> Result<(), Stop> {
        self.pump_until(|mount, _| mount.started.then_some(())).await
    }

    /// Puts a question of `inspect.js` to the sandbox.
    pub async fn ask(&mut self, mut question: Value) -> Result<Value, Stop> {
        self.serial += 1;
        question["serial"] = self.serial.into();
        self.frame.inspect(&question);
        let answer = self.pump_until(|mount, answer| answer.filter(|answer| answer["serial"] == mount.serial)).await?;
        match answer["failed"].as_str() {
            Some(why) => Err(self.give_up(&format!("inspecting it failed with {}", wire::text::clip(why, 200)))),
            None => Ok(answer),
        }
    }

    /// A barrier. Whatever the host does during a look may set the view off again, so it looks again.
    async fn observe(&mut self, find: Option<&str>, pause: u64) -> Result<Look, Stop> {
        let lacks_styles = self.bridge().is_some_and(|bridge| bridge.context()["styles"].is_null());
        let variables =
            lacks_styles.then(|| style_variables().as_object().map(|all| all.keys().cloned().collect::<Vec<_>>()));
        let mut rounds = 0;
        loop {
            let moves = self.moves;
            let answer = self.ask(json!({"ask": "look", "wait": pause, "find": find, "variables": variables})).await?;
            if answer["replaced"] == true {
                self.withhold(Value::Null, "the view left its document for one that cannot be watched");
                return Err(Stop::Untried("the view left its document".to_owned()));
            }
            rounds += 1;
            // Only more rounds can tell a view that nags for a display mode from one that asks twice.
            let nags =
                self.posted.iter().rev().take(3).any(|message| message["method"] == bridge::REQUEST_DISPLAY_MODE);
            if self.moves == moves || rounds >= if nags { 16 } else { 3 } {
                return serde_json::from_value(answer)
                    .map_err(|error| self.give_up(&format!("a look at it was garbled: {error}")));
            }
        }
    }

    /// Looks until `done` holds, or it is plain that it will not. Returns the last look.
    pub async fn wait(
        &mut self,
        find: Option<&str>,
        patience: Patience,
        done: impl Fn(&Self, &Look) -> bool,
    ) -> Result<Look, Stop> {
        let deadline = Instant::now() + self.around.theatre.settings.timeout / 3;
        let (mut looks, mut idle) = (0, 0);
        loop {
            let look = self.observe(find, if looks == 0 { 0 } else { POLL_MS }).await?;
            let active = look.busy || look.loading || !self.relayed.is_empty() || self.may_be_importing();
            (looks, idle) = (looks + 1, if active { 0 } else { idle + 1 });
            // A relayed request has the client's own timeout, and ends as withheld if that runs out.
            let expired = Instant::now() > deadline && (self.relayed.is_empty() || looks > 100 * IDLE_LOOKS);
            let spent = looks >= IDLE_LOOKS && (patience == Patience::Brief || expired);
            if done(self, &look) || spent || idle >= IDLE_LOOKS || !(look.scripted || look.loading) {
                return Ok(look);
            }
        }
    }

    /// A dynamic import is the one slow thing that cannot be seen under way.
    fn may_be_importing(&self) -> bool {
        let can_import = !DomainList::Resource.entries(&self.showing.page.ui["csp"]).is_empty();
        let has_tripped = |event: &PageEvent| matches!(event, PageEvent::Error(_) | PageEvent::LoadFailed { .. });
        can_import && !self.around.theatre.settings.offline && !self.page_events.iter().any(has_tripped)
    }

    /// Waits for a message. If it does not come, returns the last look.
    pub async fn await_message(
        &mut self,
        patience: Patience,
        came: impl Fn(&Self) -> bool,
    ) -> Result<Option<Look>, Stop> {
        let listening = async {
            while !came(self) {
                self.pump().await?;
            }
            Ok(None)
        };
        match timeout(HEAD_START, listening).await {
            Ok(outcome) => outcome,
            Err(_) => {
                let waited = self.wait(None, patience, |mount, _| came(mount)).await?;
                Ok((!came(self)).then_some(waited))
            }
        }
    }

    /// Records a barrier, once the host's requests are answered.
    pub async fn look(&mut self, label: &str, patience: Patience) -> Result<(), Stop> {
        let look = self.wait(None, patience, |mount, _| mount.unanswered.is_empty()).await?;
        self.unanswered.clear();
        self.keep(label, look).await;
        Ok(())
    }

    /// Records a barrier, once the view shows something, has its own requests answered, and has told its size.
    pub async fn look_at_content(&mut self, label: &str) -> Result<(), Stop> {
        let excused = |mount: &Self| mount.withheld.is_some() || mount.showing.lacks_result.is_some();
        let done = |mount: &Self, look: &Look| {
            mount.relayed.is_empty()
                && !look.loading
                && (excused(mount) || !(mount.is_unready(look) || mount.owes_size(look)))
        };
        let look = self.wait(None, Patience::Full, done).await?;
        if self.is_unready(&look) {
            self.showing.looked_unready.set(true);
        }
        self.keep(label, look).await;
        Ok(())
    }

    fn is_unready(&self, look: &Look) -> bool {
        let unchanged = self.last_look.as_ref().is_none_or(|(before, _)| before.digest == look.digest);
        look.is_bare() || look.is_collapsed() || look.shows_only_loader() || (look.loader.is_some() && unchanged)
    }

    fn owes_size(&self, look: &Look) -> bool {
        self.last_look.as_ref().is_some_and(|(before, posted)| {
            before.content_height != look.content_height
                && !self.posted[*posted..].iter().any(|message| message["method"] == bridge::SIZE_CHANGED)
        })
    }

    pub async fn keep(&mut self, label: &str, look: Look) {
        self.refetch_failed_code().await;
        self.last_look = Some((look.clone(), self.posted.len()));
        self.record(ViewFact::Looked { label: label.to_owned(), look: Box::new(look) });
    }

    async fn refetch_failed_code(&mut self) {
        let examined = std::mem::replace(&mut self.page_events_examined, self.page_events.len());
        let settings = &self.around.theatre.settings;
        let declared = |url: &str| DomainList::Resource.admits(&self.showing.page.ui["csp"], url);
        let failed = self.page_events[examined..].iter().filter_map(|event| match event {
            PageEvent::LoadFailed { by, url } if ["script", "stylesheet"].contains(&by.as_str()) && declared(url) => {
                Some(url)
            }
            _ => None,
        });
        let fetches = failed.take(if settings.offline { 0 } else { 8 });
        let fetches = fetches.map(|url| super::site::refetch(url.clone(), self.frame.origin(), settings.timeout / 3));
        futures::future::join_all(fetches).await.into_iter().for_each(|fact| self.record(fact));
    }
}
