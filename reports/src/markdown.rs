//! Markdown for a job summary or a pull request. A target's text appears only as code, where nothing is a link, an
//! image, a mention or a tag.

use annotate_snippets::Renderer;
use cases::Report;
use wire::text::count;

use crate::text::printable;
use crate::{diagnostic, digest};

/// Keeps a summary far below the 1 MiB that GitHub accepts.
const GAPS_SHOWN: usize = 40;

pub fn markdown(report: &Report) -> String {
    let renderer = Renderer::plain();
    let facts: Vec<_> =
        digest::facts(report).iter().map(|(label, text)| format!("- {label}: {}", code(text))).collect();
    let mut blocks = vec![
        format!("## MCP Apps check: {}", digest::verdict(report)),
        format!("**{}**", digest::counts(report)),
        facts.join("\n"),
    ];
    blocks
        .extend(digest::run_problems(report).iter().map(|obstacle| fenced(&diagnostic::obstacle(&renderer, obstacle))));

    for section in digest::problems(report).chunk_by(|a, b| a.first.profile == b.first.profile) {
        blocks.push(match &section[0].first.profile {
            Some(host) => format!("### What {} demands beyond the specification", code(&printable(host))),
            None => "### Findings".to_owned(),
        });
        blocks.extend(section.iter().map(|group| fenced(&diagnostic::finding(&renderer, group.first, &group.others))));
    }

    let gaps = digest::gaps(report);
    if !gaps.is_empty() {
        let items = gaps.iter().take(GAPS_SHOWN).map(|gap| {
            let help = gap.help.as_ref().map_or_default(|help| format!("\n  - help: {}", code(help)));
            format!("- {}: {}{help}\n  - {}", gap.results.len(), code(&gap.reason), code(&gap.ids(6)))
        });
        let rest =
            (gaps.len() > GAPS_SHOWN).then(|| format!("- and {}", count(gaps.len() - GAPS_SHOWN, "other reason")));
        let list = items.chain(rest).collect::<Vec<_>>().join("\n");
        blocks.push(format!("<details><summary>Not exercised, and how to reach it</summary>\n\n{list}\n\n</details>"));
    }
    blocks.join("\n\n") + "\n"
}

/// More backticks than the text has in a row, so that it cannot close its own span or block.
fn ticks(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(at_least, usize::max))
}

/// One line of printable text as inline code.
pub(crate) fn code(text: &str) -> String {
    let ticks = ticks(text, 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn fenced(text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}text\n{text}\n{fence}")
}
