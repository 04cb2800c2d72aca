// The sandbox proxy. It shows the view in an inner frame and relays between it and the host.

import { encode } from "./encode.js";
import { inspector } from "./inspect.js";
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

  addEventListener("message", ({ isTrusted, source, data }) => {
    if (!isTrusted) return;
    if (source === view) {
      if (isReserved(data)) observed({ posted: encode(data) });
      else host.postMessage(data, hostOrigin);
    } else if (source === host) {
      if (!isReserved(data)) view.postMessage(data, "*");
      else if (data.method === `${SANDBOX}inspect`) inspect(data.params).then((inspected) => observed({ inspected }));
    }
  });
  observed("started");
  watcher.write(html);
}

addEventListener("message", function awaitResource({ source, origin, data }) {
  if (source !== host || origin !== hostOrigin || data?.method !== `${SANDBOX}resource-ready`) return;
  removeEventListener("message", awaitResource);
  show(data.params);
});
host.postMessage({ jsonrpc: "2.0", method: `${SANDBOX}proxy-ready`, params: {} }, hostOrigin);
