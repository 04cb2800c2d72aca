// The list of Apps, and the form that calls one of their tools.

import { byId, element } from "./dom.js";

/**
 * @typedef {{name: string, description?: string, inputSchema?: any, _meta?: any}} Tool
 * @typedef {{id: string, state: string, detail: string | null, tools: Tool[]}} App
 */

/** @type {{app: string, tool: Tool} | undefined} */
let chosen;
/** @type {App[]} */
let apps = [];

/** @type {(tool: Tool) => HTMLElement[]} */
function tags({ _meta }) {
  const visibility = _meta?.ui?.visibility;
  const words = [
    (_meta?.ui?.resourceUri ?? _meta?.["ui/resourceUri"]) && "view",
    Array.isArray(visibility) && visibility.length === 1 && `${visibility[0]} only`,
  ];
  return words.flatMap((word) => (word ? [element("small", {}, word)] : []));
}

/** @param {App[]} listed */
export function showApps(listed = apps) {
  apps = listed;
  const section = (/** @type {App} */ { id, state, detail, tools }) => {
    const button = (/** @type {Tool} */ tool) => {
      const ariaPressed = String(chosen?.app === id && chosen.tool.name === tool.name);
      return element("button", { ariaPressed, onclick: () => choose(id, tool.name) }, tool.name, ...tags(tool));
    };
    const heading = element("h3", {}, id, element("span", { className: `state ${state.toLowerCase()}` }, state));
    return element("div", { className: "app" }, heading, element("p", {}, detail ?? ""), ...tools.map(button));
  };
  byId("apps").replaceChildren(...apps.map(section));
  const first = apps.flatMap(({ id, tools }) => tools.map((tool) => ({ id, tool })))[0];
  if (!chosen && first) choose(first.id, first.tool.name);
}

/** @type {(name: string, schema: any, required: boolean) => HTMLElement} */
function field(name, schema, required) {
  const choices = schema?.enum ?? (schema?.type === "boolean" ? [true, false] : undefined);
  const option = (/** @type {unknown} */ value) => element("option", { value: JSON.stringify(value) }, String(value));
  const placeholder = schema?.default === undefined ? String(schema?.type ?? "JSON") : JSON.stringify(schema.default);
  const control = Array.isArray(choices)
    ? element("select", { name, required }, element("option"), ...choices.map(option))
    : element("input", { name, required, placeholder });
  control.dataset.text = String(!choices && [schema?.type].flat().includes("string"));
  return element("label", { title: schema?.description ?? "" }, required ? `${name} *` : name, control);
}

/** @type {(app: string, name: string) => void} */
export function choose(app, name) {
  const tool = apps.find(({ id }) => id === app)?.tools.find((candidate) => candidate.name === name);
  if (!tool || (chosen?.app === app && chosen.tool.name === name)) return;
  chosen = { app, tool };
  const { properties = {}, required = [] } = tool.inputSchema ?? {};
  byId("tool-name").textContent = name;
  byId("tool-description").textContent = tool.description ?? "";
  byId("fields").replaceChildren(...Object.keys(properties).map((key) => field(key, properties[key], required.includes(key))));
  showApps();
}

/** The call that the form describes. It throws if a field is not JSON. */
export function readForm() {
  /** @type {HTMLInputElement[]} */
  const filled = [...byId("fields").querySelectorAll("[name]")].filter(({ value }) => value !== "");
  const values = filled.map(({ name, value, dataset }) => {
    try {
      return [name, dataset.text === "true" ? value : JSON.parse(value)];
    } catch {
      throw new SyntaxError(`The argument ${name} has to be JSON.`);
    }
  });
  return { app: chosen?.app, tool: chosen?.tool.name, arguments: Object.fromEntries(values) };
}
