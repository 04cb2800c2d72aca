// Loading many manifests, and what the gateway adds to a call. It exits 1 if a ratio misses its target.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const [LOADS, CALLS, WARM_UP] = [3, 30, 5];
const binary = process.argv[2];
const scratch = mkdtempSync(`${tmpdir()}/bench-gateway-`);
const agent = new Agent({ keepAlive: true });
/** @type {import("node:child_process").ChildProcess[]} */
const children = [];
process.on("exit", () => {
  children.forEach((child) => child.kill());
  rmSync(scratch, { recursive: true });
});

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Starts a program, and waits until `count` lines of its output match.
 * @param {string[]} command @param {RegExp} pattern */
function start([program, ...args], pattern, count = 1) {
  const child = spawn(program, args, { env: { ...process.env, MCP_APPS_TEST_TOKEN: "bench" } });
  children.push(child);
  return new Promise((resolve, reject) => {
    child.on("exit", () => reject(new Error(`${program} ended`)));
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        const found = line.match(pattern);
        if (found && --count === 0) resolve({ child, found: found[0] });
      });
    }
  });
}

/** The command of a host over that many manifests. @param {string} name @param {number} count @param {object} server */
function host(name, count, server) {
  for (let app = 0; app < count; app++) {
    mkdirSync(`${scratch}/${name}/${app}`, { recursive: true });
    const manifest = { id: `app${app}`, toolNamePrefix: `app${app}_`, ...server };
    writeFileSync(`${scratch}/${name}/${app}/openclaw.mcpapp.json`, JSON.stringify(manifest));
  }
  return [binary, "serve", "host", "--port", "0", "--apps", `${scratch}/${name}`];
}

/** From the host's start until every App is Running. @param {string} name @param {object} server */
async function loading(name, server) {
  const sizes = [20, 200].map((count) => ({ count, command: host(name + count, count, server), times: [0].slice(1) }));
  for (let round = 0; round < LOADS; round++) {
    for (const { count, command, times } of sizes) {
      const began = performance.now();
      const { child } = await start(command, /-> Running/, count);
      times.push(performance.now() - began);
      child.kill();
      await once(child, "exit");
    }
  }
  const [few, many] = sizes.map(({ times }) => median(times));
  console.log(`${name}: 20 Apps ${few.toFixed(0)} ms, 200 Apps ${many.toFixed(0)} ms, ratio ${(many / few).toFixed(1)} (target 12)`);
  return many / few <= 12;
}

/** A session, as a function that times one call. @param {string} url @param {string} name */
async function caller(url, name) {
  /** @type {Record<string, string>} */
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream", authorization: "Bearer bench" };
  let id = 0;
  /** @param {object} message */
  const post = async (message) => {
    const sending = request(url, { method: "POST", headers, agent }).end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const [response] = await once(sending, "response");
    if (response.headers["mcp-session-id"]) headers["mcp-session-id"] = response.headers["mcp-session-id"];
    return text(response);
  };
  const clientInfo = { name: "bench", version: "1" };
  await post({ id, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } });
  headers["mcp-protocol-version"] = "2025-11-25";
  await post({ method: "notifications/initialized" });
  return async () => {
    const began = performance.now();
    const answer = await post({ id: ++id, method: "tools/call", params: { name, arguments: {} } });
    const took = performance.now() - began;
    assert.match(answer, /DAI-001/);
    return took;
  };
}

/** Each gateway has the server behind it twice, so that it prefixes. @param {string} url */
async function latency(url) {
  const ours = await start(host("pair", 2, { transport: "http", url }), /http:\/\/[^/]+(?=\/\?token)/);
  writeFileSync(`${scratch}/mcp.json`, JSON.stringify({ mcpServers: { app0: { url }, app1: { url } } }));
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (free.address());
  free.close();
  const flags = ["--transport", "http", "--host", "127.0.0.1", "--port", `${port}`];
  await start([".tools/bin/fastmcp", "run", `${scratch}/mcp.json`, ...flags], /Uvicorn running/);
  const gateways = [ours.found, `http://127.0.0.1:${port}`].map((origin) => caller(`${origin}/mcp`, "app0_query-inventory"));
  const callers = await Promise.all([caller(url, "query-inventory"), ...gateways]);
  /** @type {number[][]} */
  const times = [[], [], []];
  for (const [at, call] of callers.entries()) {
    for (let round = 0; round < WARM_UP + CALLS; round++) times[at].push(await call());
  }
  const [direct, reference, fastmcp] = times.map((own) => median(own.slice(WARM_UP)));
  const ratio = (reference - direct) / (fastmcp - direct);
  console.log(`a call: direct ${direct.toFixed(2)} ms, reference ${reference.toFixed(2)} ms, FastMCP ${fastmcp.toFixed(2)} ms`);
  console.log(`added latency, reference over FastMCP: ${ratio.toFixed(4)} (target 0.2)`);
  return ratio <= 0.2;
}

const { found: url } = await start([binary, "serve", "server", "--port", "0"], /http\S+/);
const met = [
  await loading("stdio", { command: binary, arguments: ["serve", "server", "--stdio"] }),
  await loading("http", { transport: "http", url }),
  await latency(url),
];
process.exit(met.every(Boolean) ? 0 : 1);
