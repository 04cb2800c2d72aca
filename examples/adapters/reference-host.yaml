# Every key of an adapter, for the host that comes with mcp-apps-test.
name: reference host
kind: web
start: [mcp-apps-test, serve, host, --port, "{port}", --model-url, "{model_url}",
        --server, "first={server_url}", --server, "second={second_server_url}"]
env: {MCP_APPS_TEST_TOKEN: test}
open: [{goto: "http://127.0.0.1:{port}/?token=test&tool={tool}&args={args}"}]
close: [{click: "#close"}]
cancel: [{click: "#cancel"}]
theme: [{click: "#theme"}]
reload: [{click: "#reload"}]
approve: [{click: "[role=alertdialog] .allow"}]
prompt: [{type: {into: "#prompt", text: "{prompt}\n"}}]
