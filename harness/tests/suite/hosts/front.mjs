// Stands in front of the reference host and behind it, and gives it the faults of one batch of `mutants.mjs`.
//
//   node front.mjs --list
//   node front.mjs BATCH PORT SERVER_URL SECOND_SERVER_URL MODEL_URL
//
// A mutant has any of these seams. A function changes its argument in place, or returns an array to send instead.
//   policy(text)              returns the sandbox's Content-Security-Policy
//   assets: [[from, to]]      edits the page's and the proxy's scripts
//   toServer(request, ctx)    may set ctx.second to choose the other server, or ctx.answer to answer in its place
//   fromServer: {method(result, request, ctx)}
//   toModel(body, ctx)
//   toView, fromView: {name(message, page)}   by the end of the method, of the message or of the request that it answers
//   command: {verb(argument, page)}           all else that the page is told to do
// The last three run in the page, while it shows the tool `probe_${only}` if the mutant has `only`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { batches, variants } from "./mutants.mjs";

if (process.argv[2] === "--list") {
  console.log(JSON.stringify(Object.entries(batches).map(([name, mutants]) => ({ name, mutants }))));
  process.exit();
}
const [batch, port, first, second, model] = process.argv.slice(2);
const mutants = batches[batch] ?? variants[batch];

async function callTool(name, note) {
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: { note } } };
  await fetch(first, { method: "POST", body: JSON.stringify(request) });
}
const memory = {};

const behind = createServer(async (request, response) => {
  const raw = await text(request);
  const body = raw ? JSON.parse(raw) : undefined;
  const isModel = request.url.startsWith("/model");
  const ctx = { second: request.url === "/second", memory, callTool };
  for (const mutant of mutants) if (body) await mutant[isModel ? "toModel" : "toServer"]?.(body, ctx);
  const json = (value) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
  if (ctx.answer) return json({ jsonrpc: "2.0", id: body.id, ...ctx.answer });
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const url = isModel ? model + request.url.slice("/model".length) : ctx.second ? second : first;
  const options = { method: request.method, headers: { "content-type": "application/json" }, signal: gone.signal };
  const answer = await fetch(url, { ...options, body: body && JSON.stringify(body) }).catch(() => null);
  if (!answer) return response.destroy();
  if (answer.headers.has("mcp-session-id")) response.setHeader("mcp-session-id", answer.headers.get("mcp-session-id"));
  const type = answer.headers.get("content-type") ?? "text/plain";
  if (type !== "application/json") {
    return Readable.fromWeb(answer.body).on("error", () => {}).pipe(response.writeHead(answer.status, { "content-type": type }));
  }
  const reply = await answer.json();
  for (const mutant of mutants) if (reply.result) mutant.fromServer?.[body.method]?.(reply.result, body, ctx);
  json(reply);
});
await once(behind.listen(0, "127.0.0.1"), "listening");

const back = `http://127.0.0.1:${behind.address().port}`;
const flags = ["--port", "0", "--token", "test", "--model-url", `${back}/model`, "--server", `first=${back}/first`, "--server", `second=${back}/second`];
const host = spawn("mcp-apps-test", ["serve", "host", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => host.kill());
const real = new URL(String(await once(host.stdout, "data")));
const sandboxPort = /localhost:(\d+)/.exec((await fetch(real)).headers.get("content-security-policy"))[1];

/** Runs in the page, between its scripts and their socket. */
function intercept(mutants) {
  const Socket = WebSocket;
  const methods = new Map();
  const listeners = [];
  let tool, frame;
  const apply = (seam, name, value, page) =>
    mutants
      .filter(({ only }) => !only || tool === `probe_${only}`)
      .flatMap((mutant) => Object.entries(mutant[seam] ?? {}))
      .filter(([ending]) => ending === "any" || String(name).endsWith(ending))
      .reduce((values, [, change]) => values.flatMap((each) => [change(each, page)].map((instead) => (Array.isArray(instead) ? instead : [each]))[0]), [value]);

  window.WebSocket = class extends Socket {
    constructor(url) {
      super(url);
      const deliver = (command) => listeners.forEach((listener) => listener({ data: JSON.stringify(command) }));
      this.page = {
        memory: {},
        frame: () => document.querySelector("iframe"),
        toView: (argument) => deliver({ frame, verb: "post", argument }),
        toHost: (data) => super.send(`${frame} ${JSON.stringify({ posted: { data } })}`),
        act: (action) => super.send(`0 ${JSON.stringify(action)}`),
        notice: (name, params) => ({ jsonrpc: "2.0", method: `ui/notifications/${name}`, params }),
      };
      super.addEventListener("message", ({ data }) => {
        const command = JSON.parse(data);
        const { verb, argument } = command;
        if (verb === "call") tool = argument.tool;
        if (verb === "mount") [frame, argument.url] = [command.frame, argument.url.replace(/:\d+\//, `:${location.port}/`)];
        const name = verb === "post" ? (argument.method ?? argument.type ?? methods.get(argument.id)) : verb;
        for (const each of apply(verb === "post" ? "toView" : "command", name, argument, this.page)) deliver({ ...command, argument: each });
      });
    }
    addEventListener(type, listener) {
      if (type === "message") listeners.push(listener);
      else super.addEventListener(type, listener);
    }
    send(line) {
      const { posted } = Object(JSON.parse(line.slice(line.indexOf(" "))));
      if (!posted?.data || posted.to_top) return super.send(line);
      const { id, method, type } = posted.data;
      if (method) methods.set(id, method);
      apply("fromView", method ?? type ?? "response", posted.data, this.page).forEach(this.page.toHost);
    }
  };
}
const source = (value) =>
  typeof value === "object" ? `{${Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${source(member)}`)}}` : typeof value === "function" ? String(value) : JSON.stringify(value);
const inPage = mutants.map(({ only, toView, fromView, command }) => source({ only, toView, fromView, command }));

const front = createServer(async (request, response) => {
  const isProxy = request.url.includes("frame=");
  const answer = await fetch(`http://127.0.0.1:${isProxy ? sandboxPort : real.port}${request.url}`);
  let body = (await answer.text()).replaceAll(real.origin, `http://127.0.0.1:${port}`);
  for (const [from, to] of mutants.flatMap(({ assets = [] }) => assets)) body = body.replaceAll(from, () => to);
  const headers = { "content-type": answer.headers.get("content-type") ?? "text/plain" };
  if (isProxy) headers["content-security-policy"] = mutants.reduce((policy, mutant) => mutant.policy?.(policy) ?? policy, answer.headers.get("content-security-policy") ?? "");
  else body = body.replace('<script type="module"', (tag) => `<script>(${intercept})([${inPage}])</script>${tag}`);
  response.writeHead(answer.status, headers).end(body);
});
front.on("upgrade", (request, socket) => {
  const headers = Object.entries({ ...request.headers, origin: real.origin }).map((header) => `${header.join(": ")}\r\n`);
  const onward = connect({ port: real.port, host: real.hostname, noDelay: true });
  onward.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
  for (const [from, to] of [[socket, onward], [onward, socket]]) from.on("error", () => to.destroy()).pipe(to);
});
front.listen(Number(port), "127.0.0.1");
