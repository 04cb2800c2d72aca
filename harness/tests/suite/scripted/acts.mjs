// Runs a fault's `act`: a script for what no edit of a reply can do. It sees the members of `scope`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

/** A process or thread may end at any moment. */
function read(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

const descendants = (pid) =>
  globSync(`/proc/${pid}/task/*/children`).flatMap((file) => read(file).match(/\d+/g) ?? []).flatMap((child) => [child, ...descendants(child)]);

/** Kills the first process with this name among those that the run started. A stdio server is the run's child. */
function killOurs(name) {
  const pid = descendants(process.ppid).find((pid) => name.test(read(`/proc/${pid}/comm`)));
  if (pid) process.kill(Number(pid), "SIGKILL");
}

/** `out` is stdout, the HTTP response or the legacy event stream. */
export function act(reply, facts, out) {
  const isStdio = out === process.stdout;
  /** Sends `next(0)`, `next(1)` and so on in place of the reply, as fast as they are read. */
  const pour = async (next, type = "text/event-stream", headers = {}) => {
    reply.hang = true;
    if (!isStdio && !out.headersSent) out.writeHead(200, { "content-type": type, ...headers });
    for (let count = 0; !out.destroyed; count++) {
      if (!out.write(await next(count))) await once(out, "drain");
    }
  };
  const frame = (message) => {
    const text = typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    return isStdio ? `${text}\n` : `data: ${text}\n\n`;
  };
  const list = (length, make) => Array.from({ length }, (_, index) => make(index));
  const nest = (depth, wrap, inner) => list(depth, Number).reduce(wrap, inner);
  const scope = { reply, result: reply.response?.result, facts, out, pour, frame, list, nest, spawn, gzipSync, killOurs };
  for (const script of reply.acts) new Function(...Object.keys(scope), script)(...Object.values(scope));
}
