//! Starts the programs of `peers/`, over stdio or on a free loopback port.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

const START_LIMIT: Duration = Duration::from_secs(60);

/// The official example servers, as `@modelcontextprotocol/server-NAME`.
pub const OFFICIAL: [&str; 8] = [
    "basic-vanillajs",
    "basic-react",
    "basic-vue",
    "debug",
    "budget-allocator",
    "cohort-heatmap",
    "system-monitor",
    "threejs",
];

/// The servers of other SDKs, and an official one on the 1.x SDK.
pub const OTHERS: [&str; 4] = ["basic-vanillajs-v1", "fastmcp", "mcp-ui-app", "mcp-ui-legacy"];

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A path under `.tools`, such as `bin/node`, `bin/python` or `bin/geckodriver`.
pub fn tool(path: &str) -> PathBuf {
    let path = workspace().join(".tools").join(path);
    assert!(path.exists(), "{} is missing: run scripts/setup", path.display());
    path
}

/// A server of [`OFFICIAL`] or [`OTHERS`].
pub struct Peer {
    /// The program and arguments that serve HTTP on loopback port `$PORT`.
    pub command: Vec<String>,
}

impl Peer {
    pub fn named(name: &str) -> Self {
        let ours = |file: &str| workspace().join("peers").join(file);
        let node = |script| vec![tool("bin/node"), "--import".into(), ours("loopback.mjs"), script];
        let command = match name {
            "fastmcp" => vec![tool("bin/python"), ours("fastmcp_app.py")],
            "mcp-ui-app" | "mcp-ui-legacy" => node(ours(&format!("{name}.mjs"))),
            "basic-vanillajs-v1" => node(tool("node_modules/basic-vanillajs-v1/dist/index.js")),
            _ => node(tool(&format!("node_modules/@modelcontextprotocol/server-{name}/dist/index.js"))),
        };
        Self { command: command.iter().map(|part| part.display().to_string()).collect() }
    }

    /// What to put after `server --`.
    pub fn stdio(&self) -> Vec<String> {
        [self.command.clone(), vec!["--stdio".to_owned()]].concat()
    }

    pub fn http(&self) -> Listening {
        Listening::start(Command::new(&self.command[0]).args(&self.command[1..]))
    }

    /// The legacy HTTP+SSE transport, which FastMCP and the mcp-ui servers have.
    pub fn sse(&self) -> Listening {
        Listening::start(Command::new(&self.command[0]).args(&self.command[1..]).arg("--sse"))
    }
}

/// A running server, killed on drop.
pub struct Listening {
    pub url: String,
    child: Child,
}

impl Listening {
    /// Runs the command with `PORT=0`, and waits for `peer listening on port N` on its stderr.
    pub fn start(command: &mut Command) -> Self {
        command.env("PORT", "0").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut server = Self { url: String::new(), child };

        let (announce, announced) = mpsc::channel();
        // Reads to the end, so that the server never blocks on a full pipe.
        thread::spawn(move || {
            for line in stderr.lines().map_while(Result::ok) {
                match line.strip_prefix("peer listening on port ") {
                    Some(port) => drop(announce.send(port.to_owned())),
                    None => eprintln!("{line}"),
                }
            }
        });
        let port = announced.recv_timeout(START_LIMIT).unwrap_or_else(|_| panic!("{command:?} never listened"));
        server.url = format!("http://127.0.0.1:{port}/mcp");
        server
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The official SDK's client is the witness that our peer programs work, whatever our own checks say of them.
#[test]
fn the_official_client_lists_each_peers_tools() {
    const CLIENT: &str = r#"
        const from = (path) => import(`@modelcontextprotocol/sdk/client/${path}.js`);
        const [kind, target, ...args] = process.argv.slice(1);
        const [Transport] = Object.entries(await from(kind)).find(([name]) => name.endsWith("ClientTransport")).slice(1);
        const client = new (await from("index")).Client({ name: "witness", version: "1" });
        await client.connect(new Transport(kind === "stdio" ? { command: target, args } : new URL(target)));
        console.log((await client.listTools()).tools.length);
        await client.close();"#;
    let count_tools = |kind: &str, target: &[String]| {
        let mut node = Command::new(tool("bin/node"));
        node.current_dir(tool("")).args(["--input-type=module", "--eval", CLIENT, "--", kind]).args(target);
        let output = node.output().unwrap();
        let count = String::from_utf8_lossy(&output.stdout).trim().parse::<usize>();
        count.unwrap_or_else(|_| panic!("{kind} {target:?}: {}", String::from_utf8_lossy(&output.stderr)))
    };
    for name in OFFICIAL[..1].iter().chain(&OTHERS) {
        let peer = Peer::named(name);
        let tools = count_tools("stdio", &peer.stdio());
        assert!(tools > 0, "{name}");
        assert_eq!(count_tools("streamableHttp", std::slice::from_ref(&peer.http().url)), tools, "{name}");
        if !name.starts_with("basic") {
            assert_eq!(count_tools("sse", std::slice::from_ref(&peer.sse().url)), tools, "{name}");
        }
    }
}
