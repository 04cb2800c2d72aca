//! `openclaw.mcpapp.json` and its checks. The input is the file.

use cases::report::Outcome;
use serde_json::Value;
use wire::Transcript;
use wire::manifest::{self, Manifest};
use wire::transcript::{Event, Fact, ManifestFact};

pub fn check(file: &[u8]) {
    let text = manifest::decode(file);
    let wide: Vec<_> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(manifest::decode(&wide), text);

    let (parsed, lines) = (Manifest::parse(&text), 1..=text.split(['\n', '\r']).count() as u64);
    if let Some(saved) = crate::with_crlf(&text) {
        assert_eq!(Manifest::parse(&saved).ok().as_ref(), parsed.as_ref().ok());
    }
    match &parsed {
        Err(rejection) => assert!(lines.contains(&rejection.line), "{rejection}"),
        Ok(manifest) => {
            assert!(manifest.members.keys().all(|key| manifest.line(key).is_some_and(|line| lines.contains(&line))));
            let members = Value::from(manifest.members.clone());
            if let Ok(strict) = serde_json::from_str::<Value>(&text) {
                assert_eq!(members, strict);
            }
            // serde_json writes the whole number -0 with a decimal point.
            if !text.contains("-0") {
                assert_eq!(Manifest::parse(&members.to_string()).unwrap().members, manifest.members);
            }
            let name = manifest::sanitised_name(manifest.prefix(), manifest.id().unwrap_or_default());
            assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-'), "{name}");
        }
    }

    let fact = Fact::Manifest(ManifestFact::File { path: manifest::FILE_NAME.to_owned(), text });
    let events = vec![Event { observer: "manifests".to_owned(), seq: 0, ms: 0, fact }];
    let report = cases::judge(&Transcript { events, ..Transcript::default() }).unwrap();
    let parses = report.results.iter().find(|result| result.id == "manifest.file.parses").unwrap();
    assert_eq!(parses.outcome, if parsed.is_ok() { Outcome::Pass } else { Outcome::Fail });
}
