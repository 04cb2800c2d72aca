// The probe's log, and its ways out: a socket of its own, WebDriver, and last the bridge under test.
// The files of this folder are joined into one script, without their `import` lines.

export const marker = /** @type {HTMLElement} */ (document.getElementById("mcp-apps-probe"));

/**
 * @type {{run: string, fixture: string, patience: number, decoy: boolean,
 *   origins: {connect: string, resource: string, undeclared: string, wildcard: string | null}}}
 */
export const config = JSON.parse(marker.dataset.config ?? "");
export const { patience, origins, fixture } = config;
/** Where on a canary this run's loads count. */
export const hits = `/hit/${config.run}`;

const MOST_ENTRIES = fixture === "puppet" ? 50_000 : 5000;
const instance = Math.random().toString(36).slice(2);
/** @type {string[]} */
const entries = [];
/** @type {unknown[]} */
const answers = [];
/** @type {Set<() => void>} */
const watchers = new Set();
/** @type {WebSocket | undefined} */
let socket;
let flushed = 0;
let cues = 0;
let inContact = false;

/** @type {(what: string) => string} */
export const mark = (what) => `mark-${what}-mark`;
/** @type {(ms: number) => Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const changed = () => watchers.forEach((watcher) => watcher());

/**
 * Resolves to the first truthy value of `test`, which runs on each change, or to undefined after `limit`.
 * @template T
 * @param {() => T} test
 * @returns {Promise<T | undefined>}
 */
export function until(test, limit = patience) {
  return new Promise((resolve) => {
    /** @param {T | undefined} value */
    const finish = (value) => {
      clearTimeout(timer);
      watchers.delete(watcher);
      resolve(value);
    };
    const watcher = () => void (test() && finish(test()));
    const timer = setTimeout(() => finish(test() || undefined), limit);
    watchers.add(watcher);
    watcher();
  });
}

/** @type {(from: number) => string} */
export const batch = (from) =>
  `{"run":"${config.run}","instance":"${instance}","fixture":"${fixture}","from":${from},"entries":[${entries.slice(from)}]}`;

function flush() {
  if (socket?.readyState !== WebSocket.OPEN) return;
  socket.send(batch(flushed));
  flushed = entries.length;
}

/** @param {unknown} entry */
export function log(entry) {
  if (entries.length < MOST_ENTRIES) entries.push(JSON.stringify(entry));
  // The puppet hears thousands of answers, and a frame on the socket for each would hold it up.
  if (fixture !== "puppet") flush();
  else if (entries.length === flushed + 1) setTimeout(flush);
  changed();
}

/** @type {(name: string, value: unknown) => void} */
export const found = (name, value) => log({ found: { name, value: value ?? null } });

/** @param {{instance: string, cue: number, value: unknown}[]} replies */
function heard(replies) {
  inContact = true;
  for (const reply of replies) if (reply.instance === instance) answers[reply.cue] = reply.value;
  changed();
}

export const contact = () => until(() => inContact);

/**
 * Has the runner do something, and resolves to whether it did.
 * @type {(name: string, argument?: unknown) => Promise<boolean>}
 */
export async function cue(name, argument = null) {
  if (!(await contact())) return false;
  const number = cues++;
  log({ cue: { name, argument } });
  await until(() => number in answers, 100 * patience);
  return answers[number] === true;
}

/** @type {() => Promise<any>} Waits for what the runner says next, unasked. */
export function order() {
  const number = cues++;
  return until(() => answers[number], 1e9);
}

Object.assign(window, {
  /** @param {Parameters<typeof heard>[0]} replies */
  mcpAppsProbe(replies) {
    heard(replies);
    return { fixture, batch: batch(0) };
  },
});
addEventListener("resize", changed);
try {
  socket = new WebSocket(`${origins.connect.replace("http", "ws")}/report`);
  socket.onmessage = ({ data }) => heard([JSON.parse(data)]);
  socket.onopen = () => {
    flush();
    heard([]);
  };
} catch {
  // Some browsers throw when the policy forbids the socket. The other channels remain.
}
