# Legacy mcp-ui resources, mixtures of the generations, and the rules of particular hosts.
- trips: warn legacy.embedded-only
  remove: &unlinked [tool/_meta]
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/html, blob: PHA+SGk=}}}
- trips: fail legacy.mime-type
  says: an MCP App is only embedded
  remove: *unlinked
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: "text/html;profile=mcp-app", text: <p>Hi}}}
- trips: fail legacy.mime-type
  says: MCP Apps adapter
  remove: *unlinked
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: "text/html+mcp", text: "<script>// [MCP Apps Adapter]</script>"}}}
- trips: fail legacy.mime-type
  says: charset
  remove: *unlinked
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: "text/html; charset=utf-8", text: <p>Hi}}}
- trips: fail legacy.body
  says: no http or https URL
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/uri-list, text: "# a comment\nftp://files.invalid/"}}}
- trips: fail legacy.body
  says: a URL is labelled as HTML
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/html, text: "https://app.invalid/"}}}
- trips: fail legacy.body
  says: not base64
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/html, blob: <p>Hi}}}
- trips: warn legacy.body
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/html, text: <p>Hi, blob: PHA+SGk=}}}
- trips: warn legacy.framework
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: application/vnd.mcp-ui.remote-dom+javascript, text: root}}}
- trips: warn legacy.meta-shape
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/html, text: <p>Hi, _meta: {mcpui.dev/ui-preferred-frame-size: [600, 400]}}}}
- trips: note legacy.both-generations
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/1", mimeType: text/uri-list, text: "https://app.invalid/"}}}
- trips: fail resource.exists
  says: only embedded in a result
  server: {views: {}}
  set: {call/content/1: {type: resource, resource: {uri: "ui://test/view.html", mimeType: text/html, text: <p>Hi}}}
- {trips: fail resource.mime-type, says: Apps SDK, set: {item/mimeType: text/html+skybridge}}
- {trips: fail resource.mime-type, says: legacy mcp-ui, set: {item/mimeType: text/uri-list}}
- {trips: warn legacy.no-legacy-meta, set: {item/_meta/mcpui.dev~1ui-initial-render-data: {city: Oslo}}}
- {trips: warn legacy.apps-sdk-only, set: {tool/_meta: {openai/outputTemplate: "ui://test/view.html"}}}
- {trips: warn legacy.apps-sdk-csp, set: {item/_meta/openai~1widgetCSP: {connect_domains: ["https://api.invalid"]}}}

- trips: warn meta.domain-claude
  shipped: domain-is-own-origin
  flags: [--profile, claude]
  set: {ui/domain: "https://app.invalid"}
- trips: warn profile.chatgpt.domain
  flags: [--profile, chatgpt, --skip, "*.annotations"]
- trips: warn profile.chatgpt.annotations
  says: destructiveHint
  flags: [--profile, chatgpt]
  set: {ui/domain: "https://app.invalid"}
- trips: warn profile.chatgpt.widget-csp
  flags: [--profile, chatgpt, --skip, "*.annotations"]
  set: {ui/domain: "https://app.invalid", ui/csp/connectDomains: ["https://api.invalid"]}
- trips: warn profile.vscode.permissions
  flags: [--profile, vscode]
  set: {ui/permissions/camera: {}}
- trips: warn profile.claude.result-size
  shipped: oversized-result
  flags: [--profile, claude]
  # Aliases multiply 200 characters into about 200,000.
  set:
    call/_meta/a: &a [AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA]
    call/_meta/b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
    call/_meta/c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
    call/_meta/d: [*c, *c, *c, *c, *c, *c, *c, *c, *c]
