//! Runs each `mcp-apps-test` command of the README and the manual, in a folder that has what the pages take for granted.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::peers::launch::{tool, workspace};
use crate::scripted::{Scripted, for_all};

/// Each page with its commands. Those of `scripts/` and `cargo install` are run by CI itself and by `scripts/try-installs`.
fn pages() -> Vec<(String, Vec<String>)> {
    let manual = workspace().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = manual
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([workspace().join("README.md")]);
    let commands = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap().replace("\\\n", " ");
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0));
        let lines = blocks
            .flat_map(str::lines)
            .filter(|line| line.starts_with("mcp-apps-test ") || line.contains("<(mcp-apps-test "));
        (path.display().to_string(), lines.map(str::to_owned).collect())
    };
    pages.map(commands).collect()
}

fn furnish(server: &Scripted) {
    let folder = server.folder.path();
    let write = |name: &str, text: &str| {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), text).unwrap();
        std::fs::set_permissions(folder.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    };
    let copy = |name: &str, from: &str| write(name, &std::fs::read_to_string(workspace().join(from)).unwrap());
    let command = server.command();
    let script = format!("process.argv.splice(2, 0, {:?}, '--stdio'); import({:?})", command[2], command[1]);
    write("server.js", &script);
    write("dist/index.js", &script);
    write("bin/npm", &format!("#!/bin/sh\nexec {}", command.join(" ")));
    write("bin/my-gateway", "#!/bin/sh\ncp \"$1\" servers.json && exec fastmcp run servers.json");
    write("gateway.yaml", r#"{"mcpServers": {"alpha": {"url": "{alpha_url}"}, "beta": {"url": "{beta_url}"}}}"#);
    write(".vscode/mcp.json", r#"{"servers": {"weather": {"command": "node", "args": ["server.js"]}}}"#);
    write(
        "mcpapps/weather/openclaw.mcpapp.json",
        &json!({"id": "weather", "command": "node", "arguments": [folder.join("server.js")]}).to_string(),
    );
    copy("order.yaml", "cases/scenarios/examples/order-low-stock.yaml");
    copy("my-host.yaml", "examples/adapters/reference-host.yaml");
    for name in ["run.json", "old.json", "new.json"] {
        write(
            name,
            r#"{"format": 1, "results": [{"id": "server.resource.exists", "level": "MUST", "outcome": "pass", "subject": "server", "message": ""}]}"#,
        );
    }
}

/// A process group, killed on drop.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", &format!("kill -TERM -{}", self.0.id())]).stderr(Stdio::null()).status();
        let _ = self.0.wait();
    }
}

fn shell(line: &str, folder: &Path, port: u16) -> Command {
    let ours = Path::new(env!("CARGO_BIN_EXE_mcp-apps-test")).parent().unwrap().to_owned();
    let rest = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([folder.join("bin"), ours, tool("bin")].into_iter().chain(std::env::split_paths(&rest)));
    let mut command = Command::new("bash");
    command
        .args(["-c", line])
        .current_dir(folder)
        .env("PATH", path.unwrap())
        .env("PORT", port.to_string())
        .process_group(0);
    command.envs([
        ("FASTMCP_CHECK_FOR_UPDATES", "off"),
        ("FASTMCP_SHOW_SERVER_BANNER", "false"),
        ("FASTMCP_TELEMETRY_MODE", "off"),
    ]);
    command
}

fn run(line: &str, folder: &Path) -> Result<(), String> {
    let port = reference_host::free_port().unwrap();
    let mut line = ["3001", "8080"]
        .iter()
        .fold(line.replace("localhost", "127.0.0.1"), |line, usual| line.replace(usual, &port.to_string()));
    // One check shows that the command works; the suites have their own tests.
    for (command, id) in [("host", "host.handshake.responds"), ("gateway", "gateway.tools.all-listed")] {
        line = line.replace(&format!("mcp-apps-test {command} "), &format!("mcp-apps-test {command} --only {id} "));
    }
    let needed = match () {
        () if line.contains("--open") => {
            Some(format!("cd {} && node peers/hosts/serve.mjs app-bridge {port}", workspace().display()))
        }
        () if line.contains(&format!(":{port}/mcp")) && !line.contains("npm start") => Some("npm".to_owned()),
        () => None,
    };
    let _running = needed.map(|command| {
        let mut group =
            Group(shell(&command, folder, port).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(group.0.try_wait().unwrap().is_none(), "{command} ended");
            std::thread::yield_now();
        }
        group
    });
    let waits =
        line.starts_with("mcp-apps-test serve ") || line.contains("--manual") || line.contains("--fixture-port");
    if !waits || line.ends_with("serve server --stdio") {
        let output = shell(&line, folder, port).stdin(Stdio::null()).output().unwrap();
        let said = String::from_utf8_lossy_owned([output.stdout, output.stderr].concat());
        // Other people's gateways have faults, and our own test server is not made to stand fuzzing.
        let may_fail = ["fastmcp", "my-gateway", "fuzz server"].iter().any(|name| line.contains(name));
        return (output.status.success() || (may_fail && output.status.code() == Some(1)))
            .ok_or(format!("{line}\n{said}"));
    }
    // The default ports may be taken on a developer's machine.
    let line = line.split(" #").next().unwrap().to_owned();
    let line = if line.contains("port ") {
        line
    } else {
        line.replacen(" serve server", " serve server --port 0", 1).replacen(" serve host", " serve host --port 0", 1)
    };
    let mut group = Group(
        shell(&format!("exec {line} 2>&1"), folder, port).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
    );
    let mut said = BufReader::new(group.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    said.any(|said| said.contains("http://127.0.0.1:") && !said.starts_with("error"))
        .ok_or(format!("{line} printed no URL"))
}

#[test]
fn each_command_in_the_readme_and_the_manual_runs() {
    let pages = pages();
    assert!(pages.iter().map(|(_, commands)| commands.len()).sum::<usize>() > 25);
    for_all(&pages, |(page, commands)| {
        let tool = json!({"name": "get-weather", "inputSchema": {"type": "object"}, "_meta": {"ui": {"resourceUri": "ui://weather"}}});
        let result = json!({"content": [{"type": "text", "text": "Sunny"}], "structuredContent": {"city": "Oslo"}});
        let view = json!({"html": include_str!("../views/view.html")});
        let server = Scripted::new(
            json!({"tools": [tool], "results": {"get-weather": result}, "views": {"ui://weather": view}}),
        );
        furnish(&server);
        commands.iter().try_for_each(|line| run(line, server.folder.path())).map_err(|why| format!("{page}: {why}"))
    });
}
