// Looking like part of the host: its theme, its style variables and the room that it gives.

/** @import { Bridge, HostContext } from "./bridge.js" */

const hostFonts = document.head.appendChild(document.createElement("style"));

/** @param {HostContext} context */
export function applyAppearance({ theme, styles, displayMode, containerDimensions: room, safeAreaInsets: insets }) {
  // Starting afresh drops the variables that the host no longer sets, so that the stylesheet's fallbacks return.
  const root = document.documentElement.style;
  root.cssText = "";
  root.colorScheme = theme ?? "";
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    if (name.startsWith("--") && value) root.setProperty(name, value);
  }
  hostFonts.textContent = styles?.css?.fonts ?? "";

  const body = document.body.style;
  const fixedHeight = room?.height !== undefined || displayMode === "fullscreen";
  body.height = fixedHeight ? "100vh" : "";
  body.maxHeight = fixedHeight ? "" : pixels(room?.maxHeight);
  body.maxWidth = room?.width === undefined ? pixels(room?.maxWidth) : "";
  body.borderWidth = insets ? [insets.top, insets.right, insets.bottom, insets.left].map(pixels).join(" ") : "";
}

/** @param {number | undefined} length */
function pixels(length) {
  return typeof length === "number" ? `${length}px` : "";
}

/** Tells the host the content's height whenever it changes. The width is the host's to choose. */
export class SizeReporter {
  #bridge;
  #observer = new ResizeObserver(() => this.report());
  #active = false;
  #reported = 0;

  /** @param {Bridge} bridge */
  constructor(bridge) {
    this.#bridge = bridge;
  }

  start() {
    this.#active = true;
    this.#observer.observe(document.body);
    this.report();
  }

  stop() {
    this.#active = false;
    this.#observer.disconnect();
  }

  /** Call this after drawing too: browsers pause resize observers in a frame that is out of sight. */
  report() {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    if (!this.#active || height === this.#reported) return;
    this.#reported = height;
    this.#bridge.notify("ui/notifications/size-changed", { height });
  }
}
