"""The commands that read and write files, beside the time that the binary needs to start, and the rest that users call."""

import json

from measure import BINARY, SCRATCH, VANILLA, compare, grow, head, head_of_growth, measure, scripted, serving

ALL_REPORTS = [word for flag in ["json", "junit", "html", "sarif", "markdown"] for word in [f"--{flag}", f"out.{flag}"]]


def manifests(count: int) -> list[object]:
    for number in range(count):
        folder = SCRATCH / f"manifests-{count}/app{number}"
        folder.mkdir(parents=True)
        manifest = {"id": f"app{number}", "toolNamePrefix": f"app{number}_", "command": "node", "arguments": ["server.js"]}
        (folder / "openclaw.mcpapp.json").write_text(json.dumps(manifest))
    return [BINARY, "manifest", f"manifests-{count}"]


head("Command", "Time", "Ratio", "Memory")
with serving(VANILLA) as url:
    measure([BINARY, "server", url, "--call-all", "--transcript", "run.jsonl", "--json", "run.json"])
    commands = {
        "`--version`": [BINARY, "--version"],
        "`list`": [BINARY, "list"],
        "`explain`": [BINARY, "explain", "server.resource.exists"],
        "`manifest`, one file": manifests(1),
        "`report`, one run": [BINARY, "report", "run.json", "--html", "out.html"],
        "`replay`, `basic-vanillajs`": [BINARY, "replay", "run.jsonl"],
        "`init`, `basic-vanillajs`": ["sh", "-c", f"rm -f mcp-apps-test.yaml; exec {BINARY} init {url}"],
    }
    compare(commands, 15)
(SCRATCH / "mcp-apps-test.yaml").unlink()

print()
head("Beside the start of a browser", "Time", "Ratio", "Memory")
gateway = [BINARY, "gateway", "--url", "http://127.0.0.1:{port}/mcp", "--", BINARY, "serve", "host", "--port", "{port}", "--apps", "{manifests}"]
compare({"`doctor`": [BINARY, "doctor"], "`demo`": [BINARY, "demo"], "`gateway`, the reference": gateway}, 3)

print()
head_of_growth()
for tools in [300, 3000]:
    with serving(*scripted(tools, tools // 10, 0)) as url:
        measure([BINARY, "server", url, "--no-browser", "--transcript", f"{tools}.jsonl", "--json", f"{tools}.json"])
grow("`replay` to every report, 3,000 tools and 300 views", *([BINARY, "replay", f"{tools}.jsonl", *ALL_REPORTS] for tools in [300, 3000]))
grow("`report`, a grid of 50 runs", *([BINARY, "report", *["300.json"] * runs, "--html", "out.html"] for runs in [5, 50]))
grow("`manifest`, 2,000 files", manifests(200), manifests(2000))
