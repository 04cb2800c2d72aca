//! One finding in the manner of a compiler. The terminal, JUnit and Markdown all show this.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Renderer, Snippet};
use cases::evidence::Evidence;
use cases::report::{CheckResult, Outcome};
use wire::transcript::Obstacle;

use crate::digest::{excuse, split};
use crate::text::{printable, printable_lines};

const REPEATS_SHOWN: usize = 4;

/// Shows `result` in full, and names a few of the `others` that broke the same rule.
pub fn finding(renderer: &Renderer, result: &CheckResult, others: &[&CheckResult]) -> String {
    let level = match result.outcome {
        Outcome::Fail => Level::ERROR,
        Outcome::Error => Level::ERROR.with_name("internal error"),
        Outcome::Warn => Level::WARNING,
        _ => Level::NOTE,
    };
    let mut elements: Vec<_> = result.evidence.iter().map(snippet).collect();
    let mut add = |name: &'static str, text: &str| elements.push(line(name, text));

    let revisions =
        if result.revisions.is_empty() { String::new() } else { format!(" (MCP {})", result.revisions.join(", ")) };
    add("in", &format!("{}{revisions}", result.subject));
    for other in others.iter().take(REPEATS_SHOWN) {
        let difference = if other.message == result.message { String::new() } else { format!(": {}", other.message) };
        add("also in", &format!("{}{difference}", other.subject));
    }
    if others.len() > REPEATS_SHOWN {
        add("also in", &format!("{} more, which --verbose lists", others.len() - REPEATS_SHOWN));
    }
    let link = result.spec.as_ref().map_or_default(|link| format!(", {link}"));
    add("rule", &format!("{}{link}", result.level.name()));
    if let Some(excuse) = excuse(result) {
        add("baseline", excuse);
    }
    for (name, text) in [("help", &result.help), ("rerun", &result.rerun)] {
        if let Some(text) = text {
            add(name, text);
        }
    }
    let title = level.primary_title(printable(&result.message)).id(printable(&result.id));
    let rendered = renderer.render(&[Group::with_title(title).elements(elements)]);
    match &result.evidence {
        // The renderer gives every source a line and column, which mean nothing for a message on the wire.
        Some(evidence) if evidence.file.is_none() => {
            let (source, column) = (printable(&evidence.source), printable(split(evidence)[0]).chars().count() + 1);
            rendered.replacen(&format!("{source}:1:{column}\n"), &format!("{source}\n"), 1)
        }
        _ => rendered,
    }
}

pub fn obstacle(renderer: &Renderer, obstacle: &Obstacle) -> String {
    let mut group = Group::with_title(Level::ERROR.primary_title(printable(&obstacle.message)));
    if let Some(detail) = &obstacle.detail {
        // The gutter keeps the target's words off the start of a line, where CI systems look for commands.
        let quoted: Vec<_> = printable_lines(detail.trim_end()).lines().map(|line| format!("> {line}")).collect();
        group = group.element(Level::NOTE.no_name().message(quoted.join("\n")));
    }
    renderer.render(&[group.elements(obstacle.help.as_ref().map(|help| line("help", help)))])
}

fn line(name: &'static str, text: &str) -> Element<'static> {
    Level::NOTE.with_name(name).message(printable(text)).into()
}

fn snippet(evidence: &Evidence) -> Element<'static> {
    let [before, inside, after] = split(evidence).map(printable);
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + inside.len());
    let source =
        Snippet::source(before + &inside + &after).annotation(mark.label(evidence.label.as_deref().map(printable)));
    match &evidence.file {
        Some(file) => source.path(printable(&file.path)).line_start(file.line as usize).into(),
        None => source.path(printable(&evidence.source)).line_numbering(false).into(),
    }
}
