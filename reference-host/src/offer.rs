//! What the host tells a view about itself.

use serde_json::{Value, json};
use wire::apps::DISPLAY_MODES;

#[derive(Clone, Debug)]
pub struct Offer {
    pub capabilities: Value,
    pub context: Value,
    /// Whether a request for an offered display mode is granted. A host may always decline.
    pub grants_modes: bool,
}

impl Offer {
    /// All that this host can do, in the light theme, for a call to `tool`.
    pub fn full(tool: &Value) -> Self {
        let kinds =
            json!({"text": {}, "image": {}, "audio": {}, "resource": {}, "resourceLink": {}, "structuredContent": {}});
        let capabilities = json!({
            "openLinks": {}, "serverTools": {}, "serverResources": {}, "logging": {}, "downloadFile": {},
            "message": kinds, "updateModelContext": kinds, "viewState": {"maxBytes": 262_144},
        });
        let mut context = json!({
            "theme": "light",
            "styles": {"variables": style_variables()},
            "displayMode": "inline",
            "availableDisplayModes": DISPLAY_MODES,
            "containerDimensions": {"width": 720, "maxHeight": 720},
            "locale": "en-US",
            "timeZone": "UTC",
            "userAgent": concat!("mcp-apps-test/", env!("CARGO_PKG_VERSION")),
            "platform": "web",
            "deviceCapabilities": {"touch": false, "hover": true},
            "safeAreaInsets": {"top": 0, "right": 0, "bottom": 0, "left": 0},
            "viewState": null,
        });
        // The SDK refuses the whole context over a malformed tool, which is the server's fault and not the view's.
        if tool["inputSchema"]["type"] == "object" {
            let mut shown = json!({"name": tool["name"], "inputSchema": tool["inputSchema"]});
            for key in ["title", "description", "outputSchema", "annotations", "_meta"] {
                if !tool[key].is_null() && (key != "outputSchema" || tool[key]["type"] == "object") {
                    shown[key] = tool[key].clone();
                }
            }
            context["toolInfo"] = json!({"tool": shown});
        }
        Self { capabilities, context, grants_modes: true }
    }
}

/// Text, background and border colours for each role, light then dark.
const PALETTE: [(&str, [(&str, &str); 3]); 10] = [
    ("primary", [("#1c1f24", "#eceef1"), ("#ffffff", "#17191d"), ("#cfd4db", "#3d434c")]),
    ("secondary", [("#4b535e", "#b4bbc5"), ("#f4f5f7", "#202329"), ("#dfe2e7", "#31363e")]),
    ("tertiary", [("#69727e", "#929aa6"), ("#e9ebee", "#2a2e35"), ("#ebedf0", "#282c33")]),
    ("inverse", [("#ffffff", "#17191d"), ("#1c1f24", "#eceef1"), ("#3d434c", "#cfd4db")]),
    ("ghost", [("#69727e", "#929aa6"), ("transparent", "transparent"), ("transparent", "transparent")]),
    ("info", [("#1554b3", "#8ab8ff"), ("#e7f0ff", "#15294a"), ("#7aa7ee", "#3563ad")]),
    ("danger", [("#b3261e", "#ff9c94"), ("#fdecea", "#45191a"), ("#ea8c86", "#a03b37")]),
    ("success", [("#17692f", "#7ed69a"), ("#e6f6ea", "#14331e"), ("#74c08a", "#2f7a46")]),
    ("warning", [("#7d5200", "#f2c266"), ("#fff4db", "#3c2c0b"), ("#e0b457", "#8f6b1c")]),
    ("disabled", [("#9aa2ad", "#646c77"), ("#f0f1f3", "#23262c"), ("#e3e6ea", "#2d3138")]),
];

/// The 76 standard variables.
pub fn style_variables() -> Value {
    let mut variables = json!({
        "--font-sans": "system-ui, sans-serif",
        "--font-mono": "ui-monospace, monospace",
        "--border-width-regular": "1px",
    });
    for (role, colours) in PALETTE {
        for (part, (light, dark)) in ["text", "background", "border"].into_iter().zip(colours) {
            variables[format!("--color-{part}-{role}")] = format!("light-dark({light}, {dark})").into();
        }
        if !["tertiary", "ghost", "disabled"].contains(&role) {
            variables[format!("--color-ring-{role}")] = variables[format!("--color-text-{role}")].clone();
        }
    }
    for (name, weight) in [("normal", "400"), ("medium", "500"), ("semibold", "600"), ("bold", "700")] {
        variables[format!("--font-weight-{name}")] = weight.into();
    }
    for (kind, pixels) in [("text", &[12, 14, 16, 18][..]), ("heading", &[12, 14, 16, 20, 24, 28, 36])] {
        for (step, pixels) in ["xs", "sm", "md", "lg", "xl", "2xl", "3xl"].into_iter().zip(pixels) {
            variables[format!("--font-{kind}-{step}-size")] = format!("{pixels}px").into();
            variables[format!("--font-{kind}-{step}-line-height")] = "1.4".into();
        }
    }
    for (step, pixels) in [("xs", 2), ("sm", 4), ("md", 8), ("lg", 12), ("xl", 16), ("full", 9999)] {
        variables[format!("--border-radius-{step}")] = format!("{pixels}px").into();
    }
    for (step, blur) in [("hairline", 1), ("sm", 3), ("md", 8), ("lg", 20)] {
        variables[format!("--shadow-{step}")] = format!("0 1px {blur}px rgb(0 0 0 / 16%)").into();
    }
    variables
}

#[cfg(test)]
mod tests {
    #[test]
    fn there_are_76_variables() {
        let variables = super::style_variables();
        assert_eq!(
            variables.as_object().unwrap().keys().filter(|name| wire::apps::is_style_variable(name)).count(),
            76
        );
    }
}
