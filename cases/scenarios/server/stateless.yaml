name: unsupported version
scope: {era: stateless}
steps:
  - request:
      probe: unsupported-version
      method: tools/list
      params: {_meta: {io.modelcontextprotocol/protocolVersion: "2099-01-01"}}
      headers: {MCP-Protocol-Version: "2099-01-01"}
  # If that was served, see whether the server at least checks the first request of a connection.
  - expect: {path: $.result}
  - connect: {}
  - request:
      probe: unsupported-version-first
      method: tools/list
      params: {_meta: {io.modelcontextprotocol/protocolVersion: "2099-01-01"}}
      headers: {MCP-Protocol-Version: "2099-01-01"}
---
name: request metadata
scope: {era: stateless}
steps:
  - request: {probe: no-capabilities, method: tools/list, params: {_meta: {io.modelcontextprotocol/clientCapabilities: null}}}
  - request: {probe: no-client-info, method: tools/list, params: {_meta: {io.modelcontextprotocol/clientInfo: null}}}
---
name: method and version headers
scope: {era: stateless, transports: [http]}
steps:
  - request: {probe: no-method-header, method: tools/list, headers: {Mcp-Method: null}}
  - request: {probe: method-mismatch, method: tools/list, headers: {Mcp-Method: resources/list}}
  - request: {probe: version-mismatch, method: tools/list, headers: {MCP-Protocol-Version: "2099-01-01"}}
  - request: {probe: lowercase-headers, method: tools/list, lowercase: true}
---
name: name header
scope: {era: stateless, transports: [http], needs: [view_uri]}
steps:
  - request: {probe: no-name-header, method: resources/read, params: {uri: "{view_uri}"}, headers: {Mcp-Name: null}}
  - request: {probe: name-mismatch, method: resources/read, params: {uri: "{view_uri}"}, headers: {Mcp-Name: "ui://other"}}
  - request:
      probe: encoded-name
      method: resources/read
      params: {uri: "{view_uri}"}
      headers: {Mcp-Name: "{encoded_view_uri}"}
---
name: parameter header
scope: {era: stateless, transports: [http], needs: [mirrored_call]}
steps:
  - request: {probe: parameter-mismatch, method: tools/call, params: "{mirrored_call}", headers: {"{mirrored_header}": "-7007"}}
---
name: no sessions
scope: {era: stateless, transports: [http], needs: [single_era]}
steps:
  - request: {probe: stray-session, method: "{barrier}", headers: {Mcp-Session-Id: made-up}}
  - http: {probe: delete, verb: DELETE}
  - http: {probe: get, verb: GET}
