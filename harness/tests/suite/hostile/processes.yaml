# Processes that will not end or will not listen, and a machine that lets the run down.
- name: a child that ignores SIGTERM and the end of its input
  server: {lingers: true, eras: [handshake]}
  acts: {"*": 'if (!process.listenerCount("SIGTERM")) process.on("SIGTERM", () => {})'}
  keeps: server.resource.mime-type
- name: a child whose own children hold its pipes
  acts: {initialize: 'spawn("sh", ["-c", "trap \"\" TERM; sleep 999 & sleep 999"], {stdio: "inherit"}).unref()'}
  keeps: server.resource.mime-type
- name: a child that forks a daemon
  acts: {initialize: 'spawn("sh", ["-c", "sleep 999 &"], {stdio: "inherit", detached: true}).unref()'}
  keeps: server.resource.mime-type
- name: a child that never reads
  run: server --no-browser --timeout 1s -- sleep 999
  exit: 3
  says: did not answer within 1s
- name: a child that asks and never reads
  run: server --no-browser -- yes '{"jsonrpc":"2.0","id":1,"method":"ping"}'
  exit: 3
  says: over 10,000 requests
- name: a child that prints zeros
  run: server --no-browser -- cat /dev/zero
  exit: 3
  says: larger than 32 MiB
- name: a child that stops itself
  run: server --no-browser --timeout 1s -- sh -c 'kill -STOP $$'
  exit: 3
  says: did not answer within 1s
- name: a child that is killed in mid-run
  acts: {resources/read: 'if (result) process.kill(process.pid, "SIGKILL")'}
  exit: 1
  finds: [fail server.rpc.answers-requests]
  says: SIGKILL
- name: SIGTERM in mid-run
  acts: {tools/call: 'reply.hang = true; process.kill(process.ppid, "SIGTERM")'}
  exit: 3
  says: interrupted
  keeps: server.resource.mime-type
- name: a full disk under one report
  run: server --no-browser --junit /dev/full -- {stdio}
  exit: 3
  says: No space left
  keeps: server.resource.mime-type
- name: a full disk after a failure
  run: server --no-browser --html /dev/full -- {stdio}
  acts: {resources/read: 'if (result) result.contents[0].mimeType = "text/plain"'}
  exit: 1
  finds: [fail server.resource.mime-type]
  says: No space left
