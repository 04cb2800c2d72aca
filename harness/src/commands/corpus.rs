//! `fuzz corpus`: seeds and a dictionary for a coverage-guided fuzzer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use arbitrary::Unstructured;
use cases::fuzz::messages;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::files::read_text;
use crate::output;

/// libFuzzer makes inputs as long as the longest seed, and runs slower for it.
const LONGEST_SEED: usize = 4096;
/// libFuzzer drops a longer word.
const LONGEST_WORD: usize = 64;
const MOST_WORDS: usize = 500;
const DRAWS_PER_SEED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Gets the folders server, view and host, each with what that side reads, and a dictionary beside each
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A saved answer to tools/list, so that the seeds use your tools and their schemas
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The same seed writes the same files
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many seeds each folder gets, at most
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    cases: u32,
}

type Generator = fn(&mut Unstructured, &[Value]) -> arbitrary::Result<String>;

pub fn run(Args { out, tools, seed, cases }: Args) -> anyhow::Result<u8> {
    let tools = tools.map_or_else(|| Ok(vec![sample_tool()]), |path| read_tools(&path))?;
    let sides: [(_, Generator); 3] =
        [("server", messages::to_server), ("view", messages::to_view), ("host", |u, _| messages::to_host(u))];
    for (side, generate) in sides {
        let (folder, seeds) = (out.join(side), draw(generate, &tools, seed, cases as usize));
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        // Named by content, so that a second run adds to a corpus and overwrites nothing else.
        for seed in &seeds {
            let name: String = Sha256::digest(seed)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
            let path = folder.join(name);
            std::fs::write(&path, seed).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let (path, words) = (folder.with_extension("dict"), dictionary(&seeds));
        output::write_whole(&path, words.concat().as_bytes())?;
        let (seeds, words) = (wire::text::count(seeds.len(), "seed"), wire::text::count(words.len(), "word"));
        output::print(&format!("{seeds} in {}, {words} in {}\n", folder.display(), path.display()))?;
    }
    Ok(0)
}

fn sample_tool() -> Value {
    let item = json!({"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}});
    json!({
        "name": "search",
        "_meta": {"ui": {"resourceUri": "ui://search/results.html"}},
        "inputSchema": {"type": "object", "required": ["query"], "properties": {
            "query": {"type": "string", "maxLength": 40},
            "limit": {"type": "integer", "minimum": 1, "maximum": 50},
            "order": {"enum": ["name", "price"]},
        }},
        "outputSchema": {"type": "object", "required": ["items"], "properties": {
            "items": {"type": "array", "minItems": 1, "items": item},
        }},
    })
}

fn read_tools(path: &Path) -> anyhow::Result<Vec<Value>> {
    let saved = wire::rpc::parse(&read_text(path)?).with_context(|| format!("{} is not JSON", path.display()))?;
    let tools = [&saved["result"]["tools"], &saved["tools"], &saved].into_iter().find_map(Value::as_array);
    let tools = tools.filter(|tools| !tools.is_empty() && tools.iter().all(|tool| tool["name"].is_string()));
    tools.cloned().with_context(|| format!("{} needs `tools`: a list of tools, each with a `name`", path.display()))
}

fn draw(generate: Generator, tools: &[Value], seed: u64, count: usize) -> BTreeSet<String> {
    let (mut rng, mut entropy, mut seeds) = (fastrand::Rng::with_seed(seed), [0; 512], BTreeSet::new());
    for _ in 0..count * DRAWS_PER_SEED {
        rng.fill(&mut entropy);
        let drawn = generate(&mut Unstructured::new(&entropy), tools).ok();
        // AFL++ skips an empty seed.
        seeds.extend(drawn.filter(|text| (1..=LONGEST_SEED).contains(&text.len())));
        if seeds.len() == count {
            break;
        }
    }
    seeds
}

/// The commonest keys and values of the seeds, a line each, in the format that libFuzzer and AFL++ share.
fn dictionary(seeds: &BTreeSet<String>) -> Vec<String> {
    let mut uses = BTreeMap::<_, usize>::new();
    let mut waiting: Vec<_> = seeds.iter().filter_map(|seed| wire::rpc::parse(seed).ok()).collect();
    while let Some(value) = waiting.pop() {
        match value {
            Value::Array(items) => waiting.extend(items),
            Value::Object(members) => members.into_iter().for_each(|(key, member)| {
                *uses.entry(format!("{}:", Value::from(key))).or_default() += 1;
                waiting.push(member);
            }),
            scalar => *uses.entry(scalar.to_string()).or_default() += 1,
        }
    }
    let mut words: Vec<_> = uses.into_iter().filter(|(word, _)| word.len() <= LONGEST_WORD).collect();
    words.sort_by_key(|(_, uses)| std::cmp::Reverse(*uses));
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    let line = |(word, _): (String, _)| format!("\"{}\"\n", word.bytes().map(escape).collect::<String>());
    words.into_iter().take(MOST_WORDS).map(line).collect()
}
