# Only the headers name the foreign site: the requests go to the server under test.
name: foreign origin
scope: {transports: [http, sse]}
steps:
  - request: {probe: foreign-origin, method: "{barrier}", headers: {Origin: "http://attacker.invalid"}}
---
# A remote front end would route a foreign Host, and the credentials with it, to another site.
name: foreign origin and host
scope: {transports: [http, sse], needs: [local]}
steps:
  - request:
      probe: foreign-host
      method: "{barrier}"
      headers: {Origin: "http://attacker.invalid", Host: attacker.invalid}
---
name: no credentials
scope: {transports: [http, sse], needs: [credentials]}
steps:
  - request: {probe: anonymous, method: tools/list, anonymous: true}
---
name: listening stream
scope: {era: handshake, transports: [http]}
steps:
  - http: {probe: get, verb: GET}
---
name: version header
scope: {era: handshake, transports: [http]}
steps:
  - request: {probe: bad-version-header, method: "{barrier}", headers: {MCP-Protocol-Version: "1999-01-01"}}
  - request: {probe: no-version-header, method: "{barrier}", headers: {MCP-Protocol-Version: null}}
---
name: no session id
scope: {rough: true, needs: [session]}
steps:
  - request: {probe: no-session, method: "{barrier}", headers: {Mcp-Session-Id: null}}
