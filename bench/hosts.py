"""The whole host suite, against the time that each host needs to show one view."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from measure import BINARY, ROOT, SCRATCH, head, measure, row

ADAPTERS = {"AppBridge page": "peers/hosts/app-bridge.yaml", "Inspector": "examples/adapters/inspector.yaml"}


def appearances(transcript: Path) -> Iterator[float]:
    """The seconds from the end of each fixture to the first word of the next one's view."""
    ended = None
    for line in transcript.read_text().splitlines()[1:]:
        event = json.loads(line)
        fact = event["fact"].get("host", {"seen": {}})
        if "ended" in fact["seen"]:
            ended = event["ms"]
        elif ended and "probe" in fact["seen"] and fact["seen"]["probe"]["fixture"] == fact["during"]:
            yield (event["ms"] - ended) / 1000
            ended = None


head("`host`", "Whole suite", "One view", "Ratio", "Views shown")
for name, adapter in ADAPTERS.items():
    whole, _ = measure([BINARY, "host", "--adapter", adapter, "--transcript", SCRATCH / "run.jsonl"], ROOT)
    views = list(appearances(SCRATCH / "run.jsonl"))
    one = statistics.median(views)
    row(name, f"{whole:.1f} s", f"{one:.2f} s", f"{whole / one:.0f}", len(views) + 1)
