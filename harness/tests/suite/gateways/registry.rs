//! Random orders, calls and crashes, all at once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use reference_host::Apps;
use reference_host::registry::{Definition, Filter, Registry, State, Transition};
use serde_json::json;
use wire::manifest::Server;

const IDS: [&str; 4] = ["a", "b", "c", "denied"];
/// The second and third collide once they are sanitised.
const PREFIXES: [&str; 3] = ["x_", "y.", "y_"];

/// It answers a call with its App and prefix, dies of `crash`, and has a child that does not read stdin.
const SERVER: &str = r#"
    sleep 600 >/dev/null &
    echo $$ >>"$PIDS"
    while read -r line; do
        id=${line#*\"id\":}
        case $line in
            *'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
            *tools/list*) result='{"tools":[{"name":"who"}]}' ;;
            *'"crash"'*) exit 1 ;;
            *tools/call*) result="{\"app\":\"$APP\",\"prefix\":\"$PREFIX\"}" ;;
            *) continue ;;
        esac
        echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$result}"
    done"#;

#[derive(Clone, Debug)]
enum Operation {
    Load(&'static str),
    Break,
    Start,
    Stop,
    Remove,
    Crash,
    Call(&'static str),
}

/// An App, what is done to it, and whether its outcome is waited for.
fn step() -> impl Strategy<Value = (&'static str, Operation, bool)> {
    use Operation::*;
    let prefix = || prop::sample::select(&PREFIXES[..]);
    let plain = prop::sample::select(vec![Break, Start, Start, Stop, Remove, Crash]);
    let operation = prop_oneof![prefix().prop_map(Load), prefix().prop_map(Call), plain];
    (prop::sample::select(&IDS[..]), operation, any::<bool>())
}

fn definition(id: &str, prefix: &str, pids: &Path) -> Definition {
    let environment = [("APP", id), ("PREFIX", prefix), ("PIDS", pids.to_str().unwrap())];
    let environment = environment.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let command = ["sh", "-c", SERVER].map(str::to_owned).into();
    Definition::new(Server::Stdio { command, environment, directory: None }, prefix)
}

async fn perform(registry: Registry, steps: Vec<(&'static str, Operation, bool)>, pids: std::path::PathBuf) {
    for (id, operation, waits) in steps {
        let outcome = match operation {
            Operation::Load(prefix) => registry.load(id, Ok(definition(id, prefix, &pids))),
            Operation::Break => registry.load(id, Err("it is broken".to_owned())),
            Operation::Start => registry.start(id),
            Operation::Stop => registry.stop(id),
            Operation::Remove => registry.remove(id),
            Operation::Crash => {
                assert!(registry.request(id, "tools/call", json!({"name": "crash"})).await["error"].is_object());
                continue;
            }
            Operation::Call(prefix) => {
                let Some((app, bare)) = registry.route(&format!("{prefix}who")) else { continue };
                if let Some(result) = app.request("tools/call", json!({"name": bare})).await.get("result") {
                    assert_eq!(*result, json!({"app": app.id, "prefix": prefix}), "a call was misrouted");
                }
                continue;
            }
        };
        if waits {
            outcome.await;
        }
        let running = registry.running();
        let names: std::collections::HashSet<_> = running.iter().map(|app| app.prefix.replace('.', "_")).collect();
        assert_eq!(names.len(), running.len(), "two running Apps share a name");
    }
}

/// Written apart from the registry's own table.
fn is_legal(from: State, to: State) -> bool {
    use State::*;
    match to {
        Discovered => [Stopped, Failed, Disabled].contains(&from),
        Validated => [Discovered, Stopped, Failed].contains(&from),
        Loaded | Disabled => from == Validated,
        Running => from == Loaded,
        Stopped => [Validated, Loaded, Running, Failed].contains(&from),
        Failed => [Discovered, Validated, Loaded, Running].contains(&from),
    }
}

/// The processes of these groups that have neither ended nor been told to.
fn survivors(groups: &str) -> Vec<String> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pgid=,stat=,pending=,args="]).output().unwrap();
    let is_alive = |line: &&str| {
        let columns: Vec<_> = line.split_whitespace().collect();
        groups.lines().any(|group| group == columns[0])
            && columns[1].starts_with('S')
            && columns[2].trim_matches('0').is_empty()
    };
    String::from_utf8_lossy(&listing.stdout).lines().filter(is_alive).map(str::to_owned).collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1865), failure_persistence: None, max_shrink_iters: 32, ..Config::default() })]

    #[test]
    fn concurrent_orders_break_no_rule(clients in prop::collection::vec(prop::collection::vec(step(), 5..30), 2..5)) {
        let (log, pids) = (Arc::new(Mutex::new(Vec::<Transition>::new())), tempfile::NamedTempFile::new().unwrap());
        let (own, filter) = (log.clone(), Filter::new(&[], &["DEN*".to_owned()]).unwrap());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(3).enable_all().build().unwrap();
        runtime.block_on(async {
            let registry = Registry::new(filter, move |transition| own.lock().unwrap().push(transition.clone()));
            let spawn = |steps| tokio::spawn(perform(registry.clone(), steps, pids.path().to_owned()));
            futures::future::try_join_all(clients.into_iter().map(spawn)).await.unwrap();
            // Whatever came before, an App can still be brought up.
            assert_eq!(registry.load("a", Ok(definition("a", "last_", pids.path()))).await, Some(State::Running));
            registry.close().await;
            assert!(registry.list().is_empty());
        });
        prop_assert_eq!(survivors(&std::fs::read_to_string(pids.path()).unwrap()), Vec::<String>::new());
        let mut states = HashMap::new();
        for Transition { app, from, to, cause } in log.lock().unwrap().iter() {
            let before = states.insert(app, *to);
            prop_assert!(!cause.is_empty() && (app != "denied" || *to != State::Loaded));
            match from {
                Some(from) => prop_assert!(before == Some(*from) && is_legal(*from, *to), "{app}: {from:?} to {to:?}"),
                None => prop_assert!(*to == State::Discovered && before != Some(State::Running)),
            }
        }
    }
}
