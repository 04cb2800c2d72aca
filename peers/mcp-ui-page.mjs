// A page that speaks mcp-ui's own messages, for both generations of its server package.

export const page = `<!doctype html>
<html>
<head><meta charset="utf-8"><title>Greeting</title></head>
<body>
  <h1>Hello from mcp-ui</h1>
  <button id="tool">Wave</button>
  <button id="prompt">Ask</button>
  <p id="reply"></p>
  <script>
    const post = (message) => window.parent.postMessage(message, "*");
    let sent = 0;
    const act = (type, payload) => post({ type, messageId: "message-" + ++sent, payload });
    document.querySelector("#tool").onclick = () => act("tool", { toolName: "wave", params: {} });
    document.querySelector("#prompt").onclick = () => act("prompt", { prompt: "Say hello back." });
    window.addEventListener("message", ({ source, data }) => {
      if (source !== window.parent || data?.type !== "ui-message-response") return;
      document.querySelector("#reply").textContent = JSON.stringify(data.payload);
    });
    post({ type: "ui-size-change", payload: { height: 160 } });
  </script>
</body>
</html>`;
