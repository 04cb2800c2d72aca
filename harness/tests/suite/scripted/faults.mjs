// Edits a reply on its way out. A fault is `{when, set, remove, replace, act}`:
//   when     facts that must hold, by path: `method`, `era`, `apps`, `guard`, `nth`, `params/uri`; "*" is any value
//   set      new values by path. `remove` lists paths. A path begins with a name from ROOTS, or is a member of the
//            reply: `status`, `headers`, `response`, `before` and `after` (messages, or strings sent as they are),
//            `body`, `event`, `ending`, `indent`, `twice`, `hang`, `stayOpen`, `resume` or `exit`
//   replace  `[from, to]` in the text of the response
//   act      a script, which acts.mjs runs

const ROOTS = {
  result: [undefined, "response/result"],
  error: [undefined, "response/error"],
  init: ["initialize", "response/result"],
  tool: ["tools/list", "response/result/tools/0"],
  listed: ["resources/list", "response/result/resources/0"],
  read: ["resources/read", "response/result"],
  item: ["resources/read", "response/result/contents/0"],
  ui: ["resources/read", "response/result/contents/0/_meta/ui"],
  call: ["tools/call", "response/result"],
};

const steps = (path) => path.split("/").map((step) => step.replaceAll("~1", "/"));
const at = (value, path) => steps(path).reduce((inner, step) => inner?.[step], value);

function edit(reply, facts, path, value) {
  const [first, ...rest] = steps(path);
  const [method, root] = ROOTS[first] ?? [];
  const keys = root ? rest : [first, ...rest];
  let holder = root ? at(reply, root) : reply;
  // A tool's metadata is for clients with Apps, and its own refusals are not the result under test.
  const spared = (first === "tool" && rest[0] === "_meta" && !facts.apps) || (first === "call" && holder?.isError);
  if (!holder || spared || (method && method !== facts.method) || (first === "response" && rest.length && !reply.response)) return;
  for (const key of keys.slice(0, -1)) holder = holder[key] ??= {};
  holder[keys.at(-1)] = structuredClone(value);
}

export function apply(faults, reply, facts) {
  const holds = ([path, wanted]) => (wanted === "*" ? at(facts, path) !== undefined : (at(facts, path) ?? null) === wanted);
  for (const { when = {}, set = {}, remove = [], replace, act } of faults) {
    if (!Object.entries(when).every(holds)) continue;
    for (const [path, value] of Object.entries(set)) edit(reply, facts, path, value);
    for (const path of remove) edit(reply, facts, path, undefined);
    reply.replace ??= replace;
    if (act) (reply.acts ??= []).push(act);
  }
}

/** The payloads of a reply, in order. */
export function payloads({ before, response, after, indent, replace, twice }) {
  const text = (message) => (typeof message === "string" ? message : JSON.stringify(message, null, indent));
  const own = response === undefined ? [] : [replace ? text(response).replace(...replace) : text(response)];
  return [...before.map(text), ...own, ...(twice ? own : []), ...after.map(text)];
}
