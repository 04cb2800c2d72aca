//! Every requirement that we know of, read from the tables in `catalogue/`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

const TABLES: &[&str] = &[
    include_str!("../catalogue/server.tsv"),
    include_str!("../catalogue/view.tsv"),
    include_str!("../catalogue/legacy.tsv"),
    include_str!("../catalogue/profiles.tsv"),
    include_str!("../catalogue/host.tsv"),
    include_str!("../catalogue/gateway.tsv"),
    include_str!("../catalogue/manifest.tsv"),
];

/// Each `--profile`, and how the source of its rows begins.
pub const PROFILES: [(&str, &str); 3] = [("claude", "Claude"), ("chatgpt", "ChatGPT"), ("vscode", "VS Code")];
const APPS_REPOSITORY: &str = "https://github.com/modelcontextprotocol/ext-apps";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    Must,
    Works,
    Should,
    Interop,
    May,
}

impl Level {
    const ALL: [Self; 5] = [Self::Must, Self::Works, Self::Should, Self::Interop, Self::May];

    pub fn name(self) -> &'static str {
        match self {
            Self::Must => "MUST",
            Self::Works => "WORKS",
            Self::Should => "SHOULD",
            Self::Interop => "INTEROP",
            Self::May => "MAY",
        }
    }
}

#[derive(Debug)]
pub struct Requirement {
    pub id: &'static str,
    pub level: Level,
    /// `apps-2026-01-26`, `apps-draft`, `core-2025-11-25`, `sdk-2.2`, `observed`, or a host and a date.
    pub source: &'static str,
    /// A heading of the source, an exported name of the SDK, or a URL.
    pub section: &'static str,
    /// The core revisions it applies to, as an inclusive range with open ends: `2025-06-18..`. Empty for all.
    pub revisions: &'static str,
    /// How the level follows from the source: empty for its own keyword, else `shape`, `prose`,
    /// `softened` or `unconfirmed`.
    pub basis: &'static str,
    pub statement: &'static str,
    /// How it is judged, or why it cannot be.
    pub method: &'static str,
    pub fix: &'static str,
}

impl Requirement {
    fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split('\t');
        let (id, level) = (cells.next()?, cells.next()?);
        Some(Self {
            id,
            level: Level::ALL.into_iter().find(|known| known.name() == level)?,
            source: cells.next()?,
            section: cells.next()?,
            revisions: cells.next()?,
            basis: cells.next()?,
            statement: cells.next()?,
            method: cells.next()?,
            fix: cells.next().unwrap_or_default(),
        })
    }

    /// `server`, `view`, `host`, `gateway` or `manifest`.
    pub fn role(&self) -> &'static str {
        self.id.split('.').next().unwrap_or(self.id)
    }

    /// The host whose own rule this is, as `--profile` names it.
    pub fn profile(&self) -> Option<&'static str> {
        let (source, _) = self.source.split_once(',')?;
        PROFILES.into_iter().find(|(_, product)| *product == source).map(|(name, _)| name)
    }

    /// Whether violating it can fail a run. A draft has no version that a target could claim.
    pub fn can_fail(&self) -> bool {
        matches!(self.level, Level::Must | Level::Works)
            && self.source != "apps-draft"
            && !self.basis.contains("unconfirmed")
    }

    pub fn applies_to(&self, revision: &str) -> bool {
        let (from, to) = self.revisions.split_once("..").unwrap_or_default();
        from <= revision && (to.is_empty() || revision <= to)
    }

    pub fn link(&self) -> Option<String> {
        if self.section.starts_with("https://") {
            return Some(self.section.to_owned());
        }
        match self.source.split_once('-')? {
            ("apps", version) => {
                Some(format!("{APPS_REPOSITORY}/blob/main/specification/{version}/apps.mdx#{}", anchor(self.section)))
            }
            ("core", version) => {
                let (page, heading) = self.section.split_once(" > ")?;
                Some(format!("https://modelcontextprotocol.io/specification/{version}/{page}#{}", anchor(heading)))
            }
            ("sdk", _) => Some(format!("{APPS_REPOSITORY}/tree/main/src")),
            _ => None,
        }
    }
}

/// The fragment that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_ascii_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

pub fn all() -> &'static [Requirement] {
    static ALL: LazyLock<Vec<Requirement>> = LazyLock::new(|| {
        let rows = TABLES.iter().flat_map(|table| table.lines().skip(1));
        rows.map(|row| Requirement::parse(row).unwrap_or_else(|| panic!("malformed catalogue row: {row}"))).collect()
    });
    &ALL
}

pub fn find(id: &str) -> Option<&'static Requirement> {
    static BY_ID: LazyLock<HashMap<&str, &Requirement>> =
        LazyLock::new(|| all().iter().map(|requirement| (requirement.id, requirement)).collect());
    BY_ID.get(id).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_unique() {
        for requirement in all() {
            assert!(std::ptr::eq(find(requirement.id).unwrap(), requirement), "{} is there twice", requirement.id);
        }
    }

    #[test]
    fn revision_ranges_include_both_ends() {
        let row = find("server.tools.structured-object").unwrap();
        let applies = ["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"].map(|r| row.applies_to(r));
        assert_eq!(applies, [false, true, true, false]);
        assert!(find("server.rpc.envelope").unwrap().applies_to("2024-11-05"));
    }
}
