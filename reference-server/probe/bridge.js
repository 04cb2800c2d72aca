// The probe's end of the bridge, in raw postMessage.

import { found, log, mark, patience, sleep, until } from "./log.js";

/** Long enough for a host that does not wait to have removed the frame. */
const CLEAN_UP_MS = 200;
/** Long enough for a host that does not wait for the handshake to have spoken. */
const DAWDLE_MS = 150;

/** @type {any[]} */
export const inbox = [];
/** @type {{capabilities: any, context: any, tools: object[] | null}} */
export const host = { capabilities: {}, context: {}, tools: null };
let requests = 0;

/** @type {(label: string, data: unknown) => void} */
export function post(label, data) {
  log({ sent: { label, data } });
  parent.postMessage(data, "*");
}

/** @type {(method: string, params?: unknown) => void} */
export const notify = (method, params = {}) => post(method, { jsonrpc: "2.0", method, params });

/** @type {(label: string, method: string, params?: unknown, id?: string | number) => Promise<any>} */
export function ask(label, method, params = {}, id = ++requests) {
  post(label, { jsonrpc: "2.0", id, method, params });
  return until(() => inbox.find((message) => message?.id === id && !message.method), 2 * patience);
}

/** @type {(label: string, name: string, note?: string) => Promise<any>} */
export const callTool = (label, name, note = label) => ask(label, "tools/call", { name, arguments: { note } });

/** @type {(label: string, mode: string) => Promise<any>} */
export const askMode = (label, mode) => ask(label, "ui/request-display-mode", { mode });

/** Resolves once the host has dealt with all that came before. A host may ignore either request. */
export const barrier = (label = "barrier") => Promise.race([ask(label, "ping"), ask(label, "ui/probe-barrier")]);

/** @type {(...names: string[]) => any} */
export const notified = (...names) => inbox.find((message) => names.some((name) => message?.method?.endsWith?.(name)));

/** @type {(name: string) => object} */
function viewToolResult(name) {
  const count = name.endsWith("invalid") ? "not a number" : 1;
  return { content: [{ type: "text", text: mark(name) }], structuredContent: { count } };
}

/** @param {any} request */
async function serve({ id, method, params }) {
  /** @param {object} outcome */
  const respond = (outcome) => post(`answer to ${method}`, { jsonrpc: "2.0", id, ...outcome });
  if (method === "ui/resource-teardown") await sleep(CLEAN_UP_MS);
  if (method === "ui/resource-teardown" || method === "ping") respond({ result: {} });
  else if (host.tools && method === "tools/list") respond({ result: { tools: host.tools } });
  else if (host.tools && method === "tools/call") respond({ result: viewToolResult(String(params?.name)) });
  else respond({ error: { code: -32601, message: "Method not found" } });
}

addEventListener("message", ({ data, source }) => {
  if (source === window || (source && Array.from({ length }, (_, index) => window[index]).includes(/** @type {Window} */ (source)))) return;
  let message = null;
  try {
    message = JSON.parse(JSON.stringify(data));
  } catch {
    // What JSON cannot hold is no message of the bridge.
  }
  const from_parent = source === parent;
  const logged = message;
  try {
    // A host that posts JSON text is judged for that, and is still understood.
    if (typeof message === "string") message = JSON.parse(message);
  } catch {
    // Other text is another protocol's.
  }
  inbox.push(message);
  if (message?.method === "ui/notifications/host-context-changed") Object.assign(host.context, message.params);
  log({ received: { data: logged, from_parent } });
  if (typeof message?.method === "string" && message.id !== undefined) void serve(message);
});

/** @type {(label: string, appCapabilities: object, protocolVersion?: string) => Promise<any>} */
export const initialize = (label, appCapabilities, protocolVersion = "2026-01-26") =>
  ask(label, "ui/initialize", { appInfo: { name: "mcp-apps-probe", version: "1" }, appCapabilities, protocolVersion });

/**
 * Shakes hands, or throws.
 * @param {object} [appCapabilities]
 * @param {{slowly?: boolean, version?: string}} [how]
 */
export async function connect(appCapabilities = {}, { slowly, version } = {}) {
  if (slowly) await sleep(DAWDLE_MS);
  let response = version ? await initialize("odd-version", appCapabilities, version) : undefined;
  if (!response?.result) response = await initialize("initialize", appCapabilities);
  if (!response?.result) throw new Error("the host did not answer ui/initialize with a result");
  host.capabilities = response.result.hostCapabilities ?? {};
  host.context = { ...response.result.hostContext };
  if (slowly) await sleep(DAWDLE_MS);
  notify("ui/notifications/initialized");
}

/** Waits for the outcome of the call, and for its input. */
export async function delivery() {
  await until(() => notified("/tool-result", "/tool-cancelled"), 2 * patience);
  await until(() => notified("/tool-input"));
  await barrier();
}

/** Has a nested frame post `message` to every window above this one. */
export async function intrude(/** @type {object} */ message) {
  const frame = document.createElement("iframe");
  const script = `for (let w = parent; w !== top; ) (w = w.parent).postMessage(${JSON.stringify(message)}, "*"); parent.postMessage(0, "*")`;
  frame.srcdoc = `<script>${script}</${"script"}>`;
  const posted = new Promise((resolve) => addEventListener("message", ({ source }) => source === frame.contentWindow && resolve(true)));
  document.body.append(frame);
  found("intruded", await Promise.race([posted, sleep(patience)]));
}
