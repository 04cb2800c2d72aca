// Answers the host's questions about a view.

import { everyElement, externalLinks, look } from "./look.js";

const TICK_MS = 25;
/** How many ticks a barrier gives to work that the view has in hand. */
const PATIENCE = 20;
/** A browser may slow a frame down to one paint a second. */
const UNPAINTED_MS = 2000;

/** @type {(ms: number) => Promise<void>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Read now, since an adapter in the view may replace it.
const postToSelf = window.postMessage.bind(window);

/** Lets the window messages that are already queued be delivered, by joining their queue. */
const drain = () =>
  new Promise((resolve) => {
    const mark = Math.random();
    addEventListener("message", function arrived({ source, data }) {
      if (source !== window || data !== mark) return;
      removeEventListener("message", arrived);
      resolve(null);
    });
    postToSelf(mark, "*");
  });

/**
 * Waits until this frame has been laid out. An animation frame does not prove that, as Chromium runs those of a whole process
 * whenever any of its frames is drawn. The timer is for a frame that the browser has stopped painting.
 */
async function nextFrame() {
  const { promise, resolve } = Promise.withResolvers();
  const observer = new ResizeObserver(resolve);
  observer.observe(document.documentElement);
  await Promise.race([promise, pause(UNPAINTED_MS)]);
  observer.disconnect();
}

/**
 * @param {Window & typeof globalThis} view
 * @param {import("./watch.js").Watcher} watcher
 * @returns {(question: any) => Promise<unknown>}
 */
export function inspector(view, { activity, report, navigation }) {
  /** @type {HTMLElement | undefined} */
  let target;

  const isGone = () => navigation.left || navigation.blocked;

  /**
   * @param {number} height What the host had made the frame when it asked. If it has changed that since, it asks again.
   * @param {number} wait
   */
  async function settle(height, wait) {
    let hadHeight = false;
    const isSized = () => (hadHeight ||= Math.abs(innerHeight - height) <= 1);
    isSized();
    if (wait) await pause(wait);
    await drain();
    const unsettled = () => !isSized() || (!isGone() && activity.loading()) || activity.imminent();
    let patience = PATIENCE;
    for (let round = 0; round < 2; round++) {
      while (unsettled() && patience-- > 0) await pause(TICK_MS);
      // A resize observer fires in the first frame, and what it schedules runs in the second.
      await nextFrame();
    }
    while (activity.imminent() && patience-- > 0) await pause(TICK_MS);
    await pause(0);
    await drain();
  }

  /** @type {Record<string, (question: any) => Promise<unknown>>} */
  const questions = {
    async look({ height, wait = 0, find = null, variables = null }) {
      await settle(height, wait);
      // A blocked navigation leaves an error page. Any other leaves a document that nobody is watching.
      if (isGone()) return navigation.blocked ? { frame_width: innerWidth, frame_height: innerHeight } : { replaced: true };
      return { ...look(view, find, variables), loading: activity.loading(), busy: activity.busy() };
    },

    /** Errors are reported from a timer, so it waits for one too. */
    drain: () => drain().then(() => pause(0)),

    /** Posts `messages` to the view from a frame that is neither its parent nor of its origin. */
    async intrude({ messages }) {
      const sibling = document.createElement("iframe");
      sibling.sandbox.value = "allow-scripts";
      sibling.style.display = "none";
      sibling.srcdoc = `<script>
        onmessage = ({ source, data }) => {
          if (source !== parent) return parent.postMessage("answered", "*");
          for (const message of data) parent[0].postMessage(message, "*");
          parent.postMessage("posted", "*");
        };
      </script>`;
      await new Promise((resolve) => {
        sibling.onload = () => sibling.contentWindow?.postMessage(messages, "*");
        addEventListener("message", ({ source, data }) => {
          if (source !== sibling.contentWindow) return;
          if (data === "answered") report("answered-intruder");
          else resolve(null);
        });
        document.body.append(sibling);
      });
      return {};
    },

    /** Clicks a few links to see whether the view's code takes over. None is followed. */
    async links() {
      for (const link of externalLinks(view).slice(0, 5)) {
        const click = new view.MouseEvent("click", { bubbles: true, cancelable: true, composed: true });
        const url = link.href.slice(0, 2000);
        let handled = true;
        const last = () => {
          handled = click.defaultPrevented;
          click.preventDefault();
        };
        view.addEventListener("click", last);
        link.dispatchEvent(click);
        view.removeEventListener("click", last);
        report(handled && click.defaultPrevented ? { "link-handled": { url } } : { popup: { how: "link", url } });
      }
      return {};
    },

    /** Finds a visible, enabled element by CSS, or by XPath when the selector starts with a slash. */
    async locate({ selector }) {
      const { document } = view;
      const matches = () => {
        if (!selector.startsWith("/")) return [...everyElement(document)].filter((element) => element.matches(selector));
        const found = document.evaluate(selector, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
        return Array.from({ length: found.snapshotLength }, (_, index) => /** @type {Element} */ (found.snapshotItem(index)));
      };
      let all;
      try {
        all = matches();
      } catch {
        return { invalid: true };
      }
      target = /** @type {HTMLElement | undefined} */ (all.find((element) => element.checkVisibility() && !element.matches(":disabled")));
      if (!target) return { missing: all.length ? "is hidden or disabled" : "matches nothing" };
      target.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      await nextFrame();
      const { x, y, width, height } = target.getClientRects()[0] ?? target.getBoundingClientRect();
      const middle = (/** @type {number} */ start, /** @type {number} */ size, /** @type {number} */ room) =>
        (Math.max(start, 0) + Math.min(start + size, room)) / 2;
      return { x: middle(x, width, innerWidth), y: middle(y, height, innerHeight), select: target.localName === "select" };
    },

    /** Whether the pointer has arrived over the located element, and whether anything lies on top of it. */
    async hovered({ x, y }) {
      await nextFrame();
      const topmost = /** @type {Document | undefined} */ (target?.getRootNode())?.elementFromPoint(x, y);
      // In quirks mode a bare :hover matches only links.
      return { hovered: target?.matches(`${CSS.escape(target.localName)}:hover`), covered: !target?.contains(topmost ?? null) };
    },

    /** Selects the located field's text, so that typing replaces it. */
    async focus() {
      await drain();
      target?.focus();
      if (target?.isContentEditable) view.getSelection()?.selectAllChildren(target);
      else /** @type {HTMLInputElement | undefined} */ (target)?.select?.();
      return {};
    },

    /** Picks an option of the located select, whose pop-up no pointer can reach in a headless browser. */
    async choose({ text }) {
      const select = /** @type {HTMLSelectElement} */ (target);
      const option = [...select.options].find(({ label, value }) => label === text || value === text);
      if (!option) return { missing: `has no option ${JSON.stringify(text)}` };
      option.selected = true;
      for (const type of ["input", "change"]) select.dispatchEvent(new view.Event(type, { bubbles: true }));
      return {};
    },
  };

  return async (question) => {
    try {
      return { ...Object(await questions[question.ask]?.(question)), serial: question.serial };
    } catch (error) {
      return { failed: String(error), serial: question.serial };
    }
  };
}
