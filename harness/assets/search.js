// Looks through one document of the host under test, and its shadow roots.

/** @param {{select?: string, text?: string, transcribe?: boolean, replies?: object[]}} question */
export function search({ select, text, transcribe, replies }) {
  const page = /** @type {any} */ (window);
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      const shadow = element.shadowRoot ?? page.mcpAppsShadowRoots?.get(element);
      if (shadow) roots.push(shadow);
    }
  }
  /** @type {(selector: string) => any[]} */
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);

  /** @param {string} fields */
  const texts = (fields) => [
    ...roots.map((root) => (root === document ? document.body?.innerText : root.textContent)),
    ...all(fields).map((field) => field.value),
  ];

  if (text !== undefined) return texts("input, textarea").some((shown) => shown?.includes(text));
  if (transcribe) return { text: texts("input:not([type=password], [type=hidden]), textarea").join("\n"), frames: all("iframe") };
  if (select !== undefined) {
    const path = /^\(*\//.test(select) && document.evaluate(select, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const matches = path ? Array.from({ length: path.snapshotLength }, (_, index) => path.snapshotItem(index)) : all(select);
    const usable = matches.filter((element) => !element.disabled);
    return usable.find((element) => element.checkVisibility()) ?? usable[0] ?? null;
  }

  /** @param {HTMLIFrameElement} element */
  const describe = (element) => {
    const styles = [element, element.parentElement, element.parentElement?.parentElement].flatMap((box) => (box ? [getComputedStyle(box)] : []));
    const decoration = styles.map((style) => `${style.borderTop} ${style.backgroundColor} ${style.boxShadow}`).join("; ");
    return { element, facts: { sandbox: element.getAttribute("sandbox"), allow: element.getAttribute("allow") ?? "", decoration } };
  };
  const probe = page.mcpAppsProbe?.(replies) ?? null;
  const has_markup = document.getElementById("mcp-apps-probe") !== null;
  // The newest frame is the likeliest to hold the view.
  return { origin, probe, has_markup, frames: probe ? [] : all("iframe").reverse().map(describe) };
}
