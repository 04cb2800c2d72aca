// The host page. It mounts sandbox frames and relays between them and the bridge, which is in Rust.

import { MAX_CHARACTERS, TOO_LONG, encode } from "./encode.js";

const SANDBOX = "ui/notifications/sandbox-";
const MAX_MESSAGES = 10_000;

/**
 * @typedef {object} Mount
 * @property {number} id
 * @property {HTMLIFrameElement} element
 * @property {string} origin
 * @property {string} key Signs the sandbox's own observations, which a view must not be able to forge.
 * @property {string | null} html Until the proxy asks for it.
 * @property {string} allow The permissions policy of both frames.
 * @property {number} messages
 * @property {number} characters
 */

/** @type {Map<number, Mount>} */
const mounts = new Map();
export const socket = new WebSocket(`ws://${location.host}/control${location.search}`);
let topLayer = 0;

/** @type {(mount: Mount, message: unknown) => void} */
const post = (mount, message) => mount.element.contentWindow?.postMessage(message, mount.origin);

/** @type {Record<string, (mount: Mount, argument: any) => void>} */
const verbs = {
  post,
  resize: (mount, height) => (mount.element.style.height = `${Math.min(Math.ceil(height), 100_000)}px`),
  show(mount, theme) {
    mount.element.style.zIndex = String(++topLayer);
    mount.element.dataset.theme = theme;
  },
  inspect(mount, question) {
    const height = Math.max(1, parseInt(mount.element.style.height));
    post(mount, { jsonrpc: "2.0", method: `${SANDBOX}inspect`, params: { ...question, height } });
  },
  remove(mount) {
    mount.element.remove();
    mounts.delete(mount.id);
  },
};

/** @type {(id: number, view: {url: string, html: string, width: number, height: number, allow: string}) => void} */
function mountFrame(id, { url, html, width, height, allow }) {
  const element = document.createElement("iframe");
  element.sandbox.value = "allow-scripts allow-same-origin allow-forms";
  element.style.width = `${width}px`;
  element.style.height = `${height}px`;
  element.allow = allow;
  element.title = "View";
  element.src = url;
  const origin = new URL(url).origin;
  mounts.set(id, { id, element, origin, key: crypto.randomUUID(), html, allow, messages: 0, characters: 0 });
  (document.getElementById("frames") ?? document.body).append(element);
}

socket.addEventListener("message", ({ data }) => {
  const { frame, verb, argument } = JSON.parse(data);
  const mount = mounts.get(frame);
  if (verb === "mount") mountFrame(frame, argument);
  else if (mount) verbs[verb]?.(mount, argument);
});

/** @type {(mount: Mount, event: unknown) => void} */
function report(mount, event) {
  const line = JSON.stringify(event);
  mount.characters += line.length;
  if (mount.characters > MAX_CHARACTERS) throw new RangeError(TOO_LONG);
  socket.send(`${mount.id} ${line}`);
}

/** @type {(mount: Mount, data: any, fromProxy: boolean) => void} */
function receive(mount, data, fromProxy) {
  if (fromProxy && mount.html !== null && data?.method === `${SANDBOX}proxy-ready`) {
    const { html, key, allow } = mount;
    post(mount, { jsonrpc: "2.0", method: `${SANDBOX}resource-ready`, params: { html, key, allow } });
    mount.html = null;
  } else if (fromProxy && data?.method === `${SANDBOX}observed` && data.params?.key === mount.key) {
    report(mount, encode(data.params.event).data);
  } else if (++mount.messages > MAX_MESSAGES) {
    throw new RangeError("more than 10,000 messages");
  } else {
    report(mount, { posted: { ...encode(data), to_top: !fromProxy } });
  }
}

addEventListener("message", ({ source, data }) => {
  const sender = /** @type {Window | null} */ (source);
  for (const mount of mounts.values()) {
    const proxy = mount.element.contentWindow;
    if (sender !== proxy && sender?.parent !== proxy) continue;
    try {
      receive(mount, data, sender === proxy);
    } catch (error) {
      socket.send(`${mount.id} ${JSON.stringify({ flooded: /** @type {Error} */ (error).message })}`);
      verbs.remove?.(mount, null);
    }
  }
});
