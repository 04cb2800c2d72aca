//! `--only`, `--skip`, `--require` and `--profile`, applied to catalogue ids.

use std::collections::HashSet;

use globset::{Glob, GlobSet, GlobSetBuilder};
use wire::transcript::{Selection, Shard};

use crate::catalogue::{self, Requirement};
use crate::input::nearest;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SelectionError(String);

pub struct Selector {
    only: GlobSet,
    skip: GlobSet,
    require: GlobSet,
    profiles: Vec<String>,
    /// The ids that fall to other shards. A server run splits by view instead, as its cost is in the views.
    elsewhere: HashSet<&'static str>,
}

impl Selector {
    pub fn new(selection: &Selection) -> Result<Self, SelectionError> {
        Ok(Self {
            only: compile("--only", &selection.only)?,
            skip: compile("--skip", &selection.skip)?,
            require: compile("--require", &selection.require)?,
            profiles: selection.profiles.clone(),
            elsewhere: selection.shard.map_or_default(ids_elsewhere),
        })
    }

    pub fn selects(&self, requirement: &Requirement) -> bool {
        (self.only.is_empty() || self.only.is_match(requirement.id))
            && !self.elsewhere.contains(requirement.id)
            && !self.skip.is_match(requirement.id)
            && requirement.profile().is_none_or(|host| self.profiles.iter().any(|chosen| chosen == host))
    }

    pub fn selects_role(&self, role: &str) -> bool {
        catalogue::all().iter().any(|requirement| requirement.role() == role && self.selects(requirement))
    }

    pub fn requires(&self, id: &str) -> bool {
        self.require.is_match(id) && !self.elsewhere.contains(id)
    }
}

fn ids_elsewhere(shard: Shard) -> HashSet<&'static str> {
    let split = catalogue::all().iter().filter(|requirement| !["server", "view"].contains(&requirement.role()));
    split.enumerate().filter(|(position, _)| !shard.takes(*position)).map(|(_, requirement)| requirement.id).collect()
}

fn compile(flag: &str, patterns: &[String]) -> Result<GlobSet, SelectionError> {
    let invalid = |error: globset::Error| SelectionError(format!("{flag}: {error}"));
    let ids = || catalogue::all().iter().map(|requirement| requirement.id);
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob = Glob::new(pattern).map_err(invalid)?;
        let matcher = glob.compile_matcher();
        if !ids().any(|id| matcher.is_match(id)) {
            let hint = match nearest(pattern, ids()) {
                _ if ids().any(|id| id.starts_with(pattern)) => format!("did you mean '{pattern}*'?"),
                Some(id) => format!("did you mean {id}?"),
                None => "`mcp-apps-test list` shows them".to_owned(),
            };
            return Err(SelectionError(format!("{flag} {pattern} matches no id; {hint}")));
        }
        set.add(glob);
    }
    set.build().map_err(invalid)
}
