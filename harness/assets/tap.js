// Runs first in every frame of the host under test, and reports the requests and notifications that the frame receives,
// and what it throws.

/**
 * @param {(line: string) => void} report
 * @param {boolean} tapsMessages
 */
export function tap(report, tapsMessages) {
  let depth = 0;
  for (let frame = /** @type {Window} */ (window); frame !== top && frame.parent; frame = frame.parent) depth++;
  addEventListener(
    "message",
    ({ data, source }) => {
      // The probe keeps a log of its own.
      if (!tapsMessages || typeof data?.method !== "string" || "mcpAppsProbe" in window) return;
      /** @type {object | null} */
      let params = null;
      if (data.method.endsWith("/sandbox-resource-ready")) {
        const { html, csp, permissions, sandbox } = data.params ?? {};
        params = { html: typeof html === "string" && html.includes("mcp-apps-probe"), csp, permissions, sandbox };
      }
      report(JSON.stringify({ depth, from_parent: depth > 0 && source === parent, method: data.method, id: data.id, params }));
    },
    true,
  );
  report(JSON.stringify({ depth }));

  if (!tapsMessages) {
    // The SDK logs each message, and the driver takes longer over a line than the host over the message.
    let lines = 0;
    for (const level of /** @type {const} */ (["debug", "log", "info", "warn", "error"])) {
      console[level] = new Proxy(console[level], { apply: (original, self, args) => lines++ < 20 && original.apply(self, args) });
    }
  }

  /** @type {(event: Event, thrown: any) => void} */
  const uncaught = (event, thrown) => {
    if (!event.isTrusted || "mcpAppsProbe" in window) return;
    const threw = (typeof thrown?.message === "string" ? `${thrown.name}: ${thrown.message}` : String(thrown)).slice(0, 500);
    // The page's own handlers come after this one, and may declare the error dealt with.
    if (!threw.startsWith("ResizeObserver loop")) setTimeout(() => event.defaultPrevented || report(JSON.stringify({ threw })));
  };
  addEventListener("error", (event) => uncaught(event, event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => uncaught(event, event.reason));
  /** @param {string} method Is reported after all that has been thrown so far. */
  const barrier = (method) => setTimeout(() => report(JSON.stringify({ depth, method })));
  Object.defineProperty(window, "mcpAppsBarrier", { value: barrier });

  // A closed shadow root can be searched only by someone who was there when it was made.
  const roots = new WeakMap();
  Object.defineProperty(window, "mcpAppsShadowRoots", { value: roots });
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(original, element, args) {
      roots.set(element, Reflect.apply(original, element, args));
      return roots.get(element);
    },
  });
}
