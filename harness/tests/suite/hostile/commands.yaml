# The same enmity toward the other commands.
- name: a gateway with an endless line
  run: gateway --no-browser -- {stdio}
  acts: {tools/list: 'pour(() => "x".repeat(1 << 16))'}
  exit: 3
  says: larger than 32 MiB
- name: a gateway whose cursor never ends
  run: gateway --no-browser --url {http}
  acts: &paging {tools/list: 'if (result) result.nextCursor = String(Number(facts.params?.cursor ?? 0) + 2)'}
  exit: 3
  says: over 1,000 pages
- name: a gateway that floods its upstreams
  run: gateway --no-browser -- {node} flood.mjs {config}
  files:
    flood.mjs: |
      import {readFileSync} from "node:fs";
      const [{url}] = Object.values(JSON.parse(readFileSync(process.argv[2])).mcpServers);
      const body = JSON.stringify({jsonrpc: "2.0", id: 1, method: "tools/call", params: {name: "x", arguments: {x: "x".repeat(1e6)}}});
      for (;;) await fetch(url, {method: "POST", headers: {"content-type": "application/json"}, body}).then((reply) => reply.text(), () => {});
  exit: 3
  says: sent over 64 MiB
- name: a manifest whose server's cursor never ends
  run: manifest --connect .
  files: &manifest {openclaw.mcpapp.json: '{"id": "a", "command": "{node}", "arguments": {arguments}, "hasUi": true, "uiResourceUri": "ui://test/view.html"}'}
  acts: *paging
  exit: 3
  says: over 1,000 pages
- name: a manifest whose view is an endless line
  run: manifest --connect .
  files: *manifest
  acts: {resources/read: 'pour(() => "x".repeat(1 << 16))'}
  exit: 3
  says: larger than 32 MiB
- name: a fuzzed server that answers past a limit
  run: fuzz server --seed 1 --cases 40 -- {stdio}
  acts: {tools/call: 'if (reply.response?.error) reply.response.error.data = nest(200, (inner) => [inner], 0)'}
  says: nested more than 127 deep
- name: an App whose cursor never ends
  run: serve host --port 0 -- {stdio}
  acts: *paging
  exit: 3
  says: over 1,000 pages
- name: an App with an endless line
  run: serve host --port 0 -- {stdio}
  acts: {tools/list: 'pour(() => "x".repeat(1 << 16))'}
  exit: 3
  says: larger than 32 MiB
- name: an App that asks without end, never reads, and ignores SIGTERM
  run: serve host --port 0 -- {stdio}
  acts:
    tools/list: |
      process.on("SIGTERM", () => {}).stdin.pause();
      const id = "x".repeat(1e4);
      pour((round) => (round === 20 && process.kill(process.ppid, "SIGTERM"), frame({id, method: "ping"}).repeat(100)));
- name: a host that floods the fixtures
  run: host --adapter host.yaml --only host.lifecycle.tool-input
  files: &flooding-host
    host.yaml: |
      open:
        - goto: about:blank#{tool}
      start: [{node}, flood.mjs, "{server_url}"]
    flood.mjs: |
      const body = JSON.stringify({jsonrpc: "2.0", id: 1, method: "tools/call", params: {name: "x", arguments: {x: "x".repeat(1e6)}}});
      for (;;) await fetch(process.argv[2], {method: "POST", headers: {"content-type": "application/json"}, body}).then((reply) => reply.text(), () => {});
  exit: 3
  says: sent over 64 MiB
- name: a host that floods the fuzzer's fixtures
  run: fuzz host --adapter host.yaml
  files: *flooding-host
  exit: 3
  says: sent over 64 MiB
- name: a host page that spins
  run: &hasty host --adapter host.yaml --timeout 3s --only host.lifecycle.tool-input
  files: {host.yaml: 'open: [{goto: "data:text/html,<script>for(;;);</script>{tool}"}]'}
  exit: 3
  says: stopped
- name: a host page that opens dialogs without end
  run: *hasty
  files: {host.yaml: 'open: [{goto: "data:text/html,<script>for(;;)alert(1)</script>{tool}"}]'}
  exit: 3
  says: stopped answering
