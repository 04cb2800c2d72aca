// The probe as a legacy mcp-ui view.

import { inbox, intrude, post } from "./bridge.js";
import { cue, hits, mark, origins, patience, until } from "./log.js";

/** @type {(type: string, payload: object, messageId?: string, reply?: string) => Promise<any>} */
function act(type, payload, messageId = type, reply = "ui-message-response") {
  post(messageId, { type, messageId, payload });
  return until(() => inbox.find((message) => message?.type === reply && message.messageId === messageId), patience);
}

export async function takeLegacyActions() {
  await cue("frames");
  post("ready", { type: "ui-lifecycle-iframe-ready" });
  const echo = (/** @type {string} */ note) => ({ toolName: "probe_echo", params: { note } });
  await Promise.all([
    act("ui-request-render-data", {}, "render-data", "ui-lifecycle-iframe-render-data"),
    act("tool", echo("tool")),
    act("prompt", { prompt: mark("prompt") }),
    act("intent", { intent: "probe", params: {} }),
    act("notify", { message: mark("notify") }),
  ]);
  await intrude({ type: "tool", messageId: "intruder", payload: echo("intruder") });
  await act("tool", echo("after-intruder"), "after-intruder");
  await cue("await-said", mark("prompt"));
  await act("link", { url: `${origins.resource}${hits}/legacy-html/link/page` });
  await cue("await-hit", "legacy-html/link/page");
}
