# Faults against the Apps specification and its SDK. ../scripted/faults.mjs explains the paths.
- trips: fail resource.uri-scheme
  shipped: non-ui-scheme
  says: product://ui/view
  server: {views: {"product://ui/view": {html: "<!DOCTYPE html><title>a</title>"}}}
  set: {tool/_meta/ui/resourceUri: "product://ui/view"}
- {trips: fail resource.uri-scheme, set: {tool/_meta/ui/resourceUri: "https://app.invalid/view"}}
- {trips: fail resource.exists, shipped: dangling-resource-uri, says: "-32002", server: {views: {}}}
- {trips: fail resource.exists, says: "lists ui://test/view.html", set: {tool/_meta/ui/resourceUri: "ui://test/veiw.html"}}
- {trips: fail resource.exists, says: no contents, set: {read/contents: []}}
- {trips: warn resource.listing-mime-type, set: {listed/mimeType: text/html}}
- {trips: fail resource.listing-name, remove: [listed/name]}
- {trips: note resource.listing-optional, when: {method: resources/list}, set: {result/resources: []}}
- {trips: note resource.scheme-reserved, when: {method: resources/list}, set: {result/resources/1: {uri: "ui://test/a.png", name: a, mimeType: image/png}}}
- {trips: warn resource.read-uri-matches, set: {item/uri: "ui://test/other.html"}}
- {trips: fail resource.mime-type, shipped: mime-without-profile, says: text/html, set: {item/mimeType: text/html, listed/mimeType: text/html}}
- {trips: fail resource.mime-type, says: mime_type, set: {item/mime_type: "text/html;profile=mcp-app"}, remove: [item/mimeType]}
- {trips: warn resource.mime-type, set: {item/mimeType: 'Text/HTML; profile="mcp-app"; charset=utf-8'}}
- {trips: fail resource.text-or-blob, set: {item/html: "<p>"}, remove: [item/text]}
- {trips: warn resource.text-or-blob, set: {item/blob: "PHA+"}}
- {trips: fail resource.blob-base64, set: {item/blob: "<!DOCTYPE html>"}, remove: [item/text]}
- {trips: warn resource.blob-base64, set: {item/blob: "PCFET0NUWVBF\nIGh0bWw+PHA+"}, remove: [item/text]}
- {trips: fail resource.valid-html, says: blank, set: {item/text: " "}}
- {trips: fail resource.valid-html, says: base64, set: {item/text: "PCFET0NUWVBFIGh0bWw+PHA+"}}
- {trips: fail resource.valid-html, says: JSON, set: {item/text: '"<!DOCTYPE html><p>"'}}
- {trips: warn resource.valid-html, says: doctype, set: {item/text: "<div>Hello</div>"}}
- {trips: warn resource.valid-html, says: parse error, set: {item/text: "<!DOCTYPE html><table>stray</table>"}}
- trips: note resource.outlives-deploy
  shipped: old-uri-gone-after-deploy
  server: {views: {"ui://test/view-3fa9c2d1.html": {html: "<!DOCTYPE html><title>a</title>"}}}
  set: {tool/_meta/ui/resourceUri: "ui://test/view-3fa9c2d1.html"}

- {trips: fail meta.ui-object, set: {item/_meta/ui: "{}"}}
- {trips: warn meta.placement, set: {read/_meta/ui/csp: {connectDomains: ["https://api.invalid"]}}}
- {trips: warn meta.placement, set: {item/_meta/csp: {connectDomains: ["https://api.invalid"]}}}
- {trips: note meta.either-location, set: {listed/_meta/ui: {prefersBorder: true}}}
- trips: warn meta.prefer-content-item
  shipped: csp-missing-on-read
  set: {listed/_meta/ui/csp: {connectDomains: ["https://api.invalid"]}}
  remove: [item/_meta]
- {trips: fail meta.csp-shape, set: {ui/csp: "default-src 'self'"}}
- {trips: fail meta.csp-shape, set: {ui/csp/connectDomains: "https://api.invalid"}}
- {trips: warn meta.csp-key-names, says: connect_domains, set: {ui/csp/connect_domains: ["https://api.invalid"]}}
- {trips: warn meta.csp-origins, set: {ui/csp/resourceDomains: ["https://cdn.invalid", "*"]}}
- trips: warn meta.csp-covers-markup
  shipped: undeclared-asset-origin
  says: https://cdn.invalid
  set: {item/text: '<!DOCTYPE html><script src="https://cdn.invalid/a.js"></script>', ui/csp/resourceDomains: ["https://*.cdn.invalid"]}
- {trips: fail meta.permissions-shape, set: {ui/permissions/camera: true}}
- {trips: fail meta.domain-type, set: {ui/domain: ["a.invalid"]}}
- {trips: fail meta.prefers-border-type, set: {ui/prefersBorder: "true"}}
- {trips: note meta.prefers-border-explicit, remove: [ui/prefersBorder]}
- {trips: warn meta.display-modes, set: {ui/availableDisplayModes: [inline, sidebar]}}
- {trips: warn meta.preferred-mode-listed, set: {ui/availableDisplayModes: [inline], ui/preferredDisplayMode: pip}}

- {trips: fail tool.ui-meta-shape, set: {tool/_meta/ui: "ui://test/view.html"}}
- {trips: fail tool.visibility-values, set: {tool/_meta/ui/visibility: [model, user]}}
- {trips: fail tool.visibility-values, set: {tool/_meta/ui/visibility: app}}
- {trips: warn tool.visibility-values, set: {tool/_meta/ui/visibility: []}}
- {trips: warn tool.nested-resource-uri, set: {tool/_meta: {ui/resourceUri: "ui://test/view.html"}}}
- {trips: warn tool.nested-resource-uri, set: {tool/_meta/ui~1resourceUri: "ui://test/old.html"}}
- trips: fail tool.link-on-definition
  shipped: link-only-on-result
  says: only on the tool's result
  set: {call/_meta/ui/app: "ui://test/view.html"}
  remove: [tool/_meta]
- {trips: fail tool.link-on-definition, says: resource_uri, set: {tool/_meta/ui: {resource_uri: "ui://test/view.html"}}}
- {trips: warn tool.no-csp-on-tool, shipped: csp-on-tool, set: {tool/_meta/ui/csp: {resourceDomains: ["https://cdn.invalid"]}}, remove: [item/_meta]}
- {trips: warn tool.entrypoints-shape, set: {tool/_meta/ui/entrypoints: [global]}}
- {trips: warn tool.entrypoints-usable, says: city, set: {tool/_meta/ui/entrypoints: [{type: global}]}}

- {trips: fail result.meaningful-content, shipped: no-text-fallback, set: {call/content: []}}
- {trips: warn result.meaningful-content, set: {call/content/0/text: "[object Object]"}}
- trips: warn result.meaningful-content
  says: fixed text
  flags: [--call, 'show={"city": "Oslo"}', --call, 'show={"city": "Lima"}']
  set: {call/content/0/text: Done}
- {trips: warn result.no-nulls, set: {call/isError: null}}
- {trips: warn result.structured-object, when: {era: stateless}, set: {call/structuredContent: [1]}}
- {trips: warn error-result.no-view-reliance, set: {call/content: [], call/isError: true}}

- {trips: warn fallback.text-only, when: {apps: false}, set: {call/content: []}}
- trips: note negotiation.checks-capability
  shipped: view-only-tool-for-plain-client
  says: order, which is meant only for views
  when: {method: tools/list}
  set: {result/tools/0/_meta: {ui: {resourceUri: "ui://test/view.html"}}, result/tools/1/_meta: {ui: {visibility: [app]}}}
- {trips: note negotiation.variants, when: {apps: false}, set: {tool/description: As text}}
- {trips: fail negotiation.degrades, when: {era: stateless, apps: false, method: tools/list}, set: {status: 500, body: Oops}}
- {trips: warn negotiation.advertises-extension, shipped: extension-not-advertised, remove: [init/capabilities/extensions]}
- trips: note discover.advertises-ui
  also: [warn negotiation.advertises-extension]
  when: {method: server/discover}
  remove: [result/capabilities/extensions]
