name: view/other-result
steps:
  - open: {}
