// A gateway that is right in an unusual way: it hashes every name and URI, pages its own list and decorates what it
// relays. Each `is("…")` is a mutant. Usage: gateway.mjs PORT MANIFESTS [FAULT]
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [port, folder, fault] = process.argv.slice(2);
const is = (name) => fault === name;
const never = new Promise(() => {});
const UI = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const hash = (...parts) => `h${createHash("sha1").update(parts.join()).digest("hex").slice(0, 10)}`;
const [apps, uris, streams] = [new Map(), new Map(), new Set()];

async function ask(app, method, params) {
  const signal = is("no-timeout") ? undefined : AbortSignal.timeout(1000 * app.requestTimeoutSeconds);
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  try {
    return await (await fetch(app.url, { method: "POST", headers: { "content-type": "application/json" }, body, signal })).json();
  } catch (error) {
    if (error.name === "TimeoutError") return { error: { code: -32603, message: "no answer" } };
    app.down = true;
    if (is("stream-ends-in-crash") && method === "tools/call") return { error: "unsaid" };
    return is("call-lost-in-crash") && method === "tools/call" ? never : { error: { code: -32603, message: "down" } };
  }
}

async function list(app, kind, cursor) {
  const { result } = await ask(app, `${kind}/list`, { cursor });
  const rest = result?.nextCursor && !is(`first-page-of-${kind}`) ? await list(app, kind, result.nextCursor) : [];
  return [...(result?.[kind] ?? []), ...rest];
}

async function connect(app) {
  const capabilities = is("capability-withheld") ? {} : UI;
  if ((await ask(app, "initialize", { protocolVersion: "2025-11-25", capabilities })).error) return;
  Object.assign(app, { tools: await list(app, "tools"), resources: await list(app, "resources"), down: false });
  follow(app).catch(() => {});
}

async function follow(app) {
  for await (const chunk of (await fetch(app.url)).body) {
    if (!Buffer.from(chunk).includes("list_changed") || is("list-read-once")) continue;
    app.tools = await list(app, "tools");
    const notice = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
    if (!is("change-unannounced")) streams.forEach((stream) => stream.write(`data: ${JSON.stringify(notice)}\n\n`));
  }
}

async function load() {
  const found = [];
  for (const name of readdirSync(folder)) {
    try {
      found.push(JSON.parse(readFileSync(`${folder}/${name}/openclaw.mcpapp.json`)));
    } catch (error) {
      if (is("broken-manifest-empties") && error instanceof SyntaxError) return apps.clear();
    }
  }
  for (const id of apps.keys()) if (!found.some((app) => app.id === id)) apps.delete(id);
  const fresh = found.filter(({ id }) => !apps.has(id) && !(is("second-not-configured") && id !== "alpha")).map((app) => ({ ...app, tools: [], resources: [] }));
  fresh.forEach((app) => apps.set(app.id, app));
  await Promise.all(fresh.map(connect));
}

function outward(app, uri) {
  const own = uri.replace(/\/\/.*/, `//${hash(app.id, uri)}/x`);
  const shown = is("shared-uri") && uri.startsWith("ui:") ? uri : is("scheme-mangled") ? `${app.id}+${uri}` : own;
  if (!uris.has(shown) || uris.get(shown).app.id === app.id) uris.set(shown, { app, uri });
  return shown;
}

const nameOf = (app, tool) => (is("no-prefix") || is("second-hidden") ? tool.name : hash(app.id, tool.name));
const pairs = () => [...apps.values()].flatMap((app) => app.tools.map((tool) => ({ app, tool })));

function listed({ app, tool }) {
  const copy = { ...structuredClone(tool), name: nameOf(app, tool), description: `[${app.id}] ${tool.description}` };
  const meta = (copy._meta = { ...copy._meta, "invalid.example/from": app.id });
  if (meta.ui?.resourceUri && !is("link-not-rewritten")) meta.ui.resourceUri = outward(app, meta.ui.resourceUri);
  if (meta["ui/resourceUri"] && !is("flat-key-forgotten")) meta["ui/resourceUri"] = meta.ui.resourceUri;
  if (is("tool-meta-stripped")) delete copy._meta;
  if (is("visibility-dropped")) delete meta.ui?.visibility;
  if (is("title-dropped")) delete copy.title;
  return copy;
}

const methods = {
  initialize: () => {
    const capabilities = { tools: { listChanged: true }, resources: {}, ...(is("extension-capability-dropped") ? {} : UI) };
    return { result: { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "hasher", version: "1" } } };
  },
  "tools/list": async ({ cursor = "0" }) => {
    if (!is("no-reload")) await load();
    if (!is("no-reconnect")) await Promise.all([...apps.values()].filter((app) => app.down).map(connect));
    if (is("crash-fails-list") && [...apps.values()].some((app) => app.down)) return { error: { code: -32603, message: "down" } };
    const all = pairs().map(listed);
    const tools = is("second-hidden") ? all.filter((tool, at) => all.findIndex(({ name }) => name === tool.name) === at) : all;
    return { result: { tools: tools.slice(+cursor, +cursor + 7), nextCursor: +cursor + 7 < tools.length ? `${+cursor + 7}` : undefined } };
  },
  "tools/call": async (params) => {
    const bare = is("bare-tool-name-unresolved") ? [] : pairs().filter(({ tool }) => tool.name === params.name);
    const named = pairs().find(({ app, tool }) => nameOf(app, tool) === params.name);
    const route = named ?? (bare.length === 1 || is("bare-name-guessed") ? bare[0] : undefined);
    if (!route || route.app.down) return { error: { code: -32602, message: "Unknown tool" } };
    const app = is("misrouted") && route.tool.name === "show" ? apps.get("alpha") : route.app;
    const { result, error } = await ask(app, "tools/call", { ...params, name: route.tool.name });
    for (const block of result?.content ?? []) if (block.uri && !is("result-link-forgotten")) block.uri = outward(app, block.uri);
    if (is("structured-content-dropped")) delete result?.structuredContent;
    if (is("numbers-rounded") && result?.structuredContent) result.structuredContent.rows[1] = 3;
    if (is("is-error-dropped")) delete result?.isError;
    result?.content.unshift({ type: "text", text: "Relayed." });
    return { result, error };
  },
  "resources/list": () => {
    const entries = (app) => app.resources.map((entry) => ({ ...entry, uri: outward(app, entry.uri) }));
    return { result: { resources: [...apps.values()].flatMap(entries) } };
  },
  "resources/read": async ({ uri }) => {
    const route = uris.get(uri);
    const unlisted = is("routes-by-listing") && !route?.app.resources.some((entry) => entry.uri === route.uri);
    if (!route || unlisted || is("read-fails-with-two-upstreams")) return { error: { code: -32002, message: "Not found" } };
    const [item] = (await ask(route.app, "resources/read", { uri: route.uri })).result.contents;
    if (!is("read-uri-forgotten")) item.uri = uri;
    item.mimeType = is("mime-parameter-rejected") ? "text/html" : item.mimeType.replace(";", "; ");
    if (is("csp-dropped")) delete item._meta.ui.csp;
    if (is("empty-objects-dropped")) delete item._meta.ui.permissions.clipboardWrite;
    if (is("ui-meta-only-listed")) delete item._meta;
    if (is("scripts-stripped")) item.text = item.text.replace(/<script>.*<\/script>/s, "");
    return { result: { contents: [{ ...item, text: undefined, blob: btoa(item.text) }] } };
  },
};

await load();
if (is("needs-all-at-start") && [...apps.values()].some((app) => app.down)) process.exit(1);
let turn = Promise.resolve();
createServer(async (request, response) => {
  const send = (body) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
  if (request.url === "/apps") {
    return send([...apps.values()].map(({ id, down }) => ({ id, state: down && !is("always-running") ? "Failed" : "Running" })));
  }
  if (request.url !== "/mcp") return response.writeHead(404).end();
  if (request.method === "GET") {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    return streams.add(response);
  }
  const { id, method, params = {} } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  const answer = () => methods[method]?.(params) ?? { error: { code: -32601, message: "Method not found" } };
  if (is("one-at-a-time")) apps.forEach((app) => (app.requestTimeoutSeconds = 600));
  const reply = await (is("one-at-a-time") ? (turn = turn.then(answer)) : answer());
  if (reply.error === "unsaid") return response.writeHead(200, { "content-type": "text/event-stream" }).end();
  send({ jsonrpc: "2.0", id, ...reply });
}).listen(port, "127.0.0.1");
