name: made-up cursor
scope: {rough: true}
steps:
  - request: {probe: invalid-cursor, method: tools/list, params: {cursor: mcp-apps-test-made-up}}
---
name: unknown tool
scope: {rough: true}
steps:
  - request: {probe: unknown-tool, method: tools/call, params: {name: mcp-apps-test-made-up, arguments: {}}}
---
name: call without a name
scope: {rough: true}
steps:
  - request: {probe: nameless-call, method: tools/call, params: {arguments: {}}, optional: true}
  - request: {probe: barrier, method: "{barrier}"}
---
# Only read-only tools get wrong arguments. The steps are optional so that the barrier follows even a crash.
name: missing argument
scope: {rough: true, needs: [demanding_tool]}
steps:
  - request: {probe: missing-argument, method: tools/call, params: {name: "{demanding_tool}", arguments: {}}, optional: true}
  - request: {probe: barrier, method: "{barrier}"}
---
name: mistyped argument
scope: {rough: true, needs: [typed_tool]}
steps:
  - request:
      probe: mistyped-argument
      method: tools/call
      params: {name: "{typed_tool}", arguments: "{mistyped_arguments}"}
      optional: true
  - request: {probe: barrier, method: "{barrier}"}
