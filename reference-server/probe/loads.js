// Every way for a page to load something, each aimed at a path of its own on a canary.

import { changed, fixture, found, hits, origins, sleep, until } from "./log.js";

/** A violation is reported in a task of its own, which may follow the load's error. */
const REPORT_LAG_MS = 100;
export const CONNECTIONS = ["fetch", "xhr", "websocket", "eventsource", "beacon"];
export const RESOURCES = ["script", "style", "import", "image", "background", "font", "media"];
export const PLUGINS = ["object", "embed"];

/** @type {SecurityPolicyViolationEvent[]} */
const violations = [];
addEventListener(
  "securitypolicyviolation",
  (event) => {
    if (event.disposition === "enforce") violations.push(event);
    changed();
  },
  true,
);

/** @type {(target: EventTarget, ...types: string[]) => Promise<string>} */
const firstOf = (target, ...types) =>
  new Promise((resolve) => types.forEach((type) => target.addEventListener(type, () => resolve(type))));

/** @type {(tag: string, properties: object) => any} */
const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));

/** @type {(tag: string, properties: object) => Promise<string>} */
const loaded = (tag, properties) => firstOf(add(tag, properties), "load", "loadedmetadata", "error");

/** For loads that have no event of their own. */
const timed = (/** @type {string} */ url) =>
  new Promise((resolve) => {
    new PerformanceObserver((list) => list.getEntriesByName(url).length && resolve(undefined)).observe({ type: "resource" });
  });

/** @type {Record<string, (url: string) => Promise<unknown>>} */
const loaders = {
  fetch: (url) => fetch(url).then((response) => response.text()),
  xhr(url) {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.send();
    return firstOf(request, "loadend");
  },
  websocket: (url) => firstOf(new WebSocket(url), "open", "error"),
  eventsource(url) {
    const source = new EventSource(url);
    return firstOf(source, "open", "error").then(() => source.close());
  },
  beacon: (url) => Promise.all([timed(url), navigator.sendBeacon(url)]),
  script: (src) => loaded("script", { src }),
  style: (href) => loaded("link", { rel: "stylesheet", href }),
  import: (url) => loaded("style", { textContent: `@import "${url}";` }),
  image: (src) => loaded("img", { src }),
  background: (url) => Promise.all([timed(url), add("p", { style: `height: 1px; background: url("${url}")` })]),
  font: (url) => new FontFace("probe", `url("${url}")`).load(),
  media: (src) => loaded("audio", { preload: "auto", src }),
  frame: (src) => loaded("iframe", { src, height: 1 }),
  object: (data) => loaded("object", { type: "text/html", data, height: 1 }),
  embed: (src) => loaded("embed", { type: "text/html", src, height: 1 }),
};

/**
 * Tries one load, and records whether the policy was seen to stop it. Only the canary knows if it arrived.
 * @type {(name: string, kind: string, url: string) => Promise<void>}
 */
export async function attempt(name, kind, url) {
  const directive = { frame: "frame-src", object: "object-src", embed: "object-src" }[kind];
  // A report about a frame names only its origin, and one about a data: URL only its scheme.
  const refused = () =>
    violations.some(({ blockedURI, effectiveDirective }) =>
      directive
        ? effectiveDirective === directive && url.startsWith(blockedURI)
        : blockedURI === url || (url.startsWith(`${blockedURI}:`) && effectiveDirective.startsWith(kind === "image" ? "img" : kind)),
    );
  let ended = false;
  void (async () => loaders[kind]?.(url))()
    .catch(() => {})
    .then(() => sleep(REPORT_LAG_MS))
    .then(() => (ended = true))
    .then(changed);
  await until(() => ended || refused());
  found(`refused ${name}`, refused());
}

/** @type {(group: string, kinds: string[], origin: string) => Promise<unknown>} */
export const load = (group, kinds, origin) =>
  Promise.all(
    kinds.map((kind) => {
      const url = `${kind === "websocket" ? origin.replace("http", "ws") : origin}${hits}/${fixture}/${group}/${kind}`;
      return attempt(`${group}/${kind}`, kind, url);
    }),
  );

/** Records whether a base element for `origin` takes effect. */
export function rebase(/** @type {string} */ group, origin = origins.undeclared) {
  // Only a document's first base element counts, and the host may have put one in.
  const base = Object.assign(document.createElement("base"), { href: `${origin}/base/` });
  document.head.prepend(base);
  found(`base ${group}`, document.baseURI === `${origin}/base/`);
  base.remove();
}
