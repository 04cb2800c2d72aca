# Each fault of gateway.mjs, with all that it is to be reported for. Ids leave out `gateway.`.
# A fault without `only` is run against every check but those of the lifecycle and the browser.

# Faults that real gateways have shipped.
- {fault: tool-meta-stripped, finds: [fail tools.link-kept]}
- {fault: link-not-rewritten, finds: [fail links.resolve]}
- {fault: scheme-mangled, finds: [fail links.scheme]}
- {fault: read-fails-with-two-upstreams, finds: [fail resources.readable]}
- {fault: extension-capability-dropped, finds: [warn capabilities.downstream]}
- {fault: bare-tool-name-unresolved, finds: [warn calls.bare-name]}
- {fault: mime-parameter-rejected, finds: [fail resources.mime-type]}

- {fault: second-hidden, finds: [fail tools.all-listed]}
- {fault: second-not-configured, finds: []}
- {fault: first-page-of-tools, finds: [fail tools.all-pages]}
- {fault: no-prefix, finds: [fail tools.unique]}
- {fault: visibility-dropped, finds: [fail tools.fields]}
- {fault: title-dropped, finds: [warn tools.fields]}
- {fault: misrouted, finds: [fail calls.routed]}
- {fault: bare-name-guessed, finds: [warn calls.bare-name-own]}
- {fault: structured-content-dropped, finds: [fail results.fields]}
- {fault: numbers-rounded, finds: [fail results.fields]}
- {fault: is-error-dropped, finds: [fail results.fields]}
- {fault: result-link-forgotten, finds: [warn results.links]}
- {fault: shared-uri, finds: [fail links.own-view]}
- {fault: flat-key-forgotten, finds: [warn links.keys-agree]}
- {fault: routes-by-listing, finds: [warn links.unlisted]}
- {fault: first-page-of-resources, finds: [warn resources.all-listed]}
- {fault: read-uri-forgotten, finds: [warn resources.read-uri]}
- {fault: csp-dropped, finds: [fail resources.fields]}
- {fault: empty-objects-dropped, finds: [fail resources.fields]}
- {fault: ui-meta-only-listed, finds: [warn resources.fields]}
- {fault: capability-withheld, finds: [warn capabilities.upstream]}
- {fault: scripts-stripped, only: "{links,resources,views}.*", finds: [fail views.work]}

- {fault: list-read-once, only: lifecycle.list-*, finds: [warn lifecycle.list-refreshed]}
- {fault: change-unannounced, only: lifecycle.list-*, finds: [warn lifecycle.list-announced]}
- {fault: one-at-a-time, only: "lifecycle.{hang-isolated,crash-*}", finds: [fail lifecycle.hang-isolated]}
- {fault: no-timeout, only: "lifecycle.{hang,crash}-*", finds: [warn lifecycle.hang-answered]}
- {fault: call-lost-in-crash, only: lifecycle.crash-*, finds: [fail lifecycle.crash-answered]}
- {fault: stream-ends-in-crash, only: lifecycle.crash-*, finds: [fail lifecycle.crash-answered]}
- {fault: crash-fails-list, only: lifecycle.crash-*, finds: [fail lifecycle.crash-isolated]}
- {fault: no-reconnect, only: "lifecycle.{returns,late-*}", finds: [note lifecycle.returns, note lifecycle.late-joins]}
- {fault: needs-all-at-start, only: lifecycle.late-*, finds: [warn lifecycle.late-isolated]}
- {fault: no-reload, only: lifecycle.manifest-*, finds: [note lifecycle.manifest-reload]}
- {fault: broken-manifest-empties, only: lifecycle.manifest-*, finds: [fail lifecycle.manifest-isolated]}
- {fault: always-running, only: "lifecycle.{states,crash-*}", finds: [warn lifecycle.states]}
