name: order stock
steps:
  - open: {tool: query-inventory, arguments: {store: harbour}}
  - expect: {text: 3 of 12 products need reordering}
  - type: {into: "#search", text: dairy}
  - expect: {text: Bananas, absent: true}
  - click: "#pick-low"
  - expect: {text: "1 picked: 12 units, $38.40"}
  - click: "#ask-model"
  - expect: {message: ui/message, path: "$.params.content[0].text", contains: Mature cheddar}
  - click: "#create-order"
  - expect: {call: create-purchase-order, path: $.params.arguments, equals: {store: harbour, lines: [{sku: DAI-003, quantity: 12}]}}
  - expect: {message: ui/update-model-context, path: "$.params.content[0].text", contains: PO-0001}
  - expect: {text: 2 of 12 products need reordering}
  - type: {into: "#store", text: Hillside}
  - expect: {text: 3 of 12 products need reordering}
  - click: "#expand"
  - expect: {text: Collapse}
