// A host around UIResourceRenderer, from the last release of @mcp-ui/client that has it.

import { UIResourceRenderer, isUIResource } from "mcp-ui-client-v6";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { connect } from "./client-v1.js";
import { byId, call, openLink, showMessage } from "./page.js";

const client = await connect({});
const { resource } = (await client.callTool(call)).content.find(isUIResource);
const actions = {
  tool: ({ toolName, params }) => client.callTool({ name: toolName, arguments: params }),
  prompt: ({ prompt }) => showMessage({ content: [{ text: prompt }] }),
  link: openLink,
};
const onUIAction = async ({ type, payload }) => actions[type]?.(payload);
createRoot(byId("view")).render(createElement(UIResourceRenderer, { resource, onUIAction }));
