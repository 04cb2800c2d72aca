// A view shares the sandbox's origin, and so could replace the built-ins with which the sandbox describes it.

const GLOBALS = [
  "Array Boolean CSS Date Event Function JSON Map Math MessageEvent Node Number Object Promise Proxy Reflect RegExp ResizeObserver",
  "Set String URL WeakMap WeakSet getComputedStyle setTimeout",
];

/** @type {(owner: object, name: string | symbol) => void} */
function fix(owner, name) {
  const isData = "value" in (Object.getOwnPropertyDescriptor(owner, name) ?? {});
  Object.defineProperty(owner, name, isData ? { writable: false, configurable: false } : { configurable: false });
}

/** Members are fixed one by one, as freezing a prototype would slow every array in the process. */
export function lockBuiltIns() {
  const names = GLOBALS.join(" ").split(" ");
  const globals = names.map((name) => Reflect.get(window, name));
  const iterators = [[].values(), "".matchAll(/./g), (function* () {})()].map(Object.getPrototypeOf);
  const owners = [...globals, ...globals.map(({ prototype }) => prototype), ...iterators, ...iterators.map(Object.getPrototypeOf)];
  // Every object that a promise is resolved with is asked for its `then`.
  // oxlint-disable-next-line unicorn/no-thenable
  Object.defineProperty(Object.prototype, "then", { value: undefined });
  for (const name of names) fix(window, name);
  for (const owner of owners.filter(Boolean)) for (const name of Reflect.ownKeys(owner)) fix(owner, name);
}
