# Bugs that only unusual input shows, each an edit of the conforming view. `result` is the tool's structured result.

- trips: fail works.survives-input
  says: TypeError
  script: 'on.result = ({ days }) => days.reduce((sum, day) => sum + day.rain)'
- trips: fail works.survives-input
  says: RangeError
  script: 'on.result = ({ stars }) => "*".repeat(stars)'
- trips: fail works.survives-input
  says: toUpperCase
  script: 'on.result = ({ warning }) => warning.toUpperCase()'
- trips: fail works.escapes-data
  script: 'on.result = ({ city }) => (out.innerHTML += `<b>${city}</b>`)'
- trips: fail works.responsive
  script: 'on.result = ({ stars }) => { for (let left = stars; left < 0; left--); }'
- trips: fail works.survives-input
  says: host-context-changed
  script: 'on["host-context-changed"] = ({ styles }) => styles && Object.keys(styles.variables)'
- trips: fail rpc.answers-requests
  patch: [["post(answers[method] ? { id,", "post(answers[method] ? { id: id < 0 ? -id : id,"]]
- trips: warn works.survives-input
  says: the call had already ended
  script: 'on.result = () => { window.chart?.destroy(); window.chart = {} }'
