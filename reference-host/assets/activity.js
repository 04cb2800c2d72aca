// Follows the work that a view has in hand, so that a barrier can wait for it instead of for a fixed time.

/** A debounce or a deferred render. Longer timers are not waited for unless something is amiss. */
const SHORT_TIMER_MS = 150;
/** Longer timers are request timeouts and the like: they do not make a view busy. */
const LONG_TIMER_MS = 20_000;

/**
 * @typedef {object} Activity
 * @property {() => boolean} loading Whether the document or a request is still loading.
 * @property {() => boolean} imminent Whether a short timer is due.
 * @property {() => boolean} busy Whether any timer or animation frame is due.
 * @property {(element: EventTarget | null) => void} finished Tells that an element has loaded or failed.
 */

/**
 * @param {Window & typeof globalThis} view
 * @param {(by: string, url: string, ok: boolean) => void} requested Told how each request ended.
 * @returns {Activity}
 */
export function followActivity(view, requested) {
  /** @type {Map<number, {imminent: boolean, brackets: number[]}>} */
  const timers = new Map();
  /** @type {WeakSet<EventTarget>} */
  const finishedElements = new WeakSet();
  let depth = 0;
  let framesDue = 0;
  let requests = 0;

  /**
   * A proxy keeps the function's name, length and native look.
   * @type {(owner: any, name: string, call: (original: any, args: any[], self: any) => unknown) => void}
   */
  const wrap = (owner, name, call) => {
    owner[name] = new Proxy(owner[name], { apply: (original, self, args) => call(original, args, self) });
  };

  // A browser reports an error to the window whose function was running, so the view's callbacks are
  // never wrapped in ours. Timers of equal delay fire in order, so one before and one after bracket each.
  const [later, cancel] = [view.setTimeout.bind(view), view.clearTimeout.bind(view)];
  wrap(view, "setTimeout", (original, args) => {
    const delay = Number(args[1]) || 0;
    if (delay > LONG_TIMER_MS) return original.apply(view, args);
    // A timer that keeps setting itself is an animation or a poll, and will never be done.
    const ownDepth = depth + 1;
    const before = later(() => (timers.delete(id), (depth = ownDepth)), delay);
    const id = original.apply(view, args);
    const after = later(() => (depth = 0), delay);
    timers.set(id, { imminent: ownDepth <= 2 && delay <= SHORT_TIMER_MS, brackets: [before, after] });
    return id;
  });
  wrap(view, "setInterval", (original, args) => {
    const id = original.apply(view, args);
    if (!(args[1] > LONG_TIMER_MS)) timers.set(id, { imminent: false, brackets: [] });
    return id;
  });
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(view, name, (original, [id]) => {
      timers.get(id)?.brackets.forEach((bracket) => cancel(bracket));
      timers.delete(id);
      original.call(view, id);
    });
  }
  wrap(view, "requestAnimationFrame", (original, args) => {
    framesDue++;
    original.call(view, () => framesDue--);
    return original.apply(view, args);
  });

  /** @type {(by: string, url: unknown) => (ok: boolean | null) => void} */
  const begin = (by, url) => {
    requests++;
    return (ok) => {
      requests--;
      if (ok !== null) requested(by, URL.parse(String(url), view.document.baseURI)?.href ?? String(url), ok);
    };
  };
  wrap(view, "fetch", (original, args) => {
    const end = begin("fetch", args[0]?.url ?? args[0]);
    /** @type {Promise<Response>} */
    const response = original.apply(view, args);
    response.then(
      ({ ok, type }) => end(ok || type === "opaque"),
      (error) => end(error?.name === "AbortError" ? null : false),
    );
    // Watching a promise counts as handling it, so the view gets one that nobody has.
    return response.then();
  });
  /** @type {WeakMap<XMLHttpRequest, unknown>} */
  const opened = new WeakMap();
  wrap(view.XMLHttpRequest.prototype, "open", (original, args, xhr) => (opened.set(xhr, args[1]), original.apply(xhr, args)));
  wrap(view.XMLHttpRequest.prototype, "send", (original, args, xhr) => {
    original.apply(xhr, args);
    const end = begin("xhr", opened.get(xhr));
    const done = () => end(xhr.status >= 200 && xhr.status < 400);
    if (xhr.readyState === xhr.DONE) done();
    else xhr.addEventListener("loadend", done, { once: true });
  });
  for (const name of /** @type {const} */ (["WebSocket", "EventSource"])) {
    /** @type {any} */ (view)[name] = new Proxy(view[name], {
      construct(original, args, newTarget) {
        const socket = Reflect.construct(original, args, newTarget);
        const end = begin(name.toLowerCase(), args[0]);
        new Promise((resolve) => {
          socket.addEventListener("open", () => resolve(true));
          socket.addEventListener("error", () => resolve(false));
        }).then(end);
        return socket;
      },
    });
  }

  view.Worker = new Proxy(view.Worker, {
    construct(original, args, newTarget) {
      if (String(args[0]).startsWith("blob:")) requested("worker", "blob:", true);
      return Reflect.construct(original, args, newTarget);
    },
  });

  const lateElements = () =>
    [...view.document.querySelectorAll("script[src]:not([nomodule], [type]), script[src][type=module], link[rel=stylesheet][href]")].some(
      (element) => !finishedElements.has(element) && !element.hasAttribute("disabled"),
    );
  return {
    loading: () => view.document.readyState !== "complete" || requests > 0 || lateElements(),
    imminent: () => [...timers.values()].some((timer) => timer.imminent),
    busy: () => timers.size > 0 || framesDue > 0,
    finished: (element) => void (element && finishedElements.add(element)),
  };
}
