# A quick host: input and result follow the handshake at once, and the height has no maximum.
name: view/prompt
steps:
  - open: {context: {containerDimensions: {width: 720}}}
  - probe: growth
  - send: {method: ping, id: a-string}
  - send: {method: ping, id: 0}
  - send: {method: ui/no-such-request, id: 9007199254740991, params: {}}
  - send: {method: ui/notifications/no-such-notification, params: {}}
  - look: protocol
  - context: {theme: dark}
  - look: theme
  - context: {locale: de-DE}
  - look: locale
  - probe: intruder
  - teardown
---
# A slow host, which lets the view settle before each move and grants no display mode.
name: view/late
steps:
  - open: {handshake: hold, deliver: false, refuse-modes: true}
  - look: ready
  - deliver: input
  - look: input
  - deliver: result
  - look: result
  - probe: tools
  - probe: links
---
# A phone's fixed frame, in a host with fewer features.
name: view/narrow
steps:
  - open:
      context:
        containerDimensions: {width: 320, height: 400}
        availableDisplayModes: [inline]
        platform: mobile
        deviceCapabilities: {touch: true, hover: false}
      capabilities: {sampling: {}, viewState: {maxBytes: 262144, readOnly: true}}
---
# The user scrolls away and back: the view returns to the storage and state that it left.
name: view/remount
steps:
  - open: {}
  - teardown
  - open: {}
---
name: view/bare
steps:
  - open: {bare: true}
---
name: view/cancelled
steps:
  - open: {deliver: false}
  - deliver: partial-input
  - look: partial
  - deliver: no-arguments
  - look: no-arguments
  - deliver: cancellation
  - look: cancelled
---
name: view/error
steps:
  - open: {deliver: false}
  - deliver: input
  - look: input
  - deliver: error-result
  - look: error-result
---
name: view/refused
steps:
  - open: {handshake: refuse}
