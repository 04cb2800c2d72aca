# The handshake is left unfinished, to see whether the server waits for it.
name: unknown version
scope: {era: handshake}
steps:
  - connect: {probe: unknown-version, version: "1999-01-01", initialized: false}
  - expect: {path: $.result}
  - request: {probe: early-ping, method: ping, optional: true}
