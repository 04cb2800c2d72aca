# Faults against the rules of one transport. ../scripted/faults.mjs explains the paths.
- {trips: fail stdio.stdout-pure, over: stdio, says: Listening, server: {banner: Listening on stdio}}
- {trips: fail stdio.stdout-pure, over: stdio, when: {method: tools/call}, set: {before: ['{"level": 30, "msg": "called"}']}}
- {trips: fail stdio.one-line, over: stdio, flags: [--timeout, 3s], set: {indent: 2}}
- {trips: fail stdio.one-line, over: stdio, flags: [--timeout, 3s], set: {ending: ""}}
- {trips: note stdio.stderr-logs, over: stdio, server: {stderr: Ready}}
- {trips: warn stdio.exits-on-eof, over: stdio, server: {lingers: true}}

- {trips: fail sse.endpoint-event, over: sse, server: {skip: [endpoint]}}
- {trips: fail sse.message-events, over: sse, when: {method: tools/list}, set: {event: response}}

- {trips: fail http.origin-validated, server: {skip: [origin, host]}}
- {trips: warn http.origin-validated, server: {skip: [origin]}}
- {trips: warn http.origin-validated, flags: [--header, "Authorization: Bearer letmein"], server: {skip: [origin, host], token: letmein}}
- {trips: fail http.origin-403, when: {guard: origin}, set: {status: 400}}
- {trips: note http.authenticates, says: is served, flags: [--header, "Authorization: Bearer letmein"]}
- {trips: fail http.response-type, when: {method: tools/list}, set: {headers/content-type: text/plain}}
- {trips: fail http.notification-202, when: {method: notifications/initialized}, set: {status: 204}}
- {trips: warn http.stream-has-response, when: {method: resources/list}, set: {stayOpen: true}}
- {trips: fail http.get-stream-or-405, when: {verb: GET}, set: {status: 404}}
- trips: fail http.session-id-ascii
  when: {params/protocolVersion: "1999-01-01"}
  set: {headers/mcp-session-id: "session of 7c1d2e9f-ab34"}
- {trips: warn http.session-id-unique, server: {sessions: false}, when: {method: initialize}, set: {headers/mcp-session-id: "1"}}
- {trips: warn http.session-missing-400, when: {guard: no-session}, set: {status: 500}}
- {trips: fail http.session-ended-404, when: {guard: ended-session}, set: {status: 400}}
- {trips: warn http.session-ended-404, server: {skip: [ended-session]}}
- {trips: fail http.bad-version-400, server: {skip: [version-header]}}
- trips: warn http.missing-version
  when: {method: ping, headers/mcp-protocol-version: null}
  set: {status: 400, response/error: {code: -32600, message: No version}}
  remove: [response/result]

- {trips: fail http.header-required, server: {skip: [missing mcp-name]}}
- {trips: warn http.header-required, when: {guard: missing mcp-method}, set: {body: Bad request}}
- {trips: fail http.header-mismatch, says: Mcp-Method, server: {skip: [wrong mcp-method]}}
- trips: fail http.header-mismatch
  says: Mcp-Param
  server:
    skip: [wrong mcp-param-city]
    tools:
      - name: show
        inputSchema: {type: object, properties: {city: {type: string, x-mcp-header: City}}, required: [city]}
        annotations: {readOnlyHint: true}
        _meta: {ui: {resourceUri: "ui://test/view.html"}}
- {trips: fail http.header-base64, server: {skip: [decoding]}}
- {trips: fail http.header-case, when: {lowercase: true}, set: {status: 400, body: No Mcp-Method}}
- {trips: fail http.unknown-method-404, when: {guard: method}, set: {status: 200}}
- {trips: warn http.no-sessions, server: {eras: [stateless]}, when: {headers/mcp-session-id: made-up}, set: {headers/mcp-session-id: made-up}}
