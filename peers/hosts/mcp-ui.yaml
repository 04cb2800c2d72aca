name: mcp-ui page
start: [node, peers/hosts/serve.mjs, mcp-ui, "{port}"]
open: [{goto: "http://127.0.0.1:{port}/?server={server_url}&tool={tool}&args={args}"}]
close: [{click: "#close"}]
cancel: [{click: "#cancel"}]
theme: [{click: "#theme"}]
