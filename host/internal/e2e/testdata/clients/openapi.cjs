// A client that knows only the OpenAPI documents. Ajv checks each request and
// each response against them.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");

const { ADMIN_URL, ADMIN_TOKEN, AGENT_URL, MODULE } = process.env;

/** @param {string} base */
async function connect(base) {
  const document = await (await fetch(`${base}/openapi.json`)).json();
  const ajv = addFormats(new Ajv({ allowUnionTypes: true, keywords: ["components"] }));
  const check = (schema, value, what) => {
    const validate = ajv.compile({ ...schema, components: document.components });
    assert.ok(validate(value), `${what}: ${ajv.errorsText(validate.errors)}`);
  };
  const operations = new Map();
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      if (operation.operationId) operations.set(operation.operationId, { path, method: method.toUpperCase(), ...operation });
    }
  }
  const succeeded = new Set();

  /** Returns the answer, or a stream's last value. */
  async function call(id, { ...input } = {}, token = ADMIN_TOKEN) {
    const { path, method, parameters, requestBody, responses } = operations.get(id);
    const url = new URL(base + path.replace(/{(\w+)}/g, (_, name) => input[name] ?? "none"));
    for (const { name, in: place, schema } of parameters.filter(({ name }) => name in input)) {
      check(schema, input[name], `${id} ${name}`);
      if (place === "query") url.searchParams.set(name, input[name]);
      delete input[name];
    }
    const response = await fetch(url, { method, headers: { Authorization: `Bearer ${token}` }, body: requestBody && JSON.stringify(input) });
    const [type, text] = [response.headers.get("Content-Type"), await response.text()];
    const described = responses[response.status]?.content[type];
    assert.ok(described, `${id} does not describe ${response.status} ${type}`);
    const values = type === "text/event-stream" ? text.split("event: ")[0].match(/(?<=^data: ).*/gm) ?? [] : [text];
    values.forEach((value) => check(described.schema, JSON.parse(value), id));
    if (response.ok) {
      if (requestBody) check(requestBody.content["application/json"].schema, input, `${id} body`);
      succeeded.add(id);
    }
    return JSON.parse(values.at(-1) ?? "null");
  }

  /** Reads everything, with the id that each group of operations needs, and fails everything else. */
  async function sweep(ids) {
    for (const [id, { method, path }] of operations) {
      assert.equal((await call(id, {}, "wrong")).code, "unauthenticated");
      if (method === "GET") await call(id, path.includes("{id}") ? { id: ids[id.split(".")[0]] ?? "none" } : {});
      if (path.includes("{")) assert.ok((await call(id)).code, `${id} succeeded on nothing`);
    }
    console.log(`${succeeded.size} of ${operations.size} operations answered with success`);
  }
  return { call, sweep };
}

async function main() {
  const admin = await connect(ADMIN_URL);
  const ok = async (api, id, input) => {
    const output = await api.call(id, input);
    assert.equal(output.code, undefined, `${id}: ${output.detail}`);
    return output;
  };
  const { lease, session: { id } } = await ok(admin, "sessions.claim-next");
  const rule = { id: "second" };
  for (const [operation, input] of [
    ["sessions.renew", { id, lease }], ["sessions.complete", { id, lease, result: "fine" }], ["sessions.retry", { id }], ["sessions.cancel", { id }],
    ["sessions.approve-all"], ["sessions.reject-all"], ["sessions.cancel-all"],
    ["rules.add", { ...rule, module: readFileSync(MODULE, "base64"), kind: "github" }], ["rules.update", { ...rule, config: { a: 1 } }],
    ["rules.rollback", rule], ["rules.shadow", rule], ["rules.disable", rule], ["rules.enable", rule], ["rules.remove", rule],
    ["deliveries.replay", { id: "first" }],
    ["tokens.create", { name: "ci", scopes: ["rules:read"] }], ["tokens.revoke", { id: "ci" }],
    ["entrypoints.publish", { key: "more", rule: "ask", description: "More" }], ["entrypoints.remove", { key: "more" }],
  ]) {
    await ok(admin, operation, input);
  }
  await admin.sweep({ sessions: id, rules: "review", deliveries: "first" });

  const agent = await connect(AGENT_URL);
  const task = await ok(agent, "entrypoints.invoke", { key: "ask", input: "hello", wait: "0s" });
  await ok(agent, "tasks.cancel", { id: task.id });
  await ok(agent, "entrypoints.stream", { key: "ask", input: "decline" });
  assert.equal((await agent.call("entrypoints.invoke", { key: "ask", input: "fail" })).code, "rule_failed");
  await agent.sweep({ tasks: task.id });
}

main();
