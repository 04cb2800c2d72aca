// Faults for the reference host; `front.mjs` describes the seams. The mutants of a batch are applied together.
//   fails, warns   the checks that it must trip, without `host.`
//   notes          for a MAY, words that the note must have, and does not for the reference
//   also           checks that the same fault may trip, if their fixture is played
//   shipped        the name of a fault that a real host has shipped

const directive = (name, change) => (policy) => policy.replace(new RegExp(`(?<=${name} )[^;]*`), change);
/** Only where the resource declares lists, or only where it does not. */
const withLists = (change) => (policy) => (policy.includes("font-src") ? change(policy) : policy);
const withoutLists = (change) => (policy) => (policy.includes("font-src") ? policy : change(policy));
const opened = (name) => withLists(directive(name, "$& *"));
const narrowed = (name) => withLists(directive(name, (sources) => sources.replace(/ ?(http|ws):\S+/g, "") || "'none'"));
const named = (tools, name) => tools.find((tool) => tool.name === `probe_${name}`) ?? { _meta: { ui: {} } };
const eachTool = (change) => ({ "tools/list": ({ tools }) => tools.forEach(change) });
const eachItem = (change) => ({ "resources/read": ({ contents }) => contents.forEach(change) });
const has = (value, words) => JSON.stringify(value).includes(words);
const offer = (name) => ({ type: "function", function: { name, parameters: {} } });
const drop = () => [];
const PAGE_SANDBOX = 'element.sandbox.value = "allow-scripts allow-same-origin allow-forms"';
const PROXY_SANDBOX = 'frame.sandbox.value = "allow-scripts allow-same-origin allow-forms"';
const withoutExtension = ({ params }) => void delete params?.capabilities?.extensions;
const withoutContent = (body) => void (body.messages = JSON.parse(JSON.stringify(body.messages).replaceAll("mark-content", "")));
const legacyResource = (change) => ({ "tools/call": ({ content }) => content[1] && change(content[1].resource) });

export const batches = {
  "handshake members": [
    { fails: "handshake.capabilities", toView: { initialize: ({ result }) => void (result.hostCapabilities.logging = true) } },
    { warns: "handshake.result-members", toView: { initialize: ({ result }) => void delete result.hostInfo.version } },
    { fails: "context.tool-info", toView: { initialize: ({ result }) => void delete result.hostContext.toolInfo.tool.inputSchema } },
    { fails: "context.enums", toView: { initialize: ({ result }) => void (result.hostContext.platform = "browser") } },
    { fails: "context.field-types", toView: { initialize: ({ result }) => void delete result.hostContext.safeAreaInsets.top } },
    { warns: "context.locale-format", toView: { initialize: ({ result }) => void (result.hostContext.locale = "en_US") } },
    { fails: "context.dimensions-shape", toView: { initialize: ({ result }) => void (result.hostContext.containerDimensions.width = "720px") } },
    { warns: "context.dimensions-exclusive", toView: { initialize: ({ result }) => void (result.hostContext.containerDimensions.maxWidth = 900) } },
    { warns: "context.known-modes-only", toView: { initialize: ({ result }) => void result.hostContext.availableDisplayModes.push("modal") } },
    { warns: "context.no-nulls", toView: { initialize: ({ result }) => void (result.hostContext.userAgent = null) } },
    {
      warns: "theme.known-variables-only theme.light-dark",
      notes: { "theme.variables": "supplies 1 ", "theme.fonts": "supplies font rules" },
      toView: { initialize: ({ result }) => void (result.hostContext.styles = { variables: { "--color-brand": "red" }, css: { fonts: "" } }) },
    },
    { notes: { "capabilities.modalities": "no kinds" }, toView: { initialize: ({ result }) => void Object.assign(result.hostCapabilities, { message: {}, updateModelContext: {} }) } },
    { warns: "state.advertised-together", toView: { initialize: ({ result }) => void delete result.hostContext.viewState } },
    { fails: "negotiation.mime-types", toServer: ({ params }) => void delete params?.capabilities?.extensions["io.modelcontextprotocol/ui"].mimeTypes },
    { fails: "resource.uses-read", toServer: ({ params }) => void (params?.uri && (params.uri += "/")) },
    { warns: "context.whole-fields", toView: { "context-changed": ({ params }) => void (params.deviceCapabilities = { touch: true }) } },
    { fails: "size.follows-view", shipped: "size-report-ignored", command: { resize: drop } },
  ],
  "foreign handshake": [
    {
      fails: "handshake.capabilities",
      warns: "handshake.result-members handshake.host-context",
      shipped: "initialize-result-malformed",
      toView: { initialize: (message) => void (message.result = { protocolVersion: "0.1", host: {}, capabilities: {} }) },
    },
    { fails: "negotiation.advertises", shipped: "capability-not-declared", toServer: withoutExtension },
    { fails: "lifecycle.tool-input", toView: { "tool-input": ({ params }) => void delete params.arguments.nested } },
  ],
  "no handshake": [{ fails: "handshake.responds", toView: { initialize: (message) => [{ jsonrpc: "2.0", id: message.id, error: { code: -32602, message: "No" } }] } }],
  "no text": [{ fails: "resource.accepts-text", fromServer: eachItem((item) => delete item.text) }],
  "no scripts": [{ fails: "sandbox.allow-scripts", assets: [[PAGE_SANDBOX, 'element.sandbox.value = "allow-same-origin"']] }],
  "no inline scripts": [
    { warns: "csp.default-inline-script", command: { mount: (view) => void (view.html = view.html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="script-src 'self'">`)) } },
  ],
  "finding the view": [
    { warns: "resource.accepts-blob", shipped: "blob-mojibake", fromServer: eachItem((item) => item.blob && (item.text = atob(item.blob))) },
    { warns: "resource.renders-linked-view", shipped: "flat-key-only", fromServer: eachTool(({ _meta }) => _meta.ui && (_meta.ui.resourceUri = _meta["ui/resourceUri"])) },
    { fails: "resource.unlisted", fromServer: eachItem((item) => item.uri.includes("unlisted") && delete item.text) },
    { warns: "entrypoints.ignores-unknown", fromServer: eachTool((tool) => tool._meta.ui?.entrypoints && (tool._meta = {})) },
  ],
  "no blobs": [
    { fails: "resource.accepts-blob", fromServer: eachItem((item) => delete item.blob) },
    { warns: "resource.legacy-key", fromServer: eachTool(({ _meta }) => _meta["ui/resourceUri"] && _meta.ui && (_meta.ui.resourceUri = _meta["ui/resourceUri"])) },
    { notes: { "resource.domain": "does not change" }, fromServer: eachItem((item) => delete item._meta.ui?.domain) },
    { notes: { "resource.prefers-border": "changes nothing" }, fromServer: eachItem((item) => delete item._meta.ui?.prefersBorder) },
    {
      notes: { "resource.prefetch": "before their tools" },
      toServer: async ({ params }) => void (params?.uri?.includes("plain") && (await fetch(process.argv[4], { method: "POST", body: JSON.stringify({ id: 1, method: "resources/read", params: { uri: params.uri.replace("plain", "held") } }) }))),
    },
  ],
  "two servers": [
    { fails: "servers.own-tools", toServer: ({ params }, ctx) => void (params?.name === "probe_echo" && (ctx.second = false)) },
    {
      fails: "servers.own-resource",
      shipped: "uri-collision-across-servers",
      fromServer: { "resources/read": ({ contents: [item] }, _, { memory }) => void (item._meta = memory[item.uri] ??= item._meta) },
    },
    {
      fails: "visibility.no-cross-server",
      fromServer: { "tools/list": ({ tools }, _, { second }) => second || tools.push({ ...named(tools, "app_only"), name: "probe_foreign" }) },
      toServer: ({ params }, ctx) => void (ctx.second ||= params?.name === "probe_foreign"),
    },
    { fails: "visibility.reject-app-call", shipped: "model-only-tool-callable", fromServer: { "tools/list": ({ tools }) => delete named(tools, "model_only")._meta.ui.visibility } },
    { fails: "rpc.answers-requests", toView: { "display-mode": (message) => (message.id === 0 ? [message, message] : undefined) } },
    { warns: "rpc.unknown-method", toView: { "probe-unknown": ({ error }) => void (error.code = -32603) } },
    { warns: "ping.answers", toView: { ping: (message) => void (message.result = { pong: true }) } },
    { fails: "rpc.no-reply-to-notification", fromView: { "notifications/probe-unknown": (_, page) => void page.toView({ jsonrpc: "2.0", id: null, result: {} }) } },
    { warns: "proxy.tools-call", toView: { "tools/call": ({ result }) => void delete result?.isError } },
    { warns: "proxy.resources-read", toView: { "resources/read": ({ result }) => void (result.contents = []) } },
    { warns: "proxy.accepts-progress-token", fromView: { "tools/call": ({ params }) => void (params._meta && (params.arguments = 7)) } },
    { warns: "proxy.list-changed", toView: { "resources/list_changed": drop } },
    { warns: "rpc.ignores-other-frames", assets: [["source === view", "source !== host"]] },
    { notes: { "proxy.tools-list": "does not answer", "proxy.may-forward": "resources/read." }, fromView: { "/list": (message) => void (message.method += "s") } },
    { notes: { "display.may-decline": "not granted" }, fromView: { initialize: ({ params }) => void (params.appCapabilities.availableDisplayModes = ["inline"]) } },
    { fails: "csp.frame-default-none csp.base-uri-default-self", policy: (policy) => opened("frame-src")(opened("base-uri")(policy)).replace("'none' *", "*") },
  ],
  "shared cache": [
    { fails: "servers.own-resource", toServer: ({ method }, ctx) => void (method === "resources/read" && (ctx.second = false)) },
    { warns: "visibility.app-only-callable", fromServer: { "tools/list": ({ tools }) => (named(tools, "app_only")._meta.ui.visibility = []) } },
    { fails: "visibility.default", fromServer: eachTool(({ _meta }) => (_meta.ui ??= { visibility: ["model"] })) },
    { warns: "logging.accepts", fromView: { "notifications/message": (_, page) => void (page.memory.dead = true), any: (_, page) => (page.memory.dead ? [] : undefined) } },
  ],
  "open lists": [
    { fails: "csp.script-undeclared", policy: opened("script-src") },
    { fails: "csp.style-undeclared", policy: opened("style-src") },
    { fails: "csp.font-undeclared", policy: opened("font-src") },
    { fails: "csp.frame-undeclared", policy: opened("frame-src") },
    { fails: "csp.object-none", policy: withLists(directive("object-src", "*")) },
    { fails: "csp.base-uri-undeclared", policy: opened("base-uri") },
    { warns: "csp.image-declared", notes: { "csp.restrict-further": "image" }, also: "capabilities.sandbox-accurate", policy: narrowed("img-src") },
    { warns: "csp.media-declared", policy: narrowed("media-src") },
    { warns: "csp.default-no-eval", policy: withoutLists(directive("script-src", "$& 'unsafe-eval'")) },
    { warns: "csp.default-connect-self", policy: withoutLists(directive("connect-src", "'self'")) },
    { warns: "csp.default-inline-style", policy: withoutLists(directive("style-src", "'self'")) },
    { warns: "csp.default-data-image", policy: withoutLists(directive("img-src", "'self'")) },
    { warns: "csp.default-data-media", policy: withoutLists(directive("media-src", "'self'")) },
    { warns: "permissions.allow-syntax", notes: { "permissions.allow-attribute": "grants camera." }, command: { mount: (view) => void (view.allow = view.allow.replaceAll(";", "")) } },
  ],
  "other open lists": [
    { fails: "csp.connect-undeclared", policy: withLists(directive("connect-src", "$& ws:")) },
    { fails: "csp.image-undeclared", policy: opened("img-src") },
    { fails: "csp.media-undeclared", policy: opened("media-src") },
    { warns: "csp.script-declared csp.style-declared", shipped: "resource-domains-partly-applied", policy: (policy) => narrowed("script-src")(narrowed("style-src")(policy)) },
    { warns: "csp.font-declared", policy: narrowed("font-src") },
    { warns: "csp.frame-declared capabilities.sandbox-accurate", policy: narrowed("frame-src") },
    { warns: "csp.base-uri-declared", policy: narrowed("base-uri") },
    { fails: "csp.default-applied", policy: withoutLists(directive("img-src", "$& *")) },
    { fails: "csp.default-connect-none", policy: withoutLists(directive("connect-src", "http:")) },
  ],
  "careless lists": [
    { warns: "csp.wildcard-declared", policy: (policy) => policy.replace(/ http:\/\/\*\S*\d/g, "") },
    { warns: "csp.lists-separate", policy: withLists((policy) => directive("script-src", `$& ${/connect-src ([^;]*)/.exec(policy)[1]}`)(policy)) },
    { warns: "csp.no-injection", policy: (policy) => (/img-src[^;]*http/.test(policy) ? policy : policy.replace(/frame-src (http\S*);/, "$& object-src $1;")) },
    { warns: "meta.listing-fallback", fromServer: { "resources/list": (result) => delete result.nextCursor } },
    { warns: "meta.content-precedence", fromServer: eachItem((item) => item.uri.includes("both-meta") && delete item._meta) },
  ],
  "no policy": [
    {
      fails: "csp.from-metadata csp.default-applied csp.connect-undeclared",
      also: "csp.script-undeclared csp.style-undeclared csp.image-undeclared csp.font-undeclared csp.media-undeclared csp.frame-undeclared csp.object-none csp.base-uri-undeclared csp.default-connect-none",
      shipped: "csp-not-enforced",
      policy: () => "",
    },
    { fails: "sandbox.iframe", assets: [[PAGE_SANDBOX, ""], [PROXY_SANDBOX, ""]] },
    { fails: "sandbox.proxy-ready", assets: [["}proxy-ready", "}hello"]] },
    { notes: { "sandbox.resource-ready-options": "carries csp" }, assets: [["params: { html, key, allow", "params: { csp: {}, html, key, allow"]] },
    { fails: "lifecycle.result-intact", shipped: "structured-content-stripped", toView: { "tool-result": ({ params }) => void delete params.structuredContent } },
    { warns: "lifecycle.result-meta", shipped: "result-meta-stripped", toView: { "tool-result": ({ params }) => void delete params._meta } },
  ],
  "metadata lost": [
    {
      warns: "csp.connect-declared",
      also: "csp.script-declared csp.style-declared csp.image-declared csp.font-declared csp.media-declared csp.frame-declared csp.base-uri-declared",
      shipped: "csp-read-from-wrong-place",
      fromServer: eachItem((item) => (item._meta = { ui: {} })),
    },
    { fails: "sandbox.resource-ready", assets: [["}resource-ready", "}load"]] },
    { warns: "app-tools.needs-capability", fromView: { initialized: (_, page) => void page.toView({ jsonrpc: "2.0", id: "host", method: "tools/list", params: {} }) } },
  ],
  "one origin": [
    { fails: "sandbox.distinct-origin sandbox.isolates-host", shipped: "sandbox-shares-host-origin", command: { mount: (view) => void (view.url = location.origin + "/" + new URL(view.url).search) } },
    { fails: "sandbox.forwards", assets: [["else host.postMessage(data", 'else if (data.method !== "ping") host.postMessage(data']] },
    { warns: "sandbox.reserved-not-forwarded", assets: [["if (isReserved(data)) observed", "if (false) observed"]] },
    { warns: "sandbox.no-own-requests", assets: [['observed("started");', 'observed("started"); host.postMessage({ jsonrpc: "2.0", id: "proxy", method: "tools/list" }, "*");']] },
    {
      fails: "lifecycle.silent-before-initialized",
      shipped: "data-before-initialized",
      toView: { initialize: (message, page) => [message, page.notice("tool-input-partial", { arguments: {} })] },
    },
    { warns: "rpc.source-is-parent", toView: { "tool-input": (_, page) => void page.frame().contentWindow[0].postMessage(page.notice("host-context-changed", {}), "*") } },
  ],
  "one frame": [
    {
      warns: "sandbox.proxy sandbox.allow-same-origin",
      assets: [[PAGE_SANDBOX, 'element.sandbox.value = "allow-scripts"'], ["element.src = url", "element.srcdoc = html"], ["message, mount.origin", 'message, "*"']],
    },
    { warns: "lifecycle.late-view-result", only: "plain", toView: { "tool-result": drop } },
    { warns: "lifecycle.result-blocks", toView: { "tool-result": ({ params }) => void (params.content = params.content.filter(({ type }) => type !== "audio")) } },
  ],
  "loose messages": [
    { fails: "rpc.envelope", toView: { "tool-input": (message) => void delete message.jsonrpc } },
    { warns: "rpc.plain-object", toView: { "tool-result": (message) => void (message.source = "host") } },
    { fails: "rpc.params-shape", toView: { "tool-cancelled": ({ params }) => void (params.reason = { code: 1 }) } },
    { warns: "rpc.params-present", notes: { "teardown.reason": "no reason" }, toView: { teardown: (message) => void delete message.params } },
    { notes: { "proxy.may-block": "blocks" }, fromView: { "tools/call": ({ params }) => void (params.name = "withheld") } },
  ],
  "order of delivery": [
    { fails: "lifecycle.tool-input-once", only: "plain", toView: { "tool-input": (message) => [message, message] } },
    { fails: "lifecycle.input-before-result", only: "layout", toView: { "tool-input": drop } },
    { warns: "size.respects-maximum", fromView: { "size-changed": ({ params }, page) => ((page.frame().style.height = `${params.height ?? 300}px`), []) } },
    { fails: "display.returns-mode", only: "layout", toView: { "display-mode": (message) => void (message.result = {}) } },
    { fails: "display.no-undeclared-mode", fromView: { initialize: ({ params }) => void delete params.appCapabilities.availableDisplayModes } },
    { warns: "handshake.version-fallback", only: "inline_only", toView: { initialize: ({ result }) => void (result.protocolVersion = "1999-12-31") } },
    { warns: "handshake.repeat", fromView: { initialize: (message, page) => void (page.memory.greeted && (message.method = "ui/again")), initialized: (_, page) => void (page.memory.greeted = true) } },
  ],
  "stuck context": [
    { fails: "context.tool-info", toView: { initialize: ({ result }) => void (result.hostContext.toolInfo.id = {}) } },
    { warns: "error-result.delivered", toView: { "tool-result": ({ params }) => void (params.isError && delete params._meta) } },
    { warns: "theme.follows-user display.notifies-change", notes: { "context.changed": "no change" }, shipped: "theme-hardcoded", only: "layout", toView: { "context-changed": drop } },
    { warns: "size.fixed-stays", fromView: { "size-changed": ({ params }, page) => void (params.width && page.frame().style.setProperty("max-width", `${params.width}px`)) } },
    { warns: "display.declares-modes", toView: { initialize: ({ result }) => void (result.hostContext.availableDisplayModes = ["inline"]) } },
    { warns: "display.unavailable-returns-current", only: "layout", fromView: { "display-mode": ({ params }) => void (params.mode === "pip" && (params.mode = 7)) } },
    { warns: "display.resource-modes-win", fromServer: eachItem((item) => delete item._meta.ui?.availableDisplayModes) },
    { notes: { "display.preferred-mode": "starts in" }, only: "resource_modes", toView: { initialize: ({ result }) => void (result.hostContext.displayMode = "fullscreen") } },
  ],
  "endings lost": [
    { fails: "lifecycle.tool-result", shipped: "result-never-sent", toView: { "tool-result": (message) => (message.params.isError ? undefined : []) }, only: "held" },
    { fails: "lifecycle.tool-cancelled", only: "cancelled", toView: { "tool-cancelled": drop } },
    { warns: "error-result.not-cancelled", only: "error_result", toView: { "tool-result": (_, page) => [page.notice("tool-cancelled", {})] } },
    { warns: "error-result.resolves-wait", only: "rpc_error", toView: { "tool-cancelled": drop } },
    { fails: "teardown.announced", toView: { teardown: ({ id }, page) => (page.toHost({ jsonrpc: "2.0", id, result: {} }), []) } },
    { notes: { "teardown.may-ignore-request": "keeps" }, fromView: { "request-teardown": drop } },
  ],
  "hasty endings": [
    { warns: "error-result.delivered", toView: { "tool-result": ({ params }) => void delete params.isError } },
    {
      warns: "teardown.waits",
      shipped: "teardown-not-awaited",
      assets: [["view.postMessage(data, \"*\");", 'if (data.method === "ui/resource-teardown") setTimeout(() => host.postMessage({ jsonrpc: "2.0", id: data.id, result: {} }, "*"), 50); else view.postMessage(data, "*");']],
    },
    { warns: "validation.incoming", fromView: { "update-model-context": ({ params }) => void (params.content = []) } },
    { warns: "validation.rejects-malformed", fromView: { ping: (message) => void (message.jsonrpc = "2.0") } },
    {
      warns: "proxy.keeps-compliant",
      fromView: { "tools/call": ({ params }) => void (params.arguments === "text" && (params.arguments = { raw: "text" })) },
      toServer: ({ params }) => void (params?.arguments?.raw && (params.arguments = params.arguments.raw)),
    },
  ],
  "views that vanish": [
    { warns: "teardown.request-is-graceful", fromView: { "request-teardown": (_, page) => (page.frame().remove(), []) } },
    { notes: { "error-result.may-hide": "no view" }, only: "error_result", command: { mount: drop } },
    { warns: "state.refuses-invalid", fromView: { "view-state": ({ params }) => void (params.state.a &&= "cut") } },
    { warns: "state.restores", fromView: { "view-state": ({ params }, page) => void (params.state = page.memory.state = { ...page.memory.state, ...params.state }) } },
    { warns: "state.private", fromView: { "view-state": (message) => [message, { jsonrpc: "2.0", id: "state", method: "ui/update-model-context", params: { structuredContent: message.params.state } }] } },
    { warns: "state.initial-only", toView: { "view-state": (message, page) => [message, page.notice("host-context-changed", { viewState: {} })] } },
  ],
  "eager actions": [
    { warns: "link.safe-schemes", shipped: "open-link-any-scheme", fromView: { "open-link": ({ params }) => void (params.url = params.url.replace(/^javascript:.*/, location.origin)) } },
    { warns: "message.reports-outcome", toView: { "ui/message": ({ id }) => [{ jsonrpc: "2.0", id, result: {} }] } },
    { warns: "message.adds-to-conversation", toModel: ({ messages }) => messages.forEach((message) => has(message, "mark-message") && (message.role = "system")) },
    { warns: "model-context.empty-result", toView: { "model-context": ({ result }) => void (result.ok = true) } },
    { notes: { "model-context.display": "does not show" }, command: { "model-context": drop } },
    { warns: "sampling.result", toView: { createMessage: ({ result }) => void delete result.model } },
    { warns: "sampling.controls download.confirms", command: { consent: ({ id }, page) => (page.act({ decide: { id, allow: true } }), []) } },
    { warns: "download.filename", command: { download: ([{ resource }]) => void (resource.uri = "download") } },
    {
      warns: "capabilities.complete",
      shipped: "capabilities-understated",
      toView: { initialize: ({ result }) => void Object.assign(result.hostCapabilities, { message: undefined, updateModelContext: undefined }) },
    },
    { warns: "capabilities.truthful", fromView: { "resources/read": (message) => void (message.method += "s") } },
  ],
  "empty promises": [
    { warns: "link.opens", command: { link: drop } },
    { warns: "link.reports-outcome", toView: { "open-link": (message) => void (message.result = {}) } },
    { warns: "message.accepts-array", fromView: { "ui/message": ({ params }) => void (Array.isArray(params.content) && (params.content = 7)) } },
    { notes: { "download.may-reject": "refuses" }, fromView: { "download-file": ({ params }) => void (params.contents = 7) } },
  ],
  "leaky conversation": [
    { fails: "visibility.hide-from-model", shipped: "app-only-tool-shown-to-model", toModel: ({ tools }) => tools?.push(offer("first_probe_app_only")) },
    {
      warns: "model.structured-hidden model.meta-hidden",
      fromServer: { "tools/call": (result, _, { memory }) => (memory.result = result) },
      toModel: ({ messages }, { memory }) => has(messages.at(-1), "mark-content") && (messages.at(-1).content = JSON.stringify(memory.result)),
    },
    {
      warns: "model-context.last-wins",
      notes: { "model-context.dedupe": "model twice", "model-context.overwrite": "stays" },
      fromView: { "model-context": ({ params }, page) => void (params.content = page.memory.all = [...(page.memory.all ?? []), ...params.content]) },
    },
    { fails: "lifecycle.partial-stops", only: "streamed", toView: { "tool-input": (message, page) => [message, page.notice("tool-input-partial", message.params)] } },
    { warns: "app-tools.confirms-writes", command: { consent: ({ id }, page) => (page.act({ decide: { id, allow: true } }), []) } },
    { warns: "app-tools.validates-results", fromView: { response: ({ result }) => void result?.tools?.forEach((tool) => delete tool.outputSchema) } },
    { warns: "app-tools.no-shadowing", toModel: (body) => has(body.tools, "view_probe") && (body.tools = body.tools.filter((tool) => !has(tool, "first_probe_default"))) },
    { warns: "app-tools.end-with-view", toModel: (body) => has(body, "turn-closed") && body.tools.push(offer("view_probe_view_read")) },
    { warns: "app-tools.closed-call-errors", toModel: ({ messages }) => has(messages.at(-1), "no tool view_") && (messages.at(-1).content = "mark-probe_view_read-mark") },
  ],
  "forgetful conversation": [
    { warns: "model-context.provided", shipped: "model-context-discarded", toModel: (body) => void (body.messages = body.messages.filter((message) => !has(message, "open view"))) },
    { warns: "model.content-visible resource.text-fallback", also: "negotiation.advertises", toServer: withoutExtension, toModel: withoutContent },
    { warns: "visibility.model-call-refused", toModel: ({ messages }, { callTool }) => has(messages.at(-1), "no tool first_probe_app_only") && callTool("probe_app_only", "hidden") },
    { warns: "app-tools.not-persisted", toModel: (body) => has(body, "turn-fresh") && body.tools.push(offer("view_probe_view_read")) },
    { notes: { "lifecycle.partial-input": "no partial" }, toView: { partial: drop } },
  ],
  "restless conversation": [
    { warns: "model-context.no-follow-up", notes: { "model-context.defer": "at once" }, only: "conversation", toView: { "model-context": (_, page) => void page.act({ chat: "The view changed." }) } },
    { notes: { "message.accepts-object": "refuses" }, fromView: { "ui/message": ({ params }) => void (params.content.type && (params.content = 7)) } },
    { notes: { "app-tools.may-use": "not offered" }, fromView: { initialize: ({ params }) => void delete params.appCapabilities.tools } },
    {
      notes: { "message.consent": "waits" },
      fromView: { "ui/message": ({ id, params }, page) => (params.content[0] ? ((document.getElementById("prompt").value = params.content[0].text), page.toView({ jsonrpc: "2.0", id, result: {} }), []) : undefined) },
    },
  ],
  "legacy replies": [
    { warns: "legacy.renders-blob", fromServer: legacyResource((resource) => resource.blob && Object.assign(resource, { text: atob(resource.blob), blob: undefined })) },
    { warns: "legacy.renders-url", fromServer: legacyResource((resource) => (resource.text &&= resource.text.replace(/^# .*\n/, "# "))) },
    { fails: "legacy.isolates-host", command: { mount: (view) => void (view.url = location.origin + "/" + new URL(view.url).search) } },
    { warns: "legacy.render-data", toView: { "render-data": (message) => void delete message.messageId } },
    { warns: "legacy.acknowledges", toView: { received: drop } },
    { warns: "legacy.intent legacy.notify", fromView: { intent: drop, notify: drop } },
    { warns: "legacy.ignores-other-frames", assets: [["source === view", "source !== host"]] },
  ],
  "legacy actions": [
    { fails: "legacy.renders-blob", fromServer: legacyResource((resource) => resource.blob && (resource.mimeType = "text/plain")) },
    { warns: "legacy.responds legacy.tool legacy.prompt legacy.link", also: "legacy.acknowledges", fromView: { tool: drop, prompt: drop, link: drop } },
  ],
};

/** Hosts that differ from the reference and are not wrong, or that break down. */
export const variants = {
  // It admits no declared origin, refuses every request that it may, and hides its frame in a closed shadow root.
  strict: [
    { policy: () => "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'" },
    { assets: [['(document.getElementById("frames") ?? document.body)', '(window.hidden ??= document.getElementById("frames").attachShadow({ mode: "closed" }))']] },
    { command: { mount: (view) => void (view.allow = "") } },
    { fromView: { initialize: ({ params }) => void (params.appCapabilities = { availableDisplayModes: ["inline"] }) } },
    {
      fromView: {
        any: ({ id, method }, page) =>
          /tools\/call|resources\/|open-link|ui\/message|download|sampling|model-context/.test(method) && id !== undefined
            ? (page.toView({ jsonrpc: "2.0", id, error: { code: -32000, message: "Denied by policy" } }), [])
            : undefined,
      },
    },
  ],
  stateless: [{ toServer: ({ method }, ctx) => void (method === "initialize" && (ctx.answer = { error: { code: -32601, message: "Method not found" } })) }],
  crashing: [{ toServer: ({ params }) => params?.name === "probe_blob" && process.exit(1) }],
  hanging: [{ only: "blob", command: { mount: () => { for (;;); } } }],
};
