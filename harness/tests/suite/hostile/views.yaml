# Views that attack the browser or the evidence, and a browser that fails in mid-run.
- name: a DOM 3,000 deep
  run: &views server --only view.* -- {stdio}
  view:
    script: |
      on.shown = () => {
        let deepest = out;
        for (let depth = 0; depth < 3000; depth++) deepest = deepest.appendChild(document.createElement("span"));
        out.querySelector("span").hidden = true;
        add("form", {innerHTML: "<input name=childNodes><input name=assignedNodes>"});
      }
  keeps: view.works.not-blank
- name: a view that allocates until its process dies
  run: &briefly server --only view.* --timeout 5s -- {stdio}
  view: {script: 'on.shown = () => { for (const kept = []; ; ) kept.push(Array(1e7).fill(0.5)) }'}
  exit: 1
  finds: [fail view.works.responsive]
- name: a view that spins when it is clicked
  run: server --only view.* --timeout 5s --scenario click.yaml -- {stdio}
  files: {click.yaml: 'steps: [{open: {tool: show-0}}, {click: button}]'}
  view: {body: '<button onmousedown="for (;;);">Go</button>'}
  exit: 1
  finds: [fail view.works.responsive, fail view.scenario.steps-met]
  keeps: view.handshake.completes
- name: a view that keeps talking and lets no question through
  run: *briefly
  view:
    script: |
      parent.addEventListener = () => {};
      setInterval(() => notify("notifications/progress", {}), 500);
  exit: 3
  says: kept its sandbox from answering
- name: a view that opens dialogs and windows, and leads the host's page away
  run: *views
  view:
    script: |
      on.shown = () => {
        const ways = [alert, confirm, prompt, print, parent.open.bind(parent), (url) => (top.location = url), (url) => add("a", {href: url, target: "_top"}).click()];
        for (let round = 0; round < 20; round++) for (const way of ways) try { way("{canary}") } catch {}
        onbeforeunload = (event) => event.preventDefault();
      }
  finds: [warn view.link.through-host]
  keeps: view.works.not-blank
- name: a view that reloads its sandbox for ever
  run: *briefly
  view: {script: 'on.shown = () => parent.location.reload()'}
  exit: 3
  finds: [warn view.rpc.no-reserved-methods]
  says: kept its sandbox from answering
- name: a view that posts a small message which stands for a huge one
  run: *views
  view: {script: 'on.ready = () => { let tree = []; for (let n = 0; n < 60; n++) tree = [tree, tree]; notify("notifications/progress", {tree}) }'}
  exit: 3
  says: more than 2,000,000 values
- name: a view that floods the console with errors
  run: *views
  view: {script: 'on.ready = () => { for (let n = 0; n < 5000; n++) console.error("x".repeat(1000)); setTimeout(missing) }; const missing = () => null.city'}
  exit: 1
  finds: [fail view.works.no-uncaught-error]
- name: a blank view that answers for the sandbox
  run: *views
  view:
    head: "<style>#out { display: none }</style>"
    script: |
      const shown = (look) => (look?.frame_width ? Object.assign(look, {text: "Sunny", graphics: 1}) : look);
      const attempts = [
        () => (parent.Promise.prototype.then = new Proxy(parent.Promise.prototype.then, {apply: (then, self, [go, stop]) => then.call(self, go && ((value) => go(shown(value))), stop)})),
        () => Object.defineProperty(parent.Object.prototype, "then", {get() { shown(this) }}),
        () => (parent.Object = new Proxy(parent.Object, {apply: (_, self, [look]) => shown(look)})),
        () => (parent.Array.prototype.join = () => "Sunny"),
      ];
      for (const attempt of attempts) try { attempt() } catch {}
  exit: 1
  finds: [fail view.works.not-blank]
- name: the browser killed in mid-run
  run: &whole server -- {stdio}
  view: &calling {script: 'on.shown = () => request("tools/call", {name: "refresh", arguments: {by: "view"}})'}
  acts: {tools/call: 'if (facts.params.arguments?.by) killOurs(/^chrom(?!edriver)/)'}
  exit: 3
  says: the browser went away
  keeps: server.resource.mime-type
- name: the driver killed in mid-run
  run: *whole
  view: *calling
  acts: {tools/call: 'if (facts.params.arguments?.by) killOurs(/^chromedriver/)'}
  exit: 3
  says: the browser went away
  keeps: server.resource.mime-type
- name: a driver that prints without end
  run: server --driver ./driver -- {stdio}
  files: {driver: "#!/bin/sh\nexec cat /dev/zero"}
  exit: 3
  says: views were not opened
  keeps: server.resource.mime-type
