// Building the page. Text from a server, a view or a model only ever becomes a text node.

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/** @type {(tag: string, properties?: object, ...children: (Node | string)[]) => any} */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const MOST_LINES = 500;

/**
 * Adds a line to a list, and drops the oldest once there are many.
 * @type {(list: HTMLElement, line: HTMLElement) => void}
 */
export function addLine(list, line) {
  list.append(line);
  if (list.childElementCount > MOST_LINES) list.firstElementChild?.remove();
}
