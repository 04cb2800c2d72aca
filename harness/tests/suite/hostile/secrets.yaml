# Each place where a user puts a secret. {secret} is the secret, which the server repeats in many spellings.
- name: a header
  run: server --no-browser --header 'X-Team:{secret}' {http}
- name: one cookie of several
  run: "server --no-browser --header 'Cookie: theme=dark; sid={secret}' {http}"
- name: a bearer token
  run: server --no-browser --bearer-env MINE {sse}
  env: {MINE: "{secret}"}
- name: the query of the URL
  run: server --no-browser {http}?k={secret}
- name: the password of the URL
  run: server --no-browser http://me:{secret}@{address}/mcp
- name: the path of the URL
  run: server --no-browser http://{address}/s/{secret}/mcp
- name: the value of a command's flag
  run: server --no-browser -- {stdio} --api-key {secret}
- name: a command's bare argument
  run: server --no-browser -- {stdio} {secret}
- name: a header in a command
  run: "server --no-browser -- {stdio} --header 'X-Team: {secret}'"
- name: the script of a shell
  run: server --no-browser -- sh -c 'A=b TOKEN={secret} exec {stdio}'
- name: our environment
  env: {SERVICE_TOKEN: "{secret}"}
- name: the arguments of a call
  run: 'server --no-browser --call ''show={"city": "Oslo", "password": "{secret}"}'' -- {stdio}'
- name: the URL of a WebDriver server
  run: server --no-browser --webdriver http://me:{secret}@grid.invalid -- {stdio}
- name: the env of an mcpServers file
  run: server --no-browser --config mcp.json
  files: {mcp.json: '{"mcpServers": {"a": {"command": "{node}", "args": {arguments}, "env": {"WEATHER": "{secret}"}}}}'}
- name: the headers of an mcpServers file
  run: server --no-browser --config mcp.json
  env: {MINE: "{secret}"}
  files: {mcp.json: '{"servers": {"a": {"url": "{http}", "headers": {"Authorization": "Bearer ${env:MINE}"}}}}'}
- name: the project file
  run: server --no-browser
  files: {mcp-apps-test.yaml: '{url: "{http}", headers: {X-Api-Key: "{secret}"}}'}
- name: a manifest's environment
  run: manifest --connect .
  files: {openclaw.mcpapp.json: '{"id": "a", "command": "{node}", "arguments": {arguments}, "environment": {"WEATHER": "{secret}"}}'}
- name: a manifest's header
  run: manifest --connect .
  files: {openclaw.mcpapp.json: '{"id": "a", "transport": "http", "url": "{http}", "headers": {"X-Team": "{secret}"}}'}
- name: our environment, under a manifest
  run: manifest --connect .
  env: {SERVICE_TOKEN: "{secret}"}
  files: {openclaw.mcpapp.json: '{"id": "a", "command": "{node}", "arguments": {arguments}}'}
- name: a gateway's header
  run: gateway --no-browser --timeout 2s --url {http} --header 'X-Team:{secret}'
- name: the log of the reference host
  run: serve host --port 0 -- {stdio} --api-key {secret}
  acts: {tools/list: 'reply.response = {...reply.response, result: undefined, error: {code: 1, message: "no {secret}"}}'}
  says: "no [redacted]"
- name: a fuzz run
  run: fuzz server --seed 1 --cases 200 --max-findings 4 --header 'X-Team:{secret}' {http}
  acts: {tools/call: 'if (facts.params?.arguments?.city === "{secret}") reply.response.id = "other"'}
- name: an adapter
  run: host --adapter host.yaml --timeout 5s --only host.lifecycle.tool-input
  files:
    host.yaml: |
      start: [sh, -c, 'echo "$WEATHER"; printf %s "$WEATHER" | base64; exec sleep 999']
      env: {WEATHER: "{secret}"}
      open: [{script: "console.error('{secret}'); throw new Error('{secret} {tool}')"}]
- name: a view that shows it, logs it and fails beside it
  run: server --only view.* --header 'X-Team:{secret}' {http}
  says: missing is not defined
  view: &telling
    script: |
      on.shown = () => {
        add("p", {textContent: "x".repeat(972) + "{secret}"});
        console.error("y".repeat(488) + "{secret}");
        post({"{secret}": btoa("{secret}")});
        const key = "{secret}", padding = "that leaves the key's start out"; missing();
      }
- name: --redact, with a view
  run: server --only view.* --redact $..private {http}
  says: missing is not defined
  view: *telling
