//! The seven states of an App, and the moves between them.

use serde::Serialize;

use State::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum State {
    /// Its manifest was found.
    Discovered,
    /// The manifest is sound, and the server is being reached.
    Validated,
    /// The handshake is done.
    Loaded,
    /// Its lists are read, and its tools have their names.
    Running,
    Stopped,
    Failed,
    /// The allow or deny list keeps it out.
    Disabled,
}

const TRANSITIONS: [(State, &[State]); 7] = [
    (Discovered, &[Validated, Failed]),
    (Validated, &[Loaded, Disabled, Stopped, Failed]),
    (Loaded, &[Running, Stopped, Failed]),
    (Running, &[Stopped, Failed]),
    (Stopped, &[Validated, Discovered]),
    (Failed, &[Validated, Stopped, Discovered]),
    (Disabled, &[Discovered]),
];

impl State {
    pub fn leads_to(self, next: Self) -> bool {
        TRANSITIONS.iter().any(|(from, allowed)| *from == self && allowed.contains(&next))
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Transition {
    pub app: String,
    /// `None` when the App is new.
    pub from: Option<State>,
    pub to: State,
    /// Pages are shown it, so it names no address.
    pub cause: String,
}

impl std::fmt::Display for Transition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let from = self.from.map_or_default(|from| format!("{from:?} -> "));
        let line = format!("{}: {from}{:?}: {}", self.app, self.to, self.cause);
        formatter.write_str(&line.replace(char::is_control, "\u{fffd}"))
    }
}
