// A host around the official SDK's AppBridge.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { AppBridge, PostMessageTransport, getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";
import { byId, call, openLink, sandboxOrigin, server, showMessage } from "./page.js";

const info = { name: "app-bridge-page", version: "1" };
const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
const client = new Client(info, { capabilities: { extensions } });
await client.connect(new StreamableHTTPClientTransport(server));
const tool = (await client.listTools()).tools.find(({ name }) => name === call.name);

const stop = new AbortController();
const outcome = client.callTool(call, { signal: stop.signal }).then((result) => ({ result }), (error) => ({ error }));
const [{ text, blob, _meta }] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;
const html = text ?? new TextDecoder().decode(Uint8Array.from(atob(blob), (character) => character.charCodeAt(0)));
const csp = _meta?.ui?.csp;

const frame = document.createElement("iframe");
frame.sandbox = "allow-scripts allow-same-origin";
byId("view").append(frame);

let hostContext = { theme: "light", platform: "web", displayMode: "inline", containerDimensions: { maxHeight: 600 } };
const bridge = new AppBridge(client, info, { openLinks: {}, message: {}, serverTools: {}, serverResources: {} }, { hostContext });
bridge.onsandboxready = () => bridge.sendSandboxResourceReady({ html, csp });
bridge.onsizechange = ({ height }) => (frame.style.height = `${Math.min(height, 600)}px`);
bridge.onopenlink = openLink;
bridge.onmessage = showMessage;
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: call.arguments });
  const { result, error } = await outcome;
  await (result ? bridge.sendToolResult(result) : bridge.sendToolCancelled({ reason: error.message }));
};
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
frame.src = `${sandboxOrigin}/proxy?csp=${encodeURIComponent(JSON.stringify(csp ?? null))}`;

byId("close").onclick = () => bridge.teardownResource({}).finally(() => frame.remove());
byId("cancel").onclick = () => stop.abort();
byId("theme").onclick = () => bridge.setHostContext((hostContext = { ...hostContext, theme: "dark" }));
