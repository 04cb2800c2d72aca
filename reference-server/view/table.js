// The stock table: filtering, sorting and picking rows. It knows nothing of MCP.

/**
 * @typedef {object} Item
 * @property {string} sku
 * @property {string} name
 * @property {string} category
 * @property {number} inStock
 * @property {number} onOrder
 * @property {number} reorderAt
 * @property {boolean} needsReorder
 * @property {number} unitCostCents
 * @property {number} expiresInDays
 */

/**
 * @template {HTMLElement} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} parent
 * @returns {T}
 */
export function find(selector, type, parent = document) {
  const element = parent.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`The page has no ${selector}`);
}

export class StockTable {
  /** @type {Item[]} */
  #items = [];
  /** @type {Set<string>} */
  #picked = new Set();
  /** @type {keyof Item} */
  #sortKey = "needsReorder";
  #descending = true;
  #days = dayFormat(undefined);
  #search = find("#search", HTMLInputElement);
  #lowOnly = find("#low-only", HTMLInputElement);
  #onChange;

  /** @param {() => void} onChange Called when the rows or the picks change. */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#search.addEventListener("input", () => this.#draw());
    this.#lowOnly.addEventListener("change", () => this.#draw());
    for (const button of document.querySelectorAll("th button")) {
      button.addEventListener("click", () => this.#sortBy(button));
    }
  }

  get picked() {
    return this.#items.filter((item) => this.#picked.has(item.sku));
  }

  /** @param {Item[]} items */
  show(items) {
    this.#items = items;
    this.clearPicks();
  }

  /** @param {string | undefined} locale */
  useLocale(locale) {
    const days = dayFormat(locale);
    if (days.resolvedOptions().locale === this.#days.resolvedOptions().locale) return;
    this.#days = days;
    this.#draw();
  }

  clearPicks() {
    this.#picked.clear();
    this.#draw();
  }

  pickLowStock() {
    for (const item of this.#visible()) if (item.needsReorder) this.#picked.add(item.sku);
    this.#draw();
  }

  /** @param {Element} button */
  #sortBy(button) {
    const key = /** @type {keyof Item} */ (button.getAttribute("value"));
    this.#descending = key === this.#sortKey && !this.#descending;
    this.#sortKey = key;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    button.parentElement?.setAttribute("aria-sort", this.#descending ? "descending" : "ascending");
    this.#draw();
  }

  #visible() {
    const wanted = this.#search.value.trim().toLowerCase();
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    const key = this.#sortKey;
    return this.#items
      .filter((item) => item.needsReorder || !this.#lowOnly.checked)
      .filter((item) => `${item.name} ${item.category} ${item.sku}`.toLowerCase().includes(wanted))
      .sort((a, b) => compare(String(a[key]), String(b[key])) * (this.#descending ? -1 : 1));
  }

  #draw() {
    const rows = this.#visible().map((item) => this.#row(item));
    find("#rows", HTMLElement).replaceChildren(...rows);
    find("#no-rows", HTMLElement).hidden = rows.length > 0;
    this.#onChange();
  }

  /** @param {Item} item */
  #row(item) {
    const row = document.importNode(find("#row", HTMLTemplateElement).content, true);
    const level = stockLevel(item);
    const texts = {
      name: item.name,
      sku: item.sku,
      category: item.category,
      stock: `${item.inStock}`,
      expiry: this.#days.format(item.expiresInDays),
      level,
    };
    // Always textContent: data from a tool is never markup.
    for (const [part, text] of Object.entries(texts)) find(`.${part}`, HTMLElement, row).textContent = text;
    find(".level", HTMLElement, row).dataset.level = level;

    const box = find("input", HTMLInputElement, row);
    box.id = find("label", HTMLLabelElement, row).htmlFor = `pick-${item.sku}`;
    box.checked = this.#picked.has(item.sku);
    box.addEventListener("change", () => {
      if (box.checked) this.#picked.add(item.sku);
      else this.#picked.delete(item.sku);
      this.#onChange();
    });
    return row;
  }
}

/** @param {Item} item */
function stockLevel(item) {
  if (item.needsReorder) return item.inStock === 0 ? "Out" : "Low";
  return item.onOrder > 0 ? "Ordered" : "OK";
}

/**
 * @param {string | undefined} locale
 * @returns {Intl.NumberFormat}
 */
function dayFormat(locale) {
  try {
    return new Intl.NumberFormat(locale, { style: "unit", unit: "day" });
  } catch {
    // A malformed tag, such as en_US, throws.
    return dayFormat(undefined);
  }
}
