//! Plays scenarios and the fuzzer's cases in a host, through a view that posts what it is told to.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use cases::checks::host::survival::{UNKNOWN_METHOD, control, owed_like};
use cases::scenario::host::{CANARY, Mount};
use cases::scenario::{Scenario, Step, Variables};
use reference_server::fixtures::{self, Alteration};
use serde_json::{Value, json};
use tokio::time::Instant;
use wire::bridge;
use wire::probe::{Fixture, PUPPET_ESCAPE};
use wire::transcript::{Entry, Obstacle, Puppetry, ScenarioStop, Seen};

use super::page::POLL;
use super::{Scene, Suite};
use crate::runner::player::{Memory, Stop};

/// A host may ignore either.
const BARRIERS: [&str; 2] = ["ping", UNKNOWN_METHOD];
const MOST_MOUNTS: usize = 5;

#[derive(Default)]
pub struct Puppet {
    /// The mount that takes orders, while the host shows it and answers it.
    instance: Option<String>,
    orders: usize,
    controls: u64,
    /// Methods whose control went unanswered, so that they are not waited for again.
    silent: HashSet<&'static str>,
    /// Those of which this mount has had a case go unanswered, which need not be shown twice.
    lossy: HashSet<&'static str>,
    /// The host is started again before the next mount.
    is_broken: bool,
}

impl Suite {
    pub fn variables(&self) -> Variables {
        let mut variables = Variables::default();
        variables.set(CANARY, self.fixtures.canary_url(PUPPET_ESCAPE));
        variables
    }

    pub fn has_puppet(&self) -> bool {
        self.puppet.instance.is_some()
    }

    /// Shows a new puppet, which shakes hands and tries its policy. The host may refuse an altered one.
    pub async fn mount_puppet(&mut self, mount: &Mount) -> Result<(), Obstacle> {
        if std::mem::take(&mut self.puppet.is_broken) {
            self.restart().await?;
        }
        self.catch_up();
        self.scene = Scene::new(Fixture::Puppet);
        self.puppet.lossy.clear();
        let edits = Some(json!(mount)).filter(|edits| *edits != json!({}));
        let is_altered = edits.is_some();
        let limit =
            self.usual.filter(|_| is_altered && self.is_hasty).map_or(self.appearance_limit(), |usual| usual * 2);
        self.record(Seen::Puppet(Puppetry::Mounting(edits)));
        let (resource, result) = (mount.resource.clone(), mount.result.clone());
        self.fixtures.alter(Alteration {
            resource: Box::new(move |item| resource.apply(item)),
            result: Box::new(move |own| result.apply(own)),
        });
        let driven = self.driven.as_mut().expect("only a driven host is played");
        driven.set_call(Fixture::Puppet.tool(), &fixtures::arguments(Fixture::Puppet));
        // The step may be one that waits for a view, which this host does not show.
        let _ = driven.act("open", limit).await;
        self.puppet.instance = None;
        let mut is_ready = false;
        // A host may mount a view more than once, and the last mount counts.
        for _ in 0..MOST_MOUNTS {
            let mut newest = None;
            self.attend(limit, |seen| {
                match found(seen) {
                    Some((instance, "page")) => newest = Some(instance.to_owned()),
                    Some((_, "ready")) => is_ready = true,
                    _ => return Heard::Nothing,
                }
                Heard::Enough
            })
            .await;
            match newest {
                Some(instance) => (self.puppet.instance, self.puppet.orders) = (Some(instance), 0),
                None => break,
            }
            self.order(json!({"post": mount.first, "connect": true}));
        }
        if is_ready {
            self.post(&[]).await;
        } else {
            self.puppet.instance = None;
            self.puppet.is_broken = !is_altered;
        }
        Ok(())
    }

    fn order(&mut self, order: Value) {
        let Some(instance) = &self.puppet.instance else { return };
        let reply = json!({"instance": instance, "cue": self.puppet.orders, "value": order});
        self.puppet.orders += 1;
        match self.fixtures.has_socket(instance) {
            true => self.fixtures.answer(instance, &reply),
            false => self.scene.replies.push(reply),
        }
    }

    /// Hands `listen` what comes in until it has heard enough, or `limit` passes without news.
    async fn attend(&mut self, limit: Duration, mut listen: impl FnMut(&Seen) -> Heard) -> bool {
        let mut heard = Instant::now();
        loop {
            while let Some(seen) = self.scene.seen.get(self.scene.read) {
                self.scene.read += 1;
                if matches!(seen, Seen::Removed { instance } if Some(instance) == self.puppet.instance.as_ref()) {
                    self.puppet.instance = None;
                }
                match listen(seen) {
                    Heard::Enough => return true,
                    Heard::News => heard = Instant::now(),
                    Heard::Nothing => {}
                }
            }
            if heard.elapsed() > limit {
                return false;
            }
            let known = self.scene.read;
            let has_socket = self.puppet.instance.as_ref().map(|instance| self.fixtures.has_socket(instance));
            // WebDriver stands in for a socket that the policy has blocked.
            if self.scene.replies.is_empty() && has_socket.unwrap_or(heard.elapsed() < limit / 3) {
                self.wait(POLL, |scene| scene.seen.len() > known).await;
                continue;
            }
            let is_missing = self.visit().await.is_none();
            self.scene.replies.clear();
            match self.puppet.instance.clone().filter(|_| is_missing) {
                Some(instance) => self.note(Seen::Removed { instance }),
                None => self.catch_up(),
            }
        }
    }

    /// Has the puppet post `cases`, and waits for what they are owed. Gives the responses by id.
    pub async fn post(&mut self, cases: &[Value]) -> HashMap<String, Value> {
        self.catch_up();
        cases.iter().for_each(|case| self.record(Seen::Puppet(Puppetry::Case(case.clone()))));
        let (mut responses, barriers) = (HashMap::new(), self.controls(BARRIERS));
        self.order(json!({"post": cases.iter().chain(&barriers).collect::<Vec<_>>()}));
        if !self.collect(&barriers, 1, self.patience(), &mut responses).await {
            self.puppet.instance = None;
            return responses;
        }
        let is_open = |(case, like): &(&Value, &str)| {
            !self.puppet.silent.contains(like)
                && !self.puppet.lossy.contains(like)
                && !responses.contains_key(&id(case))
        };
        let (mut owed, likes): (Vec<_>, HashSet<_>) = cases
            .iter()
            .filter_map(|case| Some((case, owed_like(case)?)))
            .filter(is_open)
            .map(|(case, like)| (case.clone(), like))
            .unzip();
        if !owed.is_empty() {
            let controls = self.controls(likes);
            self.order(json!({"post": controls}));
            owed.extend(controls.iter().cloned());
            self.collect(&owed, owed.len(), self.patience(), &mut responses).await;
            let is_there = self.has_puppet();
            let ignored = |requests: &[Value]| {
                let ignored = requests.iter().filter(|request| !responses.contains_key(&id(request)));
                ignored.filter_map(owed_like).collect::<Vec<_>>()
            };
            self.puppet.lossy.extend(ignored(&owed));
            // The controls of a view that was removed meanwhile show nothing.
            self.puppet.silent.extend(ignored(&controls).into_iter().filter(|_| is_there));
        }
        responses
    }

    fn controls(&mut self, methods: impl IntoIterator<Item = &'static str>) -> Vec<Value> {
        let mut make = |method| {
            self.puppet.controls += 1;
            let request = control(method, format!("control-{}", self.puppet.controls).into());
            self.record(Seen::Puppet(Puppetry::Control(request.clone())));
            request
        };
        methods.into_iter().map(&mut make).collect()
    }

    /// Gathers responses until `enough` of `requests` have theirs. False if they do not, or the puppet is taken down.
    async fn collect(
        &mut self,
        requests: &[Value],
        enough: usize,
        limit: Duration,
        responses: &mut HashMap<String, Value>,
    ) -> bool {
        let mut open: HashSet<_> = requests.iter().map(id).collect();
        let (spare, own) = (open.len().saturating_sub(enough), self.puppet.instance.clone());
        let listen = |seen: &Seen| match seen {
            Seen::Probe { instance, entry: Entry::Received { data, .. }, .. }
                if Some(instance) == own.as_ref() && bridge::is_response(data) =>
            {
                responses.insert(id(data), data.clone());
                if open.remove(&id(data)) && open.len() <= spare { Heard::Enough } else { Heard::News }
            }
            Seen::Removed { instance } if Some(instance) == own.as_ref() => Heard::Enough,
            _ => Heard::Nothing,
        };
        self.attend(limit, listen).await && self.has_puppet()
    }

    /// The last barrier: the host is still there, and what its page threw is on record.
    async fn settle(&mut self) {
        let limit = self.patience() * 2;
        let Some(driven) = &mut self.driven else { return };
        let breakdown = driven.breakdown(limit).await;
        if let Some(page) = driven.page.as_ref().filter(|_| breakdown.is_none())
            && page.send_barrier().await
        {
            let is_barrier = |seen: &Seen| matches!(seen, Seen::Tap(tap) if tap.method == super::page::BARRIER);
            let known = self.scene.seen.len();
            self.wait(limit, |scene| scene.seen[known..].iter().any(is_barrier)).await;
        }
        self.puppet.is_broken |= breakdown.is_some();
        self.note(Seen::Puppet(breakdown.map_or(Puppetry::Settled, |what| Puppetry::BrokeDown(what.to_owned()))));
    }

    /// Plays a `post` or a `mount`, after a plain mount if no puppet is there. Gives the response to a request,
    /// or `None` if no puppet came to post it.
    pub async fn take(&mut self, step: &Step) -> Result<Option<Value>, Obstacle> {
        let (plain, is_post) = (Mount::default(), matches!(step, Step::Post(_)));
        if !is_post || !self.has_puppet() {
            self.end_act().await;
            self.mount_puppet(if let Step::Mount(mount) = step { mount } else { &plain }).await?;
        }
        let Step::Post(message) = step else { return Ok(Some(Value::Null)) };
        if !self.has_puppet() {
            return Ok(None);
        }
        Ok(Some(self.post(std::slice::from_ref(message)).await.remove(&id(message)).unwrap_or_default()))
    }

    /// Settles the mount in play, if there is one, and closes the windows that it opened.
    pub async fn end_act(&mut self) {
        let is_over = |seen: &Seen| matches!(seen, Seen::Puppet(Puppetry::Settled | Puppetry::BrokeDown(_)));
        if self.scene.fixture != Fixture::Puppet || self.scene.seen.iter().any(is_over) {
            return;
        }
        self.settle().await;
        self.puppet.instance = None;
        if let Some(page) =
            self.driven.as_ref().and_then(|driven| driven.page.as_ref()).filter(|_| !self.puppet.is_broken)
        {
            self.puppet.is_broken = !page.tidy().await;
        }
    }

    pub async fn play_scenario(&mut self, scenario: &Scenario) -> Option<ScenarioStop> {
        let mut memory = Memory::new(self.variables());
        let mut stop = None;
        for at in &scenario.steps {
            let outcome = async {
                if let Some(step) = memory.take(&at.step)? {
                    let absent = || Obstacle::new("the host did not shake hands with the view that posts the cases");
                    memory.last = self.take(&step).await?.ok_or_else(absent)?;
                }
                Ok::<_, Stop>(())
            };
            stop = outcome.await.err().map(|stop| stop.at(at));
            if stop.is_some() {
                break;
            }
        }
        self.end_act().await;
        stop
    }
}

enum Heard {
    Nothing,
    News,
    Enough,
}

fn id(message: &Value) -> String {
    message["id"].to_string()
}

/// The mount that found something out, and the name of that.
fn found(seen: &Seen) -> Option<(&str, &str)> {
    match seen {
        Seen::Probe { instance, fixture: Fixture::Puppet, entry: Entry::Found { name, .. } } => Some((instance, name)),
        _ => None,
    }
}
