# Servers whose messages are well framed, and costly to read.
- name: JSON a million deep
  acts: {resources/read: 'if (result) reply.replace = ["\"contents\"", `"deep":${"[".repeat(1e6)}${"]".repeat(1e6)},"contents"`]'}
  exit: 3
  says: nested more than 127 deep
- name: three million values in one message
  acts: {tools/call: 'if (result?.structuredContent && facts.apps) reply.replace = ["\"content\"", `"wide":[${"0,".repeat(3e6)}0],"content"`]'}
  exit: 3
  says: more than 2,000,000 values
  keeps: server.resource.mime-type
- name: too many tools
  acts: {tools/list: 'result?.tools.push(...list(10001, (n) => ({name: `t${n}`, inputSchema: {type: "object"}})))'}
  exit: 3
  says: over 10,000 tools
- name: a missing view whose URI is nearly that of a listed one, and long
  acts:
    tools/list: 'if (result?.tools[0]._meta) result.tools[0]._meta.ui.resourceUri = `ui://test/${"a".repeat(3e5)}`'
    resources/list: 'result.resources[0].uri = `ui://test/${"b".repeat(3e5)}`'
  exit: 1
  finds: [fail server.resource.exists]
- name: HTML 200,000 deep
  acts: {resources/read: 'if (result) result.contents[0].text += "<div>".repeat(2e5)'}
  says: nested more than 512 deep
  keeps: server.resource.mime-type
- name: HTML whose formatting elements are opened again in every paragraph
  acts: {resources/read: 'if (result) result.contents[0].text += list(9000, (n) => `<b id=${n}>`).join("") + "<p>x".repeat(9000)'}
  says: nested more than 512 deep
- name: HTML that grows 400 times as it is parsed
  acts: {resources/read: 'if (result) result.contents[0].text += list(400, (n) => `<b id=${n}>`).join("") + "<p>x".repeat(19000)'}
  says: more than 200,000 nodes
- name: a tag with 300,000 attributes
  acts: {resources/read: 'if (result) result.contents[0].text += `<p ${list(3e5, (n) => `a${n}`).join(" ")}>`'}
  says: more than 10,000 words
- name: a schema that refers to itself
  acts: {tools/list: 'if (result) result.tools[0].outputSchema = {type: "object", allOf: [{$ref: "#"}, {$ref: "#"}]}'}
  says: its references loop
- name: a schema that refers to a remote one
  acts:
    tools/list: |
      const remote = {type: "object", $schema: "https://json-schema.org/draft/2020-12/schema", $ref: "{canary}/schema"};
      if (result) result.tools[0].outputSchema = remote;
      if (result) result.tools[1].inputSchema = {...remote, $schema: "{canary}/dialect"};
  says: cannot be evaluated
- name: a schema whose references double 60 times
  acts:
    tools/list: |
      const $defs = {...list(60, (n) => ({anyOf: [{$ref: `#/$defs/${n + 1}`}, {$ref: `#/$defs/${n + 1}`}]})), 60: {type: "null"}};
      if (result) result.tools[0].outputSchema = {type: "object", $ref: "#/$defs/0", $defs};
  exit: 1
  finds: [fail server.tools.output-conforms]
- name: a schema with a chain of 3,000 references
  acts:
    tools/list: |
      const $defs = {...list(3000, (n) => ({allOf: [{$ref: `#/$defs/${n + 1}`}]})), 3000: {}};
      if (result) result.tools[0].outputSchema = {type: "object", $ref: "#/$defs/0", $defs};
  says: cannot be evaluated
- name: a schema with 55 levels of unevaluatedProperties
  acts:
    tools/list: |
      const given = nest(55, (inner) => ({anyOf: [inner], unevaluatedProperties: false}), {});
      if (result) result.tools[0].outputSchema = {type: "object", properties: {given}};
  says: cannot be evaluated
- name: a schema that doubles at each level of the result
  acts:
    tools/list: |
      const twice = list(2, (n) => ({properties: {a: {$ref: "#"}}, minProperties: n}));
      if (result) result.tools[0].outputSchema = {type: "object", anyOf: twice};
    tools/call: 'if (result?.structuredContent) result.content[0].text = JSON.stringify(result.structuredContent = nest(100, (a) => ({a}), 0))'
  exit: 1
  finds: [fail server.tools.output-conforms]
- name: a pattern that backtracks without end
  acts:
    tools/list: 'if (result) result.tools[0].outputSchema = {type: "object", properties: {a: {pattern: "^(a+)+$"}}}'
    tools/call: 'if (result?.structuredContent) result.content[0].text = JSON.stringify(result.structuredContent = {a: "a".repeat(1e4) + "!"})'
  exit: 1
  finds: [fail server.tools.output-conforms]
- name: a schema that asks for gigabytes of arguments
  acts:
    tools/list: |
      const rows = {type: "array", minItems: 1e9, items: {const: "x".repeat(1e5)}};
      const code = {type: "string", pattern: "((a{1000}){1000}){1000}"};
      if (result) result.tools[0].inputSchema = {type: "object", properties: {code, rows}, required: ["code", "rows"]};
  keeps: server.resource.mime-type
