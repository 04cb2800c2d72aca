"""Running and timing commands. Rounds are interleaved, so that a busy moment slows every command alike."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ROOT / ".tools/node_modules/@modelcontextprotocol"
SUITE = ROOT / "harness/tests/suite"
BINARY = os.environ["BINARY"]
VANILLA = PACKAGES / "server-basic-vanillajs/dist/index.js"
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)

Command = Sequence[object]


@contextmanager
def serving(*arguments: object) -> Iterator[str]:
    command = ["node", "--import", ROOT / "peers/loopback.mjs", *arguments]
    server = subprocess.Popen(command, env={**os.environ, "PORT": "0"}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    try:
        port = next(line for line in server.stderr if line.startswith("peer listening")).split()[-1]
        subprocess.Popen(["cat"], stdin=server.stderr, stdout=subprocess.DEVNULL)
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        server.kill()


def measure(command: Command, folder: Path = SCRATCH) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process that was waited for, which is never under this script's own."""
    began = time.perf_counter()
    words = [str(word) for word in command]
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    # 1 is a verdict; anything else means that the work was not done.
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(words)} could not run")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def head(*columns: str) -> None:
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def medians(commands: Sequence[Command], rounds: int) -> list[list[float]]:
    """The seconds and megabytes of each. A first round warms the caches."""
    samples = [[measure(command) for command in commands] for _ in range(rounds + 1)][1:]
    return [[statistics.median(values) for values in zip(*runs)] for runs in zip(*samples)]


def compare(commands: dict[str, Command], rounds: int) -> None:
    """Each command beside the first."""
    figures = medians(list(commands.values()), rounds)
    for name, (seconds, megabytes) in zip(commands, figures):
        row(name, f"{seconds:.3f} s", f"{seconds / figures[0][0]:.2f}", f"{megabytes:.0f} MB")


def head_of_growth() -> None:
    head("Ten times the input", "Small", "Large", "Time ratio", "Memory ratio")


def grow(name: str, small: Command, large: Command, rounds: int = 3) -> None:
    (few, little), (many, much) = medians([small, large], rounds)
    row(name, f"{few:.3f} s", f"{many:.3f} s, {much:.0f} MB", f"{many / few:.1f}", f"{much / little:.1f}")


def scripted(tools: int, views: int, megabytes: float) -> list[Path]:
    """Node's arguments for a server with this many read-only tools, and views of this size."""
    path = SCRATCH / f"{tools}-{views}-{megabytes}.json"
    # A child's peak memory starts from its parent's, so the large documents are made in another process.
    if (child := os.fork()) == 0:
        path.write_text(json.dumps(_config(tools, views, megabytes)))
        os._exit(0)
    os.waitpid(child, 0)
    return [SUITE / "scripted/server.mjs", path]


def _config(tool_count: int, views: int, megabytes: float) -> dict:
    lines = (f"function part{number}(a) {{ return [a, {number}].map(String).join('-'); }}\n" for number in range(int(15_000 * megabytes)))
    html = (SUITE / "views/view.html").read_text().replace("<!--head-->", f"<script>{''.join(lines)}</script>")
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools = [
        {"name": f"tool-{number}", "inputSchema": schema, "annotations": {"readOnlyHint": True}, "_meta": {"ui": {"resourceUri": f"ui://bench/{number % views}"}}}
        for number in range(tool_count)
    ]
    result = {"content": [{"type": "text", "text": "Sunny"}], "structuredContent": {"city": "Oslo"}}
    return {
        "tools": tools,
        "results": {tool["name"]: result for tool in tools},
        "views": {f"ui://bench/{number}": {"html": html.replace("Weather", f"Weather {number}")} for number in range(views)},
    }
