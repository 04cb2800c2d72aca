# The official Inspector: npm install @modelcontextprotocol/inspector@2.19.0, and put node_modules/.bin on PATH.
name: MCP Inspector
kind: web
start: [mcp-inspector, --web]
env:
  CLIENT_PORT: "{port}"
  MCP_SANDBOX_PORT: 0
  MCP_APP_ORIGIN_PORT: 0
  MCP_INSPECTOR_API_TOKEN: test
  MCP_INSPECTOR_SECRET_STORE: memory
  MCP_STORAGE_DIR: "{scratch}"
  MCP_AUTO_OPEN_ENABLED: false
open:
  - goto: "http://127.0.0.1:{port}/?serverUrl={server_url}&transport=http&autoConnect=test&openApp={tool}&appArgs={args_base64url}"
  - click: "[data-testid=open-app]"
close: [{click: "[data-testid=apps-form] [aria-label=Close]"}]
theme: [{click: "[aria-label='Toggle color scheme']"}]
