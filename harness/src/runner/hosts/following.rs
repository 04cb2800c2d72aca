//! Following one fixture, from the call to the end of the probe's plan.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use wire::probe::Fixture;
use wire::transcript::{Ending, Entry, Seen};

use super::page::POLL;
use super::{Scene, Suite};

impl Suite {
    /// Records what comes in until `test` holds or `limit` has passed. Meanwhile it answers consent dialogs.
    pub(super) async fn wait(&mut self, limit: Duration, test: impl Fn(&Scene) -> bool) -> bool {
        let deadline = Instant::now() + limit;
        loop {
            self.catch_up();
            if test(&self.scene) || Instant::now() >= deadline {
                return test(&self.scene);
            }
            match tokio::time::timeout(POLL * 3, self.inbox.recv()).await {
                Ok(Some(seen)) => self.record(seen),
                _ => self.approve().await,
            }
        }
    }

    async fn approve(&mut self) {
        if let Some(driven) = &self.driven
            && driven.is_ready_for("approve").await
        {
            self.note(Seen::Acted("approve".to_owned()));
            // The dialog may have gone by itself.
            if let Some(driven) = &self.driven {
                let _ = driven.act("approve", self.patience()).await;
            }
        }
    }

    /// Fetches the probe's log through WebDriver, and gives it the replies to its cues.
    pub(super) async fn visit(&mut self) -> Option<Vec<wire::transcript::FrameFacts>> {
        let page = self.driven.as_ref()?.page.as_ref()?;
        let (batch, frames) = page.search(self.scene.fixture, &self.scene.replies).await.probe?;
        self.fixtures.report(&batch);
        Some(frames)
    }

    /// Searching frames is costly, so it waits for a sign that the probe's own socket will not come.
    fn needs_visit(&self, waited: Duration) -> bool {
        match self.scene.entries().next_back() {
            Some((instance, _)) => !self.fixtures.has_socket(instance),
            None if !self.scene.was_called() => waited > self.patience(),
            None => {
                matches!(self.scene.fixture, Fixture::NoPolicy | Fixture::ListedMeta)
                    || self.usual.is_some_and(|usual| !self.has_sockets || waited > usual)
                    || waited > self.patience() / 2
            }
        }
    }

    /// `limit` is how long, from now, the view may take to appear.
    pub(super) async fn follow(&mut self, began: Instant, limit: Duration) -> Ending {
        let (opened, mut heard, mut entries) = (Instant::now(), Instant::now(), 0);
        loop {
            let known = self.scene.read;
            self.wait(POLL, |scene| scene.seen.len() > known).await;
            let is_missing = self.needs_visit(began.elapsed()) && self.visit().await.is_none();
            self.catch_up();
            if let Some((instance, _)) = self.scene.entries().next().filter(|_| self.usual.is_none()) {
                self.has_sockets = self.fixtures.has_socket(instance);
                self.usual = Some(began.elapsed());
            }
            self.serve_cues().await;
            let count = self.scene.entries().count();
            if count > entries {
                (heard, entries) = (Instant::now(), count);
            }
            let scene = &self.scene;
            let was_to_go = scene.taken.contains("close") || scene.taken.contains("leaving");
            // A host may take down the view of a call that failed.
            let may_go = matches!(scene.fixture, Fixture::ErrorResult | Fixture::RpcError | Fixture::Cancelled);
            match () {
                () if scene.entries().any(|(_, entry)| *entry == Entry::Done) => return Ending::Finished,
                () if scene.was_removed() && (was_to_go || (may_go && heard.elapsed() > self.patience())) => {
                    return Ending::Finished;
                }
                () if is_missing && was_to_go && heard.elapsed() > self.patience() / 3 => return Ending::Finished,
                () if entries > 0 && heard.elapsed() > self.patience() * 4 => {
                    return Ending::Unplayed("the view stopped reporting".to_owned());
                }
                () if entries > 0 || opened.elapsed() < limit => {}
                () if scene.was_called() => return Ending::NoView,
                () => return Ending::Unplayed("the host did not call the tool".to_owned()),
            }
        }
    }

    async fn serve_cues(&mut self) {
        while let Some(seen) = self.scene.seen.get(self.scene.read) {
            self.scene.read += 1;
            let Seen::Probe { instance, fixture, entry: Entry::Cue { name, argument } } = seen.clone() else {
                continue;
            };
            if fixture == self.scene.fixture {
                let cue = self.scene.replies.iter().filter(|reply| reply["instance"] == instance).count();
                let reply = json!({"instance": instance, "cue": cue, "value": self.cue(&name, &argument).await});
                self.fixtures.answer(&instance, &reply);
                self.scene.replies.push(reply);
            }
        }
    }
}
