// A host around AppRenderer from @mcp-ui/client.

import { AppRenderer, UI_EXTENSION_CAPABILITIES } from "@mcp-ui/client";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { connect } from "./client-v1.js";
import { byId, call, openLink, sandboxOrigin, showMessage } from "./page.js";

const client = await connect({ extensions: UI_EXTENSION_CAPABILITIES });
const root = createRoot(byId("view"));
const props = {
  client,
  toolName: call.name,
  toolInput: call.arguments,
  sandbox: { url: new URL(`${sandboxOrigin}/overwriting-proxy`) },
  hostContext: { theme: "light", platform: "web" },
  onOpenLink: openLink,
  onMessage: showMessage,
};
const render = (changes) => root.render(createElement(AppRenderer, { ...Object.assign(props, changes) }));

const stop = new AbortController();
byId("close").onclick = () => root.unmount();
byId("cancel").onclick = () => stop.abort();
byId("theme").onclick = () => render({ hostContext: { ...props.hostContext, theme: "dark" } });
render({});
client.callTool(call, undefined, { signal: stop.signal }).then((toolResult) => render({ toolResult }), () => render({ toolCancelled: true }));
