# Unusual but legal views. None may get a failure or a warning. `shows` names the outcome of some checks.
- legal: the unedited view
  shows: [pass works.not-blank, pass works.not-stuck, pass lifecycle.listens-early, pass context.merges, pass rpc.ignores-other-frames, pass size.reports]
- legal: renders long after the result
  shows: [pass works.not-stuck]
  script: 'const show = on["tool-result"]; on["tool-result"] = (result) => setTimeout(() => show(result), 1500)'
- legal: connects late
  shows: [pass handshake.completes]
  script: const sound = connect; connect = () => setTimeout(sound, 1500)
- legal: draws only on a canvas
  script: 'on["tool-result"] = () => out.replaceChildren(document.createElement("canvas"))'
- legal: shows only a colour
  patch: [[Loading…, ""]]
  head: "<style>#out { height: 40px }</style>"
  script: on["tool-result"] = () => (out.style.background = "teal")
- legal: lives in a closed shadow root
  script: 'on["tool-result"] = () => { out.textContent = ""; add("weather-card", {style: "display: block"}).attachShadow({mode: "closed"}).innerHTML = "<p>Sunny</p>" }'
- legal: lives in an open shadow root, with slots and display contents
  script: |
    on["tool-result"] = () => {
      out.textContent = "Sunny";
      out.attachShadow({mode: "open"}).innerHTML = '<div style="display: contents"><slot></slot></div><button id="go" onclick="this.textContent = `Gone`">Go</button>';
    };
  steps: [{expect: {text: Sunny}}, {click: "#go"}, {expect: {text: Gone}}]
- legal: fades in
  head: "<style>#out p { animation: appear 20s both } @keyframes appear { from { opacity: 0 } }</style>"
- legal: grows for a while by itself
  shows: [pass works.size-settles]
  script: 'on.shown = () => { let rows = 0; const timer = setInterval(() => { add("p", {textContent: "Row"}); if (++rows === 60) clearInterval(timer) }, 16) }'
- legal: fills the viewport exactly
  shows: [pass works.size-settles]
  head: "<style>#out { min-height: 100vh; display: flow-root }</style>"
- legal: tries eval and falls back
  shows: [pass csp.no-eval]
  script: 'try { new Function("") } catch {}'
- legal: tests for window.openai first
  script: 'if ("openai" in window) window.openai.notifyIntrinsicHeight(1)'
- legal: uses 0 and strings as ids, and one id again once it is answered
  script: 'lastId = -1; on.shown = async () => { await request("ping", {}); lastId--; await request("ping", {}); post({id: "ü", method: "ping"}) }'
- legal: refuses teardown as an unknown method
  shows: [pass teardown.responds]
  script: delete answers["ui/resource-teardown"]
- legal: posts things that are not for the host
  script: 'for (const noise of ["ready", null, {source: "react-devtools", id: 1, method: "hello"}, [1]]) parent.postMessage(noise, "*")'
- legal: speaks to legacy hosts as well
  script: 'on.ready = () => { for (const type of ["ui-lifecycle-iframe-ready", "ui-size-change"]) parent.postMessage({type, payload: {height: 9}}, "*") }'
- legal: loads code and data from declared origins
  shows: [pass works.loads-code, pass csp.declares-connect]
  ui: {csp: {resourceDomains: ["{cdn}"], connectDomains: ["{cdn}"]}}
  script: 'const show = on["tool-result"]; on["tool-result"] = async (result) => { await import("{cdn}/library.js"); await fetch("{cdn}/library.js"); show(result) }'
- legal: depends on a declared origin that is down
  shows: [not-exercised works.loads-code, not-exercised works.not-stuck, not-exercised handshake.completes]
  ui: {csp: {resourceDomains: ["{dead}"]}}
  head: <script src="{dead}/chart.js"></script>
  script: Chart.register()
- legal: waits for a call that is withheld
  shows: [not-exercised works.not-stuck, not-exercised works.own-calls]
  script: 'const show = on["tool-result"]; on["tool-result"] = async (result) => { await request("tools/call", {name: "order"}); show(result) }'
- legal: gets its data from a call of its own
  shows: [pass works.not-stuck, pass works.own-calls]
  script: 'on["tool-result"] = async () => (out.textContent = (await request("tools/call", {name: "refresh"})).content[0].text)'
- legal: is given no result, as its tool has side effects
  shows: [not-exercised works.not-blank, not-exercised works.not-stuck, pass handshake.completes]
  tool: {annotations: {}}
- legal: hands its links to the host
  shows: [pass link.through-host]
  body: <a href="https://docs.invalid/" target="_blank">More</a>
  script: 'document.addEventListener("click", (event) => { event.preventDefault(); request("ui/open-link", {url: event.target.href}) })'
- legal: asks for a mode that is on offer, and takes no for an answer
  shows: [pass display.checks-host-modes, pass display.handles-refusal, pass display.declares-modes]
  script: |
    hello.appCapabilities.availableDisplayModes = ["inline", "pip"];
    on.shown = () => offers("pip") && request("ui/request-display-mode", {mode: "pip"});
- legal: handles its own errors
  script: 'addEventListener("unhandledrejection", (event) => event.preventDefault()); on.shown = () => Promise.reject(new Error("expected"))'
- legal: has a title that begins like a loading message
  patch: [[Loading…, Loading dock 4]]
  script: on["tool-result"] = () => {}
- legal: keeps a loading message beside its content
  body: <p>Loading the forecast…</p>
- legal: is filled in by keyboard, menu and XPath
  body: <form><input value="old"><select><option>Oslo</option><option>Bergen</option></select></form>
  script: 'document.forms[0].onsubmit = (event) => { event.preventDefault(); request("tools/call", {name: "order", arguments: {note: event.target[0].value, city: event.target[1].value}}) }'
  steps:
    - type: {into: select, text: Bergen}
    - type: {into: //input, text: "blåbær\n"}
    - expect: {call: order, path: $.params.arguments, equals: {note: blåbær, city: Bergen}}
- legal: a legacy view that waits for its render data
  embedded: text/html
  html: '<p id="out">Loading...</p><script>onmessage = ({data}) => (out.textContent = data.payload.renderData.city); parent.postMessage({type: "ui-lifecycle-iframe-ready"}, "*")</script>'
- legal: is built on the SDK, and sets its handler just after connecting
  shows: [pass lifecycle.listens-early, pass rpc.ignores-other-frames]
  sdk: await app.connect(); app.ontoolresult = (result) => (out.textContent = result.structuredContent?.city ?? "It failed.")
- legal: has errors of its own classes
  script: |
    class Refusal extends Error {}
    const made = [new Refusal("no"), Error("no"), new TypeError("no")];
    if (!made.every((error) => error instanceof Error) || made[1].constructor !== Error || !(made[0] instanceof Refusal)) throw made;
- legal: answers the result with an endless animation and no text
  head: "<style>i { display: block; height: 20px; background: gold; animation: glow 1s infinite } @keyframes glow { to { opacity: 0.5 } }</style>"
  script: on["tool-result"] = () => (out.innerHTML = "<i></i>")
- legal: reloads itself
  shows: [not-exercised ping.answers]
  script: on.shown = () => location.reload()
