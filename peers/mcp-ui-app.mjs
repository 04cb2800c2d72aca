// mcp-ui 6 as an MCP App: a linked resource, whose page reaches the host through the `mcpApps` adapter.

import { createUIResource } from "@mcp-ui/server";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

import { page } from "./mcp-ui-page.mjs";
import { serve } from "./serve.mjs";

const { resource } = createUIResource({
  uri: "ui://greeting/card",
  content: { type: "rawHtml", htmlString: page },
  encoding: "text",
  adapters: { mcpApps: { enabled: true } },
});
const say = (text) => () => ({ content: [{ type: "text", text }] });

await serve(() => {
  const server = new McpServer({ name: "mcp-ui-app", version: "1.0.0" });
  server.registerResource("card", resource.uri, { mimeType: resource.mimeType }, () => ({ contents: [resource] }));
  const _meta = { ui: { resourceUri: resource.uri } };
  server.registerTool("greet", { description: "Show a greeting.", _meta }, say("Hello from mcp-ui."));
  server.registerTool("wave", { description: "Wave back." }, say("Waved."));
  return server;
});
