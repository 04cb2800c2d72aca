// A small host with one bug that only unusual input shows: `node planted-host.mjs BUG PORT`. Any other name plants none.

import { createServer } from "node:http";

const [planted, port] = process.argv.slice(2);

async function page(bug) {
  const query = new URLSearchParams(location.search);
  const ask = async (method, params) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const { result, error } = await (await fetch(query.get("server"), { method: "POST", body })).json();
    return error ? { error } : { result };
  };
  const { tools } = (await ask("tools/list", {})).result;
  const call = { name: query.get("tool"), arguments: JSON.parse(query.get("args")) };
  const outcome = await ask("tools/call", call);
  const read = async (tool) => (await ask("resources/read", { uri: tools.find(({ name }) => name === tool)._meta.ui.resourceUri })).result.contents[0];
  if (bug === "none, but reads ahead") localStorage.probe_puppet ??= JSON.stringify(await read("probe_puppet"));
  const item = JSON.parse(localStorage.getItem(call.name)) ?? (await read(call.name));
  if (typeof item.text !== "string") return;

  const domains = item._meta?.ui?.csp?.connectDomains;
  if (bug === "server takes a list for granted") await fetch(`/origins?list=${encodeURIComponent(JSON.stringify(domains ?? []))}`).catch(() => new Promise(() => {}));
  const origins = Array.isArray(domains) ? domains.filter((entry) => /^[\w:/.*-]+$/.test(entry)).join(" ") : "";
  const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'unsafe-inline' data:; connect-src ${origins}">`;
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.srcdoc = bug === "policy put after the first <head>" ? item.text.replace("<head>", `<head>${policy}`) : policy + item.text;
  const post = (message) => frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const refusal = { error: { code: -32602, message: "Invalid params" } };

  const notifications = {
    "ui/notifications/initialized"() {
      post({ method: "ui/notifications/tool-input", params: { arguments: call.arguments } });
      post({ method: "ui/notifications/tool-result", params: outcome.result });
    },
    "ui/notifications/size-changed"({ height }) {
      if (bug === "endless loop" && height < 0) for (let left = height; left !== 0; ) left--;
      if (bug === "listener lost" && height === 0) removeEventListener("message", receive);
    },
    "notifications/message"({ data }) {
      if (typeof data === "string") document.querySelector("p")[bug === "log shown as markup" ? "innerHTML" : "textContent"] = data;
    },
  };
  const requests = {
    "ui/initialize": () => ({ result: { protocolVersion: "2026-01-26", hostInfo: { name: "small", version: "1" }, hostCapabilities: {}, hostContext: {} } }),
    ping: () => ({ result: {} }),
    "ui/request-display-mode": () => ({ result: { mode: "inline" } }),
    "ui/update-model-context"({ content }) {
      if (bug === "text taken for granted" && Array.isArray(content)) content.map((block) => block.text.length);
      return { result: {} };
    },
    "resources/read": (params) => ask("resources/read", params).then((answer) => (bug === "error not passed on" && answer.error ? null : answer)),
    "tools/call"({ name, arguments: given }) {
      if (bug === "name checked before it is made text" ? name === "probe_model_only" : name !== "probe_echo") return refusal;
      return ask("tools/call", { name: String(name), arguments: given });
    },
  };
  async function receive({ source, data }) {
    if (source !== frame.contentWindow || data?.jsonrpc !== "2.0" || typeof data.method !== "string") return;
    const { id, method } = data;
    const params = bug === "null params" ? data.params : (data.params ?? {});
    const handlers = id === undefined ? notifications : requests;
    const answer = Object.hasOwn(handlers, method) ? await handlers[method](params) : { error: { code: -32601, message: "Unknown" } };
    if (id !== undefined && answer) post({ id, ...answer });
  }
  addEventListener("message", receive);
  document.body.append(frame);
}

const html = `<!doctype html><meta charset="utf-8"><p></p><script>(${page})(${JSON.stringify(planted)})</script>`;
createServer((request, response) => {
  const list = new URL(request.url, "http://127.0.0.1").searchParams.get("list");
  response.writeHead(200, { "content-type": "text/html" }).end(list ? JSON.parse(list).join(" ") : html);
}).listen(Number(port), "127.0.0.1");
