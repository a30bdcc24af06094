// The official TypeScript SDK works on the inbox over both transports.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const { ADMIN_URL, ADMIN_TOKEN, WORKER_TOKEN, BINARY } = process.env;

/** @type {Record<string, (token: string) => object>} */
const transports = {
  http: (token) => new StreamableHTTPClientTransport(new URL(`${ADMIN_URL}/mcp`), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
  stdio: (token) => new StdioClientTransport({ command: BINARY, args: ["mcp"], env: { HOOKCELL_URL: ADMIN_URL, HOOKCELL_TOKEN: token } }),
};

/** Listing the tools makes the SDK check each result against its output schema. */
async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const call = async (name, input = {}, options) => {
    const result = await client.callTool({ name, arguments: input }, undefined, options);
    return result.isError ? JSON.parse(result.content[0].text) : result.structuredContent;
  };
  return { tools, call, close: () => client.close() };
}

async function main() {
  await assert.rejects(connect(transports.http("wrong")), /unauthenticated/);
  for (const [name, transport] of Object.entries(transports)) {
    const worker = await connect(transport(WORKER_TOKEN));
    assert.deepEqual(worker.tools, ["sessions_claim", "sessions_claim_next", "sessions_complete", "sessions_renew", "whoami"]);
    const { lease, session } = await worker.call("sessions_claim_next", { wait: "30s" });
    assert.match(session.title, /^Review acme\/api#/);
    assert.equal((await worker.call("sessions_complete", { id: session.id, lease, result: name })).status, "succeeded");
    assert.equal((await worker.call("sessions_list")).code, "forbidden");
    await worker.close();

    const admin = await connect(transport(ADMIN_TOKEN));
    assert.ok(!admin.tools.some((tool) => /^tokens_|^rules_grant$/.test(tool)));
    assert.equal((await admin.call("sessions_get", { id: session.id })).result, name);
    assert.equal((await admin.call("deliveries_payload", { id: "first" })).payload.number, 1);
    const missing = await admin.call("sessions_get", { id: "none" });
    assert.ok(missing.code === "not_found" && missing.suggestion);
    assert.equal((await admin.call("rules_remove", { id: "review" })).code, "confirmation_required");

    // The SDK drops a notification that it reads together with the result, so the stream waits on one.
    await admin.call("sessions_retry", { id: session.id });
    let cancelling;
    const onprogress = () => (cancelling ??= admin.call("sessions_cancel", { id: session.id }));
    assert.equal((await admin.call("sessions_logs", { id: session.id, follow: true }, { onprogress })).text, "cancelled");
    await cancelling;
    await admin.close();
  }
}

main();
