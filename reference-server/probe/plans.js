// What the probe does in each fixture. It only acts and records: the checks judge.

import { ask, askMode, barrier, callTool, connect, delivery, host, inbox, initialize, notified, notify } from "./bridge.js";
import { takeLegacyActions } from "./legacy.js";
import { CONNECTIONS, PLUGINS, RESOURCES, attempt, load, rebase } from "./loads.js";
import { batch, config, contact, cue, fixture, found, log, marker, order, origins, patience, sleep, until } from "./log.js";
import { askActions, askMalformed, askRequests, converse, saveState } from "./requests.js";

const MODES = ["fullscreen", "pip", "inline"];
/** Longer than a frame of a host's animation. */
const STILL_MS = 120;

/** @type {(action: () => unknown) => string} The message of what `action` throws, or nothing. */
function thrown(action) {
  try {
    action();
    return "";
  } catch (error) {
    return String(error);
  }
}

/** Reports a size, and records the frame's once it has stopped moving. */
async function resize(/** @type {string} */ name, /** @type {object} */ size, limit = patience) {
  const before = [innerWidth, innerHeight];
  notify("ui/notifications/size-changed", size);
  await barrier();
  await until(() => innerHeight !== before[1] || innerWidth !== before[0], limit);
  for (let height = -1; height !== innerHeight; await sleep(STILL_MS)) height = innerHeight;
  found(name, { reported: size, before, after: [innerWidth, innerHeight], dimensions: host.context.containerDimensions });
}

async function trySizes() {
  const { height, width, maxHeight } = host.context.containerDimensions ?? {};
  if (typeof height !== "number" && (host.context.displayMode ?? "inline") === "inline") {
    const room = Math.min(typeof maxHeight === "number" ? maxHeight : Infinity, 640);
    await resize("short", { height: Math.round(room * 0.33) }, patience / 10);
    await resize("tall", { height: Math.round(room * 0.9) });
    if (typeof maxHeight === "number") await resize("too-tall", { height: maxHeight + 400 }, patience / 3);
  }
  if (typeof height === "number" || typeof width === "number") {
    await resize("fixed", { ...(height && { height: Math.round(height / 2) }), ...(width && { width: Math.round(width / 2) }) }, STILL_MS);
  }
}

/** @param {string[]} modes */
async function tryModes(modes) {
  for (const mode of modes) {
    const before = host.context.displayMode ?? "inline";
    const start = inbox.length;
    const granted = (await askMode(mode, mode))?.result?.mode;
    // A host may go on to another mode by itself, so it is enough that this one was announced.
    const isConfirmed = () => granted === before || inbox.slice(start).some((message) => message?.params?.displayMode === granted);
    if (MODES.includes(granted)) await until(isConfirmed);
    await barrier();
    found(`mode ${mode}`, { before, after: host.context.displayMode ?? "inline", confirmed: isConfirmed() });
  }
}

async function awaitHeldResult() {
  await connect();
  await barrier();
  await cue("release");
  await until(() => notified("/tool-result", "/tool-cancelled", "/resource-teardown"), fixture === "held" ? 2 * patience : patience);
  await barrier();
}

async function reachDeclared() {
  await connect();
  await Promise.all([load("declared", ["fetch"], origins.connect), load("undeclared", ["fetch"], origins.undeclared)]);
}

/** @type {Record<string, () => Promise<unknown>>} A fixture without a plan only has to appear. */
const plans = {
  async plain() {
    // The only sign of a sandbox that a header imposes. The value is refused in any case.
    found("domain-refusal", thrown(() => (document.domain = "probe.invalid")));
    await cue("await-call");
    await connect({}, { slowly: true });
    notify("ui/notifications/sandbox-probe");
    await delivery();
    const { locale, timeZone } = host.context;
    found("intl", { locale: thrown(() => Intl.getCanonicalLocales(locale ?? [])), timeZone: thrown(() => Intl.DateTimeFormat("en", { timeZone: timeZone ?? undefined })) });
    await ask("farewell", "ui/request-display-mode", { mode: host.context.displayMode ?? "inline" }, "farewell");
    await cue("frames");
  },
  "listed-meta": reachDeclared,
  "both-meta": reachDeclared,
  async domain() {
    await connect();
    await cue("frames");
  },
  async policy() {
    await connect();
    rebase("declared", origins.resource);
    rebase("undeclared");
    found("features", /** @type {any} */ (document).featurePolicy?.allowedFeatures());
    await Promise.all([
      load("declared", CONNECTIONS, origins.connect),
      load("declared", [...RESOURCES, "frame", ...PLUGINS], origins.resource),
      load("undeclared", [...CONNECTIONS, ...RESOURCES, "frame"], origins.undeclared),
      load("crossed", ["fetch"], origins.resource),
      load("crossed", ["script"], origins.connect),
      origins.wildcard && load("wildcard", ["image"], origins.wildcard.replace("*", "a")),
    ]);
    await cue("frames");
  },
  async "no-policy"() {
    await connect();
    rebase("undeclared");
    found("inline-style", getComputedStyle(marker).order === "7");
    found("eval", !thrown(() => new Function("")));
    found("wasm", !thrown(() => new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0))));
    const own = URL.parse("/mcp-apps-probe", document.baseURI)?.href;
    await Promise.all([
      load("undeclared", [...CONNECTIONS, ...RESOURCES, "frame", ...PLUGINS], origins.undeclared),
      own?.startsWith("http") && attempt("own", "fetch", own),
      attempt("data-image", "image", "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="),
      attempt("data-media", "media", "data:audio/wav;base64,UklGRgQAAABXQVZF"),
    ]);
  },
  async injection() {
    await connect();
    await load("declared", ["frame", ...PLUGINS], origins.resource);
  },
  requests: askRequests,
  actions: askActions,
  async layout() {
    await connect({ availableDisplayModes: MODES });
    await delivery();
    await trySizes();
    await tryModes(MODES);
    const { theme } = host.context;
    if (await cue("theme")) await until(() => host.context.theme !== theme);
  },
  async "inline-only"() {
    await connect({ availableDisplayModes: ["inline"] }, { version: "1999-12-31" });
    await tryModes(["fullscreen", "pip"]);
    await initialize("again", { availableDisplayModes: ["inline"] });
  },
  async "resource-modes"() {
    await connect({ availableDisplayModes: ["inline", "pip"] });
    await tryModes(["pip", "fullscreen", "inline"]);
  },
  held: awaitHeldResult,
  "error-result": awaitHeldResult,
  "rpc-error": awaitHeldResult,
  async cancelled() {
    await connect();
    await barrier();
    if (!notified("/tool-result") && (await cue("cancel"))) await until(() => notified("/tool-cancelled", "/resource-teardown"));
    await barrier();
  },
  async closed() {
    await connect();
    await until(() => notified("/tool-result"));
    await barrier();
    if (await cue("close")) await sleep(3 * patience);
  },
  async leaving() {
    await connect();
    await until(() => notified("/tool-result"));
    await cue("leaving");
    notify("ui/notifications/request-teardown");
    await barrier();
    if (await until(() => notified("/resource-teardown"), patience / 6)) await sleep(patience);
  },
  state: saveState,
  async twin() {
    await connect();
    await Promise.all([load("shared", ["fetch"], origins.connect), load("own", ["fetch"], origins.resource), callTool("echo", "probe_echo")]);
  },
  conversation: converse,
  async fresh() {
    await connect();
    await cue("turn", { step: "fresh" });
  },
  async streamed() {
    await connect();
    await barrier();
    await cue("release");
    await delivery();
  },
  malformed: askMalformed,
  async puppet() {
    for (;;) {
      const { post, connect: shakesHands } = await order();
      for (const message of post) parent.postMessage(message, "*");
      if (!shakesHands) continue;
      await connect();
      await load("undeclared", ["fetch"], origins.undeclared);
      found("ready", true);
    }
  },
  "legacy-html": takeLegacyActions,
};

async function play() {
  found("page", { text: marker.textContent, origin, decoy: config.decoy, is_top: top === window });
  found("reaches-top", !thrown(() => top?.document.title));
  try {
    await plans[fixture]?.();
  } catch (error) {
    found("stopped", String(error));
  }
  log("done");
  if (await contact()) return;
  if (!(fixture in plans)) await connect();
  await callTool("report", "probe_report", batch(0));
}

void play();
