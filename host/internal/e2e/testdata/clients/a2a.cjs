// The official JavaScript SDK finds the agent by its card and drives tasks.
const assert = require("node:assert/strict");
const { randomUUID } = require("node:crypto");
const { Role, TaskState } = require("@a2a-js/sdk");
const { ClientFactory } = require("@a2a-js/sdk/client");

const { ADMIN_URL, ADMIN_TOKEN, AGENT_URL, ALPHA, BETA } = process.env;
const [alpha, beta] = [ALPHA, BETA].map((token) => ({ serviceParameters: { Authorization: `Bearer ${token}` } }));

/** @param {string} text */
const ask = (text, more = {}) => ({
  message: { messageId: randomUUID(), role: Role.ROLE_USER, contextId: "talk", parts: [{ content: { $case: "text", value: text } }] },
  ...more,
});

/** Works on the next inbox session. @param {string} result */
async function answer(result) {
  const post = async (path, input) =>
    (await fetch(ADMIN_URL + path, { method: "POST", headers: { Authorization: `Bearer ${ADMIN_TOKEN}` }, body: JSON.stringify(input) })).json();
  const { lease, session } = await post("/v1/inbox/claim", { wait: "1m" });
  await post(`/v1/sessions/${session.id}/complete`, { lease, result });
}

/** Names a stream's events, and calls act after the first. */
async function steps(stream, act) {
  const names = [];
  for await (const { payload } of stream) {
    const { artifact, status } = payload.value;
    if (artifact) names.push(`result ${artifact.parts[0].content.value}`);
    else names.push(status.message ? `says ${status.message.parts[0].content.value}` : TaskState[status.state]);
    if (names.length === 1) await act();
  }
  return names;
}

async function main() {
  const client = await new ClientFactory().createFromUrl(AGENT_URL);
  assert.deepEqual((await client.getAgentCard()).skills.map((skill) => skill.id), ["ask"]);
  await assert.rejects(client.sendMessage(ask("no token")), /401/);

  const [done] = await Promise.all([client.sendMessage(ask("wait"), alpha), answer("42")]);
  assert.equal(done.status.state, TaskState.TASK_STATE_COMPLETED);
  assert.equal(done.artifacts[0].parts[0].content.value, "42");
  assert.deepEqual(await client.getTask({ id: done.id }, alpha), done);
  await assert.rejects(client.cancelTask({ id: done.id }, alpha), { name: /TaskNotCancelable/ });

  assert.deepEqual(await steps(client.sendMessageStream(ask("stream"), alpha), () => answer("43")),
    ["TASK_STATE_SUBMITTED", "TASK_STATE_WORKING", "says 43", "result 43", "TASK_STATE_COMPLETED"]);
  assert.equal((await client.sendMessage(ask("decline"), alpha)).status.state, TaskState.TASK_STATE_REJECTED);
  await assert.rejects(client.sendMessage(ask("hello", { metadata: { skillId: "other" } }), alpha), /lacks the scope invoke:other/);

  const { id } = await client.sendMessage(ask("later", { configuration: { returnImmediately: true } }), alpha);
  await assert.rejects(client.getTask({ id }, beta), { name: /TaskNotFound/ });
  await assert.rejects(client.cancelTask({ id }, beta), { name: /TaskNotFound/ });
  await assert.rejects(steps(client.resubscribeTask({ id }, beta)), /no task/);
  assert.deepEqual(await steps(client.resubscribeTask({ id }, alpha), () => client.cancelTask({ id }, alpha)),
    ["TASK_STATE_SUBMITTED", "TASK_STATE_CANCELED"]);

  const all = { contextId: "talk", status: TaskState.TASK_STATE_UNSPECIFIED, pageSize: 3 };
  const page = await client.listTasks(all, alpha);
  assert.deepEqual([page.tasks.length, page.totalSize], [3, 4]);
  assert.equal((await client.listTasks({ ...all, pageToken: page.nextPageToken }, alpha)).tasks[0].id, done.id);
  assert.equal((await client.listTasks({ ...all, status: TaskState.TASK_STATE_COMPLETED }, alpha)).totalSize, 2);
  assert.equal((await client.listTasks(all, beta)).totalSize, 0);
}

main();
