"""Prints the table in docs/performance.md. Rounds are interleaved, so that a busy moment slows every command alike."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NODE = str(ROOT / ".tools/bin/node")
PACKAGES = ROOT / ".tools/node_modules/@modelcontextprotocol"
SUITE = ROOT / "harness/tests/suite"
BINARY = str(Path(sys.argv[1]).resolve())


@contextmanager
def serving(*arguments: object):
    command = [NODE, *map(str, arguments)]
    server = subprocess.Popen(command, env={**os.environ, "PORT": "0"}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    try:
        port = next(line for line in server.stderr if line.startswith("peer listening")).split()[-1]
        subprocess.Popen(["cat"], stdin=server.stderr, stdout=subprocess.DEVNULL)
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        server.kill()


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command's own process."""
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    # 1 is a verdict; anything else means that the work was not done.
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} could not run")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def compare(commands: dict[str, list[str]], rounds: int, folder: str) -> None:
    """Each command's median, and its ratio to the first one's."""
    samples = [[measure(command, folder) for command in commands.values()] for _ in range(rounds + 1)][1:]
    medians = [[statistics.median(values) for values in zip(*runs)] for runs in zip(*samples)]
    for name, (seconds, megabytes) in zip(commands, medians):
        print(f"| {name} | {seconds:.3f} s | {seconds / medians[0][0]:.2f} | {megabytes:.0f} MB |", flush=True)


def large_server(folder: str, views: int) -> Path:
    """25 tools for each view, and a megabyte of script in each."""
    script = "".join(f"function part{number}(a) {{ return [a, {number}].map(String).join('-'); }}\n" for number in range(15_000))
    html = (SUITE / "views/view.html").read_text().replace("<!--head-->", f"<script>{script}</script>")
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools = [
        {"name": f"tool-{number}", "inputSchema": schema, "annotations": {"readOnlyHint": True}, "_meta": {"ui": {"resourceUri": f"ui://bench/{number % views}"}}}
        for number in range(25 * views)
    ]
    result = {"content": [{"type": "text", "text": "Sunny"}], "structuredContent": {"city": "Oslo"}}
    config = {
        "tools": tools,
        "results": {tool["name"]: result for tool in tools},
        "views": {f"ui://bench/{number}": {"html": html.replace("Weather", f"Weather {number}")} for number in range(views)},
    }
    path = Path(folder, f"{views}.json")
    path.write_text(json.dumps(config))
    return path


def main() -> None:
    print("| Command | Time | Ratio | Memory |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        with serving("--import", ROOT / "peers/loopback.mjs", PACKAGES / "server-basic-vanillajs/dist/index.js") as url:
            official = [NODE, str(PACKAGES / "conformance/dist/index.js"), "server", "--url", url]
            ours = [BINARY, "server", url, "--call-all"]
            compare({"official suite, `basic-vanillajs`": official, "`server --no-browser`": [*ours, "--no-browser"], "`server`": ours}, 15, folder)
        scripted = SUITE / "scripted/server.mjs"
        # A child's peak memory starts from its parent's, so the large documents are made elsewhere.
        with ProcessPoolExecutor(1) as pool:
            configs = list(pool.map(large_server, [folder] * 2, [2, 20]))
        with serving(scripted, configs[0]) as small, serving(scripted, configs[1]) as large:
            for flags in (["--no-browser"], []):
                name = " ".join(["server", *flags])
                commands = {f"`{name}`, 50 tools and 2 views": [BINARY, "server", small, *flags], f"`{name}`, 500 tools and 20 views": [BINARY, "server", large, *flags]}
                compare(commands, 3, folder)


if __name__ == "__main__":
    main()
