// Serves the scripted server: `node server.mjs CONFIG.json [--stdio]`. HTTP has Streamable HTTP at /mcp and HTTP+SSE at /sse.

import { appendFileSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { act } from "./acts.mjs";
import { apply, payloads } from "./faults.mjs";
import { lines } from "./lines.mjs";
import { Server, defaults } from "./protocol.mjs";

const config = { ...defaults, ...JSON.parse(readFileSync(process.argv[2], "utf8")) };
const server = new Server(config);
const counts = new Map();
if (config.pids) appendFileSync(config.pids, `${process.pid}\n`);
if (config.lingers) setInterval(() => {}, 1000);

function parse(body) {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

function answer(body, stream, out, http) {
  const message = parse(body);
  if (Array.isArray(message) && config.batches) {
    return { status: 200, headers: {}, before: [], after: [], response: message.map((one) => server.handle(one, stream, http).reply.response) };
  }
  const { reply, facts } = server.handle(message, stream, http);
  const key = `${facts.era} ${facts.method} ${facts.apps}`;
  counts.set(key, (counts.get(key) ?? 0) + 1);
  apply(config.faults, reply, { ...facts, nth: counts.get(key), lowercase: http?.lowercase });
  if (reply.acts) act(reply, facts, out);
  // A test that has to know when the server has stalled gives a port of its own.
  if (typeof reply.hang === "number") connect(reply.hang, "127.0.0.1");
  if (reply.exit) {
    console.error("TypeError: cannot read properties of undefined");
    process.exit(reply.exit);
  }
  return reply;
}

const events = (reply) => payloads(reply).map((data) => `event: ${reply.event ?? "message"}\n${data.replace(/^/gm, "data: ")}\n\n`).join("");
const streams = new Map();
const unfinished = new Map();

async function serveHttp(request, response) {
  const url = new URL(request.url, "http://127.0.0.1");
  const { method: verb, headers } = request;
  const stream = url.searchParams.get("stream") ?? undefined;
  const open = (extra) => response.writeHead(200, { "content-type": "text/event-stream", ...extra });
  if (url.pathname === "/sse") {
    if (verb !== "GET") return response.writeHead(405).end();
    const id = crypto.randomUUID();
    streams.set(id, open());
    if (config.preamble) response.write(`${config.preamble}\n\n`);
    return config.skip.includes("endpoint") ? response.end(": nothing\n\n") : response.write(`event: endpoint\ndata: /post?stream=${id}\n\n`);
  }
  if (!url.pathname.endsWith("/mcp") && !stream) return response.writeHead(404).end("Not found");
  if (unfinished.has(headers["last-event-id"])) return open().end(unfinished.get(headers["last-event-id"]));

  const reply = answer(await text(request), stream, streams.get(stream) ?? response, { verb, headers, lowercase: request.rawHeaders.includes("mcp-method") });
  if (reply.hang) return stream && reply.acts && response.writeHead(202).end();
  if (stream && ![401, 403, 421].includes(reply.status)) {
    streams.get(stream).write(events(reply));
    return response.writeHead(202).end("Accepted");
  }
  if (reply.resume) {
    const id = crypto.randomUUID();
    unfinished.set(id, events(reply));
    return open(reply.headers).end(`id: ${id}\nretry: 1\ndata:\n\n`);
  }
  if (reply.status === 200 && reply.body === undefined && (config.streams || reply.stayOpen || reply.before.length || reply.after.length)) {
    open(reply.headers).write(`: hello\r\n\r\n${events(reply)}`);
    return reply.stayOpen || response.end();
  }
  response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers }).end(reply.body ?? payloads(reply)[0]);
}

if (process.argv.includes("--stdio")) {
  if (config.banner) console.log(config.banner);
  if (config.stderr) console.error(config.stderr);
  for await (const line of lines()) {
    const reply = answer(line, "stdio", process.stdout);
    if (!reply.hang) process.stdout.write(payloads(reply).map((payload) => payload + (reply.ending ?? "\n")).join(""));
  }
} else {
  // An import would also load all that these modules load on demand, and double the start of a thousand servers.
  const listener = process.getBuiltinModule(config.tls ? "https" : "http").createServer(config.tls ?? {}, serveHttp);
  listener.listen(Number(process.env.PORT), "127.0.0.1", () => console.error(`peer listening on port ${listener.address().port}`));
}
