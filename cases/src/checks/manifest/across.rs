//! Names that collide across the manifests that would load.

use std::collections::HashMap;

use wire::apps::{self, Audience};
use wire::manifest::{Manifest, sanitised_name};

use super::File;
use crate::verdict::Verdicts;

type App<'a> = (&'a File<'a>, &'a Manifest);
type Check = fn(&[App], &mut Verdicts);

pub const CHECKS: &[(&str, Check)] = &[
    ("manifest.id.unique", ids_unique),
    ("manifest.prefix.distinct", prefixes_distinct),
    ("manifest.tools.unique", |apps, verdicts| tools_unique(apps, false, verdicts)),
    ("manifest.tools.unique-sanitised", |apps, verdicts| tools_unique(apps, true, verdicts)),
];

fn id<'a>((_, manifest): &App<'a>) -> &'a str {
    manifest.id().unwrap_or_default()
}

/// Each App whose key an earlier one has, with that one.
fn repeats<'a>(
    apps: &'a [App<'a>],
    key: fn(&App) -> String,
    verdicts: &mut Verdicts,
) -> Vec<(&'a App<'a>, &'a App<'a>)> {
    if apps.len() < 2 {
        verdicts.not_applicable("fewer than two Apps would load")
    } else {
        verdicts.pass()
    }
    let mut first = HashMap::new();
    let pairs = apps.iter().map(|app| (app, *first.entry(key(app)).or_insert(app)));
    pairs.filter(|(app, earlier)| !std::ptr::eq(*app, *earlier)).collect()
}

fn ids_unique(apps: &[App], verdicts: &mut Verdicts) {
    for (app, earlier) in repeats(apps, |app| id(app).to_owned(), verdicts) {
        verdicts.violated(app.0.at("id", format!("the id `{}` is also that of {}", id(app), earlier.0.path)));
    }
}

fn prefixes_distinct(apps: &[App], verdicts: &mut Verdicts) {
    for (app, earlier) in repeats(apps, |app| sanitised_name(app.1.prefix(), ""), verdicts) {
        let (own, other) = (app.1.prefix(), earlier.1.prefix());
        let how = match own {
            "" => "both have no prefix".to_owned(),
            _ if own == other => format!("share the prefix `{own}`"),
            _ => format!("have the prefixes `{own}` and `{other}`, both `{}` once sanitised", sanitised_name(own, "")),
        };
        let message = format!("`{}` and `{}` {how}, so tools of the same name collide", id(app), id(earlier));
        let finding = app.0.at("toolNamePrefix", message);
        // With both servers' names in hand, the checks of the tools say whether any do.
        if app.0.server.and(earlier.0.server).is_some() { verdicts.note(finding) } else { verdicts.violated(finding) }
    }
}

fn tools_unique(apps: &[App], sanitised: bool, verdicts: &mut Verdicts) {
    verdicts.not_applicable("no App would load");
    let mut taken = HashMap::new();
    for app @ (file, manifest) in apps {
        let Some(live) = file.live(verdicts) else { continue };
        verdicts.pass();
        let offered = live.tools.iter().filter(|tool| apps::visible_to(tool, Audience::Model));
        for tool in offered.filter_map(|tool| tool["name"].as_str()) {
            let joined = format!("{}{tool}", manifest.prefix());
            let name = if sanitised { sanitised_name(manifest.prefix(), tool) } else { joined.clone() };
            let Some((other, other_tool, other_joined)) = taken.insert(name.clone(), (id(app), tool, joined.clone()))
            else {
                continue;
            };
            if !sanitised || other_joined != joined {
                let message = format!("`{tool}` of `{}` and `{other_tool}` of `{other}` both become `{name}`", id(app));
                verdicts.violated(file.at("toolNamePrefix", message).about(format!("tool {name}")));
            }
        }
    }
}
