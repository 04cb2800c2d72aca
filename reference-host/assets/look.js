// Describes what a person would see in a view.

/** @typedef {Window & typeof globalThis} View */

/** Styles are read for this many elements. Text is read for all. */
const MAX_STYLED = 3000;
const GRAPHICS = new Set("audio button canvas embed iframe img input math meter object progress select svg textarea video".split(" "));
const NOT_SHOWN = new Set(["script", "style", "noscript", "template", "title", "head"]);
const WAITING = "loading|connecting|initiali[sz]ing|fetching|waiting|please wait|starting|preparing|rendering";
const AWAITED = "data|results?|tool|host|server|response|connection";
const LOADER = new RegExp(
  `^\\W*((${WAITING})(\\b.{0,50}(\\.\\.\\.|…))?|(waiting for|awaiting) (the )?(${AWAITED})\\b.{0,30})\\W*$`,
  "i",
);
const SPINNER = "[class*=spin i], [class*=load i], [class*=skeleton i], [id*=spin i], [id*=load i], [role=progressbar], [aria-busy=true]";
const VISIBLE = { opacityProperty: true, visibilityProperty: true };
/** A form's fields hide its members of the same name. */
const childNodes = /** @type {() => NodeList} */ (Object.getOwnPropertyDescriptor(Node.prototype, "childNodes")?.get);

/**
 * Every element, through open shadow roots.
 * @param {Document | ShadowRoot} root
 * @returns {Generator<Element>}
 */
export function* everyElement(root) {
  // A view chooses the depth, so no walk here is recursive.
  const open = [root.querySelectorAll("*").values()];
  while (open.length > 0) {
    const element = open.at(-1)?.next().value;
    if (!element) open.pop();
    else yield element;
    if (element?.shadowRoot) open.push(element.shadowRoot.querySelectorAll("*").values());
  }
}

/** @type {(view: View) => HTMLAnchorElement[]} */
export const externalLinks = (view) =>
  /** @type {HTMLAnchorElement[]} */ ([...everyElement(view.document)].filter((element) => element.localName === "a")).filter(
    (link) => /^https?:$/.test(link.protocol) && link.origin !== location.origin && link.checkVisibility(VISIBLE),
  );

/** @type {(colour: string) => boolean} */
const isClear = (colour) => colour === "rgba(0, 0, 0, 0)" || /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);

/** @type {(style: CSSStyleDeclaration) => boolean} */
const paints = (style) =>
  !isClear(style.backgroundColor) || style.backgroundImage !== "none" || /[1-9]/.test(style.borderWidth);

/** @type {(text: string, seed: number) => number} */
function hash(text, seed) {
  for (let index = 0; index < text.length; index++) seed = Math.imul(seed ^ text.charCodeAt(index), 16777619);
  return seed >>> 0;
}

/** @type {(element: Element) => boolean} */
function isShown(element) {
  while (!element.checkVisibility(VISIBLE)) {
    // Such an element has no box of its own, though its children have.
    if (getComputedStyle(element).display !== "contents") return false;
    element = element.parentElement ?? /** @type {ShadowRoot} */ (element.parentNode)?.host;
    if (!element) return false;
  }
  return true;
}

/**
 * False for text of no size, moved off the page, or inside a box that clips it all away.
 * @type {(view: View, element: Element) => boolean}
 */
function isWithinSight(view, element) {
  const { right, bottom, width } = element.getBoundingClientRect();
  if (getComputedStyle(element).fontSize === "0px" || (width > 0 && (right + view.scrollX <= 0 || bottom + view.scrollY < 0))) return false;
  for (let box = /** @type {Element | null} */ (element); box && !box.matches("body, html"); box = box.parentElement) {
    const { overflow, position, display } = getComputedStyle(box);
    if (overflow !== "visible" && !["inline", "contents"].includes(display) && box.clientHeight === 0) return false;
    if (position === "absolute" || position === "fixed") break;
  }
  return true;
}

/**
 * The visible pieces of text under `element`, in reading order, each with the element that holds it.
 * @param {Element} element
 * @returns {Generator<[string, Element]>}
 */
function* texts(element) {
  /** @type {{holder: Element, children: Iterator<Node, undefined>, shown?: boolean}[]} */
  const open = [];
  /** @param {Element} holder */
  const enter = (holder) => {
    const assigned = holder.localName === "slot" ? (/** @type {HTMLSlotElement} */ (holder).assignedNodes?.() ?? []) : [];
    const children = assigned.length ? assigned : childNodes.call(holder.shadowRoot ?? holder);
    if (!NOT_SHOWN.has(holder.localName)) open.push({ holder, children: children.values() });
  };
  enter(element);
  for (let level; (level = open.at(-1)); ) {
    const child = level.children.next().value;
    if (!child) open.pop();
    else if (child.nodeType === Node.ELEMENT_NODE) enter(/** @type {Element} */ (child));
    else if (child.nodeType === Node.TEXT_NODE && child.nodeValue && (level.shown ??= isShown(level.holder))) {
      yield [child.nodeValue, level.holder];
    }
  }
}

/** @type {(view: View, variables: string[]) => string[]} */
function unsetVariables(view, variables) {
  /** @type {Set<string>} */
  const unset = new Set();
  /** @type {(css: string, find: () => Element | null) => void} */
  const scan = (css, find) => {
    // A variable that only defines another, or stands in another's fallback, may never be needed.
    for (const [, property = "", value = ""] of css.matchAll(/([\w-]+):([^;]*)/g)) {
      const name = /^[^(]*var\(\s*(--[\w-]+)\s*\)/.exec(value)?.[1];
      const element = name && !property.startsWith("--") && variables.includes(name) ? find() : null;
      if (name && element && !getComputedStyle(element).getPropertyValue(name)) unset.add(name);
    }
  };
  /** @param {CSSRuleList} rules */
  const scanRules = (rules) => {
    for (const rule of /** @type {Iterable<CSSStyleRule>} */ (rules)) {
      if (rule.selectorText) scan(rule.style.cssText, () => view.document.querySelector(rule.selectorText));
      else if (rule.cssRules) scanRules(rule.cssRules);
    }
  };
  for (const sheet of view.document.styleSheets) {
    try {
      scanRules(sheet.cssRules);
    } catch {
      // Another origin's sheet cannot be read.
    }
  }
  for (const element of view.document.querySelectorAll("[style*='var(']")) scan(element.getAttribute("style") ?? "", () => element);
  return [...unset];
}

/** @type {(elements: Element[]) => {graphics: number, boxes: number, digest: number, keyboard_controls: number, mouse_only_controls: number}} */
function shapes(elements) {
  const seen = { graphics: 0, boxes: 0, digest: 0, keyboard_controls: 0, mouse_only_controls: 0 };
  for (const element of elements.slice(0, MAX_STYLED)) {
    const { width, height } = element.getBoundingClientRect();
    if (width * height < 2 || element.matches("html, body") || !element.checkVisibility(VISIBLE)) continue;
    const style = getComputedStyle(element);
    const { value, currentSrc, naturalWidth, tabIndex } = /** @type {any} */ (element);
    const drawn = () => ["::before", "::after"].some((part) => !["none", "normal", '""'].includes(getComputedStyle(element, part).content));
    // What a closed shadow root or a nested document holds is out of sight, so its host counts as content.
    const opaque = element.localName.includes("-") && !element.shadowRoot && !element.firstChild;
    if ((GRAPHICS.has(element.localName) && (naturalWidth !== 0 || element.hasAttribute("alt"))) || opaque || style.backgroundImage.includes("url(") || (!element.firstChild && drawn())) {
      seen.graphics++;
      seen.digest = hash(`${element.localName}${value}${currentSrc?.slice(-200)}${element.childElementCount}`, seen.digest);
    } else if (paints(style)) {
      seen.boxes++;
      seen.digest = hash(style.backgroundColor + style.backgroundImage, seen.digest);
    }
    if (tabIndex >= 0) seen.keyboard_controls++;
    else if (/** @type {HTMLElement} */ (element).onclick && style.cursor === "pointer" && !element.querySelector("a, button, input, [tabindex]")) {
      seen.mouse_only_controls++;
    }
  }
  return seen;
}

/**
 * @param {View} view
 * @param {string | null} find Text to search for.
 * @param {string[] | null} variables Style variables to look for unset uses of.
 */
export function look(view, find, variables) {
  const { document } = view;
  const root = document.documentElement;
  if (!root) return { frame_width: innerWidth, frame_height: innerHeight };
  /** @type {Element[]} */
  const spinning = [];
  // A fade-in or a colour transition is judged by where it ends.
  for (const animation of document.getAnimations()) {
    if (animation.effect?.getComputedTiming().endTime === Infinity) {
      const { target } = /** @type {KeyframeEffect} */ (animation.effect);
      if (target?.checkVisibility(VISIBLE)) spinning.push(target);
    } else if (animation.playState === "running" && animation.playbackRate !== 0) animation.finish();
  }

  const elements = [...everyElement(document)];
  const pieces = [...texts(root)];
  const styled = pieces.filter(([piece]) => /\S/.test(piece));
  const words = styled.slice(0, MAX_STYLED).some(([, element]) => isWithinSight(view, element)) ? styled : [];
  const squeeze = (/** @type {string} */ text) => text.replace(/\s+/g, " ").trim();
  const text = squeeze(words.map(([piece]) => piece).join(" "));
  const unspaced = (/** @type {string} */ text) => text.replace(/\s+/g, "");
  const seen = shapes(elements);
  const pageStyles = [document.body ?? root, root].map((element) => getComputedStyle(element));
  const backdrop = pageStyles.find((style) => !isClear(style.backgroundColor))?.backgroundColor;
  const plain = seen.boxes === 0 && pageStyles.every((style) => style.backgroundImage === "none");

  return {
    ...seen,
    text: text.slice(0, 1000),
    digest: hash(text, seen.digest),
    found: find !== null && unspaced(text).includes(unspaced(find)),
    colours: pageStyles.map((style) => `${style.color} on ${style.backgroundColor} ${style.backgroundImage.slice(0, 80)} ${style.colorScheme}`).join("; "),
    camouflaged: plain && words.length > 0 && words.every(([, element]) => getComputedStyle(element).color === backdrop),
    loader: words.map(([piece]) => squeeze(piece)).find((piece) => piece.length < 90 && LOADER.test(piece)) ?? (spinning.some((element) => element.closest(SPINNER) || (!text && seen.graphics === 0)) ? "a spinner" : null),
    frame_width: innerWidth,
    frame_height: innerHeight,
    content_width: root.scrollWidth,
    content_height: Math.ceil(root.getBoundingClientRect().height),
    unset_variables: variables ? unsetVariables(view, variables) : [],
    scripted: elements.some((element) => element.matches("script, iframe") || element.getAttributeNames().some((name) => name.startsWith("on"))),
    links: externalLinks(view).length,
  };
}
