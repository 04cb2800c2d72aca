//! Scenarios, adapters and baselines. The input is read as each of them, and also drives the fuzzer's generators.

use std::fmt::Debug;

use arbitrary::Unstructured;
use cases::adapter::Adapter;
use cases::baseline::Baseline;
use cases::fuzz::{host, server, view};
use cases::input::InputError;
use cases::scenario::{self, Step};
use serde_json::json;
use wire::mcp::Era;

const PATH: &str = "file.yaml";

pub fn check(input: &[u8]) {
    generated(input).iter().flatten().for_each(step_survives_saving);

    let Ok(text) = str::from_utf8(input) else { return };
    if read_as_on_windows(text, |text| Ok(steps(text)?.iter().map(|step| json!(step)).collect::<Vec<_>>())).is_some() {
        steps(text).unwrap().iter().for_each(step_survives_saving);
    }
    read_as_on_windows(text, |text| Ok(format!("{:?}", Adapter::load(PATH, text)?)));
    if let Some(baseline) = read_as_on_windows(text, |text| Baseline::parse(PATH, text)) {
        assert_eq!(Baseline::parse(PATH, &baseline.to_yaml().unwrap()).unwrap(), baseline);
    }
}

fn generated(input: &[u8]) -> [arbitrary::Result<Step>; 4] {
    let schema = json!({"properties": {"a": {"type": "string"}, "b": {"type": "number"}, "c": {"$ref": "#"}}});
    let tool = json!({"name": "a", "inputSchema": schema});
    let of_view = view::Surface::new(&tool, &json!({"a": "b"}), None, false);
    let of_host = host::Surface { answered: wire::bridge::HOST_REQUESTS.into(), ..host::Surface::default() };
    let of_server = server::Surface { era: Era::Stateless, tools: vec![tool], uris: Vec::new() };
    let mut u = Unstructured::new(input);
    [
        server::case(&mut u, &of_server, 1),
        view::case(&mut u, &of_view, 1),
        host::case(&mut u, &of_host, 1),
        host::slow_case(&mut u, &of_host, 1),
    ]
}

fn steps(text: &str) -> Result<Vec<Step>, InputError> {
    Ok(scenario::load(PATH, text)?.into_iter().flat_map(|scenario| scenario.steps).map(|at| at.step).collect())
}

/// A refusal points into the file. What is accepted means the same with a byte order mark and CRLF.
fn read_as_on_windows<T: PartialEq + Debug>(text: &str, read: impl Fn(&str) -> Result<T, InputError>) -> Option<T> {
    // The end of a file that lacks its last newline is on the next line.
    let lines = 1..=text.split(['\n', '\r']).count() as u64 + 1;
    let plain = read(text).inspect_err(|error| assert!(lines.contains(&error.line), "{error}")).ok()?;
    if let Some(saved) = crate::with_crlf(text).filter(|_| !text.starts_with('\u{feff}')) {
        assert_eq!(read(&format!("\u{feff}{saved}")).unwrap(), plain);
    }
    Some(plain)
}

/// A finding is saved as its steps, and has to be played again just as it was.
fn step_survives_saving(step: &Step) {
    let line = scenario::to_yaml(step);
    let read = steps(&format!("steps:\n  - {line}\n")).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(json!(read), json!([step]), "saved as {line}");
}
