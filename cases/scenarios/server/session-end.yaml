# This comes after all else, as a server with a single session would have none left.
name: ended session
scope: {rough: true, needs: [session]}
steps:
  - http: {probe: delete, verb: DELETE}
  - request: {probe: ended-session, method: "{barrier}"}
