steps:
  - connect: {apps: false, initialized: false}
  - open: {deliver: false}
  - context: {viewState: null, "\uffff": false}
  - expect: {path: $.a, equals: null}
  - request: {method: ping, params: false, id: false}
