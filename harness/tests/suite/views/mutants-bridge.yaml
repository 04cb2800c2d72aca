# Faults in how a view speaks. Each is an edit of view.html; cases.rs explains the keys.
- trips: fail rpc.envelope
  script: post = (message) => parent.postMessage(message, "*")
- trips: warn rpc.envelope
  says: is a Map
  script: 'on.ready = () => notify("notifications/message", {level: "info", data: new Map()})'
- trips: fail rpc.request-id
  says: neither a string nor an integer
  script: lastId = 0.5
- trips: fail rpc.request-id
  says: still unanswered
  script: 'on.ready = () => [1, 2].forEach((n) => post({id: 7, method: "tools/call", params: {name: "wait", arguments: {n}}}))'
- trips: fail rpc.answers-requests
  says: under another id
  script: 'const sound = answer; answer = (message) => sound({...message, id: String(message.id)})'
- trips: fail rpc.answers-requests
  says: exactly one of result and error
  script: answers["ui/resource-teardown"] = () => {}
- trips: fail rpc.answers-requests
  says: twice
  script: 'const sound = answer; answer = (message) => { sound(message); sound(message) }'
- trips: warn rpc.unknown-method
  script: 'answer = ({id}) => post({id, result: {}})'
- trips: fail rpc.no-reply-to-notification
  script: 'const sound = receive; receive = (message) => { sound(message); if (message.method && !("id" in message)) post({id: message.id, result: {}}) }'
- trips: fail rpc.params-shape
  says: params.url
  script: 'on.shown = () => request("ui/open-link", {href: "https://docs.invalid"}).catch(() => {})'
- trips: fail rpc.params-shape
  says: params.content
  script: 'on.shown = () => request("ui/update-model-context", {content: "Sunny"})'
- trips: warn rpc.params-shape
  says: without an id
  script: 'on.shown = () => notify("ui/update-model-context", {content: []})'
- trips: warn rpc.no-reserved-methods
  script: 'on.ready = () => notify("ui/notifications/sandbox-proxy-ready", {})'
- trips: warn rpc.plain-object
  says: extra member "source"
  patch: [['{ jsonrpc: "2.0", ...message }', '{ jsonrpc: "2.0", source: "weather", ...message }']]
- trips: fail works.not-stuck
  says: as strings
  script: 'post = (message) => parent.postMessage(JSON.stringify({jsonrpc: "2.0", ...message}), "*")'
- trips: warn rpc.posts-to-parent
  patch: [[parent.postMessage, top.postMessage], [Loading…, Weather]]
- trips: warn rpc.ignores-other-frames
  shipped: sender-unchecked
  says: shows a tool result
  patch: [["event.source === parent && ", ""]]
- trips: warn rpc.ignores-other-frames
  says: threw
  patch: [["event.source === parent && ", "event.data.jsonrpc && event.source === parent && "]]
- trips: warn ping.answers
  says: with an error
  script: delete answers.ping
- trips: warn ping.answers
  says: (id 0)
  patch: [['"id" in message', message.id]]
- trips: warn teardown.responds
  shipped: teardown-unanswered
  also: [warn ping.answers, warn rpc.unknown-method]
  script: answer = () => {}

- trips: fail handshake.initialize
  shipped: no-handshake
  says: sends tools/call and never ui/initialize
  script: 'connect = () => request("tools/call", {name: "refresh", arguments: {}})'
- trips: fail handshake.initialize
  says: opens with initialize
  patch: [['request("ui/initialize"', 'request("initialize"']]
- trips: fail handshake.initialized
  shipped: initialized-never-sent
  patch: [['notify("ui/notifications/initialized", {});', ""]]
- trips: fail handshake.initialized
  says: '"notifications/initialized"'
  patch: [[ui/notifications/initialized, notifications/initialized]]
- trips: warn handshake.order
  shipped: initialized-without-waiting
  says: before it has the result
  script: 'const sound = connect; connect = () => { sound(); notify("ui/notifications/initialized", {}) }'
- trips: warn handshake.order
  says: although the host refused
  script: 'const sound = connect; connect = () => sound().catch(() => notify("ui/notifications/initialized", {}))'
- trips: fail handshake.app-capabilities
  says: has capabilities where
  patch: [["appCapabilities: {}", "capabilities: {}"]]
- trips: fail handshake.capabilities-shape
  script: hello.appCapabilities.tools = true
- trips: warn handshake.app-info
  shipped: client-info-in-initialize
  says: has clientInfo where
  patch: [[appInfo, clientInfo]]
- trips: warn handshake.protocol-version
  script: delete hello.protocolVersion
- trips: warn handshake.completes
  shipped: placeholder-document
  says: The view has not been built
  html: <!DOCTYPE html><title>View</title><p>The view has not been built.

- trips: fail message.role-user
  script: 'on.shown = () => request("ui/message", {role: "assistant", content: [{type: "text", text: "Hi"}]})'
- trips: warn message.content-array
  script: 'on.shown = () => request("ui/message", {role: "user", content: {type: "text", text: "Hi"}})'
- trips: warn size.numbers
  script: 'reportSize = () => notify("ui/notifications/size-changed", {height: "200px"})'
- trips: warn download.shape
  script: 'on.shown = () => request("ui/download-file", {contents: [{type: "text", text: "a,b"}]})'
- trips: warn state.shape-and-size
  says: maxBytes
  script: 'on.shown = () => host.viewState && !host.viewState.readOnly && request("ui/set-view-state", {state: {notes: "x".repeat(300000)}})'
- trips: warn state.checks-capability
  script: 'on.shown = () => request("ui/set-view-state", {state: {}})'
- trips: warn sampling.checks-capability
  script: 'on.shown = () => request("sampling/createMessage", {messages: [], maxTokens: 9})'
- trips: warn sampling.checks-tools
  script: 'on.shown = () => host.sampling && request("sampling/createMessage", {messages: [], maxTokens: 9, tools: []})'
- trips: note model-context.may-send
  script: 'on.shown = () => request("ui/update-model-context", {structuredContent: {}})'
- trips: note teardown.may-request
  script: 'on.shown = () => notify("ui/notifications/request-teardown", {})'

- trips: fail display.declares-modes
  script: |
    hello.appCapabilities.availableDisplayModes = ["inline"];
    on.shown = () => offers("pip") && request("ui/request-display-mode", {mode: "pip"});
- trips: warn display.declares-modes
  script: 'on.shown = () => offers("pip") && request("ui/request-display-mode", {mode: "pip"})'
- trips: fail display.checks-host-modes
  script: |
    hello.appCapabilities.availableDisplayModes = ["inline", "pip"];
    on.shown = () => request("ui/request-display-mode", {mode: "pip"});
- trips: fail display.handles-refusal
  says: threw
  script: |
    hello.appCapabilities.availableDisplayModes = ["inline", "pip"];
    on.shown = async () => {
      if (offers("pip") && (await request("ui/request-display-mode", {mode: "pip"})).mode !== "pip") throw new Error("not in pip");
    };
- trips: fail display.handles-refusal
  says: again each time
  script: |
    hello.appCapabilities.availableDisplayModes = ["inline", "pip"];
    on.shown = async () => { while (offers("pip") && (await request("ui/request-display-mode", {mode: "pip"})).mode !== "pip"); };
- trips: warn display.lists-agree
  ui: {availableDisplayModes: [inline, fullscreen]}

- trips: warn tools.list
  script: hello.appCapabilities.tools = {}
- trips: warn tools.call
  script: |
    hello.appCapabilities.tools = {};
    answers["tools/list"] = () => ({tools: [{name: "read", description: "Reads", inputSchema: {}, annotations: {readOnlyHint: true}}]});
- trips: warn tools.validates
  script: |
    hello.appCapabilities.tools = {};
    Object.assign(answers, {"tools/list": () => ({tools: []}), "tools/call": () => ({content: []})});
- trips: warn tools.error-result
  script: |
    hello.appCapabilities.tools = {};
    answers["tools/list"] = () => ({tools: [{name: "read", description: "Reads", inputSchema: {}, annotations: {readOnlyHint: true}}]});
    const sound = answer;
    answer = (message) => (message.method === "tools/call" ? post({id: message.id, error: {code: -32603, message: "No data"}}) : sound(message));
- trips: warn tools.metadata
  says: inputSchema
  script: |
    hello.appCapabilities.tools = {};
    answers["tools/list"] = () => ({tools: [{name: "read", description: "Reads"}]});
- trips: note tools.may-filter
  says: varies
  script: |
    hello.appCapabilities.tools = {};
    answers["tools/list"] = () => ({tools: [{name: `read-${++lastId}`, description: "Reads", inputSchema: {}}]});
- trips: warn tools.list-changed
  script: |
    hello.appCapabilities.tools = {listChanged: true};
    answers["tools/list"] = () => ({tools: [{name: `read-${++lastId}`, description: "Reads", inputSchema: {}}]});
