"""Cases that are sent and judged in a second of a whole run, its start included."""

import json

from measure import BINARY, ROOT, SCRATCH, VANILLA, head, measure, row, scripted, serving

STDIO = ["node", VANILLA, "--stdio"]


def ours(*words: object) -> tuple[float, float]:
    report = SCRATCH / "report.json"
    flags = ["--seed", 1, "--time", "40s", "--json", report, "--findings", SCRATCH / "findings"]
    seconds, megabytes = measure([BINARY, "fuzz", words[0], *flags, *words[1:]], ROOT)
    return json.loads(report.read_text())["cases"] / seconds, megabytes


def rival(protocol: str, endpoint: str, runs: int) -> tuple[float, float]:
    flags = ["--no-network", "--mode", "tools", "--seed", 1, "--runs", runs, "--fs-root", SCRATCH]
    seconds, megabytes = measure([ROOT / ".tools/mcp-fuzzer/bin/mcp-fuzzer", *flags, "--protocol", protocol, "--endpoint", endpoint])
    summary = json.loads((SCRATCH / "reports/run_summary.json").read_text())
    return summary["tools"]["total_runs"] / seconds, megabytes


def beside(name: str, own: tuple[float, float], other: tuple[float, float]) -> None:
    row(name, f"{own[0]:,.0f}", f"{other[0]:,.0f}", f"{own[0] / other[0]:.1f}")


head("`fuzz server` on `basic-vanillajs`", "Cases a second", "`mcp-fuzzer` 0.7.0", "Ratio")
beside("stdio", ours("server", "--fuzz-tool", "*", "--", *STDIO), rival("stdio", " ".join(map(str, STDIO)), 20_000))
with serving(VANILLA) as url:
    beside("HTTP", ours("server", "--fuzz-tool", "*", url), rival("streamablehttp", url, 1000))

print()
head("In the browser", "Bridge messages a second")
for name, words in {
    "`fuzz view`, a view with no SDK": ["view", "--", "node", *scripted(1, 1, 0), "--stdio"],
    "`fuzz view`, `basic-vanillajs`": ["view", "--call-all", "--", *STDIO],
    # It relays calls of hidden tools, and cutting that finding down would be timed too.
    "`fuzz host`, the AppBridge page": ["host", "--adapter", "peers/hosts/app-bridge.yaml", "--only", "host.works.survives-input"],
}.items():
    row(name, f"{ours(*words)[0]:,.0f}")
