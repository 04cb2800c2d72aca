# {barrier} is a method that the server is known to answer.
name: request ids
steps:
  - request: {probe: id, method: "{barrier}", id: 0}
  - request: {probe: id, method: "{barrier}", id: 9007199254740991}
  - request: {probe: id, method: "{barrier}", id: "7000007"}
  - request: {probe: id, method: "{barrier}", id: "zählt-✓"}
---
name: unknown notification
scope: {rough: true}
steps:
  - notify: {probe: unknown-notification, method: notifications/mcp-apps-test/made-up}
  - request: {probe: barrier, method: "{barrier}"}
---
name: unknown method
scope: {rough: true}
steps:
  - request: {probe: unknown-method, method: mcp-apps-test/made-up}
---
name: stray cancellation
scope: {rough: true, needs: [cancellations]}
steps:
  - notify: {probe: cancel, method: notifications/cancelled, params: {requestId: never-sent}}
  - notify: {probe: cancel, method: notifications/cancelled, params: {}}
  - request: {probe: barrier, method: "{barrier}"}
---
name: batch
scope: {rough: true, needs: [batches]}
steps:
  - raw:
      probe: batch
      text: '[{"jsonrpc":"2.0","id":"batch-1","method":"ping"},{"jsonrpc":"2.0","id":"batch-2","method":"ping"}]'
  - request: {probe: barrier, method: "{barrier}"}
