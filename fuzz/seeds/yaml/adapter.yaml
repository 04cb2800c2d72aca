start: [node, host.mjs, --port, "{port}"] # a comment
env: {CI: 1}
capabilities: {browserName: chrome}
open:
  - goto: "http://127.0.0.1:{port}/?tool={tool}"
  - script: >
      return {a}
close: [{click: "#close"}]
