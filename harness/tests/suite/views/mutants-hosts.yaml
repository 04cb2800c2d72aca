# Legacy mcp-ui views, mixtures of the generations, and the rules of particular hosts.
- trips: fail legacy.messages-need-adapter
  script: 'connect = () => parent.postMessage({type: "tool", payload: {toolName: "refresh", params: {}}}, "*")'
- trips: fail legacy.adapter-translates
  script: 'on.shown = () => parent.postMessage({type: "prompt", payload: {prompt: "More"}}, "*")'
- trips: fail legacy.no-json-rpc
  embedded: text/html
  patch: [["<div id=\"out\">Loading…</div>", "<div id=\"out\">Loading...</div>"]]
- trips: warn legacy.payload-shape
  embedded: text/html
  html: '<p>Hi<script>parent.postMessage({type: "tool", payload: {name: "refresh"}}, "*")</script>'
- trips: warn legacy.known-types
  embedded: text/html
  html: '<p>Hi<script>parent.postMessage({type: "toolCall", payload: {toolName: "refresh"}}, "*")</script>'
- trips: warn legacy.message-id
  embedded: text/html
  html: '<p>Hi<script>parent.postMessage({type: "link", payload: {url: "https://docs.invalid", messageId: "1"}}, "*")</script>'
- trips: note legacy.actions
  says: intent, link, notify, prompt, tool
  embedded: text/html
  html: |
    <button id="go">Go</button><p id="log"></p>
    <script>
      const actions = {tool: {toolName: "refresh", params: {}}, prompt: {prompt: "Hi"}, link: {url: "https://docs.invalid"}, intent: {intent: "buy", params: {}}, notify: {message: "Hi"}};
      go.onclick = () => Object.entries(actions).forEach(([type, payload]) => parent.postMessage({type, messageId: type, payload}, "*"));
      onmessage = ({data}) => (log.textContent += ` ${data.type}:${data.messageId}:${data.payload.response?.content?.[0].text ?? ""}`);
    </script>
  steps:
    - click: "#go"
    - expect: {call: refresh}
    - expect: {message: intent, path: $.payload.intent, equals: buy}
    - expect: {text: "ui-message-received:prompt: ui-message-response:prompt:"}
    - expect: {text: "ui-message-response:tool:Fresh"}
- trips: fail works.own-calls
  embedded: text/html
  html: '<p>Hi<script>parent.postMessage({type: "tool", messageId: "1", payload: {toolName: "gone", params: {}}}, "*")</script>'
- trips: fail works.no-uncaught-error
  embedded: application/vnd.mcp-ui.remote-dom+javascript; framework=react
  html: root.appendChild(button)

- trips: warn profile.claude.handshake
  also: [warn handshake.completes]
  html: <!DOCTYPE html><title>View</title><p>A static card.
- trips: warn profile.claude.no-frames
  ui: {csp: {frameDomains: ["{cdn}"]}}
  body: <iframe title="Map" src="{cdn}/page"></iframe>
- trips: warn profile.claude.named-origins
  also: [warn profile.chatgpt.named-origins]
  ui: {csp: {resourceDomains: ["*"]}}
  head: <script src="{cdn}/library.js"></script>
- trips: warn profile.chatgpt.named-origins
  also: [warn profile.claude.named-origins]
  ui: {csp: {connectDomains: ["http:"]}}
  script: on.shown = () => fetch("{cdn}/library.js")
- trips: warn profile.claude.no-blob-or-data
  ui: {csp: {resourceDomains: ["blob:"]}}
  script: 'add("script", {src: URL.createObjectURL(new Blob([""], {type: "text/javascript"}))})'
- trips: warn profile.vscode.no-blob-workers
  also: [warn profile.claude.no-blob-or-data]
  ui: {csp: {resourceDomains: ["blob:"]}}
  script: 'new Worker(URL.createObjectURL(new Blob([""], {type: "text/javascript"})))'
- trips: warn profile.vscode.inline-only
  script: |
    hello.appCapabilities.availableDisplayModes = ["inline", "fullscreen"];
    on.shown = () => offers("fullscreen") && request("ui/request-display-mode", {mode: "fullscreen"});
