// The sandbox proxy. It shows the view in an inner frame and relays between it and the host.

import { encode } from "./encode.js";
import { inspector } from "./inspect.js";
import { lockBuiltIns } from "./lock.js";
import { watch } from "./watch.js";

const SANDBOX = "ui/notifications/sandbox-";
// Read now, since the view shares this origin and could replace them.
const host = window.parent;
const hostOrigin = document.documentElement.dataset.host ?? "";

/** @type {(message: any) => boolean} */
const isReserved = (message) => typeof message?.method === "string" && message.method.startsWith(SANDBOX);

/** @param {{html: string, key: string, allow: string}} resource */
function show({ html, key, allow }) {
  /** @param {unknown} event */
  const observed = (event) =>
    host.postMessage({ jsonrpc: "2.0", method: `${SANDBOX}observed`, params: { key, event } }, hostOrigin);
  const frame = document.createElement("iframe");
  frame.sandbox.value = "allow-scripts allow-same-origin allow-forms";
  frame.allow = allow;
  document.body.append(frame);
  const view = /** @type {Window & typeof globalThis} */ (frame.contentWindow);

  // Opening a document clears its listeners, so ours go on between that and the first byte. That
  // way nothing is missed, and the view's HTML is not touched.
  view.document.open();
  const watcher = watch(view, html, (page) => observed({ page }));
  const inspect = inspector(view, watcher);

  // A host under test conditions can have notifications follow the handshake with no delay at all, so
  // that a view which listens late misses them on every run, not by chance. Its own copies are then dropped.
  /** @type {{method: string}[]} */
  let primed = [];
  /** @type {Set<string>} */
  const sentEarly = new Set();
  const sendPrimed = () => {
    for (const message of primed.splice(0)) {
      // Posting would queue it behind whatever timers a busy thread has let fall due.
      view.dispatchEvent(new view.MessageEvent("message", { data: view.structuredClone(message), source: window, origin: location.origin }));
      sentEarly.add(message.method);
    }
  };

  addEventListener("message", ({ isTrusted, source, data }) => {
    if (!isTrusted) return;
    if (source === view) {
      if (isReserved(data)) observed({ posted: encode(data) });
      else host.postMessage(data, hostOrigin);
      if (data?.method === "ui/notifications/initialized") sendPrimed();
    } else if (source === host) {
      if (data?.method === `${SANDBOX}inspect`) inspect(data.params).then((inspected) => observed({ inspected }));
      else if (data?.method === `${SANDBOX}prime`) primed = data.params.messages;
      else if (!isReserved(data) && !sentEarly.delete(data?.method)) {
        primed = primed.filter(({ method }) => method !== data?.method);
        view.postMessage(data, "*");
      }
    }
  });
  lockBuiltIns();
  observed("started");
  watcher.write(html);
}

addEventListener("message", function awaitResource({ source, origin, data }) {
  if (source !== host || origin !== hostOrigin || data?.method !== `${SANDBOX}resource-ready`) return;
  removeEventListener("message", awaitResource);
  show(data.params);
});
host.postMessage({ jsonrpc: "2.0", method: `${SANDBOX}proxy-ready`, params: {} }, hostOrigin);
