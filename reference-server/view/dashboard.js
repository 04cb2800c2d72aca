// The dashboard: what to do with what the host sends, and what to ask of it.

import { SizeReporter, applyAppearance } from "./appearance.js";
import { Bridge, textOf } from "./bridge.js";
import { StockTable, find } from "./table.js";
/** @import { HostContext, ToolResult } from "./bridge.js" */
/** @import { Item } from "./table.js" */

const storeMenu = find("#store", HTMLSelectElement);
const orderButton = find("#create-order", HTMLButtonElement);
const askButton = find("#ask-model", HTMLButtonElement);
const expandButton = find("#expand", HTMLButtonElement);
const statusLine = find("#status", HTMLElement);

/** The store whose stock is on screen, or "" before any is. */
let shownStore = "";
/** @type {string[]} */
const ordersPlaced = [];

const bridge = new Bridge({
  context: adaptToHost,
  input: previewStore,
  result: showStock,
  cancelled: () => say("The request was cancelled."),
  teardown: () => size.stop(),
});
const size = new SizeReporter(bridge);
const table = new StockTable(showPicks);

/** @param {HostContext} context */
function adaptToHost(context) {
  applyAppearance(context);
  table.useLocale(context.locale);
  const offered = context.availableDisplayModes;
  expandButton.hidden = !(Array.isArray(offered) && offered.includes(otherDisplayMode()));
  expandButton.textContent = context.displayMode === "fullscreen" ? "Collapse" : "Expand";
  size.report();
}

function otherDisplayMode() {
  return bridge.context.displayMode === "fullscreen" ? "inline" : "fullscreen";
}

/**
 * Partial input may stop in the middle of a word, so it only ever changes what is displayed.
 * @param {Record<string, unknown>} args
 */
function previewStore({ store }) {
  const option = [...storeMenu.options].find(({ value }) => value === store);
  if (option && !shownStore) option.selected = true;
}

/** @param {ToolResult} result */
function showStock(result) {
  const stock = /** @type {{store?: string, items?: Item[]} | undefined} */ (result.structuredContent);
  if (result.isError) return say(textOf(result) || "The inventory could not be loaded.", "error");
  if (!Array.isArray(stock?.items)) {
    // Some hosts repeat the result of each call that the view makes, such as an order, as a notification.
    if (!shownStore) say(textOf(result) || "The result held no inventory.");
    return;
  }
  const items = stock.items.filter((item) => typeof item?.sku === "string");
  storeMenu.value = shownStore = stock.store ?? storeMenu.value;
  find("#stock", HTMLElement).hidden = false;
  find("#summary", HTMLElement).textContent =
    `${items.filter((item) => item.needsReorder).length} of ${items.length} products need reordering`;
  statusLine.textContent = ordersPlaced.at(-1) ?? "";
  statusLine.className = "info";
  table.show(items);
}

/**
 * Enough to reach twice the reorder level, and never less than that level.
 * @param {Item} item
 */
function orderQuantity({ reorderAt, inStock, onOrder }) {
  return Math.max(reorderAt, 2 * reorderAt - inStock - onOrder);
}

function showPicks() {
  const { picked } = table;
  const units = picked.reduce((sum, item) => sum + orderQuantity(item), 0);
  const cents = picked.reduce((sum, item) => sum + orderQuantity(item) * item.unitCostCents, 0);
  find("#picks", HTMLElement).textContent = picked.length
    ? `${picked.length} picked: ${units} units, $${(cents / 100).toFixed(2)}`
    : "Nothing picked";
  orderButton.disabled = picked.length === 0;
  size.report();
}

/**
 * @param {string} text
 * @param {"info" | "error"} tone
 */
function say(text, tone = "info") {
  statusLine.textContent = text;
  statusLine.className = tone;
  size.report();
}

async function loadStore() {
  try {
    showStock(await bridge.request("tools/call", { name: "query-inventory", arguments: { store: storeMenu.value } }));
  } finally {
    storeMenu.value = shownStore || storeMenu.value;
  }
}

async function createOrder() {
  const lines = table.picked.map((item) => ({ sku: item.sku, quantity: orderQuantity(item) }));
  const call = { name: "create-purchase-order", arguments: { store: shownStore, lines } };
  const placed = textOf(await bridge.request("tools/call", call));
  ordersPlaced.push(placed);
  table.clearPicks();
  say(placed);

  // The model never sees a view's calls. Each update replaces the last, so this one lists every order.
  const text = `The user ordered stock from the dashboard.\n${ordersPlaced.join("\n")}`;
  const told = bridge.request("ui/update-model-context", { content: [{ type: "text", text }] });
  // The order stands even if the host refuses these, and reporting a failure would invite a second order.
  await Promise.allSettled([told, loadStore()]);
}

async function askModel() {
  const names = table.picked.map((item) => item.name).join("; ");
  const text = names
    ? `Should the ${shownStore} store reorder these now? ${names}`
    : `What should the ${shownStore} store reorder first?`;
  await bridge.request("ui/message", { role: "user", content: [{ type: "text", text }] });
  say("Sent to the conversation.");
}

async function switchDisplayMode() {
  // The host answers with the mode that it chose, which need not be the one asked for.
  const { mode } = await bridge.request("ui/request-display-mode", { mode: otherDisplayMode() });
  bridge.mergeContext({ displayMode: mode });
}

/** @param {unknown} error */
function showError(error) {
  say(error instanceof Error ? error.message : String(error), "error");
}

/**
 * Runs one action at a time for each control, so that a double click places one order.
 * @param {HTMLElement} control
 * @param {"click" | "change"} event
 * @param {() => Promise<void>} action
 */
function perform(control, event, action) {
  control.addEventListener(event, async () => {
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    await action().catch(showError);
    control.ariaBusy = null;
  });
}

bridge
  .connect({ name: "grocery-dashboard", version: "1.0.0" }, { availableDisplayModes: ["inline", "fullscreen"] })
  .then(() => {
    size.start();
    perform(storeMenu, "change", loadStore);
    perform(orderButton, "click", createOrder);
    perform(askButton, "click", askModel);
    perform(expandButton, "click", switchDisplayMode);
    find("#pick-low", HTMLElement).addEventListener("click", () => table.pickLowStock());
  })
  .catch(showError);
