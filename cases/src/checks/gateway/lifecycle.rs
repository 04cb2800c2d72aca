//! Upstreams and manifests that come, change, hang and go.

use wire::transcript::GatewayFact;

use super::fixture::{STEADY, TROUBLED, answers, bears, part};
use super::{Check, Gateway};
use crate::checks::server::traffic::Fate;
use crate::verdict::{Finding, Verdicts};

/// The stages of a run. They also label exchanges.
pub mod stage {
    pub const VIEWS: &str = "views";
    pub const STARTED: &str = "started";
    pub const CHANGED: &str = "changed";
    pub const ANNOUNCED: &str = "announced";
    pub const HUNG: &str = "hung";
    pub const HELD_CALL: &str = "held-call";
    pub const CRASHED: &str = "crashed";
    pub const LOST_CALL: &str = "lost-call";
    pub const RETURNED: &str = "returned";
    pub const STOPPED: &str = "stopped";
    pub const LATE: &str = "late";
    pub const JOINED: &str = "joined";
    pub const ADDED: &str = "added";
    pub const BROKEN: &str = "broken";
    pub const REMOVED: &str = "removed";
}
use stage::*;

pub const CHECKS: &[Check] = &[
    ("gateway.lifecycle.list-refreshed", |g, v| {
        g.awaited(CHANGED, "a tool that an upstream added and announced was not listed", v)
    }),
    ("gateway.lifecycle.list-announced", announced),
    ("gateway.lifecycle.hang-isolated", |g, v| g.isolated(HUNG, "another upstream hung", v)),
    ("gateway.lifecycle.hang-answered", hang_answered),
    ("gateway.lifecycle.crash-answered", |g, v| g.ended(LOST_CALL, "whose upstream crashed", v)),
    ("gateway.lifecycle.crash-isolated", |g, v| g.isolated(CRASHED, "another upstream had crashed", v)),
    ("gateway.lifecycle.returns", |g, v| g.awaited(RETURNED, "an upstream that came back was not used again", v)),
    ("gateway.lifecycle.late-isolated", |g, v| {
        g.awaited(LATE, "with one upstream down at the start, the other was not served", v)
    }),
    ("gateway.lifecycle.late-joins", |g, v| g.awaited(JOINED, "an upstream that started late was not used", v)),
    ("gateway.lifecycle.manifest-reload", |g, v| {
        g.awaited(ADDED, "the App of a new manifest was not listed", v);
        g.awaited(REMOVED, "the App of a removed manifest was still listed", v);
    }),
    ("gateway.lifecycle.manifest-isolated", |g, v| g.isolated(BROKEN, "another App's manifest was broken", v)),
    ("gateway.lifecycle.states", states),
];

/// Whether an App may be in `state` after `stage`. `None` is an App that is not reported.
pub fn fits(stage: &str, state: Option<&str>) -> bool {
    let is = |name: &str| state.is_some_and(|state| state.eq_ignore_ascii_case(name));
    match stage {
        CRASHED | REMOVED => !is("Running"),
        STOPPED => is("Stopped"),
        _ => is("Running"),
    }
}

impl Gateway<'_> {
    pub(super) fn skipped(&self, wanted: &str, verdicts: &mut Verdicts) {
        for fact in &self.facts {
            if let GatewayFact::Skipped { stage, why } = fact
                && stage == wanted
            {
                verdicts.not_exercised(Finding::new(why).help(why));
            }
        }
    }

    fn awaited(&self, wanted: &str, fault: &str, verdicts: &mut Verdicts) {
        self.skipped(wanted, verdicts);
        for fact in &self.facts {
            if let GatewayFact::Awaited { stage, met } = fact
                && stage == wanted
            {
                verdicts.pass_unless((!met).then(|| format!("{fault} within --patience").into()));
            }
        }
    }

    /// The steady fixture is still listed, and still answers.
    fn isolated(&self, stage: &str, trouble: &str, verdicts: &mut Verdicts) {
        self.skipped(stage, verdicts);
        let own: Vec<_> = self.main.exchanges.iter().filter(|exchange| exchange.probe == stage).collect();
        for method in ["tools/call", "tools/list"] {
            let mut made = own.iter().filter(|exchange| exchange.method() == method);
            let Some(last) = made.clone().next_back() else { continue };
            let served = made.any(|exchange| bears(&exchange.response()["result"], STEADY, part::OWN));
            let message = format!("while {trouble}, {} got {}, with nothing of {STEADY}", last.name(), last.answer());
            verdicts.pass_unless((!served).then(|| last.finding(message, "the healthy upstream to be served")));
        }
    }

    fn ended(&self, stage: &str, trouble: &str, verdicts: &mut Verdicts) {
        self.skipped(stage, verdicts);
        let Some(call) = self.main.probe(stage) else { return };
        match call.fate() {
            Fate::Lost(why) => {
                verdicts.violated(call.finding(format!("a call {trouble} was not answered: {why}"), "an error"))
            }
            _ if answers(call.response(), TROUBLED, part::OWN) => {
                verdicts.not_exercised("the call was answered from a cache")
            }
            Fate::Inconclusive(why) if call.status.is_none() => verdicts.not_exercised(why),
            _ => verdicts.pass(),
        }
    }
}

fn announced(gateway: &Gateway, verdicts: &mut Verdicts) {
    match gateway.greeting["capabilities"]["tools"]["listChanged"] == true {
        true => gateway.awaited(ANNOUNCED, "the list changed, and no notifications/tools/list_changed came", verdicts),
        false => verdicts.not_applicable("the gateway does not declare tools.listChanged"),
    }
}

fn hang_answered(gateway: &Gateway, verdicts: &mut Verdicts) {
    match gateway.facts.contains(&&GatewayFact::Began { manifests: true }) {
        true => gateway.ended(HELD_CALL, "that outlasted requestTimeoutSeconds", verdicts),
        false => {
            verdicts.not_exercised(Finding::new("the gateway's own time limit is unknown").help("{manifests} sets one"))
        }
    }
}

fn states(gateway: &Gateway, verdicts: &mut Verdicts) {
    gateway.skipped(STARTED, verdicts);
    for fact in &gateway.facts {
        if let GatewayFact::State { stage, state } = fact {
            let message =
                format!("once an App had {stage}, its state was {}", state.as_deref().unwrap_or("not reported"));
            verdicts.pass_unless(
                (!fits(stage, state.as_deref())).then(|| Finding::new(message).about(format!("App {stage}"))),
            );
        }
    }
}
