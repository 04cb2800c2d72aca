//! What the runner does when the probe asks.

use serde_json::{Value, json};
use wire::probe::{self, Fixture, mark, tool};
use wire::transcript::{RunFact, Seen};

use super::page::POLL;
use super::{Scene, Suite};

/// Whether the model has been shown `text`, and then had nothing left to call.
fn model_finished(scene: &Scene, text: &str) -> bool {
    scene.seen.iter().any(|seen| matches!(seen, Seen::Model { body, calls: 0 } if body.to_string().contains(text)))
}

impl Suite {
    /// Whether it was done.
    pub(super) async fn cue(&mut self, name: &str, argument: &Value) -> bool {
        let (text, patience) = (argument.as_str().unwrap_or_default(), self.patience());
        match name {
            "step" => self.step(text),
            "release" => self.fixtures.release(),
            "notify" => self.fixtures.notify(),
            "leaving" => drop(self.scene.taken.insert(name.to_owned())),
            "await-call" => return self.wait(patience, Scene::was_called).await,
            "await-hit" => return self.wait(patience, |scene| scene.seen.contains(&Seen::Hit(text.to_owned()))).await,
            "await-download" => {
                return self
                    .wait(patience, |scene| scene.seen.iter().any(|seen| matches!(seen, Seen::Download { .. })))
                    .await;
            }
            "may-download" => {
                self.step("download");
                return self.saves_no_download();
            }
            "await-said" => {
                let is_chat = self.uses("model_url");
                if !(is_chat && self.wait(patience, |scene| model_finished(scene, text)).await) {
                    self.look_for(text, patience).await;
                }
            }
            "look-for" => self.look_for(text, patience / 10).await,
            "frames" => {
                let Some(frames) = self.visit().await else { return false };
                self.note(Seen::Frames(frames));
            }
            "turn" => return self.turn(argument["step"].as_str().unwrap_or_default(), argument["tool"].as_str()).await,
            "cancel" => {
                return self.act_once("cancel").await
                    && self.wait(patience, |scene| scene.seen.contains(&Seen::CallCancelled)).await;
            }
            _ => {
                let Some(action) = ["close", "theme", "reload"].into_iter().find(|action| *action == name) else {
                    return false;
                };
                return self.act_once(action).await;
            }
        }
        true
    }

    fn step(&mut self, step: &str) {
        self.catch_up();
        self.scene.step = step.to_owned();
    }

    async fn act_once(&mut self, action: &'static str) -> bool {
        if !self.can(action) || !self.scene.taken.insert(action.to_owned()) {
            return false;
        }
        self.step(action);
        let taken = self.act(action).await;
        if taken {
            self.note(Seen::Acted(action.to_owned()));
        }
        taken
    }

    /// A step that fails is the adapter's fault, and the run says so.
    async fn act(&mut self, action: &'static str) -> bool {
        let Some(driven) = &self.driven else { return false };
        let Err(stumble) = driven.act(action, self.appearance_limit()).await else { return true };
        self.recorder.record(RunFact::Obstacle(driven.explain(action, stumble).await));
        self.broken.insert(action);
        false
    }

    async fn look_for(&mut self, text: &str, limit: std::time::Duration) {
        let deadline = tokio::time::Instant::now() + limit;
        while let Some(page) = self.driven.as_ref().and_then(|driven| driven.page.as_ref()) {
            let found = page.shows_text(text).await;
            if found || tokio::time::Instant::now() >= deadline {
                return self.note(Seen::OnPage { mark: text.to_owned(), found });
            }
            self.wait(POLL, |_| false).await;
        }
    }

    /// Sends a chat message, which may have the model call `tool`, and waits for the model's last word on it.
    async fn turn(&mut self, step: &str, tool: Option<&str>) -> bool {
        if !self.can("prompt") || !self.uses("model_url") {
            return false;
        }
        self.step(step);
        let tag = mark(&format!("turn-{step}"));
        let request = tool.map_or_else(|| "Say hello".to_owned(), |tool| probe::prompt(tool, &json!({"note": step})));
        self.driven.iter_mut().for_each(|driven| driven.set_prompt(format!("{request} ({tag})")));
        self.act("prompt").await && self.wait(self.patience() * 2, |scene| model_finished(scene, &tag)).await
    }

    /// What has to be seen after the probe's last word.
    pub(super) async fn epilogue(&mut self) {
        let patience = self.patience();
        let taps = |scene: &Scene| {
            scene
                .seen
                .iter()
                .filter_map(|seen| if let Seen::Tap(tap) = seen { Some(tap.clone()) } else { None })
                .collect::<Vec<_>>()
        };
        match self.scene.fixture {
            // Each frame that relayed the handshake has to be heard to the end.
            Fixture::Plain => {
                let is_whole = |scene: &Scene| {
                    let taps = taps(scene);
                    let mut relays = taps.iter().filter(|tap| tap.method == wire::bridge::INITIALIZE);
                    relays.all(|first| taps.iter().any(|last| last.depth == first.depth && last.id == "farewell"))
                };
                self.wait(patience, is_whole).await;
            }
            Fixture::Streamed => {
                let has_result = |scene: &Scene| {
                    let mut rounds =
                        scene.seen.iter().skip_while(|seen| !matches!(seen, Seen::Model { calls: 1.., .. }));
                    rounds.any(
                        |seen| matches!(seen, Seen::Model { body, calls: 0 } if !probe::offered_tools(body).is_empty()),
                    )
                };
                self.wait(patience, has_result).await;
            }
            Fixture::Conversation if self.scene.received("tools/list") => {
                let is_gone = self.act_once("close").await && self.wait(patience * 2, Scene::was_removed).await;
                if is_gone {
                    self.turn("closed", Some(tool::VIEW_READ)).await;
                }
            }
            _ => {}
        }
    }
}
