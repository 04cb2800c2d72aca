format: 1
catalogue: 0.1.0
expected:
  - {id: server.resource.exists, subject: "ui://a/b", outcome: warn}
checks:
  server.resource.exists: ["ui://a/b", tool find]
