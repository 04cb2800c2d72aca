//! How far the evidence carries an App: protocol, visual, behavioural.

use crate::report::{CheckResult, Indicator, Maturity, MaturityLevel, Outcome};

/// A check that has to pass, and what it means if it has not.
type Proof = (&'static str, &'static str);

/// Each level needs its proofs, and no failure among the ids with its prefixes.
const LEVELS: [(MaturityLevel, &[&str], &[Proof]); 3] = [
    (
        MaturityLevel::Protocol,
        &["server."],
        &[("server.resource.exists", "no linked view was read"), ("server.tools.result-shape", "no tool was called")],
    ),
    (
        MaturityLevel::Visual,
        &["view.works.", "view.handshake.", "view.legacy."],
        &[
            ("view.works.not-blank", "not every view was seen with a real result"),
            ("view.works.not-stuck", "not every view was seen with a real result"),
        ],
    ),
    (
        MaturityLevel::Behavioural,
        &["view."],
        &[
            ("view.handshake.completes", "a view does not complete its handshake"),
            ("view.handshake.order", "a view does not keep to the order of the handshake"),
            ("view.error-result.handled", "a view does not cope with an error result"),
            ("view.teardown.responds", "a view does not answer its teardown"),
            ("view.scenario.steps-met", "no --scenario shows that acting on a view gives feedback"),
        ],
    ),
];

const INDICATORS: [(&str, &str); 6] = [
    ("resizes", "view.size.reports"),
    ("fits a phone", "view.size.fits-container"),
    ("follows the theme", "view.theme.applies"),
    ("follows the locale", "view.experience.locale"),
    ("works by keyboard", "view.experience.keyboard"),
    ("text fallback", "server.fallback.text-only"),
];

/// `acted_on_a_view`: a user's scenario opened one. A scenario that only calls tools shows no feedback.
pub fn assess(results: &[CheckResult], acted_on_a_view: bool) -> Option<Maturity> {
    let of = |id: &'static str| {
        results.iter().filter(move |result| result.id == id && result.outcome != Outcome::NotApplicable)
    };
    let lacking = |(id, meaning): &Proof| {
        // One tool that was called shows that tools can be; a view's checks have to hold for every view.
        let passed = of(id).any(|result| result.outcome == Outcome::Pass)
            && (acted_on_a_view || *id != "view.scenario.steps-met");
        let holds = passed && (id.starts_with("server.") || of(id).all(|result| result.outcome == Outcome::Pass));
        (!holds).then(|| (*meaning).to_owned())
    };
    let (mut level, mut limit) = (None, None);
    for (next, prefixes, proofs) in LEVELS {
        let failure = results.iter().find(|result| {
            result.outcome == Outcome::Fail && prefixes.iter().any(|prefix| result.id.starts_with(prefix))
        });
        limit = failure.map(|failure| format!("{} fails", failure.id)).or_else(|| proofs.iter().find_map(lacking));
        if limit.is_some() {
            break;
        }
        level = Some(next);
    }
    let indicator = |(name, id): (&str, &'static str)| {
        let mut judged = of(id).filter(|result| result.outcome != Outcome::NotExercised).peekable();
        let present = judged.peek().is_some().then(|| judged.all(|result| result.outcome == Outcome::Pass));
        Indicator { name: name.to_owned(), present }
    };
    results.iter().any(|result| result.id.starts_with("server.")).then(|| Maturity {
        level,
        limit,
        indicators: INDICATORS.map(indicator).into(),
    })
}
