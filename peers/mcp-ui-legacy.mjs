// mcp-ui 5, from before MCP Apps: each kind of UI resource, embedded in a tool result.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { createUIResource } from "mcp-ui-server-v5";

import { page } from "./mcp-ui-page.mjs";
import { serve } from "./serve.mjs";

const script = `
  const button = document.createElement("ui-button");
  button.setAttribute("label", "Hello from mcp-ui");
  root.appendChild(button);`;

const resources = {
  "show-html": { content: { type: "rawHtml", htmlString: page }, encoding: "text" },
  "show-html-blob": { content: { type: "rawHtml", htmlString: page }, encoding: "blob" },
  "show-url": { content: { type: "externalUrl", iframeUrl: "https://greeting.invalid/card" }, encoding: "text" },
  "show-remote-dom": { content: { type: "remoteDom", script, framework: "react" }, encoding: "text" },
};

await serve(() => {
  const server = new McpServer({ name: "mcp-ui-legacy", version: "1.0.0" });
  for (const [name, options] of Object.entries(resources)) {
    const content = [createUIResource({ uri: `ui://greeting/${name}`, ...options })];
    server.registerTool(name, { description: "Show a greeting." }, () => ({ content }));
  }
  server.registerTool("wave", { description: "Wave back." }, () => ({ content: [{ type: "text", text: "Waved." }] }));
  return server;
});
