//! One mounted view, wired to the reference host's bridge and to the recording client.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use cases::arguments::exact_call_flag;
use cases::scenario::view::{Handshake, Open};
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use reference_host::offer::Offer;
use reference_host::{Bridge, Document, Effect, Frame, FrameEvent, LEGACY_POLICY, LegacyBridge};
use serde_json::{Value, json};
use tokio::time::Instant;
use wire::bridge;
use wire::limits::Amount;
use wire::transcript::{Fact, Generation, Look, Mounted, Obstacle, PageEvent, Posted, RunFact, ViewFact};

use super::showing::Showing;
use super::steps::Surroundings;
use crate::recorder::Observer;
use crate::runner::player::Stop;

const START_HEIGHT: f64 = 300.0;
/// How many of a view's requests one mount of a built-in scenario relays.
const RELAY_LIMIT: usize = 200;
/// A user's scenario or the fuzzer may act on a view any number of times, so there the count is since the last time.
const RELAY_LIMIT_PER_STEP: usize = 1000;

enum Host {
    Apps(Box<Bridge>),
    Legacy(LegacyBridge),
}

/// A request of the view's, and the server's response or why there is none.
type Relayed = (Value, Result<Value, String>);

pub struct Mount<'a> {
    pub around: Rc<Surroundings<'a>>,
    pub showing: Rc<Showing>,
    pub frame: Frame,
    host: Host,
    observer: Observer,
    pub started: bool,
    /// While it is not `Answer`, requests to initialize wait in `held`.
    pub handshake: Handshake,
    pub held: Vec<Value>,
    /// Size reports are recorded but not followed.
    pub pinned: bool,
    pub posted: Vec<Value>,
    pub page_events: Vec<PageEvent>,
    /// How many of `page_events` have been searched for loads to try again.
    pub page_events_examined: usize,
    /// How many times the host has posted to the view or resized it.
    pub moves: usize,
    /// The ids of the host's requests that the view has yet to answer.
    pub unanswered: Vec<Value>,
    pub relayed: FuturesUnordered<LocalBoxFuture<'static, Relayed>>,
    made: HashMap<String, u32>,
    /// How many more of the view's requests may be relayed.
    allowance: usize,
    /// What would let through the last request that was withheld.
    pub withheld: Option<String>,
    pub last_look: Option<(Look, usize)>,
    pub serial: u64,
}

impl<'a> Mount<'a> {
    /// `saved_state` is what an earlier mount on the origin called `name` left.
    pub fn new(
        around: Rc<Surroundings<'a>>,
        showing: Rc<Showing>,
        open: &Open,
        name: &str,
        saved_state: Value,
    ) -> Self {
        let page = &showing.page;
        let offer = offer(open, &showing.call.tool, saved_state);
        let container = &offer.context["containerDimensions"];
        let frame = around.theatre.stage.mount(Document {
            html: &page.html,
            policy: if showing.legacy.is_some() {
                LEGACY_POLICY.to_owned()
            } else {
                wire::csp::policy(&page.ui["csp"])
            },
            site: &around.site.label,
            name,
            width: container["width"].as_f64().or(container["maxWidth"].as_f64()).unwrap_or(720.0),
            height: container["height"].as_f64().unwrap_or(START_HEIGHT),
        });
        let (generation, host) = match &showing.legacy {
            Some(resource) => {
                (Generation::Legacy, Host::Legacy(LegacyBridge::new(resource, Arc::clone(&around.tools))))
            }
            None => (Generation::Apps, Host::Apps(Box::new(Bridge::new(offer, Arc::clone(&around.tools), &page.ui)))),
        };
        let observer = around.theatre.recorder.observer("mount");
        observer.record(Fact::View(ViewFact::Mounted(Box::new(Mounted {
            scenario: around.scenario.clone(),
            built_in: around.built_in,
            subject: page.subject.clone(),
            generation,
            tool: showing.call.tool["name"].as_str().unwrap_or_default().to_owned(),
            ui: page.ui.clone(),
            origin: frame.origin().to_owned(),
            lacks_result: showing.lacks_result.clone(),
            mentions: page.mentions.clone(),
        }))));
        Self {
            allowance: relay_limit(&around),
            around,
            showing,
            frame,
            host,
            observer,
            started: false,
            handshake: open.handshake,
            held: Vec::new(),
            pinned: false,
            posted: Vec::new(),
            page_events: Vec::new(),
            page_events_examined: 0,
            moves: 0,
            unanswered: Vec::new(),
            relayed: FuturesUnordered::new(),
            made: HashMap::new(),
            withheld: None,
            last_look: None,
            serial: 0,
        }
    }

    pub fn record(&self, fact: ViewFact) {
        self.observer.record(Fact::View(fact));
    }

    /// Stops judging this view, and makes the run say so.
    pub fn give_up(&self, why: &str) -> Stop {
        let message = format!("{} was not fully judged: {why}", self.showing.page.subject);
        if !self.around.site.given_up.replace(true) {
            self.around.theatre.recorder.record(RunFact::Obstacle(Obstacle::new(&message)));
        }
        Stop::Untried(message)
    }

    pub fn bridge(&self) -> Option<&Bridge> {
        match &self.host {
            Host::Apps(bridge) => Some(bridge),
            Host::Legacy(_) => None,
        }
    }

    /// Has the host do something, and carries out the effects.
    pub fn act(&mut self, action: impl FnOnce(&mut Bridge) -> Vec<Effect>) -> Result<(), Stop> {
        let Host::Apps(bridge) = &mut self.host else {
            return Err(Stop::Untried("a legacy mcp-ui view has no bridge for this step".to_owned()));
        };
        let effects = action(bridge);
        self.renew_allowance();
        self.apply(effects);
        Ok(())
    }

    pub fn renew_allowance(&mut self) {
        if !self.around.built_in {
            self.allowance = RELAY_LIMIT_PER_STEP;
        }
    }

    pub fn send(&mut self, message: Value) -> Result<(), Stop> {
        self.unanswered.extend(message.get("id").cloned());
        self.act(|bridge| bridge.send(message))
    }

    pub fn send_render_data(&mut self) {
        if let Host::Legacy(legacy) = &self.host {
            self.apply(legacy.loaded());
        }
    }

    pub fn apply(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::ToView(message) => {
                    self.frame.post(&message);
                    self.record(ViewFact::Sent(message));
                    self.moves += 1;
                }
                Effect::Resize(height) if !self.pinned => {
                    self.frame.resize(height);
                    self.moves += 1;
                }
                Effect::ToServer { id, method, params } => self.relay(id, method, params),
                Effect::ToModel { id, .. } => {
                    self.withhold(json!({"id": id}), "the view asked for what only a real host has")
                }
                Effect::Resize(_) | Effect::ToUser { .. } => {}
            }
        }
    }

    fn relay(&mut self, id: Value, method: String, params: Value) {
        let Surroundings { site, survey, .. } = &*self.around;
        if method == "tools/call" && !self.around.permits(&params) {
            let flag = exact_call_flag(params["name"].as_str().unwrap_or_default(), &params["arguments"]);
            self.withhold(json!({"id": id, "name": params["name"]}), &format!("the view called a tool; pass {flag}"));
        } else if self.allowance == 0 {
            let limit = relay_limit(&self.around);
            self.withhold(json!({"id": id}), &format!("the view made more than {limit} requests"));
        } else {
            self.allowance -= 1;
            let answer = site.relay(&survey.connection, &mut self.made, method, params);
            self.record(ViewFact::Relayed { id: id.clone() });
            self.relayed.push(answer.map(|answer| (id, answer)).boxed_local());
        }
    }

    /// No answer is given, as for a consent prompt that nobody clicks. An error would set off the
    /// view's failure paths, which could then be taken for faults.
    pub fn withhold(&mut self, request: Value, help: &str) {
        self.withheld = Some(help.to_owned());
        self.record(ViewFact::Withheld { request, help: help.to_owned() });
    }

    /// Handles one event, and returns it if it answers an inspection. Safe to cancel.
    pub async fn pump(&mut self) -> Result<Option<Value>, Stop> {
        let event = tokio::select! {
            event = self.frame.next() => event,
            Some((id, answer)) = self.relayed.next() => {
                self.server_answered(&id, answer);
                return Ok(None);
            }
        };
        self.around.site.heard.set(Instant::now());
        match event {
            Some(FrameEvent::Inspected(answer)) => return Ok(Some(answer)),
            Some(FrameEvent::Started) => self.started = true,
            Some(FrameEvent::Posted(posted)) => self.receive(posted),
            Some(FrameEvent::Page(event)) => {
                self.record(ViewFact::Page(event.clone()));
                self.page_events.push(event);
            }
            Some(FrameEvent::Flooded(limit)) => {
                self.record(ViewFact::Flooded { limit: limit.clone() });
                return Err(self.give_up(&format!("it is past a limit of this tool, having sent {limit}")));
            }
            None => {
                self.around.theatre.fail("the browser went away");
                return Err(Stop::Untried("the browser went away".to_owned()));
            }
        }
        Ok(None)
    }

    fn server_answered(&mut self, id: &Value, answer: Result<Value, String>) {
        match (answer, &self.host) {
            (Ok(response), Host::Apps(bridge)) => self.apply(bridge.server_answered(id, &response)),
            (Ok(response), Host::Legacy(legacy)) => self.apply(legacy.server_answered(id, &response)),
            (Err(why), _) => self.withhold(json!({"id": id}), &format!("the view's request got no answer: {why}")),
        }
    }

    fn receive(&mut self, posted: Posted) {
        if !self.observer.admits(|| Amount::of(&posted.data)) {
            return;
        }
        self.record(ViewFact::Posted(posted.clone()));
        let Posted { data, to_top, .. } = posted;
        // A host listens only to the frame that it made.
        if to_top {
            return;
        }
        if bridge::is_response(&data) {
            self.unanswered.retain(|id| *id != data["id"]);
        }
        let effects = match &mut self.host {
            Host::Legacy(legacy) => legacy.receive(&data),
            Host::Apps(_) if self.handshake != Handshake::Answer && data["method"] == bridge::INITIALIZE => {
                self.held.push(data.clone());
                Vec::new()
            }
            Host::Apps(bridge) => bridge.receive(&data),
        };
        self.posted.push(data);
        self.apply(effects);
    }
}

fn relay_limit(around: &Surroundings) -> usize {
    if around.built_in { RELAY_LIMIT } else { RELAY_LIMIT_PER_STEP }
}

fn offer(open: &Open, tool: &Value, saved_state: Value) -> Offer {
    let mut offer = Offer { grants_modes: !open.refuse_modes, ..Offer::full(tool) };
    offer.context["viewState"] = saved_state;
    if open.bare {
        offer.context = json!({});
        offer.capabilities = json!({"serverTools": {}, "serverResources": {}});
    }
    for (whole, changes) in [(&mut offer.context, &open.context), (&mut offer.capabilities, &open.capabilities)] {
        changes.iter().for_each(|(key, value)| whole[key] = value.clone());
    }
    offer
}
