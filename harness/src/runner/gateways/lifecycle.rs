//! Disturbs one fixture, and watches what becomes of it and of the other.

use std::collections::BTreeMap;

use cases::checks::gateway::fits;
use cases::checks::gateway::fixture::{NEWCOMER, STEADY, TROUBLED, part};
use cases::checks::gateway::stage::*;
use reqwest::Method;
use serde_json::Value;
use tokio::time::timeout;
use wire::mcp::{Era, Transport};
use wire::transcript::{ConnectionFact, Event, Fact, GatewayFact, label};

use super::setup::REQUEST_SECONDS;
use super::{Setup, States, Visit};

const TROUBLES: [&str; 5] = [HUNG, HELD_CALL, CRASHED, LOST_CALL, RETURNED];

impl Visit<'_> {
    async fn awaited(&self, stage: &str, holds: impl AsyncFn() -> bool) -> bool {
        let met = self.until(self.patience, holds).await;
        self.record(GatewayFact::Awaited { stage: stage.to_owned(), met });
        met
    }

    async fn state(&self, states: Option<&States>, stage: &str, id: &str) {
        if let Some(states) = states {
            self.until(self.patience, async || fits(stage, states.of(id).await.as_deref())).await;
            self.record(GatewayFact::State { stage: stage.to_owned(), state: states.of(id).await });
        }
    }

    /// Lists, and calls the steady fixture.
    async fn check_on(&self, stage: &str, steady: &Value) {
        tokio::join!(self.call(stage, steady), self.tools(stage));
    }

    /// `wanted` says whether any of these `gateway.lifecycle` checks was selected.
    pub async fn disturb(
        &self,
        setup: &mut Setup,
        mut states: Option<&States>,
        has_manifests: bool,
        wanted: impl Fn(&[&str]) -> bool,
    ) -> std::io::Result<()> {
        if let Some(offered) = states
            && !offered.of(TROUBLED).await.is_some_and(|state| state.eq_ignore_ascii_case("running"))
        {
            states = None;
        }
        if states.is_none() {
            self.skip(&[STARTED], "the gateway reports no Running App at GET /apps, beside its endpoint");
        }
        self.state(states, STARTED, TROUBLED).await;
        let Some((steady, troubled)) = self.working_name(STEADY).await.zip(self.working_name(TROUBLED).await) else {
            let stages = [&TROUBLES[..], &[CHANGED, ANNOUNCED, ADDED, BROKEN]].concat();
            self.skip(&stages, "fix the listing and routing of both upstreams first");
            return Ok(());
        };
        if wanted(&["list-refreshed", "list-announced"]) {
            self.change_tools(setup).await;
        }
        if !has_manifests {
            self.skip(&[ADDED, BROKEN], "give the gateway {manifests}, if it reads them");
        } else if wanted(&["manifest-reload", "manifest-isolated", "states"]) {
            self.change_manifests(setup, states, &steady).await?;
        }
        if !wanted(&["hang-isolated", "hang-answered", "crash-answered", "crash-isolated", "returns", "states"]) {
            return Ok(());
        }
        if self.working_name(STEADY).await.is_none() {
            self.skip(&TROUBLES, "an earlier stage brought the gateway down");
            return Ok(());
        }
        let outlasts = self.dialer.timeout.as_secs() > REQUEST_SECONDS;
        if has_manifests && !outlasts {
            self.skip(&[HELD_CALL], &format!("raise --timeout above {REQUEST_SECONDS}s"));
        } else if has_manifests && wanted(&["hang-answered"]) {
            drop(setup.troubled.hang());
            self.call(HELD_CALL, &troubled).await;
            setup.troubled.up()?;
        }
        if wanted(&["hang-isolated"]) {
            self.while_held(setup, "", &troubled, async |_| self.check_on(HUNG, &steady).await).await;
        }
        let mut crashed = Ok(());
        self.while_held(setup, LOST_CALL, &troubled, async |setup| crashed = setup.troubled.crash().await).await;
        crashed?;
        self.check_on(CRASHED, &steady).await;
        self.state(states, CRASHED, TROUBLED).await;
        setup.troubled.up()?;
        if wanted(&["returns", "states"]) && self.comes_back(RETURNED, states).await {
            self.state(states, RETURNED, TROUBLED).await;
            if let Some(states) = states
                && states.order(TROUBLED, "stop").await
            {
                self.state(Some(states), STOPPED, TROUBLED).await;
                states.order(TROUBLED, "start").await;
            }
        }
        Ok(())
    }

    /// Does `act` once the troubled fixture holds a call. A call with a label is then waited out.
    async fn while_held(&self, setup: &mut Setup, probe: &str, name: &Value, act: impl AsyncFnOnce(&mut Setup)) {
        let (held, call) = (setup.troubled.hang(), self.call(probe, name));
        let (acted, is_done) = tokio::sync::oneshot::channel();
        let acting = async {
            // A gateway that lists before each call never gets as far as the call.
            let _ = timeout(self.patience.min(self.dialer.timeout / 10), held).await;
            act(setup).await;
            acted.send(())
        };
        let calling = async {
            tokio::select! { _ = call => {}, _ = is_done, if probe.is_empty() => {} }
        };
        let _ = tokio::join!(acting, calling);
    }

    async fn comes_back(&self, stage: &str, states: Option<&States>) -> bool {
        if let Some(states) = states {
            states.order(TROUBLED, "start").await;
        }
        self.awaited(stage, async || self.working_name(TROUBLED).await.is_some()).await
    }

    async fn change_tools(&self, setup: &Setup) {
        let is_notice = |event: &&Event| {
            let Fact::Connection(ConnectionFact::Received { text, .. }) = &event.fact else { return false };
            wire::rpc::parse(text).is_ok_and(|message| message["method"] == "notifications/tools/list_changed")
        };
        if self.connection.transport() == Transport::Http {
            let listen = self.connection.outgoing(label::LISTEN, Method::GET, &Value::Null, BTreeMap::new());
            // Some servers send the head of a stream only with its first event.
            let connection = self.connection.clone();
            let _ = timeout(self.patience, tokio::spawn(async move { connection.send(listen).await.map(drop) })).await;
        }
        let before = self.dialer.recorder.peek(<[Event]>::len);
        setup.troubled.add_tool();
        if !self.awaited(CHANGED, async || self.lists(TROUBLED, part::ADDED).await).await {
            self.skip(&[ANNOUNCED], "see gateway.lifecycle.list-refreshed");
        } else if self.connection.era() == Era::Stateless {
            self.skip(&[ANNOUNCED], "subscriptions of 2026-07-28 are not followed");
        } else if self.capabilities["tools"]["listChanged"] == true {
            let noticed = |events: &[Event]| events[before..].iter().any(|event| is_notice(&event));
            self.awaited(ANNOUNCED, async || self.dialer.recorder.peek(noticed)).await;
        }
    }

    async fn change_manifests(&self, setup: &Setup, states: Option<&States>, steady: &Value) -> std::io::Result<()> {
        let (manifest, is_listed) = (setup.manifest(NEWCOMER), async || self.lists(NEWCOMER, part::OWN).await);
        setup.write_manifest(NEWCOMER, &manifest)?;
        if !self.awaited(ADDED, is_listed).await {
            self.skip(&[BROKEN], "the gateway does not reload manifests");
            return std::fs::remove_dir_all(setup.manifests().join(NEWCOMER));
        }
        std::fs::remove_dir_all(setup.manifests().join(NEWCOMER))?;
        if self.awaited(REMOVED, async || !is_listed().await).await {
            self.state(states, REMOVED, NEWCOMER).await;
        }
        // The sound manifest is a barrier: once its App is back, the broken one has been seen.
        setup.write_manifest("broken", "{\"id\": \"broken\", \"command\": ")?;
        setup.write_manifest(NEWCOMER, &manifest)?;
        self.until(self.patience, is_listed).await;
        // A gateway may restart every App when it reloads.
        self.until(self.patience, async || self.working_name(STEADY).await.is_some()).await;
        self.check_on(BROKEN, steady).await;
        std::fs::remove_dir_all(setup.manifests().join("broken"))
    }

    /// For a gateway that was started while the troubled fixture was down.
    pub async fn start_late(&self, setup: &mut Setup, states: Option<&States>, joins: bool) -> std::io::Result<()> {
        let served = self.until(self.dialer.timeout, async || self.working_name(STEADY).await.is_some()).await;
        self.record(GatewayFact::Awaited { stage: LATE.to_owned(), met: served });
        setup.troubled.up()?;
        if served && joins {
            self.comes_back(JOINED, states).await;
        }
        Ok(())
    }
}
