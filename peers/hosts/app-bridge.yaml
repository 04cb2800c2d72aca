name: app-bridge page
start: [node, peers/hosts/serve.mjs, app-bridge, "{port}"]
open: [{goto: "http://127.0.0.1:{port}/?server={server_url}&tool={tool}&args={args}"}]
close: [{click: "#close"}]
cancel: [{click: "#cancel"}]
theme: [{click: "#theme"}]
