// Serves a page built around a third party's host library: `node serve.mjs PAGE PORT`, where PAGE names a script here.
// Its sandbox proxy is on the same port under the other name of loopback, which makes it another origin.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { build } from "esbuild";

const [page, port] = process.argv.slice(2);
const here = (name) => `${import.meta.dirname}/${name}`;
const { outputFiles } = await build({
  entryPoints: [here(`${page}.js`)],
  bundle: true,
  minify: true,
  write: false,
  format: "esm",
  define: { "process.env.NODE_ENV": '"production"' },
});

const PAGE = `<!doctype html><meta charset="utf-8"><title>${page}</title>
<button id="close">Close</button><button id="cancel">Cancel</button><button id="theme">Theme</button>
<div id="said"></div><div id="view"></div><script type="module" src="/page.js"></script>`;

/** The policy that the specification builds from a resource's lists. */
function policy(csp) {
  const list = (key, otherwise = "") => [csp?.[key] ?? []].flat().filter((entry) => !/[\s;,'"]/.test(entry)).join(" ") || otherwise;
  const resources = list("resourceDomains");
  return `default-src 'none'; script-src 'self' 'unsafe-inline' ${resources}; style-src 'self' 'unsafe-inline' ${resources};
    img-src 'self' data: ${resources}; media-src 'self' data: ${resources}; font-src 'self' ${resources};
    connect-src ${list("connectDomains", "'none'")}; frame-src ${list("frameDomains", "'none'")};
    object-src 'none'; base-uri ${list("baseUriDomains", "'self'")}`.replaceAll("\n", "");
}

createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  const send = (type, body, headers = {}) => response.writeHead(200, { "content-type": type, ...headers }).end(body);
  if (pathname === "/page.js") send("text/javascript", outputFiles[0].contents, { "cache-control": "max-age=600" });
  else if (pathname === "/overwriting-proxy") send("text/html", readFileSync(here("overwriting-proxy.html")));
  else if (pathname !== "/proxy") send("text/html", PAGE);
  else send("text/html", readFileSync(here("proxy.html")), { "content-security-policy": policy(JSON.parse(searchParams.get("csp"))) });
}).listen(Number(port), "127.0.0.1");
