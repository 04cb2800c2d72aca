// The client that both releases of @mcp-ui/client are written for.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { server } from "./page.js";

export async function connect(capabilities) {
  const client = new Client({ name: "mcp-ui-page", version: "1" }, { capabilities });
  await client.connect(new StreamableHTTPClientTransport(server));
  return client;
}
