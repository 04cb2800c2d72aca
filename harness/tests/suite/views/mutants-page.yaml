# Faults in what a view loads, shows and survives.
- trips: fail works.loads-code
  shipped: undeclared-asset-origin
  says: from https://cdn.invalid, which is not in resourceDomains
  head: <script src="https://cdn.invalid/chart.js"></script>
  script: Chart.register()
- trips: fail works.loads-code
  says: a stylesheet from https://cdn.invalid
  head: <link rel="stylesheet" href="https://cdn.invalid/theme.css">
- trips: fail works.loads-code
  says: /assets/index.js
  html: <!DOCTYPE html><title>View</title><script type="module" src="/assets/index.js"></script><div id="root"></div>
- trips: fail works.loads-code
  says: imports a file
  html: <!DOCTYPE html><title>View</title><script type="module">import "./main.js"</script><div id="root"></div>
- trips: fail works.loads-code
  says: HTTP 404
  ui: {csp: {resourceDomains: ["{cdn}"]}}
  head: <script src="{cdn}/gone.js"></script>
- trips: fail works.loads-code
  says: the browser refused it
  ui: {csp: {resourceDomains: ["{cdn}"]}}
  head: <script type="module" src="{cdn}/no-cors.js"></script>
- trips: warn csp.declares-resources
  says: an image from https://img.invalid
  body: <img alt="" src="https://img.invalid/sun.png">
- trips: warn csp.declares-resources
  says: blob
  script: 'add("script", {src: URL.createObjectURL(new Blob([""]))})'
- trips: warn csp.declares-connect
  says: https://stats.invalid
  script: navigator.sendBeacon("https://stats.invalid/hit")
- trips: fail works.not-stuck
  says: to https://api.invalid, which is not in connectDomains
  ui: {csp: {resourceDomains: ["https://api.invalid"]}}
  script: on["tool-result"] = () => fetch("https://api.invalid/now").catch(() => {})
- trips: fail works.no-uncaught-error
  says: to https://api.invalid, which is not in connectDomains
  script: on.shown = () => fetch("https://api.invalid/now")
- trips: warn csp.declares-frames
  body: <iframe title="Map" src="https://maps.invalid/embed"></iframe>
- trips: warn csp.declares-base-uri
  head: <base href="https://cdn.invalid/">
- trips: fail works.no-uncaught-error
  shipped: needs-eval
  says: the policy blocked eval
  script: 'on["tool-input"] = () => new Function("return 1")'
- trips: warn csp.no-eval
  script: 'try { eval("1") } catch (error) { console.error(error) }'
- trips: warn assets.no-relative-urls
  shipped: relative-asset-url
  says: /icons/sun.png
  body: <img alt="Sun" src="/icons/sun.png">
- trips: warn link.through-host
  shipped: direct-link-open
  says: https://docs.invalid/
  body: <a href="https://docs.invalid/" target="_blank">More</a>
- trips: warn link.through-host
  says: window.open
  body: <button id="more" onclick="window.open('https://docs.invalid/')">More</button>
  steps: [{click: "#more"}]

- trips: fail works.no-host-globals
  shipped: host-global-dependency
  says: window.openai
  script: connect = () => window.openai.notifyIntrinsicHeight(200)
- trips: fail works.no-host-globals
  says: waits for
  script: 'connect = () => addEventListener("openai:set_globals", () => on["tool-result"](window.openai?.toolOutput))'
- trips: fail works.known-methods
  shipped: invented-ui-methods
  says: ui/refresh
  script: on.shown = () => request("ui/refresh", {})
- trips: warn works.known-methods
  says: did you mean ui/notifications/size-changed?
  script: 'const sound = reportSize; reportSize = () => { sound(); notify("ui/notifications/size-change", {}) }'
- trips: fail works.own-calls
  says: has no tool "get_refresh"
  script: 'on.shown = () => request("tools/call", {name: "get_refresh"})'
- trips: fail works.own-calls
  says: does not include "app"
  script: 'on.shown = () => request("tools/call", {name: "model-only"})'
- trips: fail works.own-calls
  says: ui://test/missing
  script: 'on.shown = () => request("resources/read", {uri: "ui://test/missing"})'
- trips: fail works.no-uncaught-error
  says: while it loaded
  script: const broken = = 1
- trips: fail works.no-uncaught-error
  says: on the tool's result
  patch: [[result.structuredContent.city, result.structuredContent.place.name]]
- trips: fail works.no-uncaught-error
  says: from a timer
  script: 'on.shown = () => setTimeout(() => { throw new Error("from a timer") })'
- trips: fail works.no-uncaught-error
  says: on a cancellation
  script: on["tool-cancelled"] = (params) => params.error.message
- trips: fail works.no-uncaught-error
  says: on a change of theme
  script: 'const sound = on["host-context-changed"]; on["host-context-changed"] = (changes) => { sound(changes); if (changes.theme) changes.styles.variables }'
- trips: fail works.no-uncaught-error
  says: in a narrow, fixed frame
  script: 'on.shown = () => { if (innerWidth < 400) throw new RangeError("no room") }'
- trips: fail works.no-uncaught-error
  says: a second time
  script: 'if (localStorage.seen) on.shown = () => JSON.parse(localStorage.seen); localStorage.seen = {}'
- trips: fail works.not-blank
  says: shows nothing
  script: on["tool-result"] = () => (out.textContent = "")
  patch: [[Loading…, ""], ["margin: 0;", "margin: 0; min-height: 40px;"]]
- trips: fail works.not-blank
  says: has no script
  html: <!DOCTYPE html><title>View</title><div id="root" style="padding:20px;background:#eee"></div>
- trips: fail works.not-blank
  says: shows nothing
  head: "<style>#out { opacity: 0 }</style>"
- trips: fail works.not-blank
  says: height of 0
  head: "<style>#out { position: absolute }</style>"
- trips: fail works.not-blank
  says: colour of its background
  head: "<style>body { background: #222; color: #222 !important }</style>"
- trips: fail works.not-stuck
  says: still shows "Loading…"
  patch: [['"tool-result"(result)', '"toolResult"(result)']]
- trips: fail works.not-stuck
  says: spinner
  head: "<style>i { display: block; width: 20px; height: 20px; border: 2px solid; animation: turn 1s infinite } @keyframes turn { to { rotate: 1turn } }</style>"
  patch: [[Loading…, <i></i>], ['"tool-result"(result)', '"toolResult"(result)']]
- trips: warn works.shows-values
  says: NaN
  patch: [[result.structuredContent.city, "`${result.structuredContent.celsius + 1} °C`"]]
- trips: fail works.size-settles
  shipped: resize-growth-loop
  head: "<style>#out { min-height: 100vh; padding: 8px }</style>"
- trips: fail works.size-settles
  head: "<style>#out { height: 200vh }</style>"
- trips: fail works.responsive
  alone: true
  script: 'on.shown = () => { for (;;); }'
- trips: fail works.size-settles
  says: resizes without end
  head: "<style>#out { height: 280px; display: flow-root } @media (min-height: 240px) { #out { height: 200px } }</style>"
- trips: fail works.not-blank
  head: "<style>#out { position: relative; left: -9999px }</style>"
- trips: fail works.not-blank
  head: "<style>#out { height: 0; overflow: hidden; margin: 20px }</style>"
- trips: fail works.not-blank
  says: navigated its own frame away
  html: <!DOCTYPE html><title>View</title><script>location.href = "https://app.invalid/"</script><p>One moment
- trips: fail works.not-stuck
  says: spinner
  head: "<style>.loader { width: 20px; height: 20px; border: 2px solid; animation: turn 1s infinite } @keyframes turn { to { rotate: 1turn } }</style>"
  patch: [[Loading…, '<h1>Weather</h1><div class="loader"></div>'], ['"tool-result"(result)', '"toolResult"(result)']]
- trips: fail works.no-uncaught-error
  says: where the SDK hides it
  sdk: app.ontoolresult = (result) => (out.textContent = result.structuredContent.place.name); await app.connect()
- trips: warn error-result.handled
  sdk: app.ontoolresult = async (result) => (out.textContent = result.structuredContent.city); await app.connect()
- trips: fail works.size-settles
  head: "<style>#out { height: 100vh; padding: 8px }</style>"
  sdk: app.ontoolresult = () => (out.textContent = "Sunny"); await app.connect()
- trips: warn lifecycle.listens-early
  script: 'const show = on["tool-result"]; delete on["tool-result"]; on.ready = () => setTimeout(() => (on["tool-result"] = show), 140)'
- trips: warn size.reports
  script: reportSize = () => {}
- trips: note size.fits-container
  head: "<style>#out { width: 600px }</style>"

- trips: warn context.optional-fields
  script: on.shown = () => context.safeAreaInsets.top
- trips: warn context.optional-fields
  says: shows no result
  script: 'const show = on["tool-result"]; on["tool-result"] = (result) => context.safeAreaInsets && show(result)'
- trips: warn context.merges
  patch: [["Object.assign(context, changes);", "if (Object.keys(changes).length) context = changes;"]]
- trips: note theme.applies
  patch: [['context.theme ?? "light"', '"light"']]
- trips: warn theme.fallbacks
  says: --color-text-primary
  patch: [[", CanvasText", ""]]
  script: 'on.ready = () => Object.entries(context.styles?.variables ?? {}).forEach(([name, value]) => document.documentElement.style.setProperty(name, value))'
- trips: warn permissions.not-assumed
  ui: {permissions: {geolocation: {}}}
  script: on.shown = () => new Promise((found, denied) => navigator.geolocation.getCurrentPosition(found, denied))
- trips: warn partial.tolerates-gaps
  script: on["tool-input-partial"] = (params) => params.arguments.city.trim()
- trips: note partial.may-ignore
  says: changes as
  script: on["tool-input-partial"] = (params) => (out.textContent = `${params.arguments.city ?? ""}?`)
- trips: note partial.no-critical-use
  script: 'on["tool-input-partial"] = (params) => request("tools/call", {name: "refresh", arguments: params.arguments})'
- trips: warn input.no-arguments
  tool: {inputSchema: {type: object}}
  script: on["tool-input"] = (params) => params.arguments.city
- trips: warn error-result.handled
  patch: [["if (result.isError) return", "if (false) return"]]
- trips: note experience.locale
- trips: note experience.keyboard
  body: <div style="cursor:pointer" onclick="this.remove()">Dismiss</div>
- trips: fail scenario.steps-met
  says: does not show "Rainy"
  steps: [{expect: {text: Rainy}}]
- trips: fail scenario.steps-met
  says: "#refresh matches nothing"
  steps: [{click: "#refresh"}]
- trips: fail scenario.steps-met
  says: is covered by something else
  body: <button id="go">Go</button><div style="position:fixed;inset:0"></div>
  steps: [{click: "#go"}]
- trips: fail scenario.steps-met
  says: only before the last step
  body: <button id="go">Go</button>
  script: 'on.shown = () => request("tools/call", {name: "refresh"})'
  steps: [{click: "#go"}, {expect: {call: refresh}}]
