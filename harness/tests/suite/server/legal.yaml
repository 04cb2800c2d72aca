# Servers that look odd and break no rule. ../scripted/faults.mjs explains the paths.
- {legal: only the stateless era, server: {eras: [stateless]}}
- {legal: only a handshake and no sessions, server: {eras: [handshake], sessions: false}}
- {legal: the oldest revision, server: {eras: [handshake], versions: ["2024-11-05"]}}
- {legal: batches in the one revision that has them, server: {eras: [handshake], versions: ["2025-03-26"], batches: true}}
- {legal: one entry a page, server: {pageSize: 1}}
- legal: an empty string as a cursor
  server: {pageSize: 1, faults: [{when: {params/cursor: ""}, set: {result/tools: []}, remove: [result/nextCursor]}]}
  when: {method: tools/list, params/cursor: "1"}
  set: {result/nextCursor: ""}
- {legal: a view that is not listed, when: {method: resources/list}, set: {result/resources: []}}
- {legal: a view in a blob, set: {item/blob: "PCFET0NUWVBFIGh0bWw+PHA+w6k="}, remove: [item/text]}
- legal: the view second among the contents, under a normalised URI
  set:
    read/contents:
      - {uri: "ui://test/view.css", mimeType: text/css, text: "p {}"}
      - {uri: "ui://TEST/view.html", mimeType: "text/html;profile=mcp-app", text: "<!DOCTYPE html><p>a"}
- legal: a byte order mark, a comment before the doctype, and rows in a template
  set: {item/text: "\uFEFF<!-- built -->\n<!doctype HTML><template>\n<tr><td>a</td></tr>\n</template>"}
- {legal: a view of 7 MB, server: {views: {"ui://test/view.html": {html: "<!DOCTYPE html><p>a", padding: 7000000}}}}
- legal: keys from the future, and wildcard origins
  set:
    ui/csp: {connectDomains: ["wss://*.api.invalid:8443"], frameDomains: [], wasmUnsafeEval: true}
    ui/permissions: {camera: {}, usb: {}}
    ui/future: 1
    tool/_meta/ui~1resourceUri: "ui://test/view.html"
    tool/_meta/ui/entrypoints: [{type: future}]
- legal: code from a declared wildcard, and an undeclared origin in a comment and a link
  set:
    item/text: '<!DOCTYPE html><!-- <script src="https://b.invalid"> --><script src="https://X.cdn.invalid/a.js"></script><a href="https://b.invalid">b</a>'
    ui/csp/resourceDomains: ["https://*.cdn.invalid"]
- {legal: an image beside the text, set: {call/content/1: {type: image, data: "AAAA", mimeType: image/png}}}
- {legal: half an emoji in a text, server: {faults: [{when: {method: tools/call}, replace: ['"text":"', '"text":"\ud83d']}]}}
- legal: a draft-07 schema, a format that is not met and a whole number written as a fraction
  server: {faults: [{when: {method: tools/call}, replace: ['"structuredContent":{', '"structuredContent":{"count":2.0,']}]}
  set:
    tool/outputSchema:
      $schema: "http://json-schema.org/draft-07/schema#"
      type: object
      properties: {count: {type: integer}, pair: {items: [{}, {}]}, given: {properties: {city: {format: email}}}}
- {legal: a schema that refers to another site, set: {tool/outputSchema: {type: object, $ref: "https://schemas.invalid/a.json"}}}
- {legal: a tool that refuses the generated arguments, set: {call/isError: true}}
- legal: logs, progress and a ping before the result
  when: {params/_meta/progressToken: progress-0, era: handshake}
  set:
    before:
      - {jsonrpc: "2.0", method: notifications/message, params: {level: info, data: a}}
      - {jsonrpc: "2.0", method: notifications/progress, params: {progressToken: progress-0, progress: 0}}
      - {jsonrpc: "2.0", method: notifications/progress, params: {progressToken: progress-0, progress: 0.5}}
      - {jsonrpc: "2.0", id: 1, method: ping}
- legal: no tools for a client without Apps
  when: {method: tools/list, apps: false, guard: null}
  set: {result/tools: []}
- {legal: lines that end in CRLF, over: stdio, set: {ending: "\r\n"}}
- {legal: silence to a method from the future, over: stdio, server: {eras: [handshake]}, when: {method: server/discover}, set: {hang: true}}
- {legal: an exit unless initialize comes first, over: stdio, server: {eras: [handshake]}, when: {method: server/discover}, set: {exit: 1}}
- {legal: silence to what is not JSON, over: stdio, when: {guard: json}, set: {hang: true}}
- {legal: indented messages on event streams, over: http, server: {streams: true}, set: {indent: 1}}
- {legal: streams that have to be resumed, over: http, when: {method: resources/read, era: handshake}, set: {resume: true}}
- {legal: a listening stream that stays silent, over: http, when: {verb: GET}, set: {hang: true}}
- {legal: a rate limit on one probe, over: http, when: {guard: tool}, set: {status: 429, body: Slow down}}
- {legal: sessions that the client may not end, over: http, when: {verb: DELETE}, set: {status: 405}}
