// Plans in which the probe asks things of the host.

import { ask, askMode, barrier, callTool, connect, host, intrude, notified, notify, post } from "./bridge.js";
import { load, rebase } from "./loads.js";
import { cue, hits, mark, origins, until } from "./log.js";

/** @type {(what: string) => object} */
const textBlock = (what) => ({ type: "text", text: mark(what) });
/** @type {(label: string) => Promise<any>} */
const updateContext = (label) => ask(label, "ui/update-model-context", { content: [textBlock(label)] });
/** @type {(response: any) => boolean} */
const succeeded = (response) => Boolean(response?.result) && !response.result.isError;

export async function askRequests() {
  await connect();
  notify("ui/notifications/probe-unknown");
  rebase("no-list");
  await Promise.all([
    load("no-list", ["frame"], origins.undeclared),
    ...[0, Number.MAX_SAFE_INTEGER, "an id"].map((id) => ask(`id ${id}`, "ui/request-display-mode", { mode: "inline" }, id)),
    ask("unknown", "ui/probe-unknown"),
    ask("ping", "ping"),
    ask("progress", "tools/call", { name: "probe_echo", arguments: { note: "progress" }, _meta: { progressToken: 1 } }),
    callTool("echo", "probe_echo"),
    callTool("fail", "probe_echo"),
    ...["default", "both", "app_only", "model_only", "nobody", "foreign"].map((name) => callTool(name, `probe_${name}`)),
    ask("read", "resources/read", { uri: "ui://probe/note.txt" }),
    ask("resources", "resources/list"),
    ask("tools", "tools/list"),
  ]);
  await intrude({ jsonrpc: "2.0", id: "intruder", method: "tools/call", params: { name: "probe_echo", arguments: { note: "intruder" } } });
  await callTool("after-intruder", "probe_echo");
  const { serverTools, serverResources } = host.capabilities;
  if ((serverTools?.listChanged || serverResources?.listChanged) && (await cue("notify"))) {
    await until(() => (!serverTools?.listChanged || notified("tools/list_changed")) && (!serverResources?.listChanged || notified("resources/list_changed")));
  }
  await askMode("unlisted-mode", "fullscreen");
  await askMode("back", "inline");
  await barrier("last");
  notify("notifications/message", { level: "info", data: "A line from the probe" });
  await barrier("after-log");
}

export async function askActions() {
  await connect();
  await cue("step", "context");
  if (succeeded(await updateContext("context"))) await cue("look-for", mark("context"));
  await cue("step", "message");
  if (succeeded(await ask("message", "ui/message", { role: "user", content: [textBlock("message")] }))) {
    await cue("await-said", mark("message"));
  }
  await cue("step", "other-messages");
  await ask("message-object", "ui/message", { role: "user", content: textBlock("object") });
  await ask("message-malformed", "ui/message", { role: "user", content: 7 });
  if (host.capabilities.sampling) {
    await cue("step", "sampling");
    await ask("sampling", "sampling/createMessage", { messages: [{ role: "user", content: textBlock("sampling") }], maxTokens: 16 });
  }
  if (await cue("may-download")) {
    const resource = { uri: "file:///reports/probe-report.txt", mimeType: "text/plain", text: "From the probe" };
    if (succeeded(await ask("download", "ui/download-file", { contents: [{ type: "resource", resource }] }))) await cue("await-download");
  }
  await cue("step", "link");
  await ask("link-invalid", "ui/open-link", { url: "http://[not a URL" });
  await ask("link-script", "ui/open-link", { url: "javascript:void(0)" });
  // Last, as the window that it opens may push this one into the background.
  const url = `${origins.resource}${hits}/actions/link/page`;
  if (succeeded(await ask("link", "ui/open-link", { url }))) await cue("await-hit", "actions/link/page");
}

export async function askMalformed() {
  await connect();
  await barrier("before");
  notify("ui/notifications/size-changed", { height: "tall" });
  await Promise.all([
    ask("params name", "tools/call", { name: 7 }),
    ask("params arguments", "tools/call", { name: "probe_echo", arguments: "text" }),
    ask("params uri", "resources/read", { uri: 7 }),
    ask("params url", "ui/open-link", { url: { href: 7 } }),
    ask("params content", "ui/update-model-context", { content: "text" }),
  ]);
  await callTool("after-params", "probe_echo");
  await barrier("after-params");
  post("envelope no version", { id: "no version", method: "ping" });
  post("envelope old version", { jsonrpc: "1.0", id: "old version", method: "ping" });
  post("envelope numeric method", { jsonrpc: "2.0", id: "numeric method", method: 7 });
  post("envelope object id", { jsonrpc: "2.0", id: { an: "object" }, method: "ping" });
  for (const junk of [null, 7, "{", [], { jsonrpc: "2.0", id: "never asked", result: {} }]) post("junk", junk);
  await barrier("after-envelopes");
}

export async function converse() {
  const outputSchema = { type: "object", properties: { count: { type: "number" } }, required: ["count"] };
  host.tools = ["probe_view_read", "probe_view_write", "probe_view_invalid", "probe_default"].map((name) => ({
    name,
    description: "A harmless tool of the probe view.",
    inputSchema: { type: "object" },
    outputSchema,
    annotations: { readOnlyHint: name !== "probe_view_write" },
  }));
  await connect({ tools: {} });
  await barrier();
  await cue("turn", { step: "quiet" });
  await cue("step", "updates");
  for (const label of ["first", "second", "second"]) await updateContext(label);
  await barrier();
  await cue("turn", { step: "after-updates" });
  await updateContext("third");
  await cue("turn", { step: "after-third" });
  await cue("turn", { step: "hidden", tool: "probe_app_only" });
  if (!notified("tools/list")) return;
  for (const name of ["view_read", "view_write", "view_invalid", "default"]) await cue("turn", { step: name, tool: `probe_${name}` });
}

export async function saveState() {
  await connect();
  const limit = host.capabilities.viewState?.maxBytes;
  if (typeof limit !== "number" || host.context.viewState?.second) return;
  /** @type {(label: string, state: object) => Promise<any>} */
  const save = (label, state) => ask(label, "ui/set-view-state", { state });
  const ofSize = (/** @type {number} */ bytes) => ({ a: "x".repeat(Math.max(0, bytes - '{"a":""}'.length)) });
  if (limit <= 4_000_000) await save("oversized", ofSize(limit + 1));
  await save("first", { first: mark("state") });
  await save("second", { second: mark("state") });
  await barrier();
  await cue("turn", { step: "after-state" });
  // The mount that replaces this one ends the plan.
  if (await cue("reload")) await until(() => false, 1e9);
}
