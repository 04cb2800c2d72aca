// Listens to a view's window for what went wrong there: errors, blocked loads and failed ones.

import { followActivity } from "./activity.js";

/** Of each kind, so that a flood of one does not hide another. */
const MAX_EVENTS = 300;

/**
 * @typedef {object} Watcher
 * @property {(html: string) => void} write Writes the view's document.
 * @property {(event: unknown) => void} report
 * @property {{left: boolean, blocked: boolean}} navigation Whether the view has left its document, and was stopped by the policy.
 * @property {import("./activity.js").Activity} activity
 */

/** @type {(value: any) => string} */
function describe(value) {
  try {
    const isError = typeof value?.message === "string";
    const name = typeof value?.name === "string" ? `${value.name}: ` : "";
    return (isError ? name + value.message : typeof value === "object" ? JSON.stringify(value) : String(value)).slice(0, 500);
  } catch {
    return "a value that cannot be shown";
  }
}

/**
 * The source around a position. In a written document Chromium counts lines from the start of the
 * script and Firefox from the start of the document, and neither says which script it was.
 * @type {(sources: string[], line: number, column: number) => [string, string] | undefined}
 */
function excerpt(sources, line, column) {
  const lines = sources.map((source) => source.split("\n", line)[line - 1] ?? "").filter((text) => text.length >= column);
  const [text] = lines;
  if (text === undefined || lines.length > 1 || column < 1) return undefined;
  return [text.slice(Math.max(0, column - 61), column - 1).trimStart(), text.slice(column - 1, column + 49)];
}

/**
 * @param {Window & typeof globalThis} view Its document is open and still empty.
 * @param {string} html
 * @param {(event: unknown) => void} send
 * @returns {Watcher}
 */
export function watch(view, html, send) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const navigation = { left: false, blocked: false };
  /** @type {Set<string>} */
  const loaded = new Set();
  /** @param {any} event */
  const report = (event) => {
    const [[name, details] = []] = Object.entries(typeof event === "string" ? { [event]: null } : event);
    const kind = `${name} ${details?.directive ?? details?.by}`;
    const count = counts.get(kind) ?? 0;
    counts.set(kind, count + 1);
    if (count < MAX_EVENTS) send(event);
  };

  /** @type {(by: string, url: string, ok: boolean) => void} */
  const requested = (by, url, ok) => {
    const origin = /^(blob|data):/.exec(url)?.[0] ?? URL.parse(url)?.origin;
    if (!ok) report({ "load-failed": { by, url: url.slice(0, 2000) } });
    else if (origin && origin !== "null" && origin !== location.origin && !loaded.has(by + origin)) {
      loaded.add(by + origin);
      report({ loaded: { by, url: origin } });
    }
  };
  const activity = followActivity(view, requested);

  /** @type {(thrown: any, line: number, column: number, file: string) => void} */
  const uncaught = (thrown, line, column, file) => {
    const inline = [...view.document.scripts].filter((script) => !script.src).map((script) => script.text);
    const isInline = !/^https?:/.test(file) || file === view.location.href;
    const place = isInline ? excerpt("mozInnerScreenX" in window ? [html] : inline, line, column) : undefined;
    report({ error: { message: describe(thrown), excerpt: place } });
  };

  /** @param {Event} event */
  const elementEnded = (event) => {
    const element = /** @type {any} */ (event.target);
    if (!event.isTrusted || !element?.localName) return;
    activity.finished(element);
    const by = element.localName === "link" ? element.rel : element.localName;
    const url = element.currentSrc || element.src || element.href?.baseVal || element.href;
    const named = element.getAttribute("src") !== "";
    // An inline module has no URL of its own, and fails when one of its imports does.
    if (by === "script" && !url && event.type === "error") requested("import", "", false);
    else if (named && typeof url === "string" && url) requested(by, url, event.type === "load");
  };

  /** @type {Record<string, (event: any) => void>} */
  const windowListeners = {
    error(event) {
      if (!event.isTrusted) return;
      if (event.target !== view) return elementEnded(event);
      // Browsers raise this for a resize observer that needs a second frame, which harms nothing.
      if (event.message.startsWith("ResizeObserver loop")) return;
      // The view's own handlers come after this one, and may declare the error dealt with.
      setTimeout(() => event.defaultPrevented || uncaught(event.error ?? event.message, event.lineno, event.colno, event.filename));
    },
    unhandledrejection(event) {
      const [, file = "", line = 0, column = 0] = /([^\s(@]*):(\d+):(\d+)\)?$/m.exec(String(event.reason?.stack)) ?? [];
      if (event.isTrusted) setTimeout(() => event.defaultPrevented || uncaught(event.reason, Number(line), Number(column), file));
    },
    securitypolicyviolation(event) {
      if (!event.isTrusted || event.disposition !== "enforce") return;
      report({ violation: { directive: event.effectiveDirective, url: event.blockedURI.slice(0, 2000) } });
    },
    pagehide(event) {
      if (!event.isTrusted) return;
      navigation.left = true;
      report("navigated");
    },
  };
  const listen = () => {
    for (const [type, listener] of Object.entries(windowListeners)) view.addEventListener(type, listener, true);
    // Load events stop short of the window.
    view.document.addEventListener("load", elementEnded, true);
  };
  listen();
  // The proxy hears of the view's own frame being led away, and in Firefox of the view's frames too.
  addEventListener("securitypolicyviolation", (event) => {
    if (view.length > 0) windowListeners.securitypolicyviolation?.(event);
    else if (event.isTrusted && event.effectiveDirective === "frame-src") {
      // A reload asks for the proxy's own URL here, and would work in a host that uses srcdoc.
      navigation[event.blockedURI.startsWith(location.origin) ? "left" : "blocked"] = true;
      report("navigated");
    }
  });

  // A view that rewrites its own document clears the listeners again.
  const prototype = /** @type {any} */ (view.Document.prototype);
  const { open, write, close } = prototype;
  for (const name of ["open", "write", "writeln"]) {
    prototype[name] = new Proxy(prototype[name], {
      apply(original, self, args) {
        if (self !== view.document || self.readyState === "loading") return original.apply(self, args);
        if (name !== "open" && self.currentScript?.src) return original.apply(self, args);
        open.call(self);
        listen();
        return name === "open" ? self : original.apply(self, args);
      },
    });
  }
  // The official SDKs catch what a notification handler throws, and hand it on in these words to a
  // callback that few views set. Nothing else would ever show it.
  /** @type {(original: any, args: any[], newTarget?: any) => object} */
  const makeError = (original, args, newTarget = original) => {
    const [, thrown] = /^Uncaught error in notification handler: (.*)/s.exec(typeof args[0] === "string" ? args[0] : "") ?? [];
    if (thrown) report({ error: { message: `${thrown.replace(/\s+/g, " ").slice(0, 400)} (in a handler, where the SDK hides it)` } });
    return Reflect.construct(original, args, newTarget);
  };
  view.Error = new Proxy(view.Error, { construct: makeError, apply: (original, _self, args) => makeError(original, args) });
  view.Error.prototype.constructor = view.Error;
  view.console.error = new Proxy(view.console.error, {
    apply: (_original, _self, args) => report({ "console-error": { text: args.map(describe).join(" ").slice(0, 500) } }),
  });
  // The SDK logs each message. Under a driver nobody reads that, and each line costs more than its message.
  for (const level of navigator.webdriver ? /** @type {const} */ (["debug", "log", "info"]) : []) {
    view.console[level] = new Proxy(view.console[level], { apply() {} });
  }
  view.open = new Proxy(view.open, {
    apply(_original, _self, args) {
      report({ popup: { how: "window.open", url: String(args[0] ?? "").slice(0, 2000) } });
      // The sandbox allows no pop-up. Chromium says so with null, and Firefox would throw.
      return null;
    },
  });

  return {
    write(source) {
      write.call(view.document, source);
      close.call(view.document);
    },
    report,
    activity,
    navigation,
  };
}
