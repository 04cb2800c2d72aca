name: missing resource
scope: {rough: true, needs: [resources]}
steps:
  - request: {probe: missing-resource, method: resources/read, params: {uri: "ui://mcp-apps-test.invalid/made-up"}}
---
name: URI of an earlier build
scope: {rough: true, needs: [stale_uri]}
steps:
  - request: {probe: stale-uri, method: resources/read, params: {uri: "{stale_uri}"}}
---
name: invalid URIs
scope: {rough: true, needs: [resources]}
steps:
  - request: {probe: invalid-uri, method: resources/read, params: {uri: ""}, optional: true}
  - request: {probe: invalid-uri, method: resources/read, params: {uri: "ui://[not a uri"}, optional: true}
  - request: {probe: invalid-uri, method: resources/read, params: {uri: 7}, optional: true}
  - request: {probe: barrier, method: "{barrier}"}
