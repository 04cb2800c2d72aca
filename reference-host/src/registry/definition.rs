//! What the registry needs to know of an App, and which Apps it admits.

use std::path::Path;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet};
use wire::manifest::{Manifest, Server};

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub server: Server,
    pub prefix: String,
    pub startup_limit: Duration,
    pub request_limit: Duration,
}

impl Definition {
    /// With a manifest's default limits.
    pub fn new(server: Server, prefix: impl Into<String>) -> Self {
        let (startup_limit, request_limit) = (Duration::from_secs(15), Duration::from_secs(60));
        Self { server, prefix: prefix.into(), startup_limit, request_limit }
    }

    /// A command runs in `folder`, which holds the manifest, or in a `workingDirectory` that starts from there.
    pub fn of(manifest: &Manifest, folder: &Path) -> Result<Self, String> {
        manifest.id().ok_or("there is no `id`")?;
        let mut server = manifest.server().map_err(|invalid| invalid.to_string())?;
        if let Server::Stdio { directory, .. } = &mut server {
            *directory = Some(folder.join(directory.as_deref().unwrap_or(".")).display().to_string());
        }
        let limit = |key, default| match manifest.get(key).as_i64() {
            None => Ok(default),
            Some(seconds @ 1..) => Ok(Duration::from_secs(seconds.unsigned_abs())),
            Some(_) => Err(format!("`{key}` is not above zero")),
        };
        let plain = Self::new(server, manifest.prefix());
        Ok(Self {
            startup_limit: limit("startupTimeoutSeconds", plain.startup_limit)?,
            request_limit: limit("requestTimeoutSeconds", plain.request_limit)?,
            ..plain
        })
    }
}

/// Globs over ids, in any letter case. A denial wins.
#[derive(Default)]
pub struct Filter {
    allow: GlobSet,
    deny: GlobSet,
}

impl Filter {
    pub fn new(allow: &[String], deny: &[String]) -> Result<Self, globset::Error> {
        let compile = |patterns: &[String]| {
            let globs = patterns.iter().map(|pattern| GlobBuilder::new(pattern).case_insensitive(true).build());
            GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
        };
        Ok(Self { allow: compile(allow)?, deny: compile(deny)? })
    }

    pub(super) fn objection(&self, id: &str) -> Option<&'static str> {
        if self.deny.is_match(id) {
            return Some("the deny list names it");
        }
        (!self.allow.is_empty() && !self.allow.is_match(id)).then_some("the allow list does not name it")
    }
}
