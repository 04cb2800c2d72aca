# Manifests, with all that is to be said of them. Ids leave out `manifest.`. GROCERY is the reference server's command, and
# LINKING that of a server which links its view for any client.
- {finds: [], files: ['{"id": "a", "command": "x"}']}
- {finds: [], files: ["\uFEFF// It’s “mine”\r\n{\r\n\"id\": \"a\", /* b */ \"command\": \"x\",\r\n\"tags\": [\"“t”\", null,],\r\n}\r\n"]}
- {finds: [], files: ['{"$schema": "s", "id": "a", "transport": "HTTP", "url": "https://a.invalid", "arguments": [], "name": null}']}
- {finds: [], files: ['{"id": "a", "command": "x", "toolNamePrefix": "a_"}', '{"id": "A", "command": "x"}']}
- {finds: [], files: ['{"id": "a", "command": "x", "hasUi": true, "uiResourceUri": "ui://a"}']}

- {finds: [warn file.name], name: OpenClaw.mcpapp.json, files: ['{"id": "a", "command": "x"}']}
- {finds: [fail file.parses], says: "line 2: the line has curly quotes", files: ["{\n“id”: “a”}"]}
- {finds: [fail file.parses], says: "line 2: the line has curly quotes", files: ["{\n\"id\": \"a”,\n\"command\": \"x\"}"]}
- {finds: [fail file.parses], says: "line 2: the line has a no-break", files: ["{\n\u00A0\"id\": \"a\"}"]}
- {finds: [fail file.parses], says: between a key and its colon, files: ['{"id" /* c */ : "a"}']}
- {finds: [fail file.parses], says: Markdown fence, files: ["```json\n{}\n```\n"]}
- {finds: [fail file.parses], says: empty, files: [""]}
- {finds: [fail file.parses], files: ["[]"]}
- {finds: [fail file.parses], files: ['{"id": "a",, "command": "x"}']}
- {finds: [fail file.parses], files: ["{'id': 'a'}"]}
- {finds: [fail file.parses], files: ['{"id": "a"} x']}
- {finds: [fail file.parses], files: ['{"id": "\ud83d"}']}
- {finds: [fail file.parses], says: "`version` must be a string", files: ['{"id": "a", "version": 1}']}
- {finds: [fail file.parses], files: ['{"id": "a", "hasUi": "true"}']}
- {finds: [fail file.parses], files: ['{"id": "a", "hasUi": null}']}
- {finds: [fail file.parses], files: ['{"id": "a", "startupTimeoutSeconds": 5.0}']}
- {finds: [fail file.parses], files: ['{"id": "a", "environment": {"PORT": 80}}']}
- {finds: [fail file.parses], files: ['{"id": "a", "headers": {"Accept": "1", "accept": "2"}}']}
- {finds: [fail id.present, warn keys.known], says: case-sensitive, files: ['{"Id": "a", "command": "x"}']}
- {finds: [fail id.present], files: ['{"id": null, "command": "x"}']}
- {finds: [fail transport.known], files: ['{"id": "a", "transport": "streamable-http", "url": "http://a.invalid"}']}
- {finds: [fail transport.target], files: ['{"id": "a", "url": "http://a.invalid"}']}
- {finds: [fail url.valid], files: ['{"id": "a", "transport": "http", "url": "localhost:3001/mcp"}']}
- {finds: [warn keys.known], says: "it reads `arguments`", files: ['{"id": "a", "command": "x", "args": ["y"]}']}
- {finds: [warn keys.known], says: "it reads `environment`", files: ['{"id": "a", "command": "x", "env": {"API_TOKEN": "hunter2hunter2"}}']}
- {finds: [note keys.known], files: ['{"id": "a", "command": "x", "x-team": "b"}']}
- {finds: [warn keys.once], files: ['{"id": "a", "command": "x", "command": "y"}']}
- {finds: [note keys.known], files: ['{"id": "a", "command": "x", "x-team": "b", "x-team": "c"}']}
- {finds: [warn keys.known], says: "it reads `version`", files: ['{"id": "a", "command": "x", "verison": "1"}']}
- {finds: [warn keys.used], files: ['{"id": "a", "command": "x", "headers": {"Authorization": "Bearer hunter2hunter2"}}']}
- {finds: [warn values.literal], files: ['{"id": "a", "command": "x", "environment": {"API_KEY": "${MY_API_KEY}"}}']}
- {finds: [warn timeouts.positive], files: ['{"id": "a", "command": "x", "requestTimeoutSeconds": -1}']}
- {finds: [warn ui.declared], files: ['{"id": "a", "command": "x", "hasUi": true}']}
- {finds: [warn ui.declared], says: "`hasUi` is not true", files: ['{"id": "a", "command": "x", "uiResourceUri": "ui://a"}']}
- {finds: [warn ui.declared], says: does not begin, files: ['{"id": "a", "command": "x", "hasUi": true, "uiResourceUri": "a.html"}']}
# A manifest that does not load collides with nothing.
- {finds: [fail transport.target], files: ['{"id": "a", "command": "x"}', '{"id": "a"}']}
- {finds: [warn prefix.distinct], says: both have no prefix, files: ['{"id": "a", "command": "x"}', '{"id": "b", "command": "x"}']}
- finds: [warn prefix.distinct]
  says: share the prefix `s_`
  files: ['{"id": "a", "command": "x", "toolNamePrefix": "s_"}', '{"id": "b", "command": "x", "toolNamePrefix": "s_"}']
- {finds: [fail id.unique], files: ['{"id": "a", "command": "x", "toolNamePrefix": "a_"}', '{"id": "a", "command": "y"}']}
- finds: [warn prefix.distinct]
  says: both `shop_` once sanitised
  files: ['{"id": "a", "command": "x", "toolNamePrefix": "Shop."}', '{"id": "b", "command": "x", "toolNamePrefix": "shop_"}']

- {connect: true, finds: [], files: ['{"id": "a", GROCERY, "toolNamePrefix": "a."}', '{"id": "b", GROCERY}']}
- {connect: true, finds: [fail tools.unique, note prefix.distinct], files: ['{"id": "a", GROCERY}', '{"id": "b", GROCERY}']}
- connect: true
  finds: [fail tools.unique-sanitised, note prefix.distinct]
  says: both become `s_check-expiry`
  files: ['{"id": "a", GROCERY, "toolNamePrefix": "s."}', '{"id": "b", GROCERY, "toolNamePrefix": "s_"}']
- {connect: true, finds: [warn server.capabilities], files: ['{"id": "a", GROCERY, "capabilities": ["tools", "prompts"]}']}
- {connect: true, finds: [], files: ['{"id": "a", GROCERY, "capabilities": ["tools", "x-own"]}']}
- {connect: true, finds: [warn server.has-ui], says: a tool links a view, files: ['{"id": "a", LINKING}']}
- {connect: true, finds: [], files: ['{"id": "a", LINKING, "hasUi": true, "uiResourceUri": "ui://test/view.html"}']}
# The reference server links its view only for a client that advertises MCP Apps.
- {connect: true, finds: [warn server.has-ui], files: ['{"id": "a", GROCERY, "hasUi": true, "uiResourceUri": "ui://grocery/dashboard.html"}']}
- {connect: true, finds: [warn server.has-ui, warn server.ui-resource], files: ['{"id": "a", GROCERY, "hasUi": true, "uiResourceUri": "ui://x"}']}
