// Serves an MCP server of the official SDK as the official examples do: on stdio with --stdio, otherwise statelessly
// over Streamable HTTP at /mcp on port $PORT. With --sse, /mcp is the legacy HTTP+SSE transport.

import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

export async function serve(createServer) {
  if (process.argv.includes("--stdio")) return createServer().connect(new StdioServerTransport());
  const app = createMcpExpressApp();
  if (process.argv.includes("--sse")) routeLegacySse(app, createServer);
  else routeStreamableHttp(app, createServer);
  app.listen(Number(process.env.PORT ?? 3001), "127.0.0.1");
}

function routeStreamableHttp(app, createServer) {
  app.all("/mcp", async (request, response) => {
    const server = createServer();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    response.on("close", () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
}

function routeLegacySse(app, createServer) {
  const sessions = new Map();
  app.get("/mcp", async (_request, response) => {
    const transport = new SSEServerTransport("/messages", response);
    sessions.set(transport.sessionId, transport);
    response.on("close", () => sessions.delete(transport.sessionId));
    await createServer().connect(transport);
  });
  app.post("/messages", async (request, response) => {
    const transport = sessions.get(request.query.sessionId);
    if (transport) await transport.handlePostMessage(request, response, request.body);
    else response.sendStatus(404);
  });
}
