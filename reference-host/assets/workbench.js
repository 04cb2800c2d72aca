// The page that a person works in. It shows what the session tells it, and tells the session what the person does.

import { addLine, byId, element } from "./dom.js";
import { socket } from "./frames.js";
import { choose, readForm, showApps } from "./tool-form.js";

const INLINE_MAX_HEIGHT = 720;
const root = document.documentElement;
const query = new URLSearchParams(location.search);

/** @type {(action: unknown) => void} */
const act = (action) => void (socket.readyState === WebSocket.OPEN && socket.send(`0 ${JSON.stringify(action)}`));

function reportContext() {
  const { clientWidth: width, clientHeight: height } = byId("frames");
  const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const containerDimensions = root.dataset.mode === "inline" ? { width, maxHeight: INLINE_MAX_HEIGHT } : { width, height };
  act({ context: { theme: root.dataset.theme, locale, timeZone, containerDimensions } });
}

/** @type {(role: string, content: Node | string) => void} */
const chat = (role, content) => addLine(byId("chat"), element("li", { className: role }, element("b", {}, role), content));

/** @type {(text: string) => void} */
const problem = (text) => void (byId("problem").textContent = text);

/** @type {(message: any) => string} */
function title(message) {
  const name = message?.method ?? message?.type ?? (message?.error ? "error" : message?.result ? "result" : undefined);
  return [name ?? Object.keys(message ?? {})[0] ?? "message", message?.id === undefined ? "" : `#${message.id}`].join(" ");
}

/** @param {any} block An embedded resource, or a link to one. */
function download({ resource, uri }) {
  if (!resource) return /^https?:/.test(uri) && updates.link?.(uri);
  const bytes = resource.text ?? Uint8Array.from(atob(resource.blob), (character) => character.charCodeAt(0));
  const name = resource.uri.split("/").at(-1).replace(/[^\p{L}\p{N}._-]|^\.+/gu, "_");
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
}

/** @type {Record<string, (argument: any) => void>} */
const updates = {
  apps: showApps,
  problem,
  model(name) {
    byId("prompt").disabled = byId("send").disabled = name === null;
    byId("prompt").placeholder = name === null ? "Start with --model-url to chat" : `Message ${name}`;
  },
  call({ app, tool }) {
    choose(app, tool);
    problem("");
    byId("cancel").disabled = false;
    byId("result").textContent = "Running…";
  },
  result(response) {
    byId("cancel").disabled = true;
    byId("result").textContent = JSON.stringify(response.result ?? response.error, null, 2);
  },
  view(view) {
    byId("view-uri").textContent = view?.uri ?? "No view";
    byId("origins").textContent = view?.origins.length ? `This view may reach ${[...new Set(view.origins)].join(", ")}` : "";
    byId("frames").classList.toggle("bordered", view?.border ?? true);
    byId("model-context").textContent = "";
    for (const id of ["close", "reload", "mode"]) byId(id).disabled = !view;
    if (!view) updates.mode?.("inline");
  },
  mode(mode) {
    root.dataset.mode = byId("mode").value = mode;
    reportContext();
  },
  log({ from, message, finding }) {
    const summary = element("summary", {}, element("b", {}, from), title(message));
    const details = element("details", {}, summary);
    summary.addEventListener("click", () => details.append(element("pre", {}, JSON.stringify(message, null, 2))), { once: true });
    addLine(byId("log"), element("li", { className: from }, details, ...(finding ? [element("mark", {}, finding)] : [])));
  },
  chat: ({ role, text }) => chat(role, text),
  "model-context": (text) => (byId("model-context").textContent = `The model is told: ${text}`),
  link(href) {
    // The link stays in the conversation, in case the browser blocks the window.
    chat("view", element("a", { href, target: "_blank", rel: "noreferrer" }, href));
    window.open(href, "_blank", "noreferrer");
  },
  download: (blocks) => blocks.forEach(download),
  consent({ id, question }) {
    /** @type {(label: string, allow: boolean) => HTMLElement} */
    const button = (label, allow) => {
      const onclick = () => {
        act({ decide: { id, allow } });
        dialog.remove();
      };
      return element("button", { className: label.toLowerCase(), onclick }, label);
    };
    const dialog = element("div", { role: "alertdialog" }, element("span", {}, question), button("Allow", true), button("Deny", false));
    byId("consents").append(dialog);
  },
};

/** @param {() => unknown} describe */
function call(describe) {
  try {
    act({ call: describe() });
  } catch (error) {
    problem(/** @type {Error} */ (error).message);
  }
}

/** @type {(id: string, submit: () => void) => void} */
const onSubmit = (id, submit) =>
  byId(id).addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  });

onSubmit("call", () => call(readForm));
onSubmit("composer", () => {
  act({ chat: byId("prompt").value });
  byId("prompt").value = "";
});
for (const id of ["cancel", "close", "reload"]) byId(id).onclick = () => act(id);
byId("clear").onclick = () => byId("log").replaceChildren();
byId("mode").onchange = () => act({ mode: byId("mode").value });
byId("theme").onclick = () => {
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  reportContext();
};
root.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
new ResizeObserver(reportContext).observe(byId("frames"));

socket.addEventListener("open", () => {
  reportContext();
  if (!query.has("tool")) return;
  call(() => ({ app: query.get("app"), tool: query.get("tool"), arguments: JSON.parse(query.get("args") ?? "{}") }));
});
socket.addEventListener("message", ({ data }) => {
  const { frame, verb, argument } = JSON.parse(data);
  if (frame === 0) updates[verb]?.(argument);
});
socket.addEventListener("close", () => problem("Not connected. Open the URL that `serve host` printed, with its token."));
