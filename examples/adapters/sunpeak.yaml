# sunpeak's inspector: npm install sunpeak@0.20.79, and put node_modules/.bin on PATH.
name: sunpeak
kind: web
start: [sunpeak, inspect, --server, "{server_url}", --port, "{port}"]
env: {CI: 1} # so that it opens no browser of its own
open:
  - goto: "http://127.0.0.1:{port}/?tool={tool}&toolInput={args}&autoRun=true&host=claude&theme=light&devOverlay=false"
close: [{click: "[data-testid=tool-selector] option[value=probe_echo]"}]
theme: [{click: "//button[.='Dark']"}]
