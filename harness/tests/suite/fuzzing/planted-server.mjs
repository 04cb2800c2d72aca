// The scripted server with one bug that only unusual input shows: `node planted.mjs BUG`. Any other name plants none.

import { appendFileSync } from "node:fs";
import { lines } from "../scripted/lines.mjs";
import { Server, defaults } from "../scripted/protocol.mjs";

const properties = { city: { type: "string" }, days: { type: "integer", minimum: 0, maximum: 14 }, tags: { type: "array", items: { type: "string" } } };
const outputSchema = { type: "object", properties: { mean: { type: "number" } }, required: ["mean"] };
const tools = [{ ...defaults.tools[0], inputSchema: { type: "object", properties, required: ["city"] }, outputSchema }, defaults.tools[1]];
const results = { show: { content: [{ type: "text", text: "Sunny" }], structuredContent: { mean: 1 } } };
const server = new Server({ ...defaults, tools, results });
let cancelled = false;

// Each gets the message, the arguments of a call that succeeded, and the response. It may return what to send instead.
const bugs = {
  "empty string": (_, given) => given && given.city[0].toUpperCase() && undefined,
  "pattern from input": (_, given) => given && void new RegExp(given.city),
  "empty list": (_, given) => Array.isArray(given?.tags) && void given.tags.reduce((all, tag) => all + tag),
  "endless loop": (_, given) => {
    while (given?.days === -1);
  },
  "debug print": (_, given) => given?.city.includes("😀") && console.log("cannot measure", given.city),
  "division by zero": (_, given, response) => given?.days === 0 && void (response.result.structuredContent.mean = 1 / given.days),
  "long input": (_, given, response) => given?.city.length > 4096 && void delete response.result.content,
  "unsigned id": (message, _, response) => message?.id < 0 && void (response.id = -message.id),
  "forgotten branch": (message) => message?.params?.cursor === true && "",
  "null message": (message) => void (message !== undefined && message.id),
  "percent in a URI": (message) => typeof message?.params?.uri === "string" && void decodeURIComponent(message.params.uri),
  "none, but slow on garbage": (message, _, response) => {
    if (!String(message?.id).startsWith("broken-") || !response?.result || message.method !== "tools/call") return;
    setTimeout(() => console.log(JSON.stringify(response)), 20);
    return "";
  },
  "state left by a cancellation": (message) => {
    if (message?.method === "notifications/cancelled" && message.params.requestId === null) cancelled = true;
    if (cancelled && message?.method === "resources/read") throw new TypeError("the reader is gone");
  },
};

for await (const line of lines()) {
  if (process.env.RECEIVED) appendFileSync(process.env.RECEIVED, `${line}\n`);
  let message, response;
  try {
    message = JSON.parse(line);
  } catch {
    // The server answers what it cannot parse with an error.
  }
  try {
    ({ response } = server.handle(message, "stdio").reply);
  } catch {
    response = { jsonrpc: "2.0", id: message?.id ?? null, error: { code: -32602, message: "Invalid params" } };
  }
  const given = response?.result?.structuredContent?.mean ? message.params.arguments : undefined;
  const replaced = bugs[process.argv[2]]?.(message, given, response);
  if (replaced !== "" && response) console.log(JSON.stringify(response));
}
