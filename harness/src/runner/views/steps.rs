//! Plays the steps of a scenario that drive a view.

use std::rc::Rc;
use std::sync::Arc;

use cases::scenario::view::{Alter, Delivery, Handshake, Open, PARTIAL_MARK, Probe, Send, Type, phase};
use cases::scenario::{Expect, Scenario, Step};
use reference_host::Effect;
use serde_json::{Map, Value, json};
use wire::bridge::{self, notification};
use wire::text::clip;
use wire::transcript::ViewFact;

use super::Theatre;
use super::mount::Mount;
use super::showing::Showing;
use super::site::Site;
use super::waiting::Patience;
use crate::runner::ServerContext;
use crate::runner::player::Stop;
use crate::runner::policy::CallPolicy;
use crate::runner::survey::{Survey, ViewCall};

/// What the mounts of one scenario have around them.
pub struct Surroundings<'a> {
    pub theatre: &'a Theatre,
    pub survey: &'a Survey,
    pub site: Rc<Site>,
    pub tools: Arc<[Value]>,
    pub scenario: String,
    pub built_in: bool,
    policy: &'a CallPolicy,
    /// Tools whose calls the scenario expects, and so permits.
    expected_calls: Vec<String>,
}

impl Surroundings<'_> {
    pub fn permits(&self, params: &Value) -> bool {
        let tool = self.tools.iter().find(|tool| tool["name"] == params["name"]);
        self.expected_calls.iter().any(|name| params["name"] == *name)
            || tool.is_some_and(|tool| self.policy.permits(tool, &params["arguments"]))
    }
}

pub struct ViewSide<'a> {
    around: Rc<Surroundings<'a>>,
    showing: Option<Rc<Showing>>,
    /// Every mount of a scenario has this origin, and so the same storage.
    origin_label: String,
    mount: Option<Mount<'a>>,
    /// How many messages the view had posted before the last thing that was done to it.
    posted_before_action: usize,
}

impl<'a> ViewSide<'a> {
    /// For a user's scenario, in which every call that the view makes is a live one.
    pub fn new(theatre: &'a Theatre, survey: &'a Survey, context: ServerContext<'a>, scenario: &Scenario) -> Self {
        Self::on(theatre, survey, context, Rc::new(Site::new(theatre.label("view"), false)), None, scenario)
    }

    pub(super) fn on(
        theatre: &'a Theatre,
        survey: &'a Survey,
        context: ServerContext<'a>,
        site: Rc<Site>,
        showing: Option<Rc<Showing>>,
        scenario: &Scenario,
    ) -> Self {
        let expected_calls = scenario.steps.iter().filter_map(|at| match &at.step {
            Step::Expect(expect) => expect.call.clone(),
            _ => None,
        });
        let around = Surroundings {
            theatre,
            survey,
            site,
            tools: Arc::clone(&survey.tools),
            scenario: scenario.name.clone(),
            built_in: showing.is_some(),
            policy: context.policy,
            expected_calls: expected_calls.collect(),
        };
        Self {
            around: Rc::new(around),
            showing,
            origin_label: theatre.label("mount"),
            mount: None,
            posted_before_action: 0,
        }
    }

    /// Makes `call` the one whose view the next `open` shows.
    pub fn remember(&mut self, call: ViewCall) {
        self.showing = Showing::of_call(self.around.survey, call).map(Rc::new);
    }

    fn mount(&mut self) -> Result<&mut Mount<'a>, Stop> {
        self.mount
            .as_mut()
            .ok_or_else(|| Stop::Unmet("no view is open; this step needs an `open` before it".to_owned()))
    }

    /// The mount, for a step whose consequences a later `expect` looks for.
    fn acted_on(&mut self) -> Result<&mut Mount<'a>, Stop> {
        self.posted_before_action = self.mount()?.posted.len();
        self.mount()
    }

    pub async fn open(&mut self, open: Open) -> Result<(), Stop> {
        let showing =
            self.showing.clone().ok_or_else(|| Stop::Unmet("the tool has no view that can be shown".to_owned()))?;
        let earlier = self.mount.take().filter(|earlier| earlier.showing.page.subject == showing.page.subject);
        let saved = earlier.and_then(|earlier| Some(earlier.bridge()?.context()["viewState"].clone()));
        self.posted_before_action = 0;
        let mount = self.mount.insert(Mount::new(
            self.around.clone(),
            showing,
            &open,
            &self.origin_label,
            saved.unwrap_or_default(),
        ));
        mount.await_start().await?;
        if mount.bridge().is_none() {
            mount.look(phase::READY, Patience::Full).await?;
            mount.send_render_data();
            mount.look_at_content(phase::RESULT).await?;
            mount.screenshot().await;
            return Ok(());
        }
        if open.deliver && self.around.built_in {
            mount.frame.prime(&[messages(mount, Delivery::Input), messages(mount, Delivery::Result)].concat());
        }
        if open.handshake != Handshake::Answer {
            shake_hands_late(mount).await?;
        }
        if open.handshake == Handshake::Refuse {
            return mount.look(phase::HANDSHAKE, Patience::Full).await;
        }
        await_handshake(mount, |mount| mount.bridge().is_some_and(|bridge| bridge.is_ready())).await?;
        self.around.site.handshakes_completed.update(|count| count + 1);
        if open.deliver {
            deliver(mount, Delivery::Input)?;
            deliver(mount, Delivery::Result)?;
            self.look(phase::RESULT).await?;
        }
        Ok(())
    }

    pub fn deliver(&mut self, delivery: Delivery) -> Result<(), Stop> {
        deliver(self.acted_on()?, delivery)
    }

    /// Of partial input, only the last part is sent.
    pub fn alter(&mut self, Alter { deliver, with }: Alter) -> Result<(), Stop> {
        let mount = self.acted_on()?;
        let stand_in = || notification(bridge::TOOL_RESULT, cases::fuzz::view::stand_in(&mount.showing.call.tool));
        let mut message = messages(mount, deliver).pop().unwrap_or_else(stand_in);
        with.apply(&mut message["params"]);
        mount.record(ViewFact::Altered(with.pointers().cloned().collect()));
        mount.send(message)
    }

    /// Waits until the view's thread has taken all that it was sent.
    pub async fn drain(&mut self) -> Result<(), Stop> {
        self.mount()?.ask(json!({"ask": "drain"})).await.map(drop)
    }

    pub fn change_context(&mut self, changes: Map<String, Value>) -> Result<(), Stop> {
        self.acted_on()?.act(|bridge| bridge.change_context(changes.into()))
    }

    pub fn send(&mut self, Send { method, params, id }: Send) -> Result<(), Stop> {
        let mut message = json!({"jsonrpc": "2.0", "method": method});
        for (key, value) in [("id", id), ("params", params)] {
            value.into_iter().for_each(|value| message[key] = value);
        }
        self.acted_on()?.send(message)
    }

    pub async fn look(&mut self, label: &str) -> Result<(), Stop> {
        let mount = self.mount()?;
        match label {
            phase::RESULT => mount.look_at_content(label).await?,
            _ => mount.look(label, Patience::Brief).await?,
        }
        if [phase::RESULT, phase::THEME].contains(&label) {
            mount.screenshot().await;
        }
        Ok(())
    }

    pub async fn probe(&mut self, probe: Probe) -> Result<(), Stop> {
        self.acted_on()?.probe(probe).await
    }

    pub async fn teardown(&mut self) -> Result<(), Stop> {
        let mount = self.acted_on()?;
        mount.send(bridge::request("teardown".into(), bridge::TEARDOWN, json!({})))?;
        mount.look(phase::TEARDOWN, Patience::Full).await
    }

    pub async fn click(&mut self, selector: &str) -> Result<(), Stop> {
        self.acted_on()?.click(selector).await
    }

    pub async fn type_into(&mut self, Type { into, text }: Type) -> Result<(), Stop> {
        self.acted_on()?.type_into(&into, &text).await
    }

    /// Waits for what `expect` names, and returns the message if it names one.
    pub async fn expect(&mut self, expect: &Expect) -> Result<Option<Value>, Stop> {
        let from = self.posted_before_action;
        let mount = self.mount()?;
        if let Some(text) = &expect.text {
            let look = mount.wait(Some(text), Patience::Full, |_, look| look.found != expect.absent).await?;
            let (met, shown) = (look.found != expect.absent, clip(&look.text, 200));
            mount.keep(phase::STEP, look).await;
            let verb = if expect.absent { "still shows" } else { "does not show" };
            return if met {
                Ok(None)
            } else {
                Err(mount.unmet(format!("the view {verb} {text:?}; it shows {shown:?}")))
            };
        }
        let found = |mount: &Mount| {
            mount.posted[from..]
                .iter()
                .find(|message| expect.names(message) && expect.holds_for(message).is_ok())
                .cloned()
        };
        if let Some(look) = mount.await_message(Patience::Full, |mount| found(mount).is_some()).await? {
            mount.keep(phase::STEP, look).await;
        }
        found(mount).map(Some).ok_or_else(|| mount.unmet(expect.explain_absence(&mount.posted, from)))
    }

    /// A last barrier, so that what the final step caused is on record.
    pub async fn finish(&mut self) {
        if let Some(mount) = self.mount.as_mut().filter(|mount| !mount.around.built_in) {
            let _ = mount.look_after_step().await;
        }
    }
}

async fn await_handshake(mount: &mut Mount<'_>, reached: impl Fn(&Mount) -> bool) -> Result<(), Stop> {
    let Some(look) = mount.await_message(Patience::Full, reached).await? else { return Ok(()) };
    mount.around.site.handshakes_failed.update(|count| count + 1);
    mount.showing.looked_unready.set(true);
    mount.keep(phase::HANDSHAKE, look).await;
    mount.screenshot().await;
    Err(Stop::Untried("the view did not complete its handshake".to_owned()))
}

/// Lets the view do all that it will without an answer to `ui/initialize`, and only then gives one.
async fn shake_hands_late(mount: &mut Mount<'_>) -> Result<(), Stop> {
    await_handshake(mount, |mount| !mount.held.is_empty()).await?;
    let refuses = mount.handshake == Handshake::Refuse;
    if !refuses {
        mount.look(phase::HELD, Patience::Full).await?;
        mount.handshake = Handshake::Answer;
    }
    for request in std::mem::take(&mut mount.held) {
        mount.act(|bridge| match refuses {
            true => vec![Effect::ToView(bridge::error(&request["id"], -32603, "The host refused this view"))],
            false => bridge.receive(&request),
        })?;
    }
    Ok(())
}

fn deliver(mount: &mut Mount, delivery: Delivery) -> Result<(), Stop> {
    messages(mount, delivery).into_iter().try_for_each(|message| mount.send(message))
}

fn messages(mount: &Mount, delivery: Delivery) -> Vec<Value> {
    let showing = &mount.showing;
    let ViewCall { tool, arguments, result } = &showing.call;
    let input = |method, arguments: &Value| notification(method, json!({"arguments": arguments}));
    let requires_arguments = tool["inputSchema"]["required"].as_array().is_some_and(|names| !names.is_empty());
    match delivery {
        Delivery::PartialInput => {
            partial_inputs(arguments).iter().map(|part| input(bridge::TOOL_INPUT_PARTIAL, part)).collect()
        }
        Delivery::NoArguments if !requires_arguments => vec![notification(bridge::TOOL_INPUT, json!({}))],
        Delivery::Input | Delivery::NoArguments => vec![input(bridge::TOOL_INPUT, arguments)],
        Delivery::Result => {
            let real = result.iter().filter(|_| showing.lacks_result.is_none() || !mount.around.built_in);
            real.map(|result| notification(bridge::TOOL_RESULT, result.clone())).collect()
        }
        Delivery::ErrorResult => {
            let result = json!({"content": [{"type": "text", "text": "The tool failed."}], "isError": true});
            vec![notification(bridge::TOOL_RESULT, result)]
        }
        Delivery::Cancellation => {
            vec![notification(bridge::TOOL_CANCELLED, json!({"reason": "The user stopped the call."}))]
        }
    }
}

/// No arguments; the first one cut short; the first one with a value that the final input will not have.
fn partial_inputs(arguments: &Value) -> Vec<Value> {
    let Some((name, value)) = arguments.as_object().and_then(|arguments| arguments.iter().next()) else {
        return vec![json!({})];
    };
    let (short, changed) = match value {
        Value::String(text) => {
            (text.chars().take(text.chars().count() / 2).collect::<String>().into(), PARTIAL_MARK.into())
        }
        Value::Array(items) => (json!([]), items.iter().take(1).cloned().collect()),
        Value::Object(_) => (json!({}), value.clone()),
        _ => (value.clone(), value.clone()),
    };
    vec![json!({}), json!({name: short}), json!({name: changed})]
}
