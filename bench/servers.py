"""`server` beside the official conformance suite, and on large servers beside small ones."""

from measure import BINARY, PACKAGES, VANILLA, compare, grow, head, head_of_growth, scripted, serving

head("On `basic-vanillajs` over HTTP", "Time", "Ratio", "Memory")
with serving(VANILLA) as url:
    ours = [BINARY, "server", url, "--call-all"]
    official = ["node", PACKAGES / "conformance/dist/index.js", "server", "--url", url]
    compare({"Official suite": official, "`server --no-browser`": [*ours, "--no-browser"], "`server`": ours}, 15)

print()
head_of_growth()
for name, sizes, modes in [
    ("500 tools and 20 views of 1 MB", [(50, 2, 1), (500, 20, 1)], [["--no-browser"], []]),
    ("5,000 tools", [(500, 1, 0), (5000, 1, 0)], [["--no-browser"]]),
    ("a view of 10 MB", [(1, 1, 1), (1, 1, 10)], [["--no-browser"], []]),
]:
    with serving(*scripted(*sizes[0])) as small, serving(*scripted(*sizes[1])) as large:
        for flags in modes:
            grow(f"`{' '.join(['server', *flags])}`, {name}", [BINARY, "server", small, *flags], [BINARY, "server", large, *flags])
