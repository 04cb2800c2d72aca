# These are played last: an error without an id could be mistaken for the answer to a later probe.
name: unparsable JSON
scope: {rough: true}
steps:
  - raw: {probe: bad-json, text: '{"jsonrpc": "2.0", "method": '}
  - request: {probe: barrier, method: "{barrier}"}
---
name: request without a method
scope: {rough: true}
steps:
  - raw: {probe: bad-request, text: '{"jsonrpc": "2.0", "id": "no-method", "method": 7}'}
  - request: {probe: barrier, method: "{barrier}"}
