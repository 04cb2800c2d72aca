# Faults against core MCP, on any transport. ../scripted/faults.mjs explains the paths.
- {trips: fail rpc.envelope, when: {method: tools/list}, remove: [response/jsonrpc]}
- {trips: fail rpc.envelope, over: stdio, when: {method: tools/call}, set: {response/jsonrpc: "1.0"}}
- {trips: fail rpc.envelope, when: {method: resources/templates/list}, set: {body: '{"jsonrpc": "2.0", "result": NaN}'}}
- trips: warn rpc.unique-keys
  says: mimeType
  server: {faults: [{when: {method: resources/read}, replace: ['"mimeType"', '"mimeType":"text/html","mimeType"']}]}
- {trips: fail rpc.answers-requests, when: {guard: tool}, set: {status: 202}, remove: [response]}
- {trips: fail rpc.answers-requests, says: both, when: {method: resources/list}, set: {response/error: null}}
- {trips: fail rpc.answers-requests, over: stdio, says: TypeError, when: {guard: tool}, set: {exit: 1}}
- {trips: fail rpc.answers-requests, over: stdio, says: 2 responses, when: {method: resources/list}, set: {twice: true}}
- {trips: warn rpc.unknown-method, when: {guard: method, era: handshake}, set: {error/code: -32603}}
- {trips: warn rpc.malformed-input, over: stdio, says: stopped answering, when: {guard: json}, set: {exit: 1}}
- {trips: warn rpc.malformed-input, when: {guard: json}, set: {status: 500, body: Oops}}
- {trips: fail rpc.echoes-id, when: {id: "7000007"}, set: {response/id: 7000007}}
- {trips: fail rpc.echoes-id, when: {id: 0}, set: {status: 202}, remove: [response]}
- {trips: fail rpc.result-object, when: {method: ping}, set: {response/result: null}}
- {trips: fail rpc.error-shape, when: {guard: tool}, set: {error/code: UNKNOWN_TOOL}}
- trips: fail rpc.no-reply-to-notification
  over: stdio
  when: {method: notifications/mcp-apps-test/made-up}
  set: {response: {jsonrpc: "2.0", id: null, error: {code: -32601, message: Unknown}}}
- trips: fail rpc.notification-no-id
  when: {method: tools/call}
  set: {before: [{jsonrpc: "2.0", id: null, method: notifications/tools/list_changed}]}
- {trips: fail rpc.request-id, over: stdio, when: {method: tools/list, era: handshake}, set: {before: [{jsonrpc: "2.0", id: a, method: ping}]}}
- {trips: fail rpc.batch, server: {eras: [handshake], versions: ["2025-03-26"]}}
- {trips: fail meta.key-syntax, set: {tool/_meta/_private: 1}}
- {trips: warn meta.key-syntax, set: {tool/_meta/openai~1toolInvocation~1invoking: Looking}}

- {trips: fail init.result, remove: [init/serverInfo/version]}
- {trips: warn init.known-version, over: stdio, server: {versions: ["1.0.0"]}}
- trips: warn init.quiet-until-initialized
  when: {method: initialize}
  set: {before: [{jsonrpc: "2.0", id: a, method: example/hello}]}
- {trips: fail init.version-echo, when: {apps: false}, set: {init/protocolVersion: "2025-06-18"}}
- {trips: fail init.version-fallback, over: stdio, when: {params/protocolVersion: "1999-01-01"}, set: {init/protocolVersion: "1999-01-01"}}
- {trips: fail init.negotiated-only, when: {method: tools/call, era: handshake, params/arguments/city: test}, set: {before: [{jsonrpc: "2.0", id: a, method: roots/list}]}}
- {trips: fail ping.answers, when: {method: ping}, set: {response/error: {code: -32601, message: Unknown}}, remove: [response/result]}
- {trips: fail ping.answers, when: {method: ping}, set: {result/pong: true}}
- {trips: warn cancel.ignores-unknown, over: stdio, when: {method: notifications/cancelled}, set: {exit: 1}}
- trips: fail progress.valid
  when: {method: tools/call}
  set: {before: [{jsonrpc: "2.0", method: notifications/progress, params: {progressToken: mine, progress: 1}}]}
- trips: fail progress.valid
  says: did not rise
  when: {params/_meta/progressToken: progress-0}
  set:
    before:
      - {jsonrpc: "2.0", method: notifications/progress, params: {progressToken: progress-0, progress: 1}}
      - {jsonrpc: "2.0", method: notifications/progress, params: {progressToken: progress-0, progress: 1}}

- {trips: warn pagination.stable, says: never ends, when: {method: tools/list}, set: {result/nextCursor: "0"}}
- {trips: warn pagination.invalid-cursor, server: {pageSize: 1, skip: [cursor]}}
- {trips: note pagination.invalid-cursor, server: {skip: [cursor]}}
- {trips: fail tools.capability, remove: [init/capabilities/tools]}
- {trips: fail tools.list-shape, when: {method: tools/list}, set: {result/tools/2: {title: Nameless}}}
- {trips: fail tools.input-schema, remove: [tool/inputSchema]}
- {trips: fail tools.input-schema, set: {tool/inputSchema/type: dict}}
- {trips: fail tools.output-schema-object, when: {era: handshake}, set: {tool/outputSchema: {}}}
- {trips: fail tools.schema-valid, says: required, set: {tool/inputSchema/properties/city/required: true}}
- {trips: warn tools.name-length, when: {method: tools/list}, set: {result/tools/1/name: ""}}
- {trips: warn tools.name-characters, when: {method: tools/list}, set: {result/tools/1/name: place order}}
- {trips: warn tools.name-unique, when: {method: tools/list}, set: {result/tools/1/name: show}}
- {trips: fail tools.header-annotation, set: {tool/inputSchema/properties/scale: {type: number, x-mcp-header: Scale}}}
- {trips: fail tools.result-shape, set: {call/content: Hello}}
- {trips: fail tools.result-shape, says: type, set: {call/content/1: {type: html, html: "<p>"}}}
- {trips: fail tools.structured-object, set: {call/structuredContent: "{}"}}
- trips: warn tools.structured-as-text
  flags: [--call, order]
  server: {faults: [{when: {method: tools/list}, remove: [result/tools/1/_meta]}]}
  when: {params/name: order}
  set: {call/content/0/text: Ordered}
- trips: fail tools.output-conforms
  shipped: structured-content-missing
  set: {tool/outputSchema: {type: object}}
  remove: [call/structuredContent]
- trips: fail tools.output-conforms
  says: structuredContent.given.city
  set: {tool/outputSchema: {type: object, properties: {given: {properties: {city: {type: integer}}}}}}
- {trips: warn tools.unknown-tool, server: {skip: [tool]}}
- {trips: warn tools.malformed-call, server: {skip: [tool-name]}}
- trips: warn tools.input-error-as-result
  when: {params/arguments/city/mistyped: true}
  set: {response/error: {code: -32602, message: Invalid}}
  remove: [response/result]
- {trips: warn tools.validates-input, server: {skip: [arguments]}}
- {trips: fail tools.validates-input, over: stdio, when: {params/name: show, params/arguments/city: null}, set: {exit: 1}}

- {trips: fail resources.capability, remove: [init/capabilities/resources]}
- {trips: fail resources.read-shape, remove: [item/uri]}
- {trips: fail resources.read-shape, set: {read/contents: {text: "<p>"}}}
- {trips: fail resources.uri-syntax, set: {tool/_meta/ui/resourceUri: "ui://test/{name}.html"}}
- {trips: fail resources.list-served, when: {method: resources/list, era: stateless}, set: {response/error: {code: -32601, message: Unknown}}, remove: [response/result]}
- {trips: warn resources.not-found-legacy, when: {guard: resource, era: handshake}, set: {error/code: -32603}}
- {trips: fail resources.not-found, when: {guard: resource, era: stateless}, set: {error/code: -32002}}
- {trips: fail resources.validates-uri, over: stdio, when: {params/uri: 7}, set: {exit: 1}}
- {trips: warn resources.validates-uri, when: {guard: uri}, set: {status: 500}}

- {trips: fail discover.implemented, when: {method: server/discover}, remove: [result/supportedVersions]}
- {trips: fail stateless.unsupported-version, server: {skip: [version]}}
- {trips: fail stateless.unsupported-version, over: stdio, when: {guard: version}, remove: [error/data]}
- {trips: warn stateless.initialize-names-versions, server: {eras: [stateless]}, when: {guard: handshake}, remove: [error/data]}
- trips: warn stateless.unsupported-version
  over: stdio
  server: {skip: [later-versions]}
- {trips: fail stateless.meta-required, server: {skip: [capabilities]}}
- trips: fail stateless.client-info-optional
  when: {era: stateless, method: tools/list, params/_meta/io.modelcontextprotocol~1clientInfo: null}
  set: {status: 400, response/error: {code: -32602, message: Who are you}}
  remove: [response/result]
- {trips: fail stateless.missing-capability, when: {guard: tool, era: stateless}, set: {status: 400, error/code: -32021}}
- {trips: warn stateless.server-info, remove: [read/_meta]}
- {trips: fail stateless.result-type, remove: [call/resultType]}
- {trips: fail stateless.reserved-codes, when: {guard: tool}, set: {error/code: -32042}}
- {trips: warn stateless.legacy-codes, when: {guard: tool}, set: {error/code: -32000}}
- {trips: fail stateless.no-server-requests, when: {method: tools/call, era: stateless}, set: {before: [{jsonrpc: "2.0", id: a, method: ping}]}}
- {trips: fail stateless.input-required-shape, when: {era: stateless}, set: {call/resultType: input_required}}
- {trips: fail stateless.no-prior-request, over: stdio, server: {skip: [own-capabilities]}}
- {trips: fail tools.list-stable, over: stdio, server: {skip: [same-tools]}}
- {trips: fail cache.fields, when: {era: stateless}, remove: [read/ttlMs]}
- {trips: fail cache.fields, when: {era: stateless}, set: {read/ttlMs: -1}}
- {trips: fail cache.fields, when: {era: stateless}, set: {read/ttlMs: 1.5}}
- {trips: fail cache.scope-consistent, server: {pageSize: 1}, when: {params/cursor: "1"}, set: {result/cacheScope: public}}
- {trips: warn tools.list-order, over: stdio, server: {skip: [order]}}
