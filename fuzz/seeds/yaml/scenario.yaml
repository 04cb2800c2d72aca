name: order
scope: {era: stateless, transports: [http]}
steps:
  - call: {tool: find, arguments: &same {city: "Å", count: 2}}
  - request: {method: tools/list, id: a, params: *same, headers: {Accept: null}}
  - expect: {path: "$.result.tools[?@.name == 'find']", equals: 1.5}
  - capture: {first: $.result.content}
  - raw:
      text: |
        {"cut":
---
steps:
  - open: {tool: find, context: {theme: dark}, handshake: hold}
  - type: {into: "#name", text: "a\n"}
  - send: {method: ping, id: 1}
  - deliver: result
  - teardown
