// A conforming MCP Apps server, written from the specifications alone. Each of its duties has a name, which `skip` turns off.

import { appendFileSync } from "node:fs";

const UI = "io.modelcontextprotocol/ui";
const KEY = "io.modelcontextprotocol/";
const STATELESS = "2026-07-28";
const MIME = "text/html;profile=mcp-app";
const identity = { name: "scripted", version: "1" };

export const defaults = {
  eras: ["handshake", "stateless"],
  versions: ["2025-11-25", "2025-06-18"],
  sessions: true,
  pageSize: 10000,
  skip: [],
  faults: [],
  tools: [
    {
      name: "show",
      inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
      annotations: { readOnlyHint: true },
      _meta: { ui: { resourceUri: "ui://test/view.html" } },
    },
    { name: "order", inputSchema: { type: "object" }, _meta: { ui: { visibility: ["app"] } } },
  ],
  results: {},
  views: { "ui://test/view.html": { html: "<!DOCTYPE html><title>View</title><p>Hello", ui: { prefersBorder: true } } },
};

class Refusal {
  constructor(guard, status, code, data) {
    Object.assign(this, { guard, status, code, data });
  }
}

const decoded = (value) => value?.replace(/^=\?base64\?(.*)\?=$/, (_, text) => Buffer.from(text, "base64").toString());

export class Server {
  sessions = new Map();

  constructor(config) {
    this.config = config;
  }

  guard(name, broken, status, code, data) {
    if (broken && !this.config.skip.includes(name)) throw new Refusal(name, status, code, data);
  }

  /** The reply to one message, and the facts about it that faults select by. `http` is `{verb, headers}`. */
  handle(message, stream, http) {
    const { method, params, id } = message ?? {};
    const facts = { method, params, id, verb: http?.verb, headers: http?.headers, stream };
    facts.era = params?._meta?.[`${KEY}protocolVersion`] || http?.headers["mcp-protocol-version"] >= STATELESS ? "stateless" : "handshake";
    const reply = { status: 200, headers: {}, before: [], after: [] };
    try {
      const result = this.serve(message, facts, reply);
      if (result) reply.response = { jsonrpc: "2.0", id, result: structuredClone(result) };
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      facts.guard = refusal.guard;
      reply.status = refusal.status;
      reply.response = { jsonrpc: "2.0", id: id ?? null, error: { code: refusal.code, message: refusal.guard, data: refusal.data } };
    }
    return { reply, facts };
  }

  serve(message, facts, reply) {
    const { headers, verb, method } = facts;
    const { eras, token } = this.config;
    this.guard("token", headers && token && headers.authorization !== `Bearer ${token}`, 401, -32600);
    this.guard("origin", headers?.origin, 403, -32600);
    this.guard("host", headers && !headers.host.startsWith("127.0.0.1"), 421, -32600);
    if (verb && verb !== "POST") {
      this.guard("verb", verb !== "DELETE" || !this.sessions.delete(headers["mcp-session-id"]), 405, -32600);
      return;
    }
    this.guard("json", message === undefined, 400, -32700);
    this.guard("request", typeof method !== "string" && !(message?.result ?? message?.error), 400, -32600);
    if (facts.id === undefined || !method) return void (reply.status = 202);
    if (facts.era === "stateless" && eras.includes("stateless")) return this.stateless(facts);
    this.guard("handshake", !eras.includes("handshake"), 400, -32022, { supported: [STATELESS], requested: "" });
    return this.handshake(facts, reply);
  }

  handshake(facts, reply) {
    const { method, params, headers, stream } = facts;
    const { versions, sessions } = this.config;
    if (method === "initialize") {
      facts.apps = Boolean(params.capabilities.extensions?.[UI]);
      const key = stream ?? (sessions ? crypto.randomUUID() : undefined);
      this.sessions.set(key, facts.apps);
      if (!stream && sessions) reply.headers["mcp-session-id"] = key;
      const protocolVersion = versions.includes(params.protocolVersion) ? params.protocolVersion : versions[0];
      return { protocolVersion, capabilities: this.capabilities(), serverInfo: identity };
    }
    const [key, version] = [stream ?? headers["mcp-session-id"], headers?.["mcp-protocol-version"]];
    if (!stream) {
      this.guard("no-session", sessions && !key, 400, -32600);
      this.guard("ended-session", sessions && key && !this.sessions.has(key), 404, -32600);
      this.guard("version-header", version && !versions.includes(version), 400, -32600);
    }
    facts.apps = key === undefined || (this.sessions.get(key) ?? true);
    return method === "ping" ? {} : this.feature(facts);
  }

  stateless(facts) {
    const { method, params, headers, stream } = facts;
    const [requested, capabilities] = ["protocolVersion", "clientCapabilities"].map((key) => params?._meta?.[KEY + key]);
    if (!stream) {
      const mirrored = { "mcp-protocol-version": requested, "mcp-method": method };
      const name = params?.name ?? params?.uri;
      if (typeof name === "string") mirrored["mcp-name"] = name;
      const properties = this.config.tools.find((tool) => tool.name === name)?.inputSchema.properties ?? {};
      for (const [key, { "x-mcp-header": header }] of Object.entries(properties)) {
        if (header && key in params.arguments) mirrored[`mcp-param-${header.toLowerCase()}`] = String(params.arguments[key]);
      }
      for (const [header, value] of Object.entries(mirrored)) {
        const sent = this.config.skip.includes("decoding") ? headers[header] : decoded(headers[header]);
        this.guard(`missing ${header}`, sent === undefined, 400, -32020);
        this.guard(`wrong ${header}`, sent !== undefined && sent !== value, 400, -32020);
      }
    }
    const pinned = this.config.skip.includes("later-versions") && this.opened;
    this.opened = true;
    this.guard("version", requested !== STATELESS && !pinned, 400, -32022, { supported: [STATELESS], requested });
    this.guard("capabilities", !capabilities, 400, -32602);
    facts.apps = Boolean(capabilities?.extensions?.[UI]);
    if (this.config.skip.includes("own-capabilities")) facts.apps = this.firstApps ??= facts.apps;
    const discovered = method === "server/discover" && { supportedVersions: [STATELESS], capabilities: this.capabilities() };
    const result = discovered || this.feature(facts);
    const cache = method === "tools/call" ? {} : { ttlMs: 0, cacheScope: "private" };
    return { ...result, ...cache, resultType: "complete", _meta: { ...result._meta, [`${KEY}serverInfo`]: identity } };
  }

  capabilities() {
    return { tools: {}, resources: {}, extensions: { [UI]: {} } };
  }

  page(member, entries, cursor = "0") {
    this.guard("cursor", !/^\d*$/.test(cursor), 200, -32602);
    const start = Number(cursor) || 0;
    const end = start + this.config.pageSize;
    return { [member]: entries.slice(start, end), nextCursor: end < entries.length ? String(end) : undefined };
  }

  feature({ method, params: sent, apps, era }) {
    const params = Object(sent);
    const { tools, views, skip } = this.config;
    switch (method) {
      case "tools/list": {
        const offered = tools.map((tool) => (apps ? tool : { ...tool, _meta: undefined }));
        if (skip.includes("same-tools")) offered.push({ name: `of-${process.pid}`, inputSchema: { type: "object" } });
        if (skip.includes("order") && this.listed) offered.reverse();
        this.listed = true;
        return this.page("tools", offered, params.cursor);
      }
      case "resources/list":
        return this.page("resources", Object.keys(views).map((uri) => ({ uri, name: "view", mimeType: MIME })), params.cursor);
      case "resources/templates/list":
        return { resourceTemplates: [] };
      case "resources/read": {
        this.guard("uri", typeof params.uri !== "string" || !/^\w+:\/\/\w/.test(params.uri), 200, -32602);
        this.guard("resource", !views[params.uri], 200, era === "stateless" ? -32602 : -32002);
        const { html, ui, padding = 0 } = views[params.uri] ?? Object.values(views)[0];
        return { contents: [{ uri: params.uri, mimeType: MIME, text: html + " ".repeat(padding), _meta: ui && { ui } }] };
      }
      case "tools/call":
        return this.call(params);
      default:
        this.guard("method", true, era === "stateless" ? 404 : 200, -32601);
        return {};
    }
  }

  call({ name, arguments: sent }) {
    const given = Object(sent);
    const { tools, results, log, skip } = this.config;
    const tool = tools.find((tool) => tool.name === name);
    this.guard("tool-name", typeof name !== "string", 200, -32602);
    this.guard("tool", name && !tool, 200, -32602);
    const { required = [], properties = {} } = tool?.inputSchema ?? {};
    const mistyped = Object.keys(given).some((key) => properties[key]?.type === "string" && typeof given[key] !== "string");
    if ((mistyped || required.some((key) => !(key in given))) && !skip.includes("arguments")) {
      return { content: [{ type: "text", text: "The arguments do not fit." }], isError: true };
    }
    if (log) appendFileSync(log, `${name} ${JSON.stringify(given)}\n`);
    return results[name] ?? { content: [{ type: "text", text: JSON.stringify({ given }) }], structuredContent: { given } };
  }
}
