name: order what is low in stock
steps:
  - open: {tool: query-inventory}
  - type: {into: "#search", text: milk}
  - expect: {text: Sourdough, absent: true}
  - click: "#pick-low"
  - click: "#create-order"
  - expect: {call: create-purchase-order, path: "$.params.arguments.lines[0].sku", equals: DAI-001}
  - expect: {message: ui/update-model-context, path: "$.params.content[0].text", contains: PO-}
  - expect: {text: PO-}
