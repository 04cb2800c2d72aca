name: mcp-ui-legacy page
start: [node, peers/hosts/serve.mjs, mcp-ui-legacy, "{port}"]
open: [{goto: "http://127.0.0.1:{port}/?server={server_url}&tool={tool}&args={args}"}]
