use super::{Folder, saved};

const EXISTS: &str = "server.resource.exists";
const MIME: &str = "server.resource.mime-type";

#[test]
fn a_gate_starts_red_and_turns_only_on_a_change() {
    let folder = Folder::new();
    folder.save("today.json", saved(&[(EXISTS, "fail"), (MIME, "pass")]));
    folder.run(1, "report today.json");
    folder.run(0, "report today.json --write-baseline known.yaml");
    assert!(folder.run(0, "report today.json --expected-failures known.yaml").contains("expects 1 finding"));

    for (outcomes, cause) in [
        (["fail", "fail"], "error[server.resource.mime-type]"),
        (["pass", "pass"], "findings that are gone"),
        (["fail", "not-exercised"], "used to run"),
    ] {
        folder.save("later.json", saved(&[(EXISTS, outcomes[0]), (MIME, outcomes[1])]));
        assert!(folder.run(1, "report later.json --baseline known.yaml").contains(cause), "{cause}");
    }
}

#[test]
fn a_broken_run_leaves_the_baseline_alone() {
    let folder = Folder::new();
    let known = format!("expected: [{{id: {EXISTS}}}]");
    folder.save("known.yaml", &known);
    folder.run(3, "server --no-browser --write-baseline known.yaml -- no-such-program");
    folder.run(3, "server --no-browser --baseline known.yaml -- no-such-program");
    assert_eq!(std::fs::read_to_string(folder.path("known.yaml")).unwrap(), known);
}

#[test]
fn a_bad_baseline_is_refused_before_the_server_starts() {
    let folder = Folder::new();
    folder.save("known.yaml", "expected:\n  - id: server.resource.exist\n");
    assert!(folder.run(2, "server --baseline known.yaml -- no-such-program").contains("known.yaml:2"));
}
