//! Checks of `openclaw.mcpapp.json` files. The rules come from OpenClaw.NET's source.

mod across;
mod single;

use std::collections::HashMap;

use serde_json::Value;
use wire::Transcript;
use wire::manifest::{Manifest, Rejection};
use wire::transcript::{Fact, ManifestFact};

use crate::evidence::Evidence;
use crate::input::line_among;
use crate::report::CheckResult;
use crate::verdict::{Finding, Verdicts, collect};

const PARSES: &str = "manifest.file.parses";

struct File<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
    parsed: Result<Manifest, Rejection>,
    server: Option<Live<'a>>,
}

#[derive(Clone, Copy)]
struct Live<'a> {
    capabilities: &'a Value,
    tools: &'a [Value],
    ui_readable: Option<bool>,
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    let (single, across) = (single::CHECKS.iter().map(|(id, _)| *id), across::CHECKS.iter().map(|(id, _)| *id));
    [PARSES].into_iter().chain(single).chain(across)
}

/// `None` unless the run was about manifests.
pub(crate) fn run(transcript: &Transcript) -> Option<Vec<CheckResult>> {
    let (mut files, mut servers) = (Vec::new(), HashMap::new());
    for event in &transcript.events {
        match &event.fact {
            Fact::Manifest(ManifestFact::File { path, text }) => {
                files.push(File {
                    path,
                    lines: wire::text::lines(text).collect(),
                    parsed: Manifest::parse(text),
                    server: None,
                });
            }
            Fact::Manifest(ManifestFact::Server { path, capabilities, tools, ui_readable }) => {
                servers.insert(path.as_str(), Live { capabilities, tools, ui_readable: *ui_readable });
            }
            _ => {}
        }
    }
    files.first()?;
    files.iter_mut().for_each(|file| file.server = servers.get(file.path).copied());
    let mut results = Vec::new();
    for file in &files {
        let rejection = file.parsed.as_ref().err().map(|why| file.at_line(why.line, &why.message));
        results.extend(collect(PARSES, file.path, |verdicts| verdicts.pass_unless(rejection)));
        for (id, check) in single::CHECKS {
            results.extend(collect(id, file.path, |verdicts| match &file.parsed {
                Ok(manifest) => check(file, manifest, verdicts),
                Err(_) => verdicts.blocked_by(PARSES),
            }));
        }
    }
    let loads = |manifest: &&Manifest| manifest.id().is_some() && manifest.server().is_ok();
    let apps: Vec<_> = files.iter().filter_map(|file| Some((file, file.parsed.as_ref().ok().filter(loads)?))).collect();
    for (id, check) in across::CHECKS {
        results.extend(collect(id, "manifests", |verdicts| check(&apps, verdicts)));
    }
    Some(results)
}

impl<'a> File<'a> {
    fn at_line(&self, line: u64, message: impl Into<String>) -> Finding {
        let evidence = Evidence::line(self.path, line, &line_among(&self.lines, line));
        Finding::new(format!("line {line}: {}", message.into())).about(self.path).evidence(evidence)
    }

    fn at(&self, key: &str, message: impl Into<String>) -> Finding {
        match self.parsed.as_ref().ok().and_then(|manifest| manifest.line(key)) {
            Some(line) => self.at_line(line, message),
            None => Finding::new(message).about(self.path),
        }
    }

    /// A finding that stands beside others of the same check in this file.
    fn at_key(&self, key: &str, message: impl Into<String>) -> Finding {
        self.at(key, message).about(format!("{key} in {}", self.path))
    }

    fn live(&self, verdicts: &mut Verdicts) -> Option<Live<'a>> {
        if self.server.is_none() {
            let help = "pass --connect, which runs the manifest's command or reaches its URL";
            verdicts.not_exercised(Finding::new("its server was not asked").about(self.path).help(help));
        }
        self.server
    }
}
