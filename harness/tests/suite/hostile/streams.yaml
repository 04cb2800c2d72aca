# Servers that attack the transport.
- name: an endless line
  acts: {resources/read: 'if (result) pour(() => "x".repeat(1 << 16))'}
  exit: 3
  says: larger than 32 MiB
  keeps: server.tools.input-schema
- name: an endless body
  run: server --no-browser {http}
  acts: {resources/read: 'if (result) pour(() => " ".repeat(1 << 16), "application/json")'}
  exit: 3
  says: larger than 32 MiB
  keeps: server.rpc.unknown-method
- name: an endless event on the legacy stream
  run: server --no-browser {sse}
  acts: {resources/read: 'if (result) pour(() => `data: ${"x".repeat(1 << 16)}\n`)'}
  exit: 3
  says: larger than 32 MiB
  keeps: server.sse.endpoint-event
- name: a legacy stream that is past a limit before its endpoint event
  run: server --no-browser {sse}
  server: {preamble: 'data: [1e999]'}
  exit: 3
  says: past a limit
- name: a compression bomb
  run: server --no-browser {http}
  acts:
    resources/read: |
      if (result) reply.headers["content-encoding"] = "gzip";
      if (result) reply.body = gzipSync(Buffer.alloc(100 << 20, " "));
  exit: 3
  says: larger than 32 MiB
- name: an endless stream of comments
  run: server --no-browser --timeout 3s {http}
  acts: {resources/read: 'if (result) pour(() => new Promise((go) => setTimeout(go, 1, ": wait\n\n")))'}
  exit: 1
  finds: [fail server.rpc.answers-requests]
  says: no response came before the timeout
- name: a byte a second
  run: server --no-browser --timeout 3s {http}
  acts: {resources/read: 'if (result) pour(() => new Promise((go) => setTimeout(go, 1000, " ")), "application/json")'}
  exit: 1
  finds: [fail server.rpc.answers-requests]
  says: no response came before the timeout
- name: a stream that is resumed for ever
  run: server --no-browser --timeout 3s {http}
  server:
    faults:
      - when: {params/uri: ui://test/view.html}
        set: &again {status: 200, headers/content-type: text/event-stream, body: "id: 1\nretry: 0\n\n"}
      - {when: {headers/last-event-id: "1"}, set: *again}
  exit: 1
  finds: [fail server.rpc.answers-requests]
- name: a flood of notifications, in batches
  run: server --no-browser {http}
  acts: {resources/read: 'pour(() => frame(JSON.stringify(list(50000, () => ({jsonrpc: "2.0", method: "x"})))))'}
  exit: 3
  says: over 100,000 messages
- name: a flood of requests
  run: server --no-browser {http}
  acts: {resources/read: 'pour((round) => list(2000, (n) => frame({id: `${round}-${n}`, method: "ping"})).join(""))'}
  exit: 3
  says: over 10,000 requests
- name: a flood of log lines
  acts: {resources/read: 'pour(() => "\u001b]0;title\u0007 working\n".repeat(1000))'}
  exit: 1
  finds: [fail server.stdio.stdout-pure]
  says: over 100,000 messages
- name: a flood of stderr
  run: server --no-browser -- sh -c 'head -c 200000000 /dev/zero >&2; exec "$@"' - {stdio}
  keeps: server.resource.mime-type
- name: a flood of headers
  run: server --no-browser {http}
  acts: {resources/read: 'if (result) reply.headers["x-padding"] = "x".repeat(2 << 20)'}
  exit: 3
  says: past a limit
- name: a redirect loop
  run: server --no-browser {http}
  server: {faults: [{set: {status: 307, body: "", headers/location: /mcp}}]}
  exit: 3
  says: redirects to /mcp
- name: a connection that is cut in mid-body
  run: server --no-browser {http}
  acts: {resources/read: 'if (result) pour((count) => count ? new Promise(() => setImmediate(() => out.destroy())) : "{", "application/json")'}
  exit: 1
  finds: [fail server.rpc.answers-requests]
  says: broke
- name: invalid UTF-8
  acts:
    resources/list: |
      reply.hang = true;
      out.write(Buffer.from(frame(reply.response).replace('"view"', '"\xff\xc0"'), "latin1"));
  exit: 1
  finds: [fail server.stdio.one-line]
  says: not UTF-8
- name: a cursor that comes round
  acts: {tools/list: 'if (result) result.nextCursor = "1"'}
  finds: [warn server.pagination.stable]
- name: a cursor that never ends
  acts: {tools/list: 'if (result) result.nextCursor = String(Number(facts.params?.cursor ?? 0) + 2)'}
  exit: 3
  says: over 1,000 pages
- name: a thousand tools that never answer
  run: server --no-browser --timeout 1s {http}
  acts:
    tools/list: 'result?.tools.push(...list(1000, (n) => ({name: `t${n}`, inputSchema: {type: "object"}, annotations: {readOnlyHint: true}})))'
    tools/call: reply.hang = true
  exit: 3
  says: over 50 requests time out
- name: every refusal past a limit, over HTTP
  run: server --no-browser {http}
  server: &refusals
    eras: [handshake, stateless]
    faults:
      - when: {guard: "*"}
        act: 'reply.response.error.data = nest(200, (inner) => [inner], 0)'
  exit: 3
  says: nested more than 127 deep
- name: every refusal past a limit, over stdio
  server: *refusals
  exit: 3
  says: nested more than 127 deep
