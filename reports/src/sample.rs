//! Reports to render in tests.

use cases::Report;
use serde_json::{Value, json};

/// Everything that could end a quotation, or give an order, in some format.
pub const HOSTILE: &str =
    "\u{1b}[2J\0\u{9b}\u{202e}\u{ffff} ]]> </script><img src=x> ``` [a](b) {0} ##[error]x\n::error::x\r\n```\n# x";

fn result(id: &str, level: &str, outcome: &str, subject: &str, message: &str, more: Value) -> Value {
    let mut result = json!({ "id": id, "level": level, "outcome": outcome, "subject": subject, "message": message });
    result.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    result
}

pub fn failing() -> Report {
    let mut results = vec![
        result("server.resource.exists", "MUST", "pass", "server", "The resource exists.", json!({})),
        result(
            "server.resource.mime-type",
            "MUST",
            "fail",
            "ui://weather/card",
            "the view is not served as an MCP App",
            json!({
                "revisions": ["2025-11-25"],
                "evidence": {
                    "source": "resources/read ui://weather/card (connection-1, event 7)",
                    "text": "contents[0].mimeType: \"text/html\"",
                    "span": { "start": 22, "end": 33 },
                    "label": "expected \"text/html;profile=mcp-app\"",
                },
                "help": "Set mimeType on the item that resources/read returns.",
                "spec": "https://spec.invalid/apps#format",
                "rerun": "mcp-apps-test server --only server.resource.mime-type -- node server.js",
            }),
        ),
        result(
            "scenario.met",
            "WORKS",
            "fail",
            "orders",
            "no such text appeared",
            json!({
                "evidence": {
                    "source": "orders", "text": "  - expect-text: Placed", "span": { "start": 4, "end": 23 },
                    "file": { "path": "./my tests/orders.yaml", "line": 12 },
                },
            }),
        ),
        result(
            "server.profile.claude.domain",
            "INTEROP",
            "warn",
            "ui://weather/card",
            "Claude refuses this domain",
            json!({ "profile": "claude" }),
        ),
        result(
            "server.result.no-nulls",
            "INTEROP",
            "not-exercised",
            "tool forecast",
            "it is not marked read-only",
            json!({ "help": "--call forecast" }),
        ),
        result(
            "view.handshake.initialize",
            "MUST",
            "not-exercised",
            "ui://weather/card",
            "see server.resource.mime-type",
            json!({ "blocked_by": "server.resource.mime-type" }),
        ),
        result("server.rpc.batch", "MUST", "not-applicable", "server", "2025-03-26 only", json!({})),
        result("server.stdio.stderr-logs", "MAY", "note", "server", "it logs to stderr", json!({})),
    ];
    let spaced = |n| {
        result(
            "server.tools.name-characters",
            "SHOULD",
            "warn",
            &format!("tool get {n}"),
            "the name has a space",
            json!({}),
        )
    };
    results.extend((1..=7).map(spaced));
    serde_json::from_value(json!({
        "format": 1, "version": "1.2.3", "target": "node server.js", "started": "2026-01-26T09:30:00Z", "seconds": 1.5,
        "revisions": ["2025-11-25"], "results": results,
        "maturity": {
            "level": null, "limit": "server.resource.mime-type failed",
            "indicators": [{ "name": "text fallback", "present": true }, { "name": "resizes", "present": null }],
        },
    }))
    .unwrap()
}

/// [`HOSTILE`] in every place where a target's text can be.
pub fn hostile() -> Report {
    let evidence = json!({ "source": HOSTILE, "text": HOSTILE, "span": { "start": 1, "end": 7 }, "label": HOSTILE });
    let everywhere = json!({ "evidence": evidence, "help": HOSTILE, "rerun": HOSTILE });
    let outcomes = ["fail", "fail", "error", "warn", "note", "not-exercised", "pass", "not-applicable"];
    let results =
        outcomes.map(|outcome| result("server.resource.exists", "MUST", outcome, HOSTILE, HOSTILE, everywhere.clone()));
    serde_json::from_value(json!({
        "target": HOSTILE, "results": results,
        "obstacles": [{ "message": HOSTILE, "detail": HOSTILE, "help": HOSTILE }],
        "maturity": { "level": null, "limit": HOSTILE, "indicators": [] },
    }))
    .unwrap()
}
