// Runs first in every frame of the host under test, and reports the requests and notifications that the frame receives.

/** @param {(line: string) => void} report */
export function tap(report) {
  let depth = 0;
  for (let frame = /** @type {Window} */ (window); frame !== top && frame.parent; frame = frame.parent) depth++;
  addEventListener(
    "message",
    ({ data, source }) => {
      // The probe keeps a log of its own.
      if (typeof data?.method !== "string" || "mcpAppsProbe" in window) return;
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
