// The view's side of the MCP Apps bridge: JSON-RPC 2.0 over postMessage, with no SDK.

/**
 * @typedef {object} HostContext Every field may be missing.
 * @property {"light" | "dark"} [theme]
 * @property {{variables?: Record<string, string | undefined>, css?: {fonts?: string}}} [styles]
 * @property {string} [displayMode]
 * @property {string[]} [availableDisplayModes]
 * @property {{height?: number, maxHeight?: number, width?: number, maxWidth?: number}} [containerDimensions]
 * @property {{top: number, right: number, bottom: number, left: number}} [safeAreaInsets]
 * @property {string} [locale]
 */

/** @typedef {{content?: {type: string, text?: string}[], structuredContent?: unknown, isError?: boolean}} ToolResult */

/**
 * @typedef {object} Handlers What the host tells a view.
 * @property {(context: HostContext) => void} context The whole context, at the start and after each change.
 * @property {(args: Record<string, unknown>) => void} input The tool's arguments, partial or complete.
 * @property {(result: ToolResult) => void} result
 * @property {() => void} cancelled
 * @property {() => void} teardown
 */

export class Bridge {
  /** @type {HostContext} */
  context = {};
  #handlers;
  #nextId = 1;
  /** @type {Map<unknown, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #pending = new Map();

  /**
   * Listens from the start, because the host sends the input and the result only once.
   * @param {Handlers} handlers
   */
  constructor(handlers) {
    this.#handlers = handlers;
    window.addEventListener("message", ({ source, data }) => {
      // Any frame on the page can post here; only the parent speaks for the host.
      if (source !== window.parent || data?.jsonrpc !== "2.0") return;
      if (typeof data.method !== "string") this.#settle(data);
      else if (data.id === undefined) this.#observe(data.method, data.params ?? {});
      else this.#answer(data.id, data.method);
    });
  }

  /**
   * Completes the handshake. Nothing else may be sent until it resolves.
   * @param {{name: string, version: string}} appInfo
   * @param {{availableDisplayModes?: string[]}} appCapabilities
   */
  async connect(appInfo, appCapabilities) {
    const host = await this.request("ui/initialize", { protocolVersion: "2026-01-26", appInfo, appCapabilities });
    this.notify("ui/notifications/initialized", {});
    this.mergeContext(host?.hostContext ?? {});
  }

  /**
   * Hosts refuse with a JSON-RPC error or with `isError`; both reject.
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  request(method, params) {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      this.#post({ id, method, params });
    });
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    this.#post({ method, params });
  }

  /** @param {HostContext} change Only the fields that changed. */
  mergeContext(change) {
    this.context = { ...this.context, ...change };
    this.#handlers.context(this.context);
  }

  /** @param {object} message */
  #post(message) {
    // A sandboxed view cannot know its parent's origin.
    window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }

  /** @param {{id?: unknown, result?: ToolResult, error?: {message?: string}}} response */
  #settle({ id, result, error }) {
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (error || result?.isError) request?.reject(new Error(error?.message || textOf(result) || "The host refused."));
    else request?.resolve(result);
  }

  /**
   * @param {string} method
   * @param {any} params
   */
  #observe(method, params) {
    switch (method) {
      case "ui/notifications/host-context-changed":
        return this.mergeContext(params);
      case "ui/notifications/tool-input-partial":
      case "ui/notifications/tool-input":
        return this.#handlers.input(params.arguments ?? {});
      case "ui/notifications/tool-result":
        return this.#handlers.result(params);
      case "ui/notifications/tool-cancelled":
        return this.#handlers.cancelled();
    }
  }

  /**
   * @param {unknown} id
   * @param {string} method
   */
  #answer(id, method) {
    if (method === "ui/resource-teardown") this.#handlers.teardown();
    if (method === "ui/resource-teardown" || method === "ping") this.#post({ id, result: {} });
    else this.#post({ id, error: { code: -32601, message: `Method not found: ${method}` } });
  }
}

/**
 * The first text block of a result.
 * @param {ToolResult | undefined} result
 */
export function textOf(result) {
  const blocks = Array.isArray(result?.content) ? result.content : [];
  return blocks.find((block) => typeof block?.text === "string")?.text ?? "";
}
