// Puts an MCP server behind oidc-provider, on one loopback port: `node oauth-gate.mjs UPSTREAM LOG`.
// Each grant is logged with its access token. A login's first token is given out as expired, so that it has to be refreshed.

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import Provider from "oidc-provider";

const [upstream, log] = process.argv.slice(2);
const listener = createServer().listen(Number(process.env.PORT), "127.0.0.1");
await once(listener, "listening");
const origin = `http://127.0.0.1:${listener.address().port}`;
const resource = `${origin}/mcp`;

const provider = new Provider(origin, {
  clients: [
    {
      client_id: "ci",
      client_secret: "the-clients-secret",
      token_endpoint_auth_method: "client_secret_post",
      grant_types: ["client_credentials"],
      response_types: [],
      redirect_uris: [],
    },
  ],
  scopes: ["openid", "offline_access", "mcp"],
  pkce: { required: () => true },
  issueRefreshToken: () => true,
  features: {
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: "mcp", accessTokenFormat: "opaque" }) },
  },
});
provider.on("grant.success", ({ oidc, body }) => {
  if (oidc.params.grant_type === "authorization_code") body.expires_in = 0;
  appendFileSync(log, `${oidc.params.grant_type} ${body.access_token}\n`);
});
const authorize = provider.callback();

listener.on("request", async (request, response) => {
  if (request.url.startsWith("/.well-known/oauth-protected-resource")) {
    const metadata = { resource, authorization_servers: [origin], scopes_supported: ["mcp"] };
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(metadata));
  }
  if (request.url !== "/mcp") return authorize(request, response);
  const value = request.headers.authorization?.replace("Bearer ", "");
  const token = value && ((await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value)));
  if (token?.aud !== resource) {
    const challenge = `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp"`;
    return response.writeHead(401, { "www-authenticate": challenge }).end();
  }
  const { method, headers } = request;
  request.pipe(forward(upstream, { method, headers }, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))));
});
console.error(`peer listening on port ${listener.address().port}`);
